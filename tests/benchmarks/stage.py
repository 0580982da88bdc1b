"""Starts the systems under test, their client processes, and the filled stores that they share."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

from hypnod.testing import Daemon
from tests.support import ROOT, eventually

from . import corpus
from .systems import MEMORY_PEERS

QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def peer_program(name, environment="peers"):
    """A program of an environment under .cache, which is made from the pins of the same name."""
    folder = ROOT / ".cache" / environment
    if not (folder / "ready").exists():
        print(f"Installing the {environment}, once", flush=True)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        same = [f"{each}=={version(each)}" for each in ("onnxruntime", "tokenizers")]
        pins = Path(__file__).with_name(f"{environment}.txt")
        subprocess.run([folder / "bin/pip", "install", "-q", "-r", pins, *same], check=True)
        (folder / "ready").touch()
    return folder / "bin" / name


class Worker(subprocess.Popen):
    def __init__(self, system, place):
        environment = "memory-peers" if system in MEMORY_PEERS else "peers"
        python = sys.executable if system == "hypnod" else peer_program("python", environment)
        super().__init__(
            [python, "-m", "tests.benchmarks.worker", system, str(place)],
            cwd=ROOT,
            env=os.environ | QUIET,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def begin(self, *task):
        print(json.dumps(task), file=self.stdin, flush=True)

    def result(self):
        return json.loads(self.stdout.readline())

    def do(self, *task):
        self.begin(*task)
        return self.result()


@contextmanager
def serving(system, folder):
    """Gives what a `Worker` of the system connects to."""
    if system == "hypnod":
        with daemon_in(folder):
            yield folder
    elif system == "Chroma":
        with chroma_in(folder) as port:
            yield port
    elif system in MEMORY_PEERS:
        yield folder
    else:
        yield folder / "store.db"


@contextmanager
def daemon_in(folder, config=None):
    with Daemon(config or {"model": {}}, home=folder) as daemon:
        daemon.client().admin.wait_indexed()
        yield daemon


@contextmanager
def chroma_in(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        peer_program("chroma"),
        "run",
        "--path",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=os.environ | QUIET, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(answers)
            yield port
        finally:
            server.terminate()


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/tmp") as folder:
        yield Path(folder)


def filled(system, count):
    """The folder of a store with `count` texts. It is made once; delete .cache/bench to redo it."""
    folder = corpus.CACHE / f"{system}-{count}"
    if not (folder / "filled").exists():
        corpus.load()
        print(f"Filling {system} with {count:,} texts, once", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with serving(system, folder) as place, Worker(system, place) as worker:
            worker.do("fill", count)
        (folder / "filled").touch()
    return folder


@contextmanager
def workers(system, place, count):
    """Started, connected and warm."""
    with ExitStack() as stack:
        started = [stack.enter_context(Worker(system, place))]
        started[0].do("warm_up")  # Alone, since it may have to create the tables.
        started += [stack.enter_context(Worker(system, place)) for _ in range(count - 1)]
        for worker in started:
            worker.do("warm_up")
        yield started


def queries(count):
    """Sentences that are in no store, cut to the length of a question."""
    return [" ".join(sentence.split()[:12]) for sentence in corpus.load()[2][:count]]


def resident_mb(pid, field="VmRSS"):
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status[field].split()[0]) * 1024 / 1e6


def written_mb(pid):
    counts = dict(line.split(":") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(counts["wchar"]) / 1e6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
