import errno
import fcntl
import os

import pytest

from hypnod._contract.files import replacing


@pytest.mark.parametrize(
    ("failure", "expected"),
    [(None, ["full"] * 2), (errno.ENOTSUP, ["full", "plain"] * 2), (errno.EIO, ["full", "raised"])],
)
def test_a_sync_goes_past_the_drives_cache_on_macos(tmp_path, monkeypatch, failure, expected):
    calls = []

    def full_sync(descriptor, command):
        calls.append({51: "full"}[command])
        if failure:
            raise OSError(failure, os.strerror(failure))

    with monkeypatch.context() as patch:
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", full_sync)
        patch.setattr(os, "fsync", lambda _: calls.append("plain"))
        try:
            with replacing(tmp_path / "file") as aside:
                aside.write_text("whole")
        except OSError:
            calls.append("raised")
    assert calls == expected
