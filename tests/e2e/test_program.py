"""What holds for every command: help, streams, signals, keys, and servers that come and go."""

import os
import pty
import re
import shlex
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from programs import (
    DEADLINE_EXCEEDED,
    PERMISSION_DENIED,
    RESOURCE_EXHAUSTED,
    UNAUTHENTICATED,
    UNAVAILABLE,
    USAGE,
    Cli,
    Server,
    ids,
    wait_until,
)

MANUAL = Path(__file__).parents[2] / "docs" / "cli.md"
ENDLESS = ("matrix", "long", "--window", "full", "-o", "out/all.npy")


@pytest.fixture
def nobody():
    """A command line whose address is held, but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield Cli(WARPKIN_SERVER=f"127.0.0.1:{held.getsockname()[1]}")


@pytest.fixture
def slow(tmp_path):
    """A server on which ENDLESS takes many minutes."""
    Path("out").mkdir()
    with Server(tmp_path) as server:
        server.cli.text("generate", "walk", "-n", 40, "--length", 50_000, "-o", "long.npy")
        server.cli.text("import", "long", "long.npy")
        yield server


def start_endless(server):
    idle = server.cpu_ticks()
    process = server.cli.start(*ENDLESS)
    wait_until(lambda: server.cpu_ticks() > idle + 20)
    return process


def test_every_command_has_examples_that_parse_and_a_place_in_the_manual(nobody):
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", nobody.text("--help"), re.MULTILINE)
    assert {"import", "search", "backup"} <= set(commands)
    for command in commands:
        assert f"`{command}" in MANUAL.read_text()
        examples = re.findall(r"^  warpkin (.*)", nobody.text(command, "--help"), re.MULTILINE)
        assert examples, command
        for example in examples:
            with nobody.start(*shlex.split(example)) as process:
                _, message = process.communicate("")
            assert 0 <= process.returncode != USAGE, message


def test_usage_errors_point_to_the_help(nobody):
    assert nobody.text("help", "search") == nobody.text("search", "--help")
    assert "unknown flag '--windw'" in nobody.refusal(USAGE, "graph", "faces", "--windw", 3)
    assert "unknown command 'serach' (see 'warpkin --help')" in nobody.refusal(
        USAGE, "serach", "faces"
    )
    assert "'warpkin search --help'" in nobody.refusal(USAGE, "search", "faces", "-k", "many")
    assert "--timeout" in nobody.refusal(USAGE, "status", "--timeout", 0)
    assert re.fullmatch(r"warpkin \d+\.\d+\.\d+\n", nobody.text("--version"))


def test_an_empty_or_repeated_value_is_refused(nobody):
    assert "--tls-ca: the value is empty" in nobody.refusal(USAGE, "status", "--tls-ca", "")
    assert "--id: the value is empty" in nobody.refusal(USAGE, "import", "c", "a.csv", "--id", "")
    assert "-k: given twice" in nobody.refusal(USAGE, "search", "c", "-k", 1, "-k", 2)


def test_common_flags_go_on_either_side_and_beat_the_environment(cli, nobody):
    flags = ("--server", cli.variables["WARPKIN_SERVER"], "--json")
    assert nobody.text(*flags, "status").startswith("{")
    assert nobody.text("status", *flags).startswith("{")
    assert cli.using(WARPKIN_JSON="1").text("status").startswith("{")
    assert cli.using(WARPKIN_JSON="0").text("status").startswith("server")


def test_no_server_names_the_address(nobody):
    assert nobody.variables["WARPKIN_SERVER"] in nobody.refusal(
        UNAVAILABLE, "status", "--wait", 0.1
    )


def test_a_client_that_found_no_server_finds_one_that_starts_later(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    # Left to itself, gRPC would try again only after five seconds.
    with Cli(WARPKIN_SERVER=address).start("status", "--wait", 4.5) as waiting:
        time.sleep(0.3)
        with Server(tmp_path, listen=address):
            _, message = waiting.communicate()
    assert waiting.returncode == 0, message


def test_results_that_cannot_be_written_are_a_failure(cli):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in cli.run("status", stdout=full, status=RESOURCE_EXHAUSTED)[1]


def test_ctrl_c_stops_the_servers_work_and_leaves_no_file(slow):
    with start_endless(slow) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert os.listdir("out") == []

    def is_idle():
        before = slow.cpu_ticks()
        time.sleep(0.3)
        return slow.cpu_ticks() <= before + 1

    wait_until(is_idle)


def test_a_deadline_keeps_the_old_file(slow):
    Path("out/all.npy").write_text("old")
    slow.cli.refusal(DEADLINE_EXCEEDED, *ENDLESS, "--timeout", 0.2)
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]


def test_a_server_that_dies_ends_the_command(slow):
    with start_endless(slow) as process:
        slow.process.kill()
        assert process.wait(timeout=30) == UNAVAILABLE


def test_progress_shows_only_on_a_terminal(slow):
    slow.cli.text("generate", "cbf", "-n", 20_000, "-o", "many.tsv")
    slow.cli.text("import", "many", "many.tsv")
    graph = ("graph", "many", "--snn", 50, "--window", "full")
    screen, terminal = pty.openpty()
    with slow.cli.start(*graph, stderr=terminal) as process:
        os.close(terminal)
        assert "░" in os.read(screen, 1000).decode()
        process.kill()
    os.close(screen)
    assert "░" not in slow.cli.refusal(DEADLINE_EXCEEDED, *graph, "--timeout", 0.5)


def test_a_backup_is_a_store(tmp_path):
    with Server(tmp_path) as server:
        server.cli.write("kept", a=[1, 2])
        Path("copy.db").touch()
        Path("copy.db").chmod(0o644)
        size = server.cli.one("backup", "copy.db")["bytes"]
    assert Path("copy.db").stat().st_size == size
    assert Path("copy.db").stat().st_mode & 0o777 == 0o600
    Path("restored/data").mkdir(parents=True)
    Path("copy.db").rename("restored/data/warpkin.db")
    with Server(tmp_path / "restored") as server:
        assert ids(server.cli.json("list", "kept")) == ["a"]


def test_tls_and_keys(tmp_path):
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test"
    )
    subprocess.run([*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    full_key, read_key = "f" * 32, "r" * 32
    Path("full").write_text(full_key + "\n")
    Path("read").write_text(read_key)
    flags = "--tls-cert tls.crt --tls-key tls.key --api-key-file full --read-key-file read"
    with Server(tmp_path, *flags.split()) as server:
        server.cli.refusal(UNAVAILABLE, "status", "--api-key-file", "full")
        server.cli.refusal(UNAVAILABLE, "status", "--api-key-file", "full", "--tls")
        trusting = server.cli.using(WARPKIN_TLS_CA="tls.crt")
        trusting.refusal(UNAUTHENTICATED, "status")
        reader = trusting.using(WARPKIN_API_KEY=read_key)
        assert reader.one("status")["read_only"]
        assert read_key not in reader.refusal(PERMISSION_DENIED, "create", "new")
        assert reader.one("create", "new", "--api-key-file", "full")["name"] == "new"
