"""Moving data between servers and clusters, and what a node refuses to start with."""

import sqlite3
import subprocess

import pytest
from programs import ALREADY_EXISTS, INVALID_ARGUMENT, NOT_FOUND, Server


@pytest.fixture(params=["one server", "a node"])
def target(request, tmp_path):
    store = request.getfixturevalue("database") if request.param == "a node" else None
    with Server(tmp_path, store=store) as server:
        yield server.cli


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    with Server(folder) as server:
        server.cli.write("days", a={"values": [1, 2, 4], "label": "x"}, b=[3, 1, 2])
        server.cli.write("live", "--recording", r=[1, None, 3, 4])
        server.cli.text("backup", folder / "saved.db")
    return folder / "saved.db"


def contents(cli):
    return {each["name"]: cli.text("export", each["name"]) for each in cli.json("list")}


def test_a_backup_is_restored_whole_and_comes_back_out(target, backup, tmp_path):
    assert [each["restored"] for each in target.json("restore", backup)] == ["days", "live"]
    assert target.one("search", "days", "--values", "1,2,4")["neighbors"][0]["label"] == "x"
    (tmp_path / "next" / "data").mkdir(parents=True)
    target.text("backup", tmp_path / "next" / "data" / "warpkin.db")
    with Server(tmp_path / "next") as server:
        assert contents(server.cli) == contents(target)


def test_nothing_is_overwritten_unless_asked(target, backup):
    target.write("live", z=[5, 6])
    before = contents(target)
    assert "replace" in target.refusal(ALREADY_EXISTS, "restore", backup)
    assert "no collection" in target.refusal(NOT_FOUND, "restore", backup, "other")
    assert contents(target) == before
    target.text("restore", backup, "live", "--as", "then")
    target.text("restore", backup, "live", "--replace")
    after = contents(target)
    assert list(after) == ["live", "then"]
    assert after["live"] == after["then"] != before["live"]


def test_a_bad_file_changes_nothing(target, backup, tmp_path):
    whole = backup.read_bytes()
    bad = tmp_path / "bad.db"
    for content in [b"", b"id,value\n" * 100, whole[: len(whole) // 2]]:
        bad.write_bytes(content)
        assert "backup cannot be used" in target.refusal(INVALID_ARGUMENT, "restore", bad)
    for sql, cause in [
        ("UPDATE pieces_2 SET start = 1", 'recording "r"'),
        ("UPDATE series_1 SET label = 'y'", 'series "a"'),
        ("DROP TABLE series_1", "no such table"),
        ("DROP TABLE series_1; CREATE VIEW series_1 AS SELECT 1", "no table of a store"),
    ]:
        bad.write_bytes(whole)
        connection = sqlite3.connect(bad)
        connection.executescript(sql)
        connection.close()
        assert cause in target.refusal(INVALID_ARGUMENT, "restore", bad)
    assert contents(target) == {}


def test_a_node_names_a_bad_flag_and_never_the_password(database):
    wrong = "postgresql://warpkin:sesame@" + database.split("@")[1]
    for flags, cause in [
        (["--store", wrong], "password authentication failed"),
        (["--store", wrong, "--shard", "2/2"], "must be I/N"),
        (["--store", wrong, "--data-dir", "here"], "excludes"),
        (["--shard", "0/2"], "requires --store"),
        (["--data-dir", wrong], "give a database as --store"),
        (["--stor", wrong], "not expected"),
    ]:
        command = ["warpkin-server", "--listen", "127.0.0.1:0", *flags]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert ended.returncode != 0
        assert cause in ended.stderr
        assert "sesame" not in ended.stderr + ended.stdout
