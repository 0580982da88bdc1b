"""The settings under [llm]."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from hypnod_daemon.engine.config import Config

_COMPLETIONS = "/chat/completions"


@dataclass(frozen=True)
class LlmSettings:
    """The settings under [llm]. Without a `url`, no LLM is used."""

    url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    daily_tokens: int = 500_000
    timeout_seconds: float = 120

    @property
    def completions_url(self) -> str:
        parts = urlsplit(self.url or "")
        path = parts.path.rstrip("/").removesuffix(_COMPLETIONS) + _COMPLETIONS
        return parts._replace(path=path).geturl()


def read_settings(config: Config) -> LlmSettings:
    """Refuses what cannot work. No error repeats a value, which may be a misplaced key."""
    settings = config.section("llm", LlmSettings())
    if not settings.url:
        return settings
    if not _is_web_address(settings.url):
        raise config.error('llm.url must be a URL such as "http://localhost:11434/v1".')
    if "@" in urlsplit(settings.url).netloc:
        raise config.error("llm.url must hold no password. Use llm.api_key_env for a key.")
    if not (settings.model or "").strip():
        raise config.error("llm.url needs llm.model, the endpoint's name for the model to use.")
    if settings.api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", settings.api_key_env):
        raise config.error(
            'llm.api_key_env must be the name of a variable, such as "OPENAI_API_KEY", not the key.'
        )
    return settings


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and url.isprintable() and " " not in url
