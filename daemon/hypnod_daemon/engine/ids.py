"""Generated ids."""

from __future__ import annotations

import os
import re


def new_id(now: int) -> str:
    """The millisecond, then 52 random bits: ids made together share index pages."""
    return f"{now // 1000:011x}{os.urandom(7).hex()[:13]}"


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{24}", text))
