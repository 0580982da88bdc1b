"""Says how to install an optional dependency that is missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


def install_advice(what: str, extra: str) -> str:
    return (
        f"{what} needs the extra `{extra}`. With hypnod installed, run: "
        f"pip install 'hypnod[{extra}]'"
    )


@contextmanager
def needing(what: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{install_advice(what, extra)} ({error})") from error
