"""Nodes as processes: killed, stopped and drained, with keys and TLS."""

import contextlib
import itertools
import random
import signal
import subprocess
import time

import pytest
from programs import DEADLINE_EXCEEDED, UNAVAILABLE, Server, ids, wait_until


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


def test_nodes_check_a_shared_certificate_by_its_own_name(start, tmp_path, database):
    authority, its_key = certify(tmp_path, "authority", "authority")
    signer = "-CA", authority, "-CAkey", its_key
    (tmp_path / "key").write_text("secret")

    def flags(name, host):
        certificate, key = certify(tmp_path, name, host, *signer)
        return "--tls-cert", certificate, "--tls-key", key, "--api-key-file", tmp_path / "key"

    shared = flags("shared", "localhost")
    refused = subprocess.run(
        ["warpkin-server", "--store", database, "--listen", "127.0.0.1:0", *shared],
        capture_output=True,
        text=True,
        timeout=30,
        check=False,
    )
    assert "--tls-ca" in refused.stderr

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
