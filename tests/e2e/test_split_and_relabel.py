import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from programs import INVALID_ARGUMENT, NOT_FOUND, Server, ids

BERLIN = ("--time-zone", "Europe/Berlin")


def write_meters(path, days, spell):
    """Two meters from noon on 25 October 2024, two days before the clocks go back."""
    start = datetime.datetime(2024, 10, 25, 10, tzinfo=datetime.UTC)
    times = [start + datetime.timedelta(minutes=15 * i) for i in range(96 * days)]
    local = [spell(time.astimezone(ZoneInfo("Europe/Berlin"))) for time in times]
    rows = [f"{meter},{time},{i}\n" for i, time in enumerate(local) for meter in ("a", "b")]
    Path(path).write_text("meter,time,kwh\n" + "".join(rows))


def test_a_file_and_a_stored_recording_give_the_same_days(cli):
    write_meters("meters.csv", 4, lambda time: f"{time:%Y-%m-%d %H:%M}")
    result = cli.one("import", "file-days", "meters.csv", "--split", "1d", *BERLIN)
    assert (result["added"], result["settings"]["length"]) == (6, 96)
    assert result["irregular"]["ids"] == ["a/2024-10-27", "b/2024-10-27"]
    assert result["incomplete"]["count"] == 4

    cli.text("import", "meters", "meters.csv", "--recording", *BERLIN)
    _, notes = cli.run("split", "meters", "stored-days", "1d", *BERLIN)
    assert "left out 4 windows at the start or the end of the data: a/2024-10-25," in notes
    days = ids(cli.json("list", "file-days"))
    assert cli.json("get", "stored-days", *days) == cli.json("get", "file-days", *days)


def test_times_with_offsets_need_a_zone(cli):
    write_meters("meters.csv", 2, datetime.datetime.isoformat)
    command = ("import", "offset-days", "meters.csv", "--split", "1d")
    assert "--time-zone" in cli.refusal(INVALID_ARGUMENT, *command)
    assert cli.one(*command, *BERLIN)["added"] == 2


def test_a_long_series_is_not_squeezed_in_silence(cli):
    Path("year.txt").write_text("".join(f"{i % 7}\n" for i in range(400)))
    assert "--split 4" in cli.refusal(INVALID_ARGUMENT, "import", "sq", "year.txt", "--length", 4)
    cli.text("create", "sq", "--length", 4)
    assert "--split 4" in cli.run("import", "sq", "year.txt")[1]


@pytest.mark.parametrize("column", ["rate", "tag:rate"])
def test_a_table_of_labels_lasts_over_a_crash(tmp_path, column):
    Path("labels.csv").write_text(f"\ufeffID;Label;{column}\na;x;1,5\nb;;\n")
    Path("plain.csv").write_text("c,z\nunknown,z\n")
    old = {"values": [1, 2], "label": "old", "tags": {"rate": 9}}
    with Server(tmp_path) as server:
        cli = server.cli
        cli.write("c", a=old, b=old, c=old)
        assert cli.one("relabel", "c", "--file", "labels.csv")["changed"] == 2
        cli.refusal(NOT_FOUND, "relabel", "c", "--file", "plain.csv")
        assert cli.one("relabel", "c", "--file", "plain.csv", "--ignore-missing")["missing"] == 1
        cli.text(
            "relabel", "c", "--where", "label = z", "--tag", "site=oslo", "--remove-tag", "rate"
        )
    with Server(tmp_path) as server:
        listed = [(item["label"], item["tags"]) for item in server.cli.json("list", "c")]
    assert listed == [("x", {"rate": 1.5}), ("", {}), ("z", {"site": "oslo"})]


def test_a_graph_can_be_dropped(cli, load):
    name = load(a=[1, 2], b=[2, 1])
    cli.text("graph", name, "--snn", 2)
    assert cli.one("graph", name, "--drop") == {"dropped": 1}
    assert cli.one("info", name)["graphs"] == []
