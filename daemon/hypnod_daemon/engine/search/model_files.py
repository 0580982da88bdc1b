"""Finds a model's files: in a folder, in the hub's cache, or on the hub."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hypnod_daemon.engine.config import between

if TYPE_CHECKING:
    from onnx import GraphProto, TensorProto

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "multilingual"
NONE = "none"

_REPOSITORIES = {MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
_PINNED = {DEFAULT: "751bff37182d3f1213fa05d7196b954e230abad9"}

_TOKENIZER = "tokenizer.json"
_SAFETENSORS = "model.safetensors"
_USUAL_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
    _SAFETENSORS,
)
# The files that may state how many tokens the model takes, and their names for it.
_LIMITS = {"config.json": "max_position_embeddings", "tokenizer_config.json": "model_max_length"}
# More than a passage has.
_ENOUGH_TOKENS = 512
# A graph larger than this holds its own weights.
_GRAPH_ONLY_BYTES = 20_000_000


@dataclass(frozen=True)
class ModelSettings:
    """The table `[model]` of config.toml."""

    # A hub repository, a folder, "multilingual" or "none". Unset keeps the home's model.
    name: str | None = None
    # A commit of the hub repository. Unset keeps the one that the home has used so far.
    revision: str | None = None
    file: str | None = None
    pooling: Literal["mean", "cls", "last"] = "mean"
    query_prefix: str = ""
    text_prefix: str = ""
    # Zero takes it from the model's own files.
    max_tokens: int = between(0, 1_000_000, default=0)
    # The languages that the model reads, separated by commas. Unset, they are found by a test.
    languages: str | None = None
    # Zero is one for each core, up to four.
    threads: int = between(0, 64, default=0)
    # With the name "none": the size of the vectors that callers supply themselves.
    dimension: int = between(0, 8192, default=0)


@dataclass(frozen=True)
class ModelFiles:
    """A model on disk."""

    folder: Path
    # An ONNX graph, or safetensors that are yet to be converted.
    weights: Path
    # The commit of its repository. None for a folder of the user's.
    revision: str | None = None

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER

    @property
    def needs_conversion(self) -> bool:
        return self.weights.suffix == ".safetensors"

    def external_weights(self) -> list[Path]:
        """The further files that the graph keeps its tensors in."""
        if self.needs_conversion or self.weights.stat().st_size > _GRAPH_ONLY_BYTES:
            return []
        import onnx

        tensors = _tensors_in(onnx.load(self.weights, load_external_data=False).graph)
        names = {e.value for each in tensors for e in each.external_data if e.key == "location"}
        return [self.weights.parent / name for name in sorted(names)]

    def token_limit(self) -> int:
        """How many tokens of a text the model is given."""
        stated = (
            json.loads(path.read_bytes()).get(key)
            for name, key in _LIMITS.items()
            if (path := self.folder / name).is_file()
        )
        return int(min([_ENOUGH_TOKENS, *filter(None, stated)]))

    def digests(self) -> list[str]:
        """The SHA-256 of each file that vectors depend on. Raises if a cached one is damaged."""
        return [_digest(path) for path in (self.weights, *self.external_weights(), self.tokenizer)]


def _tensors_in(graph: GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    for attribute in (each for node in graph.node for each in node.attribute):
        yield from (attribute.t, *attribute.tensors)
        for branch in (attribute.g, *attribute.graphs):
            yield from _tensors_in(branch)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    # The hub's cache names each large file by its digest.
    if re.fullmatch("[0-9a-f]{64}", stated := path.resolve().name) and stated != digest:
        raise ValueError(f"{path} is damaged")
    return digest


def find_local(name: str, revision: str | None, file: str | None, home: Path) -> ModelFiles | None:
    """A model that needs no network: a folder, or a repository that is in the hub's cache."""
    candidates = (file,) if file else _USUAL_FILES
    folder = home / Path(name).expanduser()
    if folder.is_dir() or name.startswith(("/", "~", ".")):
        weights = next((folder / each for each in candidates if (folder / each).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise FileNotFoundError(f"{folder} needs {_TOKENIZER} and {' or '.join(candidates)}")
        return ModelFiles(folder, weights)

    from huggingface_hub import try_to_load_from_cache

    repository = _REPOSITORIES.get(name, name)
    revision = revision or _PINNED.get(name)
    tokenizer = try_to_load_from_cache(repository, _TOKENIZER, revision=revision)
    if not isinstance(tokenizer, str):
        return None
    folder = Path(tokenizer).parent
    weights = next((folder / each for each in candidates if (folder / each).is_file()), None)
    return ModelFiles(folder, weights, folder.name) if weights else None


def download(name: str, revision: str | None, file: str | None, *, again: bool) -> ModelFiles:
    """Fetch a repository's model into the hub's cache. With `again`, replace what is there."""
    from huggingface_hub import hf_hub_download

    repository = _REPOSITORIES.get(name, name)
    revision = revision or _PINNED.get(name)

    def fetch(path: str) -> Path:
        return Path(hf_hub_download(repository, path, revision=revision, force_download=again))

    folder = fetch(_TOKENIZER).parent
    revision = folder.name  # So that all files are of one commit.
    for config in _LIMITS:
        _if_present(fetch, config)
    candidates = (file,) if file else _USUAL_FILES
    weights = next(filter(None, (_if_present(fetch, each) for each in candidates)), None)
    if weights is None:
        raise FileNotFoundError(f"the repository has no {' or '.join(candidates)}")
    files = ModelFiles(folder, weights, revision)
    for path in files.external_weights():
        fetch(path.relative_to(folder).as_posix())
    return files


def mend_small_files(name: str, files: ModelFiles) -> None:
    """Fetch again each cached file that no longer has the git id that the cache names it by.

    A mirror may name files otherwise, so a mismatch alone never keeps a model from loading.
    """
    for path in (files.tokenizer, *(files.folder / each for each in _LIMITS)):
        if path.is_file() and re.fullmatch("[0-9a-f]{40}", stated := path.resolve().name):
            content = path.read_bytes()
            if stated != hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest():
                from huggingface_hub import hf_hub_download

                repository, revision = _REPOSITORIES.get(name, name), files.revision
                with contextlib.suppress(Exception):
                    hf_hub_download(repository, path.name, revision=revision, force_download=True)


def _if_present(fetch: Callable[[str], Path], path: str) -> Path | None:
    """Fetch a file, or return None if the hub lacks it. Mirrors say so with a 403."""
    try:
        return fetch(path)
    except Exception as error:
        for cause in causes_of(error):
            with contextlib.suppress(AttributeError):
                if cause.response.status_code in (403, 404):  # type: ignore[attr-defined]
                    return None
        raise


def causes_of(error: BaseException | None) -> list[BaseException]:
    """An error, and what it was raised from, down to the root."""
    return [error, *causes_of(error.__cause__)] if error else []
