"""A real `hypnoctl serve`, and a real browser."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import httpx

from tests.support import BIN

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=alert(1)><!-- $head & <u>"


@dataclass
class Server:
    url: str
    token: str
    process: subprocess.Popen

    @property
    def bearer(self):
        return {"Authorization": f"Bearer {self.token}"}

    def request(self, method, path, **options):
        return httpx.request(method, self.url + path, trust_env=False, timeout=60, **options)

    def call(self, rpc, **fields):
        return self.request("POST", f"/hypnod.v1.{rpc}", json=fields, headers=self.bearer)

    def address(self, screen, namespace, **params):
        return f"{self.url}/#/{screen}?{urlencode({'ns': namespace, **params})}"

    def sign_in(self, page):
        page.goto(f"{self.url}/sign-in#token={self.token}")
        page.get_by_role("navigation", name="Screens").wait_for()


@contextmanager
def serving(home, command="serve", *more, port=0, **options):
    words = [BIN / "hypnoctl", "--home", home, "-n", "served", command, *more, "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes, **options) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stdout.readline() or process.stderr.read())
            yield Server(url[0], Path(home, "serve.token").read_text().strip(), process)
        finally:
            process.terminate()


def faults_of(page):
    """A list that collects the page's errors, and what its security policy stopped."""
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    # A refused call is logged too, and some tests ask for one.
    page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    return faults
