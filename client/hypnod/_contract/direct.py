"""What travels on the direct socket, which carries single calls at a fraction of gRPC's cost.

Each way it is a frame: a header with two lengths, a label, and a message. A request's label is the
name of its RPC. A reply's is empty, or else the error as JSON.
"""

from __future__ import annotations

import json
import struct

from hypnod._contract import errors

HEADER = struct.Struct("!II")


def frame(label: bytes, message: bytes = b"") -> bytes:
    return b"".join((HEADER.pack(len(label), len(message)), label, message))


def label_of(error: errors.Error) -> bytes:
    return json.dumps([error.code, errors.message_of(error), error.reason, error.details]).encode()


def error_in(label: bytes) -> errors.Error:
    return errors.received(*json.loads(label))
