"""As much of Hugging Face's hub as a download uses, on the loopback interface."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPOSITORY = "acme/tiny"


class MockHub(ThreadingHTTPServer):
    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cache = cache
        self.commits = {}
        self.downloads = []
        # The status that every request gets, if any.
        self.refusal = None
        self.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        }
        for scheme in ("http", "https", "all", "no"):
            self.env |= {f"{scheme}_proxy": "", f"{scheme.upper()}_PROXY": ""}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def publish(self, folder, commit=None):
        """Make a folder's files the latest commit, and return its id."""
        commit = commit or f"{len(self.commits) + 1:040x}"
        paths = (path for path in folder.rglob("*") if path.is_file())
        self.commits[commit] = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return commit

    def cached(self, name):
        (path,) = self.cache.glob(f"*/snapshots/*/{name}")
        return path


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        commit = list(hub.commits)[-1] if revision == "main" and hub.commits else revision
        content = hub.commits.get(commit, {}).get(name)
        if hub.refusal or content is None:
            self.send_response(hub.refusal or 404)
            if not hub.refusal:
                self.send_header("X-Error-Code", "EntryNotFound")
            content = b""
        else:
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            # Small files are named as git names them, and weights by their SHA-256.
            blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content))
            digest = blob if name.endswith(".json") else hashlib.sha256(content)
            self.send_header("ETag", f'"{digest.hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET" and content:
            hub.downloads.append(name)
            self.wfile.write(content)

    do_GET = do_HEAD  # noqa: N815

    def log_message(self, *_):
        pass
