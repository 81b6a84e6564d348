"""import, export and generate, against a real server."""

from pathlib import Path

import numpy as np
import pytest
from programs import ALREADY_EXISTS, INVALID_ARGUMENT, NOT_FOUND, json_lines


@pytest.fixture
def name(tmp_path):
    """A collection name that no other test uses."""
    return tmp_path.name


def log(*hours):
    return "time,value\n" + "".join(f"2024-03-01 {hour:02}:00,{hour}\n" for hour in hours)


def test_a_dry_run_describes_the_file_and_imports_nothing(cli, name):
    Path("a.csv").write_text("Sales\n\nshop;day;sum\nx;31.01.2024;1,5\nx;30.01.2024;2\n")
    out, err = cli.run("import", name, "a.csv", "--dry-run")
    assert 'id: "shop"; time: "day"; values: "sum"' in out
    assert "1 series of 2 points" in out
    assert "line 1 is not data" in err
    assert "in time order" in err
    cli.refusal(NOT_FOUND, "info", name)


def test_a_refused_file_leaves_the_collection_as_it_was(cli, name):
    cli.write(name, a=[1, 2])
    np.save("good.npy", np.ones((200_000, 2)))
    Path("bad.csv").write_text("0.5,1\n0.5,2\n0.5,x\n")
    assert "bad.csv, line 3, column 2" in cli.refusal(
        INVALID_ARGUMENT, "import", name, "good.npy", "bad.csv"
    )
    assert cli.one("info", name)["series_count"] == 1


@pytest.mark.parametrize(
    ("path", "flag", "value"),
    [
        ("a.npy", "--label-column", 1),
        ("a.npy", "--value-columns", "2-"),
        ("a.npy", "--skip-lines", 1),
        ("a.npy", "--header", "yes"),
        ("a.ts", "--id-column", 1),
        ("a.ts", "--layout", "columns"),
        ("a.jsonl", "--layout", "channels"),
    ],
)
def test_a_flag_that_the_format_cannot_follow_is_refused(cli, name, path, flag, value):
    np.save("a.npy", np.eye(3))
    Path("a.ts").write_text("@data\n1,2,3:x\n")
    Path("a.jsonl").write_text("[1, 2, 3]\n")
    cli.text("import", name, path, "--dry-run")
    assert f"{path}: {flag}" in cli.refusal(INVALID_ARGUMENT, "import", name, path, flag, value)


def test_the_same_content_changes_nothing_and_other_content_needs_replace(cli, name):
    command = ("import", name, "-")
    first = cli.one(*command, stdin=json_lines(a=[1, 2, 3], b=[1, 2]))
    assert (first["created"], first["added"], first["resampled"]) == (True, 2, 1)
    assert cli.one(*command, stdin=json_lines(a=[1, 2, 3]))["unchanged"] == 1
    assert "replace" in cli.refusal(ALREADY_EXISTS, *command, stdin=json_lines(a=[3, 2, 1]))
    assert cli.one(*command, "--replace", stdin=json_lines(a=[3, 2, 1]))["replaced"] == 1


@pytest.mark.parametrize(
    ("dtype", "order"), [("<f8", "C"), (">f4", "F"), ("f2", "F"), ("g", "C"), (">i2", "F")]
)
def test_arrays_go_from_numpy_and_back(cli, name, dtype, order):
    array = (np.random.default_rng(1).normal(size=(12, 3, 7)) * 100).astype(dtype, order=order)
    np.save("in.npy", array)
    cli.text("import", name, "in.npy")
    cli.text("export", name, "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), array.astype(float))


@pytest.mark.parametrize("path", ["all.jsonl", "all.csv"])
def test_an_export_imports_to_the_same_series(cli, name, path):
    first = {
        "label": "é",
        "tags": {"n": 0.1, "zip": "007"},
        "values": [[-0.0, 1e-300, 0.1], [1, 2, 3]],
    }
    cli.write(name, **{'a,"b"': first, "c": [[4, 5], [6, 7]]})
    assert cli.run("export", name, "-o", path) == (f"wrote 2 series to {path}\n", "")
    assert cli.one("import", name, path)["unchanged"] == 2
    assert len(cli.text("export", name, "--where", "n=0.1").splitlines()) == 1


def test_a_long_recording_survives_an_export(cli, name):
    values = np.random.default_rng(2).normal(size=600_000)
    values[[0, 5, 300_000]] = np.nan
    np.save("long.npy", values)
    assert "--recording" in cli.refusal(INVALID_ARGUMENT, "import", name, "long.npy")
    assert cli.one("import", name, "long.npy", "--recording")["files"][0]["gaps"] == 3
    cli.text("export", name, "-o", "long.jsonl")
    cli.text("import", f"{name}-copy", "long.jsonl", "--recording")
    cli.text("export", f"{name}-copy", "-o", "back.npy")
    assert np.array_equal(np.load("back.npy")[0], values, equal_nan=True)


def test_an_append_with_times_adds_no_point_twice(cli, name):
    append = ("import", name, "-", "--append", "--id", "r")
    for hours, added in (((0, 1, 2), 3), ((3, 4), 2), ((3, 4), 0), ((4, 5), 1)):
        assert cli.one(*append, stdin=log(*hours))["points"] == added
    assert cli.one("get", name, "r")["values"] == [0, 1, 2, 3, 4, 5]
    assert "--sort-times" in cli.refusal(INVALID_ARGUMENT, *append, stdin=log(7, 6))
    cli.refusal(ALREADY_EXISTS, *append, stdin=log(5, 6).replace(",5", ",9"))
    assert (
        cli.one("import", name, "-", "--recording", stdin=cli.text("export", name))["unchanged"]
        == 1
    )


def test_the_files_of_one_append_may_overlap(cli, name):
    logs = {"a.csv": (0, 1, 2), "b.csv": (1, 2, 3, 4), "c.csv": (2, 3), "d.csv": (5,)}
    for path, hours in logs.items():
        Path(path).write_text(log(*hours))
    append = ("import", name, "--append", "--id", "r")
    assert [cli.one(*append, *logs)["points"] for _ in range(2)] == [6, 0]
    assert cli.one("get", name, "r")["values"] == [0, 1, 2, 3, 4, 5]
    Path("e.csv").write_text(log(5, 6))
    cli.refusal(ALREADY_EXISTS, *append, "e.csv", "-", stdin=log(6, 7).replace(",6", ",9"))


def test_a_longer_file_does_not_extend_a_recording_unasked(cli, name):
    whole = ("import", name, "-", "--recording", "--id", "r")
    cli.text(*whole, stdin="1\n2\n")
    assert cli.one(*whole, stdin="1\n2\n")["unchanged"] == 1
    refusal = cli.refusal(ALREADY_EXISTS, *whole, stdin="1\n2\n3\n")
    assert "--append or --replace" in refusal
    assert cli.one(*whole, "--replace", stdin="1\n2\n3\n")["replaced"] == 1


def test_an_append_at_a_position_adds_no_point_twice(cli, name):
    cli.text("import", name, "-", "--recording", "--id", "r", stdin="1\n2\n")
    for _ in range(2):
        cli.text("import", name, "-", "--append", "--id", "r", "--start", 2, stdin="3\n4\n")
    assert cli.one("get", name, "r")["values"] == [1, 2, 3, 4]
    assert "--id" in cli.refusal(NOT_FOUND, "import", name, "-", "--append", stdin="5\n")


@pytest.mark.parametrize("kind", ["cbf", "walk", "control-chart", "two-patterns"])
def test_generated_files_import_to_the_same_series_without_flags(cli, name, kind):
    for path in ("a.jsonl", "a.csv", "a.tsv"):
        cli.text("generate", kind, "-n", 12, "-o", path)
        assert cli.one("import", name, path)["series_count"] == 12
    assert cli.text("generate", kind, "-n", 12) == cli.text("export", name)
    assert (
        cli.one("import", name, "-", stdin=cli.text("generate", kind, "-n", 1, "--seed", 2))[
            "added"
        ]
        == 1
    )
