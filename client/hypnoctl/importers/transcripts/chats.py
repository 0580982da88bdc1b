"""The conversations.json in a data export of ChatGPT's or Claude's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from hypnoctl.importers.transcripts.json_files import Fields, array, get, items, string, text_of
from hypnoctl.importers.transcripts.transcript import ASSISTANT, USER, Reading, Transcript

# ChatGPT's marks for citations and widgets, which only its own page can show.
_MARKS = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]")


def is_chatgpt(chat: Any) -> bool:
    return isinstance(get(chat, "mapping"), dict) and (
        "current_node" in chat or "create_time" in chat
    )


def is_claude(chat: Any) -> bool:
    return isinstance(get(chat, "chat_messages"), list)


def read(reading: Reading) -> Iterator[Transcript]:
    for number, chat in enumerate(items(reading), 1):
        if is_chatgpt(chat):
            yield _of_chatgpt(chat)
        elif is_claude(chat):
            yield _of_claude(chat)
        else:
            reading.bad("sessions", f"item {number}", "It is not a conversation.")


def _live_branch(nodes: Fields, leaf: str, parent_of: Callable[[Any], str]) -> list[Any]:
    """Editing or retrying a message forks a chat. Return the way from its start to `leaf`."""
    branch = []
    while leaf in nodes:
        branch.append(node := nodes.pop(leaf))
        leaf = parent_of(node)
    return branch[::-1]


def _of_chatgpt(chat: Fields) -> Transcript:
    id = string(chat, "conversation_id") or string(chat, "id")
    transcript = Transcript(id, title=string(chat, "title"))
    nodes, leaf = chat["mapping"], string(chat, "current_node")
    if leaf not in nodes:
        leaf = max(reversed(nodes), key=lambda name: _created(nodes[name]), default="")
    for node in _live_branch(nodes, leaf, lambda node: string(node, "parent")):
        message = get(node, "message")
        role, content = string(message, "author", "role"), get(message, "content")
        if role == "tool" or string(message, "recipient") not in ("", "all"):
            transcript.note_tool_call()
        elif (
            role in (USER, ASSISTANT)
            and get(content, "content_type") in ("text", "multimodal_text")
            and not get(message, "metadata", "is_visually_hidden_from_conversation")
        ):
            transcript.model = string(message, "metadata", "model_slug") or transcript.model
            text = _MARKS.sub("", text_of(get(content, "parts")))
            transcript.add(
                role, text, _created(node) or _only_at_first(transcript, chat, "create_time")
            )
    return transcript


def _created(node: Any) -> float:
    time = get(node, "message", "create_time")
    return time if isinstance(time, int | float) else 0


def _only_at_first(transcript: Transcript, chat: Fields, name: str) -> Any:
    """A message without a time gets the chat's if it is the first, and else the one before it."""
    return None if transcript.entries else chat.get(name)


def _of_claude(chat: Fields) -> Transcript:
    transcript = Transcript(
        string(chat, "uuid"), title=string(chat, "name"), model=string(chat, "model")
    )
    messages = chat["chat_messages"]
    # Older exports do not say what a message answers.
    if any(get(each, "parent_message_uuid") for each in messages):
        nodes = {string(each, "uuid"): each for each in messages}
        if (leaf := string(chat, "current_leaf_message_uuid")) not in nodes:
            leaf = max(reversed(nodes), key=lambda name: string(nodes[name], "created_at"))
        messages = _live_branch(nodes, leaf, lambda each: string(each, "parent_message_uuid"))
    for message in messages:
        time = get(message, "created_at") or _only_at_first(transcript, chat, "created_at")
        # Its `text` also has the thinking, and a notice for each tool call.
        blocks = array(message, "content") or [string(message, "text")]
        if get(message, "sender") == "human":
            transcript.add(USER, text_of(blocks), time)
        elif get(message, "sender") == ASSISTANT:
            transcript.add(ASSISTANT, text_of(blocks), time)
    return transcript
