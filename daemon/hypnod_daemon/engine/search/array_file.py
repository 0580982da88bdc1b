"""Writes named arrays to a file, and maps them back so that they take no private memory."""

from __future__ import annotations

import json
import mmap
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

from hypnod._contract import limits

Arrays: TypeAlias = Mapping[str, "NDArray[Any] | Arrays"]

# Each array is followed by a hole for this many more rows, so that appending copies nothing.
_SPARE_SHARE = 0.25
_ALIGNMENT = 64
# Synced this often, since a commit's sync would otherwise wait behind all that is unwritten.
_SYNC_BYTES = 16 * limits.MIB


class Mapped:
    """The arrays of a file. Writing to one changes a private copy of its page, never the file."""

    def __init__(self, arrays: dict[str, tuple[NDArray[Any], int]]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        array, length = self._arrays[name]
        return array[:length]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def with_room(self, name: str) -> NDArray[Any]:
        """An array, followed by rows of zeros."""
        return self._arrays[name][0]

    def part(self, name: str) -> Mapped:
        """The arrays that were nested under a name."""
        start = f"{name}."
        found = self._arrays.items()
        return Mapped({key.removeprefix(start): it for key, it in found if key.startswith(start)})


def size_of(arrays: Arrays) -> int:
    return sum(array.nbytes for _, array in _flattened(arrays))


def write(file: BinaryIO, arrays: Arrays) -> str:
    """Write the arrays, and return the layout that `read` needs."""
    places, checksum, end = {}, xxhash.xxh3_64(), 0
    for name, array in _flattened(arrays):
        rows = len(array) + int(len(array) * _SPARE_SHARE)
        places[name] = [array.dtype.str, [rows, *array.shape[1:]], len(array), end]
        file.seek(end)
        data = array.reshape(-1).view(np.uint8).data
        for start in range(0, len(data), _SYNC_BYTES):
            chunk = bytes(data[start : start + _SYNC_BYTES])
            checksum.update(chunk)
            file.write(chunk)
            if len(chunk) == _SYNC_BYTES:
                os.fsync(file.fileno())
        end += rows * array[:1].nbytes
        end += _ALIGNMENT - end % _ALIGNMENT
    file.truncate(end)
    file.flush()
    return json.dumps({"bytes": end, "checksum": checksum.hexdigest(), "places": places})


def read(path: Path, layout: str) -> Mapped:
    """Map a file's arrays. Raise ValueError if they are not exactly what was written."""
    expected, checksum, arrays = json.loads(layout), xxhash.xxh3_64(), {}
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size != expected["bytes"]:
            raise ValueError("it has the wrong size")
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    for name, (dtype, shape, length, offset) in expected["places"].items():
        array = np.ndarray(shape, dtype, pages, offset)
        checksum.update(array[:length].reshape(-1).view(np.uint8).data)
        if array[length:].any():
            raise ValueError("its spare rows are not empty")
        arrays[name] = array, length
    if checksum.hexdigest() != expected["checksum"]:
        raise ValueError("it has the wrong checksum")
    # Checking has made every page resident. Searches bring back those that they need.
    pages.madvise(mmap.MADV_DONTNEED)
    return Mapped(arrays)


def _flattened(arrays: Arrays, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, each in arrays.items():
        if isinstance(each, np.ndarray):
            yield prefix + name, each
        else:
            yield from _flattened(each, f"{prefix}{name}.")
