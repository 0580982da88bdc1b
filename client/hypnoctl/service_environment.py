"""The shell's variables that a daemon needs, and that a service would not inherit."""

from __future__ import annotations

import os
import re
from pathlib import Path

_PATHS = re.compile(
    r"HF_(HOME|\w+_CACHE|TOKEN_PATH)|HUGGINGFACE_HUB_CACHE|XDG_CACHE_HOME"
    r"|SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|PG(PASSFILE|SERVICEFILE|SYSCONFDIR|SSL(CERT|KEY|CRL))"
)
_OTHERS = re.compile(
    r"(?i:(https?|all|no)_proxy)|HF_\w+|HUGGING_FACE_HUB_TOKEN|SSL_CERT_DIR"
    r"|HYPNOD_POSTGRES_URL|PG[A-Z]+|PGCONNECT_TIMEOUT"
)


def daemon_environment() -> dict[str, str]:
    """Return the shell's variables for proxies, certificates, Hugging Face and Postgres."""
    passed = {}
    for name, value in sorted(os.environ.items()):
        if value and _PATHS.fullmatch(name):
            # A service starts in another folder.
            passed[name] = value if value[0] in "~$" else str(Path(value).absolute())
        elif value and _OTHERS.fullmatch(name):
            passed[name] = value
    return passed
