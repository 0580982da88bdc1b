"""Finds facts with an LLM, if the user names one."""

from hypnod_daemon.subjects.facts.llm.extractor import LlmExtractor, configured_llm

__all__ = ["LlmExtractor", "configured_llm"]
