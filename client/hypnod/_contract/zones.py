"""The time zone in which this process reads dates."""

import os
import time


def local_time_zone() -> str:
    """This process's zone: its IANA name where the system gives one, else today's offset."""
    name = os.environ.get("TZ") or os.path.realpath("/etc/localtime")
    name = name.removeprefix(":").rpartition("zoneinfo/")[2]
    if not name.startswith("/") and os.path.isfile(f"/usr/share/zoneinfo/{name}"):  # noqa: PTH113
        return name
    offset = time.strftime("%z")
    return f"{offset[:3]}:{offset[3:]}"
