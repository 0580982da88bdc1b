"""Recall among notes in ten languages, with the default model and with the multilingual one."""

import json
from pathlib import Path
from statistics import mean

from hypnod.testing import Daemon

LANGUAGES = json.loads(Path(__file__).with_name("languages.json").read_bytes())["languages"]


def measure(_options):
    return {"default": with_model({}), "multilingual": with_model({"name": "multilingual"})}


def with_model(model):
    firsts, off_topic = [], []
    with Daemon({"model": model}) as daemon:
        for language, data in LANGUAGES.items():
            h = daemon.client(language, timeout=600)
            h.remember_many({"text": note["text"]} for note in data["notes"])
            h.admin.wait_indexed()
            for note in data["notes"]:
                hit = h.recall(note["question"], touch=False)[0]
                firsts.append((hit.memory.text == note["text"], hit.weak))
            off_topic += [all(hit.weak for hit in h.recall(each)) for each in data["off_topic"]]
    return {
        "first hit right": mean(is_right for is_right, _ in firsts),
        "right, and not weak": mean(not weak for is_right, weak in firsts if is_right),
        "wrong, and weak": mean([weak for is_right, weak in firsts if not is_right] or [1]),
        "off-topic all weak": mean(off_topic),
    }
