"""Builds the HTML documents from the files in page/. Stored text is in none but as JSON."""

from __future__ import annotations

import base64
import html
import json
import secrets
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

ASSET_TYPES = {"js": "text/javascript", "css": "text/css"}


@cache
def assets() -> dict[str, str]:
    """Return the text of each of the page's files, by its name."""
    folder = files(__package__).joinpath("page")
    return {each.name: each.read_text("utf-8") for each in folder.iterdir() if each.is_file()}


def policy(source: str, *, calls: str = "'self'") -> str:
    """Return a content security policy that allows scripts and styles only from `source`."""
    return (
        f"default-src 'none'; script-src {source}; style-src {source}; connect-src {calls}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def live(namespace: str) -> str:
    """Return the page that calls the server, and opens in a namespace."""
    return _document(
        f'<meta name="namespace" content="{html.escape(namespace)}">',
        *(f'<link rel="stylesheet" href="/page/{name}">' for name in _named("css")),
        *(f'<link rel="modulepreload" href="/page/{name}">' for name in _modules("recorded.js")),
        '<script type="module" src="/page/main.js"></script>',
    )


def sign_in() -> tuple[str, str]:
    """Return the page that asks for the token, and its policy. It loads no further file."""
    nonce = secrets.token_urlsafe()
    return _document(*_inlined(nonce, "sign-in.js", ["dom.js"])), policy(f"'nonce-{nonce}'")


def standalone(namespace: str, records: dict[str, Any]) -> str:
    """Return the page as one file, which shows `records` and needs no server."""
    nonce = secrets.token_urlsafe()
    offline = policy(f"'nonce-{nonce}'", calls="'none'")
    return _document(
        f'<meta http-equiv="Content-Security-Policy" content="{offline}">',
        f'<meta name="namespace" content="{html.escape(namespace)}">',
        f'<script id="records" type="application/json">{_json(records)}</script>',
        *_inlined(nonce, "main.js", _modules()),
    )


def _document(*head: str) -> str:
    return Template(assets()["index.html"]).substitute(head="\n".join(head))


def _named(suffix: str) -> list[str]:
    return sorted(name for name in assets() if name.endswith(f".{suffix}"))


def _modules(*without: str) -> list[str]:
    return [name for name in _named("js") if name not in ("sign-in.js", "main.js", *without)]


def _inlined(nonce: str, entry: str, modules: list[str]) -> list[str]:
    """The styles, and a script whose imports an import map answers with data: URLs."""

    def source(name: str) -> str:
        return assets()[name].replace('"./', '"page/')  # A data: URL has nothing beside it.

    encoded = {name: base64.b64encode(source(name).encode()).decode() for name in modules}
    imports = {f"page/{name}": f"data:text/javascript;base64,{it}" for name, it in encoded.items()}
    return [
        *(f'<style nonce="{nonce}">{assets()[name]}</style>' for name in _named("css")),
        f'<script type="importmap" nonce="{nonce}">{_json({"imports": imports})}</script>',
        f'<script type="module" nonce="{nonce}">{source(entry)}</script>',
    ]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
