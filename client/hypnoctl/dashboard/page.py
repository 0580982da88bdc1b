"""Puts the contents, the style and the script into one file."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any


def render(contents: dict[str, Any]) -> str:
    """Return the page's HTML. Stored text is in it only as JSON, and is set only as text."""
    page, style, script = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8")
        for suffix in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        contents=json.dumps(contents, ensure_ascii=False, separators=(",", ":")).replace(
            "<", "\\u003c"
        ),
    )
