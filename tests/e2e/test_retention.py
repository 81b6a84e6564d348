from pathlib import Path

from programs import FAILED_PRECONDITION, INVALID_ARGUMENT, USAGE

OUT_OF_RANGE = 11


def feed(cli, name, days, *flags):
    rows = [f"{id},2024-03-{day:02},{day}\n" for id in ("a", "b") for day in days]
    Path("tick.csv").write_text("id,time,value\n" + "".join(rows))
    return cli.one("import", name, "tick.csv", *flags)


def test_a_collection_keeps_its_last_days(cli):
    feed(cli, "days", range(1, 4), "--recording", "--keep-time", "2d")
    assert feed(cli, "days", range(2, 8), "--append")["points"] == 8
    held = cli.one("get", "days", "a")
    assert (held["start"], held["values"]) == (4, [5, 6, 7])
    info = cli.one("info", "days")
    assert (info["point_count"], info["expired_point_count"]) == (6, 8)
    assert info["settings"]["keep_seconds"] == 2 * 86_400
    assert "retention 2d" in cli.text("info", "days")
    assert "expired" in cli.refusal(OUT_OF_RANGE, "get", "days", "a", "--from", "2024-03-04")

    assert cli.one("trim", "days", "b", "--before", "2024-03-07") == {"trimmed": 1, "points": 2}
    assert [item["first_position"] for item in cli.json("list", "days")] == [4, 6]
    assert cli.one("update", "days", "--keep-points", 2)["point_count"] == 3
    assert "keep_points" not in cli.one("update", "days", "--keep-all")["settings"]


def test_an_export_keeps_the_positions(cli, load):
    name = load(
        "--recording", "--keep-points", 2, r={"values": [1, 2, 3], "label": "x"}, s=[4], t=[5]
    )
    cli.text("trim", name, "t", "--before-position", 1)
    assert cli.text("export", name, "--format", "csv").split()[1:] == [
        "r,x,1,2",
        "r,x,2,3",
        "s,,0,4",
    ]
    cli.text("export", name, "-o", "all.npy")
    cli.text("export", name, "-o", "all.jsonl")
    for _ in range(2):
        cli.text("import", "moved", "all.jsonl", "--recording")
        assert cli.json("get", "moved", "r", "s") == cli.json("get", name, "r", "s")


def test_what_cannot_be_kept_or_trimmed_is_refused(cli, load):
    name = load("--recording", r=[1, 2, 3])
    assert "5min" in cli.refusal(USAGE, "update", name, "--keep-time", "soon")
    assert "no times" in cli.refusal(FAILED_PRECONDITION, "update", name, "--keep-time", "1h")
    assert "no times" in cli.refusal(FAILED_PRECONDITION, "trim", name, "--before", 5)
    assert "--before" in cli.refusal(INVALID_ARGUMENT, "trim", name)
    assert "only recordings" in cli.refusal(INVALID_ARGUMENT, "create", "s", "--keep-points", 5)
