"""Turns text into vectors with an ONNX model."""

from __future__ import annotations

import contextlib
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.languages import ENGLISH, LANGUAGES
from hypnod_daemon.engine.search.model_files import ModelFiles, ModelSettings
from hypnod_daemon.engine.search.vectors import normalized

# A graph with this output has pooled its tokens itself.
_POOLED = "sentence_embedding"

# Texts with nothing in common, to learn what cosine a model gives to the unrelated.
_STRANGERS = (
    "The invoice is due on Friday.",
    "Otters sleep holding hands.",
    "Restart the server after the upgrade.",
    "She plays the cello badly.",
    "Basalt forms when lava cools.",
    "Add two eggs and whisk.",
    "The senate rejected the treaty.",
    "My left knee aches.",
)

# The first four of those in other languages. A multilingual model puts them close to the English.
_TRANSLATIONS = (
    "Die Rechnung ist am Freitag fällig.",
    "Выдры спят, держась за лапы.",
    "アップグレードの後でサーバーを再起動してください。",
    "Ella toca mal el violonchelo.",
)
_UNDERSTOOD = 0.5
# The scatter of those cosines is a rough figure, from so few texts, so its effect is bounded.
_USUAL_SCATTER, _MOST_NOISE = 0.065, 1.5


class Embedder:
    """Turns text into vectors. It is thread-safe: each call uses one core, without the GIL."""

    def __init__(self, files: ModelFiles, settings: ModelSettings, converted: Path) -> None:
        """Load a model. One without an ONNX file gets one in the folder `converted`."""
        from tokenizers import Tokenizer

        self._settings = settings
        tokens, digests = settings.max_tokens or files.token_limit(), files.digests()
        # Changes with anything that changes a stored vector.
        parts: list[object] = [settings.pooling, settings.text_prefix, tokens, *digests]

        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        # Tokenizer files often pad and cut to 128 tokens.
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(tokens)
        self._session = (
            _converted_session(files.weights, converted / f"{digests[0]}.onnx")
            if files.needs_conversion
            else _session(files.weights)
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]
        if self._output != outputs[0]:
            parts.append(_POOLED)
        self.fingerprint = hashlib.sha256(repr(parts).encode()).hexdigest()

        strangers = np.stack([self.passage(text) for text in _STRANGERS])
        self.dimension: int = strangers.shape[1]
        unrelated = (strangers @ strangers.T)[np.triu_indices(len(strangers), 1)]
        self.baseline = min(float(unrelated.mean()), 0.999)  # Closeness divides by what is left.
        scatter = float(unrelated.std()) / (1 - self.baseline)
        self.noise = min(max(scatter / _USUAL_SCATTER, 1), _MOST_NOISE)
        self.languages = self._languages(strangers)

    def _languages(self, strangers: Floats) -> frozenset[str]:
        if stated := self._settings.languages:
            return frozenset(each.strip() for each in stated.split(","))
        translated = np.stack([self.passage(text) for text in _TRANSLATIONS])
        cosine = float(np.diagonal(translated @ strangers.T).mean())
        is_multilingual = cosine - self.baseline >= _UNDERSTOOD * (1 - self.baseline)
        return frozenset(LANGUAGES if is_multilingual else [ENGLISH])

    def query(self, text: str) -> Floats:
        return self._embed(self._settings.query_prefix + text)

    def passage(self, text: str) -> Floats:
        return self._embed(self._settings.text_prefix + text)

    def _embed(self, text: str) -> Floats:
        # One text at a time. On a CPU batches are no faster, and a quantized model scales a whole
        # batch together, which would make a vector depend on its neighbours.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        output = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0][
            0
        ]
        if output.ndim == 2:
            pooling = self._settings.pooling
            output = output.mean(axis=0) if pooling == "mean" else output[-(pooling == "last")]
        if not (np.isfinite(output).all() and output.any()):
            raise ValueError("the model gave no usable vector")
        return normalized(output.astype(np.float32))


def _converted_session(weights: Path, graph: Path) -> Any:
    with contextlib.suppress(Exception):  # Missing or damaged, it is made again.
        return _session(graph)
    from hypnod_daemon.engine.search.conversion import convert

    convert(weights, graph)
    return _session(graph)


def _session(graph: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Its failures are raised, and its log could quote text.
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
