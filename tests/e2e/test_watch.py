"""`warpkin watch`, as a process that is signalled and that outlasts its server."""

import contextlib
import json
import signal
from pathlib import Path

import pytest
from programs import INVALID_ARGUMENT, UNAVAILABLE, Server, wait_until

OUT_OF_RANGE = 11
# A match is a point within 1 of zero that no nearer one follows within 2.
NEAR_ZERO = ("--values", "0", "--max-distance", 1, "--spacing", 3, "--cursor", "cursor")
ONE_MATCH = [9, 0, 9, 9]


@contextlib.contextmanager
def watching(cli, name, *flags):
    with cli.start("watch", name, *NEAR_ZERO, *flags) as process:
        try:
            assert "watching" in process.stderr.readline().lower()
            yield process
        finally:
            process.kill()


def next_match(process):
    match = json.loads(process.stdout.readline())
    return match["query"], match["id"], match["start"], match["distance"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_cursor_and_the_next_watch_goes_on(cli, load, ending):
    name = load("--recording", a=ONE_MATCH)
    with watching(cli, name, "--json") as process:
        assert Path("cursor").exists()
        cli.write(name, "--append", a=[*ONE_MATCH, 0.5])
        assert next_match(process) == ("values:0", "a", 5, 0)
        process.send_signal(ending)
        assert process.wait(10) == 0
    cli.write(name, "--append", a=[9, 9])
    with watching(cli, name, "--json") as process:
        assert next_match(process) == ("values:0", "a", 8, 0.5)


def test_it_outlasts_a_killed_server_but_needs_one_to_begin(tmp_path):
    with contextlib.ExitStack() as running:
        with Server(tmp_path) as first:
            first.cli.write("c", "--recording", "--normalize", "none", a=ONE_MATCH)
            process = running.enter_context(watching(first.cli, "c", "--json", "--from-start"))
            assert next_match(process)[2] == 1
        first.cli.refusal(UNAVAILABLE, "watch", "c", *NEAR_ZERO)
        assert "reconnecting" in process.stderr.readline()
        with Server(tmp_path, listen=first.address) as second:
            second.cli.write("c", "--append", a=ONE_MATCH)
            assert next_match(process)[2] == 5


def test_people_get_a_line_a_match_that_cannot_steer_the_terminal(cli, load):
    name = load("--recording", a={"values": ONE_MATCH, "label": "\u202eevil"})
    with watching(cli, name, "--from-start") as process:
        line = process.stdout.readline()
    assert "values:0" in line and "start 1" in line and "\u202e" not in line


def test_a_reader_that_leaves_loses_no_match(cli, load):
    name = load("--recording", a=ONE_MATCH)
    with watching(cli, name, "--json", "--from-start") as process:
        assert next_match(process)[2] == 1
        process.stdout.close()
        cli.write(name, "--append", a=ONE_MATCH)
        assert process.wait(10) == -signal.SIGPIPE
    with watching(cli, name, "--json") as process:
        assert next_match(process)[2] == 5


def test_expiry_ends_it_unless_it_may_skip(cli, load):
    name = load("--recording", a=[9])
    with watching(cli, name):
        pass
    cli.write(name, "--append", a=ONE_MATCH * 2)
    cli.text("trim", name, "--before-position", 4)
    assert "--skip-expired" in cli.refusal(OUT_OF_RANGE, "watch", name, *NEAR_ZERO)
    with watching(cli, name, "--json", "--skip-expired") as process:
        wait_until(lambda: "expired" in process.stderr.readline())
        assert next_match(process)[2] == 6


def test_refusals_leave_the_cursor_file_alone(cli, load):
    name = load("--recording", a=[9])
    assert "max_distance" in cli.refusal(INVALID_ARGUMENT, "watch", name, "--values", "0")
    assert "cannot write" in cli.run("watch", name, *NEAR_ZERO[:-1], "no/cursor", status=5)[1]
    Path("cursor").write_text("my notes")
    assert "not a watch's cursor" in cli.refusal(INVALID_ARGUMENT, "watch", name, *NEAR_ZERO)
    assert Path("cursor").read_text() == "my notes"
