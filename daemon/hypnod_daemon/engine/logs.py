"""Sets up structlog. Logs hold ids and timings, never users' text."""

from __future__ import annotations

import logging
import sys
import traceback
from dataclasses import dataclass
from typing import Literal

import structlog


@dataclass(frozen=True)
class LogSettings:
    """The settings under [log]."""

    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["auto", "console", "json"] = "auto"


def configure(settings: LogSettings) -> None:
    for_people = sys.stderr.isatty() if settings.format == "auto" else settings.format == "console"
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty())
            if for_people
            else structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(
            logging.getLevelNamesMapping()[settings.level.upper()]
        ),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )


def trace(error: BaseException) -> dict[str, str]:
    """Where an unexpected error arose. Its message is left out, as it may quote a user's text."""
    return {
        "error": type(error).__name__,
        "traceback": "".join(traceback.format_tb(error.__traceback__)),
    }
