"""Real sentences and their vectors, to fill large stores without shipping a data set.

The sentences come from the comments and docstrings of the Python that runs the benchmark and of
its installed packages. They are embedded once and kept under .cache/.
"""

import json
import random
import re
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from .plain_model import PlainModel

CACHE = Path(__file__).parents[2] / ".cache" / "bench"
STORED = 100_000
HELD_OUT = 1_000

PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.DOTALL | re.MULTILINE)
SENTENCE = re.compile(r"[A-Z][a-z]*,?(?: [\w'(),/`-]+){4,40}[.?]")


def harvest():
    found = set()
    for root in {sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")}:
        for path in Path(root).rglob("*.py"):
            for docstring, comment in PROSE.findall(path.read_text(errors="ignore")):
                prose = " ".join((docstring or comment.replace("#", " ")).split())
                found.update(SENTENCE.findall(prose))
    sentences = sorted(found)
    random.Random(0).shuffle(sentences)
    return sentences[: STORED + HELD_OUT]


def load():
    """Return the stored sentences, their vectors, and held-out sentences to ask with."""
    texts_file, vectors_file = CACHE / "sentences.json", CACHE / "vectors.npy"
    if not vectors_file.exists():
        sentences = harvest()
        print(f"Embedding {len(sentences):,} sentences, once", flush=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        texts_file.write_text(json.dumps(sentences))
        with ThreadPoolExecutor(2) as pool:
            vectors = list(pool.map(PlainModel().embed, sentences[HELD_OUT:]))
        np.save(vectors_file, np.array(vectors, np.float32))
    sentences = json.loads(texts_file.read_text())
    return sentences[HELD_OUT:], np.load(vectors_file, mmap_mode="r"), sentences[:HELD_OUT]


def batches(count, size=1000):
    """Yield `(first number, texts, vectors)` for `count` distinct texts.

    Past the supply of sentences, a text is two of them and its vector the mean of theirs.
    """
    sentences, vectors, _ = load()
    for first in range(0, count, size):
        lap, left = np.divmod(np.arange(first, min(first + size, count)), len(sentences))
        right = (left + lap * 7919) % len(sentences)
        texts = [
            sentences[a] if a == b else f"{sentences[a]} {sentences[b]}"
            for a, b in zip(left, right, strict=True)
        ]
        summed = vectors[left] + vectors[right]
        yield first, texts, summed / np.linalg.norm(summed, axis=1, keepdims=True)
