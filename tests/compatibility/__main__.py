"""Records this version for later ones to be checked against. Run it for each release.

A format's file is written once, and never again: give the next number when the schema has changed.
"""

import gzip
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw

from hypnod.testing import Daemon
from tests.filling import fill
from tests.support import ROOT

from .surface import surface

FOLDER = Path(__file__).parent

(FOLDER / "surface.txt").write_text("\n".join(surface()) + "\n")
image = ["--exclude-source-info", "--output", FOLDER / "protocol.binpb.gz"]
subprocess.run(["buf", "build", ROOT / "proto", *image], check=True)

database = FOLDER / f"format-{int(sys.argv[1])}.db.gz"
if not database.exists():
    with Daemon({"model": {}}) as daemon:
        h = daemon.client("shop", agent="filler")
        h.admin.wait_indexed()
        fill(h, vector=[1.0] + [0.5] * 383)
        h.coding.record_step("coding", "failure", command="make", error="KeyError: 'user'")
        h.coding.advise("coding", error="KeyError: 'user'")
        h.admin.wait_indexed()
        daemon.restart()  # It writes down who was seen and what was recalled.
        export = ["-m", "hypnoctl", "--home", daemon.home, "export", "--all", "-"]
        records = subprocess.check_output([sys.executable, *export])
        daemon.stop()
        with closing(apsw.Connection(str(daemon.home / "hypnod.db"))) as file:
            file.execute("VACUUM")
        database.write_bytes(gzip.compress((daemon.home / "hypnod.db").read_bytes(), mtime=0))
    Path(str(database).replace(".db.gz", ".jsonl")).write_bytes(records)
