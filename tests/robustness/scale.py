"""`make soak` runs the same tests as CI, for longer."""

import os

IS_SOAK = bool(os.environ.get("SOAK"))


def sized(short, long):
    return long if IS_SOAK else short
