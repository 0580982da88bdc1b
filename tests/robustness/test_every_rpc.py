"""Every RPC that reflection shows, with empty, extreme and over-limit fields."""

import random
import resource
import sys
from collections import Counter
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from hypnod._contract.fields import is_repeated
from tests.filling import fill

from .scale import sized

SECONDS, MEMORY = 30, 2**30
TEXTS = ["", " ", "\0", "'\"%_*\\(", "\u202e😀" * 60, "x" * 512, "x" * 513, "a " * 600_000]
JSONS = [
    "",
    "{",
    "null",
    "[]",
    "1e999",
    '{"a": {"$x": [1]}}',
    "[" * 5000,
    f'{{"a": 1{"0" * 400}}}',
    '{"\\ud800": "\\u0000"}',
]
FLOATS = [0, -1, 1e-300, 3e38, float("inf"), float("nan")]
TIMES = [{"seconds": each} for each in (0, -1, 253_402_214_399, -62_135_510_000, 2**62)] + [
    {"nanos": -1}
]
WORDS = {
    "namespace": ["shop"],
    "kind": ["note", "decision", "mistake"],
    "category": ["rule", "filler"],
    "step": ["prompt", "failure", "success", "end"],
    "session": ["open"],
    "record": ["memory", "conversation"],
    **dict.fromkeys(("request_id", "page_token", "tier", "time_zone"), ("",)),
}


def extremes(field):
    if field.message_type is not None:
        is_time = field.message_type.file.package == "google.protobuf"
        return TIMES if is_time else [{}]
    if field.type == field.TYPE_STRING:
        return JSONS if field.name.endswith("_json") else TEXTS
    return {
        field.TYPE_BYTES: [b"", b"\xff\n", b"\n" * 2000],
        field.TYPE_BOOL: [False, True],
        field.TYPE_ENUM: [0, 1, 2, 3, 99],
        field.TYPE_INT32: [0, -1, 1000, 2**31 - 1],
        field.TYPE_INT64: [0, -1, 2**63 - 1],
        **dict.fromkeys((field.TYPE_DOUBLE, field.TYPE_FLOAT), FLOATS),
    }[field.type]


def is_nested(field):
    return field.message_type is not None and field.message_type.file.package != "google.protobuf"


def plausible(descriptor, pick, ids):
    """Fields that may get past the checks. Some are left out, since some exclude each other."""
    fields = {}
    for field in descriptor.fields:
        if is_nested(field):
            value = plausible(field.message_type, pick, ids)
        elif field.type != field.TYPE_STRING:
            continue
        elif field.name.endswith("_json"):
            value = '{"a": 1}'
        else:
            value = pick.choice(WORDS.get(field.name) or [*pick.sample(ids, 2), "billing"])
        if field.name == "namespace" or pick.random() < 0.75:
            fields[field.name] = [value] if is_repeated(field) else value
    return fields


def spoiled(descriptor, fields):
    for field in descriptor.fields:
        values = extremes(field)
        if is_nested(field):
            inner = fields.get(field.name) or [{}]
            values = [
                *values,
                *spoiled(field.message_type, inner[0] if isinstance(inner, list) else inner),
            ]
        if is_repeated(field):
            values = [*([each] for each in values), values[:1] * 1001]
        yield from (fields | {field.name: value} for value in values)


def methods(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = descriptor_pool.DescriptorPool(database)
    names = sorted(name for name in database.get_services() if name.startswith("hypnod."))
    return [method for name in names for method in pool.FindServiceByName(name).methods]


def answer(channel, method, fields):
    path = f"/{method.containing_service.full_name}/{method.name}"
    request = message_factory.GetMessageClass(method.input_type)(**fields).SerializeToString()
    is_stream = method.name.startswith("Watch")
    try:
        if is_stream:
            next(channel.unary_stream(path)(request, timeout=0.05), None)
        else:
            channel.unary_unary(path)(request, timeout=SECONDS)
    except grpc.RpcError as error:
        is_waiting = is_stream and error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        return ("OK", "") if is_waiting else (error.code().name, error.details())
    return "OK", ""


@pytest.mark.parametrize("seed", range(sized(1, 4)))
def test_no_request_is_an_internal_error(start, seed):
    daemon, pick = start(test_clock=False), random.Random(seed)
    fill(h := daemon.client("shop"))
    h.sessions.start("open")
    subjects = {}
    for event in h.events.replay():
        subjects.setdefault(event.type.partition(".")[0], set()).add(event.subject)
    if sys.platform == "linux":
        used = (
            int(Path(f"/proc/{daemon.pid}/statm").read_text().split()[5]) * resource.getpagesize()
        )
        resource.prlimit(daemon.pid, resource.RLIMIT_DATA, (used + MEMORY,) * 2)

    codes, faults = Counter(), {}
    with grpc.insecure_channel(
        f"unix://{daemon.socket}", [("grpc.max_receive_message_length", -1)]
    ) as channel:
        every = methods(channel)
        for method in every:
            # Ids of the sort that it is about, where its name tells.
            its = [ids for sort, ids in subjects.items() if sort[:4] in method.full_name.lower()]
            ids = sorted(set().union({"x", "y"}, *its or subjects.values()))
            tries = [plausible(method.input_type, pick, ids) for _ in range(sized(8, 30))]
            base = next(
                (each for each in tries if answer(channel, method, each)[0] == "OK"), tries[0]
            )
            requests = list(spoiled(method.input_type, base))
            for fields in [{}, *pick.sample(requests, min(len(requests), sized(12, 10_000)))]:
                code, said = answer(channel, method, fields)
                codes[code] += 1
                if code in ("INTERNAL", "UNKNOWN", "UNAVAILABLE", "DEADLINE_EXCEEDED"):
                    faults[method.name, said] = {
                        name: repr(its)[:60] for name, its in fields.items()
                    }
    print(f"{len(every)} RPCs: {dict(codes)}")
    assert (faults, len(every) > 100) == ({}, True)
    assert "unexpected error" not in daemon.log
    assert {
        each.status for each in h.admin.doctor() if each.name in ("integrity", "keywords", "counts")
    } == {"ok"}
