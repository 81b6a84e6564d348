"""Spacing, ranges, patterns by time and distance profiles."""

import math
from pathlib import Path
from xml.etree import ElementTree

import pytest
from programs import INVALID_ARGUMENT, OUT_OF_RANGE, USAGE

DAYS = [f"2024-03-0{day}T00:00:00Z" for day in range(1, 9)]
PULSE = [0, 9, 0, 0, 0, 0]


def starts(answer):
    return [match["start"] for match in answer["matches"]]


def words(path):
    return list(ElementTree.parse(path).getroot().itertext())


@pytest.fixture
def week(load):
    values = [1, 5, 0, None, 0, 1, 4, 2]
    return load("--recording", "--window", 0, r={"values": values, "times": DAYS})


def test_a_reply_counts_the_occurrences_that_the_spacing_kept_out(cli, load):
    name = load("--recording", "--window", 0, r=PULSE * 5)
    find = ("find", name, "--values", "0,9,0,0,0,0,0,9", "--max-distance", 1)
    apart = cli.one(*find)
    assert (starts(apart), apart["spacing"], apart["crowded_out"]) == ([0, 12], 8, 2)
    assert "2 distinct occurrences within the limit; --spacing 25%" in cli.run(*find)[1]

    close = cli.one(*find, "--spacing", "25%")
    assert (starts(close), close["spacing"], close["crowded_out"]) == ([0, 6, 12, 18], 2, 0)
    assert cli.run(*find, "--spacing", 6)[1] == ""
    assert starts(cli.one(*find, "--spacing", 13)) == [0, 18]
    assert "write 25%" in cli.refusal(INVALID_ARGUMENT, *find, "--spacing", 0.25)


def test_a_stored_pattern_leaves_out_what_clashes_with_it(cli, load):
    name = load("--recording", "--window", 0, r=PULSE * 5)
    find = ("find", name, "--id", "r", "--start", 6, "--length", 8, "--max-distance", 0)
    assert starts(cli.one(*find, "--spacing", 6)) == [0, 12, 18]
    assert starts(cli.one(*find, "--spacing", 7)) == [18]


def test_matches_lie_wholly_within_the_positions(cli, load):
    name = load("--recording", "--window", 0, r=PULSE * 5)
    find = ("find", name, "--values", "0,9,0", "--max-distance", 0)
    assert starts(cli.one(*find, "--from-position", 6, "--to-position", 20)) == [6, 12, 18]
    assert starts(cli.one(*find, "--from-position", 7, "--to-position", 19)) == [12]
    backwards = ("--from-position", 7, "--to-position", 6)
    assert "before its start" in cli.refusal(INVALID_ARGUMENT, *find, *backwards)


def test_a_pattern_is_chosen_by_time(cli, week):
    find = ("find", week, "--id", "r", "--start-time", "2024-03-06")
    for end in (("--end-time", "2024-03-07"), ("--length", 2)):
        assert cli.one(*find, *end)["matches"][0]["distance"] == 1
        assert cli.text(*find, *end).splitlines()[1].split()[:3] == ["query", "r", "5"]
    assert "--end-time" in cli.refusal(USAGE, *find)
    later = ("--start-time", "2025-01-01", "--length", 2)
    assert "no point at those times" in cli.refusal(OUT_OF_RANGE, *find[:4], *later)


def test_a_profile_has_every_start_and_marks_gaps(cli, week):
    profile = ("profile", week, "--values", "1,5")
    whole = cli.one(*profile, "-o", "all.csv")
    squares = [0, 41, None, None, 17, 1, 18]
    assert whole["distances"] == [square and math.sqrt(square) for square in squares]
    assert whole["times"] == DAYS[:7]
    rows = Path("all.csv").read_text().splitlines()
    assert (rows[0], rows[3], rows[6]) == ("start,time,distance", f"2,{DAYS[2]},", f"5,{DAYS[5]},1")
    assert cli.one(*profile, "--from", DAYS[5], "--to-position", 6)["distances"] == [1]
    assert cli.one(*profile, "--from-position", 7)["distances"] == []

    summary = cli.one(*profile, "--summary")
    assert (summary["start_count"], summary["gap_count"], summary["min_distance"]) == (7, 2, 0)
    assert "7 starts in r (2 with a gap)" in cli.text(*profile)


def test_each_limit_of_a_summary_admits_the_occurrences_that_it_says(cli, load):
    name = load("--recording", r=[math.sin(i / 7) + math.sin(i * i) / 3 for i in range(900)])
    pattern = ("--values", ",".join(str(math.sin(i / 7)) for i in range(30)))
    limits = cli.one("profile", name, *pattern, "--summary")["limits"]
    assert len(limits) > 8
    for limit in limits[::3]:
        one = cli.one(
            "find", name, *pattern, "--max-distance", limit["max_distance"], "--spacing", 900
        )
        assert len(one["matches"]) + one["crowded_out"] == limit["occurrences"]


def test_a_profile_needs_one_recording_and_one_pattern(cli, load):
    name = load("--recording", a=[1, 2, 3], b=[4, 5, 6])
    profile = ("profile", name, "--values", "4")
    assert "several recordings" in cli.refusal(INVALID_ARGUMENT, *profile)
    assert cli.one(*profile, "b")["distances"] == [0, 1, 2]
    assert "one pattern" in cli.refusal(INVALID_ARGUMENT, *profile, "b", "--values", 5)


def test_plots_show_dates(cli, week):
    for command in ("find", "profile"):
        cli.text(command, week, "--values", "1,5", "--plot", "days.svg")
        assert "2024-03-05" in words("days.svg")


def test_a_plot_of_thousands_of_matches_stays_small(cli, load):
    name = load("--recording", r=[math.sin(i * i) for i in range(20_000)])
    cli.one("find", name, "--values", "0,1,0", "-k", 2_000, "--plot", "many.svg")
    assert {"match 6", "other matches", "The distance of each match"} <= set(words("many.svg"))
    assert Path("many.svg").read_text().count("<path") < 150
