"""What `forked.py` imports once for all."""

import gc
import importlib
import os
import sys
from contextlib import suppress

from hypnod_daemon.main import ENVIRONMENT

os.environ.update(ENVIRONMENT)
for name in (
    *("hypnod_daemon.app", "hypnod_daemon.daemon", "apscheduler.schedulers.asyncio"),
    *("hypnoctl.main", "rich.table", "rich.progress", "tests.forked"),
    *("hypnod._api.client", "hypnod._api.later", "hypnod._runtime.spool"),
    *("hypnoctl.agents.hook", "rich.status", "tomllib"),
    *("apscheduler.executors.asyncio", "apscheduler.triggers.interval"),
    "onnx",
    "pytest",  # multiprocessing runs the main script again in each fork.
):
    importlib.import_module(name)
with suppress(ImportError):
    importlib.import_module("psycopg")
importlib.import_module("hypnoctl.main").main.list_commands(None)
assert "huggingface_hub" not in sys.modules, "It reads HF_ variables as it is imported."
gc.freeze()  # Or each fork's collector would walk, and so copy, all that is imported.
