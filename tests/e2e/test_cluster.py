"""Nodes as processes: killed, stopped and drained, with keys and TLS."""

import contextlib
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import time
import urllib.parse

import pytest
from programs import DEADLINE_EXCEEDED, UNAVAILABLE, Server, ids, json_lines, postgres, wait_until


@pytest.fixture
def start(tmp_path, database):
    """Starts a node with a shard and flags."""
    numbers = itertools.count()
    with contextlib.ExitStack() as nodes:

        def start_node(shard, *flags, **options):
            folder = tmp_path / f"node{next(numbers)}"
            folder.mkdir()
            node = Server(folder, "--shard", shard, *flags, store=database, **options)
            return nodes.enter_context(node)

        yield start_node


def fill(cli):
    cli.write("c", "--normalize", "none", **{f"s{i}": [i] for i in range(20)})


def nearest(cli):
    return ids(cli.one("search", "c", "--values", "0", "-k", 20)["neighbors"])


ALL = [f"s{i}" for i in range(20)]


def test_a_watch_keeps_its_normalisation_on_every_shard(start):
    cli, _ = start("0/2").cli, start("1/2")
    names = [f"r{i}" for i in range(8)]
    cli.write("c", "--recording", "--normalize", "none", **{name: [9] for name in names})
    watch = "watch", "c", "--values", "0,1", "--max-distance", 0, "--spacing", 1, "--json"
    with cli.start(*watch) as process:
        try:
            assert "normalize none" in process.stderr.readline()
            cli.text("update", "c", "--normalize", "z")
            cli.write("c", "--append", **{name: [5, 7, 0, 1] for name in names})
            matches = [json.loads(process.stdout.readline()) for _ in names]
        finally:
            process.kill()
    assert sorted((match["id"], match["start"]) for match in matches) == [(n, 3) for n in names]


def test_a_replica_stands_in_for_a_stalled_or_dead_node(start):
    first, stalled, dead = start("0/2"), start("1/2"), start("1/2")
    fill(first.cli)
    assert nearest(first.cli) == nearest(first.cli) == ALL
    stalled.process.send_signal(signal.SIGSTOP)
    assert nearest(first.cli) == nearest(first.cli) == ALL
    stalled.process.send_signal(signal.SIGCONT)
    dead.process.kill()
    assert nearest(first.cli) == nearest(first.cli) == ALL
    live = {node["address"]: node["live"] for node in first.cli.one("status")["nodes"]}
    assert live == {first.address: True, stalled.address: True, dead.address: False}

    stalled.process.kill()
    refusal = first.cli.refusal(UNAVAILABLE, "search", "c", "--values", "0")
    assert "shard 1/2 has no live node" in refusal
    table, complaint = first.cli.run("status", status=UNAVAILABLE)
    assert table.count("down") == 2
    assert "1/2" in complaint

    start("1/2", listen=dead.address)
    assert nearest(first.cli) == ALL


def test_long_work_is_no_stall_and_ends_with_its_deadline(start):
    first, other = start("0/2", "--threads", "1"), start("1/2", "--threads", "1")
    draw = random.Random(1).random
    first.cli.write("c", **{f"s{i}": [draw() for _ in range(30_000)] for i in range(16)})
    slow = "matrix", "c", "--window", "full", "--timeout", 5.5
    first.cli.run(*slow, status=DEADLINE_EXCEEDED)

    def rests():
        before = other.cpu_ticks()
        time.sleep(0.2)
        return other.cpu_ticks() - before < 3

    wait_until(rests, seconds=5)


def test_a_node_leaves_and_drains_on_sigterm(start):
    first, leaving = start("0/2"), start("1/2", "--drain-seconds", "2")
    start("1/2")
    fill(first.cli)
    leaving.process.terminate()
    wait_until(lambda: len(first.cli.one("status")["nodes"]) == 2)
    assert nearest(leaving.cli) == ALL
    while leaving.process.poll() is None:
        assert nearest(first.cli) == ALL
    assert leaving.process.returncode == 0


def certify(folder, name, host, *signer):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = "openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048"
    names = "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{host}"
    files = "-out", certificate, "-keyout", key
    subprocess.run([*request, *names, *files, *signer], check=True, capture_output=True)
    return certificate, key


def refusal_to_start(*flags):
    command = ["warpkin-server", "--listen", "127.0.0.1:0", *flags]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    assert refused.returncode != 0
    return refused.stderr


def test_nodes_check_a_shared_certificate_by_its_own_name(start, tmp_path, database):
    authority, its_key = certify(tmp_path, "authority", "authority")
    signer = "-CA", authority, "-CAkey", its_key
    (tmp_path / "key").write_text("secret")

    def flags(name, host):
        certificate, key = certify(tmp_path, name, host, *signer)
        return "--tls-cert", certificate, "--tls-key", key, "--api-key-file", tmp_path / "key"

    shared = flags("shared", "localhost")
    assert "--tls-ca" in refusal_to_start("--store", database, *shared)

    first = start("0/2", *shared, "--tls-ca", authority)
    cli = first.cli.using(
        WARPKIN_SERVER=first.address.replace("127.0.0.1", "localhost"),
        WARPKIN_TLS_CA=str(authority),
        WARPKIN_API_KEY="secret",
    )
    fill(cli)
    start("1/2", *flags("stranger", "elsewhere"), "--tls-ca", authority)
    cli.refusal(UNAVAILABLE, "search", "c", "--values", "0")
    start("1/2", *shared, "--tls-ca", authority)
    assert nearest(cli) == ALL


@pytest.fixture
def tls_database(tmp_path):
    """The URL of a PostgreSQL server that takes only TLS, and its certificate."""
    certificate, key = certify(tmp_path, "database", "localhost")

    def require_tls(data):
        for source, name in (certificate, "server.crt"), (key, "server.key"):
            (data / name).write_bytes(source.read_bytes())
            (data / name).chmod(0o600)
            os.chown(data / name, data.stat().st_uid, -1)
        (data / "postgresql.auto.conf").write_text("ssl = on\n")
        (data / "pg_hba.conf").write_text("hostssl all all all scram-sha-256\n")

    with postgres(require_tls) as url:
        yield url, certificate


def test_a_node_finds_its_database_among_several_hosts_over_tls(tmp_path, tls_database):
    url, certificate = tls_database
    login = urllib.parse.urlsplit(url)
    passwords = tmp_path / "pgpass"
    passwords.write_text(f"*:*:*:{login.username}:{login.password}\n")
    passwords.chmod(0o600)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        store = (
            f"host=localhost,localhost port={closed.getsockname()[1]},{login.port} dbname=postgres "
            f"user={login.username} passfile={passwords} sslmode=verify-full sslrootcert="
        )
        with Server(tmp_path, store=f"{store}{certificate}") as node:
            fill(node.cli)
            assert nearest(node.cli) == ALL

        stranger, _ = certify(tmp_path, "stranger", "localhost")
        refusal = refusal_to_start("--store", f"{store}{stranger}")
    assert "certificate verify failed" in refusal
    assert login.password not in refusal


def test_nodes_split_relabel_and_trim_as_one_server_does(start, tmp_path):
    draw = random.Random(2).random
    points = json_lines(**{f"r{i}": [draw() for _ in range(50)] for i in range(12)})

    def work(writer, reader):
        writer.text("import", "live", "-", "--format", "jsonl", "--recording", stdin=points)
        writer.text("relabel", "live", "r3", "r4", "--tag", "site=north")
        writer.text("trim", "live", "--where", "site = north", "--before-position", 25)
        writer.text("split", "live", "windows", 10)
        writer.text("relabel", "windows", "--where", "site = north", "--label", "northern")
        return reader.text("export", "windows")

    with Server(tmp_path) as alone:
        expected = work(alone.cli, alone.cli)
    nodes = [start(f"{shard}/3") for shard in range(3)]
    assert work(nodes[0].cli, nodes[2].cli) == expected
    assert expected.count("\n") == 10 * 5 + 2 * 2
    assert expected.count("northern") == 2 * 2
