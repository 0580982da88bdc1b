"""What `hypnoctl serve` answers, and what it refuses."""

import asyncio
import os
import shutil
import socket
import stat
import subprocess
from urllib.parse import urlsplit

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from hypnoctl.web.connect import methods
from hypnod.v1 import options_pb2
from tests.integrations.test_mcp import bridge
from tests.support import ROOT, eventually, files_holding, run, texts
from tests.test_docs import examples, shell

from .serving import serving

PING = "/hypnod.v1.AdminService/Ping"
DOCS = ROOT / "docs" / "http.md"


def test_a_repeated_write_counts_once_and_errors_are_connects(server, h):
    write = {"namespace": h.namespace, "text": "Tea at four", "requestId": "r1"}
    first, again = (server.call("MemoryService/Remember", **write).json() for _ in range(2))
    assert first == again
    stale = {"namespace": h.namespace, "id": first["memory"]["id"], "text": "At five"}
    for rpc, fields, status, code, cause in [
        ("MemoryService/Revise", stale | {"ifVersion": 9}, 409, "aborted", "version"),
        ("MemoryService/Remember", {"txet": "x"}, 400, "invalid_argument", "txet"),
        ("MemoryService/Dream", {}, 404, "unimplemented", "Dream"),
    ]:
        reply = server.call(rpc, **fields)
        assert (reply.status_code, reply.json()["code"]) == (status, code)
        assert cause in reply.json()["message"]


@pytest.mark.parametrize(
    "body",
    [b"[]", b"{", b"\xff", b"[" * 100_000, b'{"text": "\\ud800"}', b'{"\\ud800": 1}'],
    ids=len,
)
def test_a_body_that_is_no_request_is_refused(server, body):
    headers = server.bearer | {"Content-Type": "application/json"}
    reply = server.request(
        "POST", "/hypnod.v1.MemoryService/Remember", content=body, headers=headers
    )
    assert (reply.status_code, reply.json()["code"]) == (400, "invalid_argument")


@pytest.mark.parametrize("path", [PING, "/mcp", "/", "/page/main.js", "/sign-in", "/elsewhere"])
def test_every_request_needs_the_token(server, path):
    for method in ("GET", "POST"):
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
            assert server.request(method, path, headers=headers).status_code == 401
    assert server.request("POST", f"{path}?token={server.token}").status_code == 401


def test_the_cookie_alone_calls_nothing(server):
    signed_in = server.request("POST", "/sign-in", headers=server.bearer)
    cookie = signed_in.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and server.token not in cookie
    headers = {"Cookie": cookie.partition(";")[0]}
    policy = server.request("GET", "/", headers=headers).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert server.request("POST", PING, json={}, headers=headers).status_code == 401
    headers["Hypnod-Key"] = signed_in.json()["key"]
    assert server.request("POST", PING, json={}, headers=headers).status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test:80"},
        {"Origin": "https://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_site_gets_nothing_even_with_the_token(server, header):
    for path in (PING, "/mcp", "/sign-in"):
        reply = server.request("POST", path, json={}, headers=server.bearer | header)
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers


def holds_a_path(message, seen=()):
    """Whether the protocol marks a field of a message, at any depth, as a place on a disk."""
    return message not in seen and any(
        holds_a_path(field.message_type, (*seen, message))
        if field.message_type
        else field.GetOptions().Extensions[options_pb2.holds] == options_pb2.LOCATION
        and field.name != "page_token"
        for field in message.fields
    )


def test_no_request_has_a_path_under_a_name_that_the_server_overlooks():
    marked = [each for each in methods() if holds_a_path(each.request_type.DESCRIPTOR)]
    assert marked
    assert [each.path for each in marked if not each.names_a_file] == []


def test_rpcs_that_name_a_file_are_not_served(server, tmp_path):
    refused = [each.path for each in methods() if each.names_a_file]
    assert "/hypnod.v1.CareService/MakeBackup" in refused
    for path in refused:
        fields = {"path": str(tmp_path / "out")}
        assert server.request("POST", path, json=fields, headers=server.bearer).status_code == 403
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", [PING, "/mcp"])
def test_a_body_past_the_limit_is_refused_unread(server, path):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 30) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {2**40}\r\n\r\n".encode()
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_token_is_private_and_the_port_is_loopbacks(start, tmp_path):
    daemon, opened = start(), tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o700)
    with serving(daemon.home, "ui", env=os.environ | {"BROWSER": str(browser)}) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.call("AdminService/Ping").status_code == 200
        argument = eventually(lambda: opened.exists() and opened.read_text())
        assert server.token not in argument
        for name in files_holding(daemon.home, server.token):
            assert stat.S_IMODE((daemon.home / name).stat().st_mode) == 0o600
        taken = run("hypnoctl", "--home", daemon.home, "serve", "--port", urlsplit(server.url).port)
        assert "it is in use" in taken.stderr
        server.process.terminate()
        assert server.token not in "".join(server.process.communicate())
    assert files_holding(daemon.home, server.token) == ["serve.token"]

    (daemon.home / "serve.token").chmod(0o644)
    assert "Other users" in run("hypnoctl", "--home", daemon.home, "serve", "--port", 0).stderr


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_real_mcp_client_has_the_tools_of_stdio(server, daemon, h, mode):
    async def use():
        url = f"{server.url}/mcp?namespace={h.namespace}"
        async with (
            httpx2.AsyncClient(headers=server.bearer, trust_env=False) as http,
            mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as over_http,
            bridge(daemon.home, h.namespace) as on_stdio,
        ):
            assert (await over_http.list_tools()).tools == (await on_stdio.list_tools()).tools
            await over_http.call_tool("remember", {"text": "The ferry leaves at nine"})
            return await over_http.call_tool("recall", {"query": "ferry"})

    assert "leaves at nine" in asyncio.run(use()).content[0].text
    assert texts(h.memories.list()) == ["The ferry leaves at nine"]


def test_the_curl_example(start):
    daemon = start()
    with serving(daemon.home) as server:
        script = examples(DOCS, "sh", "with a server")[0]
        printed = shell(f"URL={server.url} no_proxy=127.0.0.1\n{script}", daemon)
    assert '"excerpt":"Orders are kept in Postgres"' in printed


@pytest.mark.skipif(
    not (shutil.which("npm") and shutil.which("buf")),
    reason="needs npm and buf; .ci/run installs them",
)
def test_the_typescript_example(server, tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "client.ts").write_text(*examples(DOCS, "ts"))
    script = f"""{examples(DOCS, "sh", "with a server")[1]}
        npm install --no-audit --no-fund typescript@5 @types/node@20
        npx tsc --strict --module nodenext --target es2022 client.ts
        node client.js"""
    env = {"HYPNOD": str(ROOT), "URL": server.url, "TOKEN": server.token}
    result = subprocess.run(
        ["bash", "-euc", script],
        cwd=tmp_path,
        env=os.environ | env | {"NO_UPDATE_NOTIFIER": "1"},
        capture_output=True,
        text=True,
    )
    assert result.stdout.endswith("Refunds go back to the card\n"), result.stdout + result.stderr


def test_mcp_writes_no_draft_into_the_servers_folder(daemon, h, tmp_path):
    id = h.evolution.propose_draft("rule", "Use tabs", "# Tabs", confidence=1)
    params = {"name": "decide_proposal", "arguments": {"id": id, "verdict": "approve"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with serving(daemon.home, "serve", "--tools", "review", cwd=tmp_path) as server:
        path = f"/mcp?namespace={h.namespace}"
        result = server.request("POST", path, json=call, headers=server.bearer).json()["result"]
    assert result["isError"] and "hypnoctl proposals approve" in result["content"][0]["text"]
    assert (h.proposals.get(id).status, list(tmp_path.iterdir())) == ("pending", [])
