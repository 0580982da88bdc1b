"""The model APIs of four coding agents on loopback. It plays scripted turns, and logs requests."""

import itertools
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A turn in which the model calls a tool, and may say something first."""

    tool: str
    arguments: dict | str
    saying: str = ""


class MockModel(ThreadingHTTPServer):
    """Answers each request that offers tools with the next of `turns`: a `Call`, or a reply."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers = itertools.count(1)
        self.play([])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def play(self, turns):
        self.turns, self.requests, self.times = list(turns), [], []

    def answer(self, request):
        if not request.get("tools"):  # A title, a summary or the choice of a model.
            return "A title"
        self.requests.append(request)
        self.times.append(time.perf_counter())
        return self.turns.pop(0) if self.turns else "Done."


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        for ending, events in _STREAMS.items():
            if path.endswith(ending):
                turn, number = self.server.answer(request), next(self.server.numbers)
                call = turn if isinstance(turn, Call) else None
                said = call.saying if call else turn
                lines = map(_event, events(said, call, f"{number:06}", request))
                return self._send("".join(lines), "text/event-stream")
        whole = next(_gemini("{}", None, "", request)) | {"input_tokens": 100, "totalTokens": 100}
        return self._send(json.dumps(whole), "application/json")

    def _send(self, text, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _anthropic(said, call, number, request):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield {
        "type": "message_start",
        "message": message | {"model": request["model"], "usage": usage},
    }
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": said})] if said else []
    if call:
        use = {"type": "tool_use", "id": f"toolu_{number}", "name": call.tool, "input": {}}
        blocks.append(
            (use, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)})
        )
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(said, call, number, _request):
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    items = []
    if said:
        content = [{"type": "output_text", "text": said}]
        items.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        )
    if call:
        namespace, _, name = call.tool.rpartition(".")
        item = {"call_id": f"call_{number}", "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(call.arguments, str):
            items.append(item | {"type": "custom_tool_call", "input": call.arguments})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(call.arguments)})
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _gemini(said, call, _number, _request):
    parts = [{"text": said}] if said else []
    if call:
        parts.append({"functionCall": {"name": call.tool, "args": call.arguments}})
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 110},
    }


def _chat(said, call, number, _request):
    delta = {"role": "assistant", "content": said}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta["tool_calls"] = [
            {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        ]
    reason = "tool_calls" if call else "stop"
    yield {"id": number, "choices": [{"index": 0, "delta": delta}]}
    yield {"id": number, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


_STREAMS = {
    "/messages": _anthropic,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _chat,
}
