"""Asks an OpenAI-compatible endpoint for one completion, within the day's allowance."""

from __future__ import annotations

import asyncio
import json
import os
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

import httpx

from hypnod_daemon.subjects.facts.llm.allowance import Allowance
from hypnod_daemon.subjects.facts.llm.failures import NoAnswer, Unusable
from hypnod_daemon.subjects.facts.llm.settings import LlmSettings
from hypnod_daemon.subjects.memory import estimate_tokens

# A reasoning model's thoughts count towards its answer.
_SHORTEST_ANSWER, _LONGEST_ANSWER = 200, 2000
_LARGEST_REPLY = 1024 * 1024
_MOST_BELIEVED = 10**9
# The statuses that a server gives for an input that it cannot handle, among other causes.
_MAY_BE_THE_TEXT = {400, 403, 408, 413, 422, 500, 502, 504}
_HINTS = {
    401: "Check the key that llm.api_key_env names.",
    403: "Check the key that llm.api_key_env names.",
    404: "Check llm.model, and llm.url, which usually ends in /v1.",
    429: "That is its rate limit or quota.",
}


class Endpoint:
    """The LLM. No failure repeats the words of a reply, which may hold the key or users' text."""

    def __init__(self, settings: LlmSettings, allowance: Allowance, schema: dict[str, Any]) -> None:
        self._settings = settings
        self._allowance = allowance
        self._key = os.environ.get(settings.api_key_env or "", "").strip()
        self._tls: ssl.SSLContext | None = None
        self._limit_name = "max_tokens"
        self._options: dict[str, Any] = {
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "facts", "strict": True, "schema": schema},
            },
        }

    @property
    def key_problem(self) -> str:
        """Why there is no key to send, though one is wanted; or ''."""
        name = self._settings.api_key_env
        if not name or re.fullmatch(r"[!-~]+", self._key):
            return ""
        shown = name if name.isupper() else "The variable"  # Otherwise it may be the key itself.
        state = "holds more than a key" if self._key else "is not set"
        return (
            f"{shown}, which llm.api_key_env names, {state} in the daemon's environment. Set it, "
            "and restart the daemon."
        )

    async def complete(self, messages: list[dict[str, str]]) -> str:
        """The text of the model's answer. Raises `NoAnswer`."""
        if self.key_problem:
            raise NoAnswer(self.key_problem)
        asked = sum(estimate_tokens(each["content"]) for each in messages)
        room = min(self._allowance.left() - asked, _LONGEST_ANSWER)
        if room < _SHORTEST_ANSWER:
            raise self._capped()
        # In advance, so that a request that is cut off by a timeout, a wake or a kill counts too.
        await self._allowance.charge(asked)
        try:
            body = await self._post(messages, room)
        except NoAnswer as failure:
            if not failure.may_be_billed:
                await self._allowance.charge(-asked)
            raise
        text, tokens, is_cut_off = _read(body)
        await self._allowance.charge(tokens - asked if tokens else estimate_tokens(text or ""))
        if is_cut_off and room < _LONGEST_ANSWER:
            raise self._capped()
        if is_cut_off:
            raise Unusable(f"Its answer ran past {room:,} tokens.")
        if text is None:
            raise Unusable("Its reply was not the JSON of a chat completion. Check llm.url.")
        if not text.strip():
            raise Unusable("Its answer was empty.")
        return text.replace(self._key, "") if len(self._key) > 15 else text

    def _capped(self) -> NoAnswer:
        return NoAnswer(
            f"Too little of llm.daily_tokens ({self._settings.daily_tokens:,}) is left for a "
            "request. The count starts again at midnight, UTC."
        )

    async def _post(self, messages: list[dict[str, str]], room: int) -> bytes:
        while True:
            request = {"model": self._settings.model, "messages": messages, self._limit_name: room}
            status, body = await self._exchange(request | self._options)
            if 200 <= status < 300:
                return body
            if status not in (400, 422) or not self._drop_option_named_in(body):
                break
        hint = (
            "Redirects are not followed; correct llm.url." if status < 400 else _HINTS.get(status)
        )
        failure = Unusable if status in _MAY_BE_THE_TEXT else NoAnswer
        raise failure(f"It answered with HTTP {status}. {hint or ''}".strip())

    def _drop_option_named_in(self, complaint: bytes) -> bool:
        """Endpoints differ in the options that they take, and name the one that they refuse."""
        if b"max_completion_tokens" in complaint and self._limit_name == "max_tokens":
            self._limit_name = "max_completion_tokens"
            return True
        if b"temperature" in complaint and "temperature" in self._options:
            del self._options["temperature"]
            return True
        if re.search(b"response_format|json_schema", complaint) and (
            refused := self._options.pop("response_format", None)
        ):
            if refused["type"] == "json_schema":
                self._options["response_format"] = {"type": "json_object"}
            return True
        return False

    async def _exchange(self, request: dict[str, Any]) -> tuple[int, bytes]:
        url, seconds = self._settings.completions_url, self._settings.timeout_seconds
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # What is meant for this machine must not leave it through a proxy.
        is_local = re.fullmatch(r"localhost|127[\d.]+|::1|0\.0\.0\.0", urlsplit(url).hostname or "")
        try:
            self._tls = self._tls or await asyncio.to_thread(httpx.create_ssl_context)
            async with (
                asyncio.timeout(seconds),  # httpx's own would start again with each byte.
                httpx.AsyncClient(verify=self._tls, timeout=None, trust_env=not is_local) as client,
                client.stream("POST", url, json=request, headers=headers) as reply,
            ):
                body = bytearray()
                async for chunk in reply.aiter_bytes():
                    body += chunk
                    if len(body) > _LARGEST_REPLY:
                        raise Unusable("Its reply was over 1 MiB.", may_be_billed=True)
                return reply.status_code, bytes(body)
        except TimeoutError:
            cause = f"It timed out after {seconds:g} seconds (llm.timeout_seconds)."
            raise Unusable(cause, may_be_billed=True) from None
        except (
            httpx.ConnectError,
            httpx.ProxyError,
            httpx.InvalidURL,
            OSError,
            ValueError,
        ) as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted" if is_untrusted else type(error).__name__
            raise NoAnswer(f"It could not be reached at llm.url ({cause}).") from None
        except httpx.HTTPError as error:
            cause = f"Its reply broke off ({type(error).__name__})."
            raise Unusable(cause, may_be_billed=True) from None


def _read(body: bytes) -> tuple[str | None, int, bool]:
    """A reply's text if it has one, its tokens or zero, and whether it met the limit on them."""
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return None, 0, False
    match reply:
        case {"usage": {"total_tokens": int(tokens)}} if tokens:
            pass
        case {"usage": {"prompt_tokens": int(asked), "completion_tokens": int(answered)}}:
            tokens = asked + answered
        case _:
            tokens = 0
    tokens = tokens if 0 < tokens < _MOST_BELIEVED else 0
    match reply:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            text = message.get("content")
            is_cut_off = choice.get("finish_reason") == "length"
            return text if isinstance(text, str) else "", tokens, is_cut_off
    return None, tokens, False
