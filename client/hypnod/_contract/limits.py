"""The sizes that the client and the daemon agree on."""

from __future__ import annotations

from hypnod._contract.errors import InvalidArgument

KIB = 1024
MIB = 1024 * KIB

TEXT_BYTES = MIB
QUERY_BYTES = 16 * KIB
DATUM_BYTES = 16 * MIB
REQUEST_BYTES = 32 * MIB
BATCH_ITEMS = 1000
JSON_BYTES = 64 * KIB
JSON_DEPTH = 16
NAME_BYTES = 512
VECTOR_DIMENSIONS = 8192
OUTPUT_BYTES = 8 * MIB
REMARK_BYTES = 16 * KIB
LINES_BYTES = 30 * MIB
PAYLOAD_BYTES = 16 * MIB
PAYLOAD_DEPTH = 100


def require_within(what: str, size: int, limit: int, unit: str = "bytes") -> None:
    if size > limit:
        shown = f"{limit:,} {unit}"
        if unit == "bytes" and limit >= KIB:
            shown = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
        raise InvalidArgument(
            f"{what} has {size:,} {unit}; the limit is {shown}.", "LIMIT_EXCEEDED", limit=limit
        )
