"""What `forked.py` imports once for all."""

import importlib
import os

from hypnod_daemon.main import ENVIRONMENT

os.environ.update(ENVIRONMENT)
for name in (
    *("hypnod_daemon.app", "hypnod_daemon.daemon", "apscheduler.schedulers.asyncio"),
    *("hypnoctl.main", "rich.table", "rich.progress", "tests.forked"),
):
    importlib.import_module(name)
