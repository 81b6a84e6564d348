"""Keys and certificates that change while the server runs, and text that could steer a terminal."""

import contextlib
import json
import os
import pty
import queue
import shutil
from pathlib import Path

import grpc
import pytest
import wire
from programs import (
    INVALID_ARGUMENT,
    PERMISSION_DENIED,
    RESOURCE_EXHAUSTED,
    UNAUTHENTICATED,
    UNAVAILABLE,
    json_lines,
    self_sign,
    wait_until,
)
from watched import WatchedServer

STEERING = "\x1b\x07\r\x7f\x9b\u061c\u200f\u202e\u2066"


def test_keys_change_without_a_restart(tmp_path):
    keys = Path("keys")
    keys.write_text("old-secret\n")
    with WatchedServer(tmp_path, "--api-key-file", keys) as server:
        old, new = (server.cli.using(WARPKIN_API_KEY=f"{age}-secret") for age in ("old", "new"))
        new.refusal(UNAUTHENTICATED, "status")
        requests = queue.SimpleQueue()
        client = wire.Stock(server.address, "old-secret", scheme="bearer")
        idle = client.stream("SearchBatch", iter(requests.get, None))
        wait_until(lambda: server.metric("waiting_calls") == 1)

        keys.write_text("old-secret\nnew-secret\n")
        assert "the number of keys is 2" in server.reload()
        keys.write_text("new-secret\ntwo secrets\n")
        assert "kept the old keys: keys, line 2" in server.reload()
        old.text("status")
        new.text("status")
        assert not idle.done()

        keys.write_text("new-secret\n")
        server.reload()
        assert idle.code() == grpc.StatusCode.UNAUTHENTICATED
        requests.put(None)
        for _ in range(20):
            assert client.start("GetStatus", b"").code() == grpc.StatusCode.UNAUTHENTICATED
        new.text("status")
        wait_until(lambda: server.metric("failed_authentications_total") == 22)
        assert server.log().count("refused: the key is not one of this server's") == 1
        assert "secret" not in server.log()


def test_a_key_is_limited_to_its_collections(tmp_path):
    Path("keys").write_text("all\nsome collections=mine,team-*\n")
    with WatchedServer(tmp_path, "--api-key-file", "keys") as server:
        everything, some = (server.cli.using(WARPKIN_API_KEY=key) for key in ("all", "some"))
        everything.write("theirs", a=[1, 2])
        some.write("mine", a=[1, 2])
        some.write("team-1", a=[1, 2])
        assert "theirs" not in some.text("list")
        assert some.one("status")["collection_count"] == 2
        for command in ("info", "drop", "list", "export", "create", "evaluate"):
            for name in ("theirs", "missing"):
                assert "does not allow" in some.refusal(PERMISSION_DENIED, command, name)
        for name in ("theirs", "missing"):
            assert "does not allow" in some.refusal(PERMISSION_DENIED, "motifs", name)
            against = ("anomalies", "mine", "--reference", name)
            assert "does not allow" in some.refusal(PERMISSION_DENIED, *against)
        assert some.one("anomalies", "mine", "--reference", "team-1")["anomalies"]
        assert "all collections" in some.refusal(PERMISSION_DENIED, "backup", "copy.db")


def test_a_certificate_changes_without_a_restart(tmp_path):
    self_sign("old")
    self_sign("new")
    shutil.copy("old.pem", "pem")
    shutil.copy("old.key", "key")
    with WatchedServer(tmp_path, "--tls-cert", "pem", "--tls-key", "key") as server:
        shutil.copy("new.pem", "pem")
        assert "kept the old certificate" in server.reload()
        server.cli.text("status", "--tls-ca", "old.pem")
        shutil.copy("new.key", "key")
        assert "reloaded" in server.reload()
        server.cli.text("status", "--tls-ca", "new.pem")
        server.cli.refusal(UNAVAILABLE, "status", "--tls-ca", "old.pem")


def test_a_full_budget_is_logged_once(tmp_path):
    with WatchedServer(tmp_path, "--memory-budget", "1MB") as server:
        for _ in range(3):
            stdin = json_lines(a=[1, 2] * 50_000)
            server.cli.run(
                "import", "c", "-", "--format", "jsonl", stdin=stdin, status=RESOURCE_EXHAUSTED
            )
        assert server.log().count("has no room") == 1


@pytest.mark.parametrize("flags", [[], ["--log-json"]])
def test_the_log_cannot_steer_a_terminal(tmp_path, flags):
    with WatchedServer(tmp_path, "--log-level", "debug", "--slow-call-ms", 0, *flags) as server:
        server.cli.refusal(INVALID_ARGUMENT, "info", STEERING)
        log = server.log_file.read_bytes().decode()
    assert "GetCollection" in log
    assert not set(STEERING) & set(log)
    if flags:
        assert any("\u202e" in json.loads(line)["message"] for line in log.splitlines())


@pytest.mark.parametrize(
    "command",
    ["matrix", "list", "export", "export --format csv", "export --format tsv", "list --json"],
)
def test_ids_cannot_steer_a_terminal_and_stay_whole_in_a_pipe(cli, load, command):
    name = f"a{STEERING}z"
    verb, *flags = command.split()
    arguments = (verb, load(**{name: [1, 2]}), *flags)
    screen, terminal = pty.openpty()
    cli.run(*arguments, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # At the end of a terminal's output.
        while more := os.read(screen, 1 << 16):
            shown += more
    os.close(screen)
    assert b"z" in shown
    assert not set(STEERING) & set(shown.decode().replace("\r\n", ""))
    with Path("out").open("w") as file:
        cli.run(*arguments, stdout=file)
    piped = Path("out").read_bytes().decode()
    if command != "list":
        assert name in (json.loads(piped)["id"] if piped.startswith("{") else piped)
