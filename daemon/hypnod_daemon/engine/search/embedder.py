"""Finds an ONNX model, on disk or on the hub, and turns text into vectors with it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.vectors import normalized

_TOKENIZER = "tokenizer.json"
_USUAL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# A graph smaller than this has its weights in a second file.
_GRAPH_ONLY_BYTES = 2_000_000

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


@dataclass(frozen=True)
class ModelSettings:
    # A hub repository, a folder, or "none". Unset keeps the one that the home has used so far.
    name: str | None = None
    file: str | None = None
    pooling: Literal["mean", "cls", "last"] = "mean"
    query_prefix: str = ""
    text_prefix: str = ""
    max_tokens: int = 512
    # Zero is one for each core, up to four.
    threads: int = between(0, 64, default=0)
    # With the name "none": the size of the vectors that callers supply themselves.
    dimension: int = between(0, 8192, default=0)


@dataclass(frozen=True)
class ModelFiles:
    weights: Path
    tokenizer: Path


def find_local(name: str, settings: ModelSettings, home: Path) -> ModelFiles | None:
    """A model that needs no network: a folder, or a repository that is in the hub's cache."""
    candidates = (settings.file,) if settings.file else _USUAL_FILES
    folder = home / Path(name).expanduser()
    if folder.is_dir() or name.startswith(("/", "~", ".")):
        weights = next((folder / file for file in candidates if (folder / file).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise FileNotFoundError(f"{folder} needs {_TOKENIZER} and {' or '.join(candidates)}")
        return ModelFiles(weights, folder / _TOKENIZER)

    from huggingface_hub import try_to_load_from_cache

    tokenizer, *cached = (try_to_load_from_cache(name, file) for file in (_TOKENIZER, *candidates))
    found = next((path for path in cached if isinstance(path, str)), None)
    if found and isinstance(tokenizer, str):
        return ModelFiles(Path(found), Path(tokenizer))
    return None


def download(name: str, settings: ModelSettings) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    candidates = (settings.file,) if settings.file else _USUAL_FILES
    for file in candidates:
        try:
            weights = Path(hf_hub_download(name, file))
        except LocalEntryNotFoundError:
            raise  # The hub was not reached, which says nothing about this file.
        except EntryNotFoundError:
            continue
        if weights.stat().st_size < _GRAPH_ONLY_BYTES:
            hf_hub_download(name, f"{file}_data")
        # Last, so that `find_local` takes only a download that finished.
        return ModelFiles(weights, Path(hf_hub_download(name, _TOKENIZER)))
    raise FileNotFoundError(f"the repository has no {' or '.join(candidates)}")


class Embedder:
    """Safe to call from several threads. Each call uses one core and lets go of the GIL."""

    def __init__(self, files: ModelFiles, settings: ModelSettings) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._settings = settings
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        # Tokenizer files often pad and cut to 128 tokens.
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings.max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Its failures are raised, and its log could quote text.
        options.enable_mem_pattern = False  # It would keep a plan for every length of input.
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

        strangers = np.stack([self._embed(settings.text_prefix + text) for text in _STRANGERS])
        self.dimension: int = strangers.shape[1]
        self.baseline = float((strangers @ strangers.T)[np.triu_indices(len(strangers), 1)].mean())
        self.fingerprint = _fingerprint(files, settings)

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
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            pooling = self._settings.pooling
            output = output.mean(axis=0) if pooling == "mean" else output[-(pooling == "last")]
        if not (np.isfinite(output).all() and output.any()):
            raise ValueError("the model gave no usable vector")
        return normalized(output.astype(np.float32))


def _fingerprint(files: ModelFiles, settings: ModelSettings) -> str:
    """Changes with anything that changes a stored vector."""
    parts: list[object] = [settings.pooling, settings.text_prefix, settings.max_tokens]
    for path in (files.weights, Path(f"{files.weights}_data"), files.tokenizer):
        if path.exists():
            with path.open("rb") as file:
                parts.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256(repr(parts).encode()).hexdigest()
