"""What `forked.py` imports once for all."""

import gc
import importlib
import os

from hypnod_daemon.main import ENVIRONMENT

os.environ.update(ENVIRONMENT)
for name in (
    *("hypnod_daemon.app", "hypnod_daemon.daemon", "apscheduler.schedulers.asyncio"),
    *("hypnoctl.main", "rich.table", "rich.progress", "tests.forked"),
    *("hypnod._api.client", "hypnod._api.later", "hypnod._runtime.spool"),
    *("hypnoctl.claude_code.steps", "rich.status", "tomllib"),
    *("apscheduler.executors.asyncio", "apscheduler.triggers.interval"),
    "pytest",  # multiprocessing runs the main script again in each fork.
):
    importlib.import_module(name)
importlib.import_module("hypnoctl.main").main.list_commands(None)
gc.freeze()  # Or each fork's collector would walk, and so copy, all that is imported.
