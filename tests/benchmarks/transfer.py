"""A million records out and in, through hypnoctl."""

import base64
import json
import os
import subprocess
import time
from itertools import cycle, islice

from tests.support import BIN, NO_MODEL

from . import corpus, stage

RECORDS = int(os.environ.get("BENCH_RECORDS", 1_000_000))


def write_export(file, count):
    """Half memories and half data, of a sentence each."""
    with file.open("w") as out:
        print('{"hypnod_export":1}\n{"namespace":"bench"}', file=out)
        for n, text in enumerate(islice(cycle(corpus.load()[0]), count)):
            memory = {"record": "memory", "id": f"{n:024x}", "text": text, "mergeable": True}
            content = base64.b64encode(text.encode()).decode()
            datum = {"record": "datum", "id": f"{n:09}", "version": n + 1, "content": content}
            print(json.dumps(memory if n < count / 2 else datum), file=out)
        print(json.dumps({"end": count}), file=out)


def timed_command(daemon, count, *arguments):
    started = time.perf_counter()
    command = [BIN / "hypnoctl", "--home", daemon.home, *arguments]
    with subprocess.Popen(command, cwd=daemon.home, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            try:
                peak = stage.resident_mb(process.pid, "VmHWM")
            except KeyError:  # It has just ended.
                continue
            time.sleep(0.1)
    assert process.returncode == 0
    return {"records/s": count / (time.perf_counter() - started), "client MB": peak}


def measure(_options):
    figures = {}
    for count in (RECORDS // 10, RECORDS):
        with stage.scratch() as folder, stage.daemon_in(folder / "home", NO_MODEL) as daemon:
            write_export(folder / "in.jsonl", count)
            for verb, file in (("import", "in.jsonl"), ("export", "out.jsonl")):
                figures[f"{verb} {count:,}"] = timed_command(daemon, count, verb, folder / file)
    return figures
