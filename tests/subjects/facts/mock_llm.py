"""An OpenAI-compatible endpoint on the loopback interface, which answers as a test tells it to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOKENS = 500


class Reply(NamedTuple):
    body: bytes = b""
    status: int = 200
    location: str = ""


# A reply that never comes.
SILENCE = Reply(status=0)


def completion(content, *, usage=True, finish_reason="stop"):
    reply = {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}
    return Reply(
        json.dumps(reply | ({"usage": {"total_tokens": TOKENS}} if usage else {})).encode()
    )


def fact(text, quote=None, *relations):
    keys = "source", "source_type", "type", "target", "target_type"
    relations = [dict(zip(keys, each, strict=True)) for each in relations]
    return {"quote": quote or text, "text": text, "topic": "identity", "relations": relations}


def facts(*found, **options):
    return completion(json.dumps({"facts": found}), **options)


class MockLlm(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        # Given the message to read, returns a `Reply`. At first each message is its own fact.
        self.answer = self.echo
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @staticmethod
    def echo(message):
        return facts(fact(message))

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            body | {"path": self.path, "key": self.headers["Authorization"]}
        )
        reply = self.server.answer(json.loads(body["messages"][-1]["content"])["message"])
        if reply is SILENCE:
            self.server.closing.wait(60)
            return
        self.send_response(reply.status)
        if reply.location:
            self.send_header("Location", reply.location)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(reply.body)

    def log_message(self, *_):
        pass
