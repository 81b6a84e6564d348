import csv
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from programs import INVALID_ARGUMENT, NOT_FOUND, USAGE, ids, json_lines

POINTS = {"a": [0], "b": [1], "c": [3], "d": [10], "e": [12]}


def test_answers_keep_the_order_of_many_queries(cli, load):
    name = load(**{str(n): [n, n] for n in range(10)})
    queries = json_lines(**{f"q{n}": [n % 10, n % 10] for n in range(5000)})
    answers = cli.json("search", name, "--query", "-", "--format", "jsonl", stdin=queries)
    assert [(a["query"], *ids(a["neighbors"])) for a in answers] == [
        (f"q{n}", str(n % 10)) for n in range(5000)
    ]


def test_pruning_changes_the_report_but_not_the_answer(cli, shapes):
    search = ("search", shapes, "--id", "cbf-1:0", "-k", 5)
    pruned, exhaustive = cli.one(*search), cli.one(*search, "--exhaustive")
    assert (
        pruned["neighbors"]
        == exhaustive["neighbors"]
        == cli.one(*search, "--pruning", "keogh_only")["neighbors"]
    )
    stats = pruned["stats"]
    assert (
        sum(stage["pruned"] for stage in stats["stages"]) + stats["completed"]
        == stats["candidates"]
    )
    assert stats["completed"] < exhaustive["stats"]["completed"] == 89


def test_ties_and_the_largest_k(cli, load):
    name = load(c=[1, 1], b=[-1, -1], a=[1, 1])
    assert ids(cli.one("search", name, "--values", "0,0", "-k", 2)["neighbors"]) == ["a", "b"]
    assert ids(cli.one("search", name, "--values", "-1,-1", "-k", 2**31 - 1)["neighbors"]) == [
        "b",
        "a",
        "c",
    ]


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.5], [1, 1, 1]])
def test_a_printed_distance_is_an_inclusive_limit(cli, load, values):
    name = load("--window", 0, a=values, b=values, far=[9, 9, 9])
    distance = cli.one("distance", name, "a", "--values", "0,0,0")["distance"]
    search = ("search", name, "--values", "0,0,0", "--max-distance")
    assert ids(cli.one(*search, distance)["neighbors"]) == ["a", "b"]
    assert cli.one(*search, math.nextafter(distance, 0))["neighbors"] == []


def test_the_filter_acts_before_k(cli, load):
    near = {f"n{n}": {"values": [0, 0], "tags": {"env": "dev"}} for n in range(100)}
    far = {key: {"values": [x, x], "tags": {"env": "prod"}} for key, x in (("p", 5), ("q", 6))}
    answer = cli.one(
        "search", load(**near, **far), "--values", "0,0", "-k", 2, "--where", "env = prod"
    )
    assert ids(answer["neighbors"]) == ["p", "q"]


def test_a_reply_echoes_its_settings_and_resampling(cli, shapes):
    answer = cli.one("search", shapes, "--values", "1,2,3", "--measure", "lcss", "--window", "full")
    assert answer["resampled"]
    assert (
        answer["settings"].items() >= {"measure": "lcss", "window": "full", "epsilon": 0.25}.items()
    )
    assert "1 resampled" in cli.text("search", shapes, "--values", "1,2,3")


def test_each_listed_measure_takes_its_parameters_as_flags(cli, shapes):
    measures = cli.json("measures")
    assert [each["name"] for each in measures[:2]] == ["dtw", "euclidean"]
    for measure in measures:
        given = {each["name"]: each["default_value"] + 0.5 for each in measure["parameters"]}
        flags = [word for name, value in given.items() for word in (f"--{name}", value)]
        search = ("search", shapes, "--id", "cbf-1:0", "--measure", measure["name"], *flags)
        settings = cli.one(*search)["settings"]
        assert settings.items() >= given.items()
        assert ("window" in settings) == measure["takes_window"]
        assert all(f"{name} {value:g}" in cli.text(*search) for name, value in given.items())
    assert "--epsilon 0.25 under z" in " ".join(cli.text("measures").split())


def test_people_get_sparklines_and_the_funnel(cli, load):
    name = load(up={"values": [0, 1, 7], "label": "rising"}, down=[7, 1, 0])
    lines = [
        line.split() for line in cli.text("search", name, "--values", "0,1,7", "-k", 2).splitlines()
    ]
    assert lines[2:4] == [["1", "up", "rising", "0", "▁▂█"], ["2", "down", "9.89949", "█▂▁"]]
    assert ["candidates", "2", "100%", "█" * 30] in lines


def test_channels_share_one_path(cli, load):
    name = load("--window", 1, a=[[0, 1, 0, 0], [0, 0, 1, 0]])
    assert cli.one("distance", name, "a", "--values", "0,0,1,0:0,1,0,0")["distance"] == math.sqrt(2)


def test_a_path_costs_its_distance(cli, load):
    a, b = [0, 4, 1], [0, 0, 0, 0, 4, 2]
    name = load("--lengths", "native", "--window", 1, a=a, b=b)
    pair = cli.one("distance", name, "a", "b", "--path")
    assert sum((a[i] - b[j]) ** 2 for i, j in pair["path"]) == pair["distance"] == 1
    assert cli.one("search", name, "--id", "a", "--path")["neighbors"][0]["path"] == pair["path"]
    assert "+3 ┤●●●" in cli.text("distance", name, "a", "b", "--path")


def test_shared_neighbours(cli, load):
    name = load(**POINTS)
    pair = cli.one("distance", name, "a", "b", "--snn", 2, "--shared-ids")
    assert (pair["distance"], pair["shared"], pair["shared_ids"]) == (0, 2, ["a", "b"])
    apart = cli.one("distance", name, "a", "d", "--snn-kind", "ln", "--snn", 2)["distance"]
    assert apart == "Infinity"
    within = cli.one("search", name, "--id", "a", "--max-distance", apart)["neighbors"]
    assert ids(within) == ["b", "c", "d", "e"]

    assert cli.one("graph", name, "--snn", 2)["s"] >= 2
    assert len(cli.one("info", name)["graphs"]) == 1
    neighbors = cli.one("search", name, "--id", "a", "--snn", 2, "-k", 5)["neighbors"]
    assert [(n["id"], n["shared"], n["primary_distance"]) for n in neighbors] == [
        ("b", 2, 1),
        ("c", 1, 3),
    ]


def test_a_matrix_in_each_form(cli, load):
    name = load(**POINTS)
    expected = [[abs(x - y) for (y,) in POINTS.values()] for (x,) in POINTS.values()]
    header, *rows = cli.json("matrix", name)
    assert header["rows"] == header["columns"] == list(POINTS)
    assert [row["distances"] for row in rows] == expected

    cli.text("matrix", name, "-o", "all.csv")
    assert Path("all.csv").read_text() == cli.text("matrix", name)
    _, *rows = csv.reader(Path("all.csv").read_text().splitlines())
    assert [[float(cell) for cell in row[1:]] for row in rows] == expected

    block = cli.json("matrix", name, "--id", "b", "--values", "4", "--column-id", "e")[1:]
    assert block == [{"row": "b", "distances": [11]}, {"row": "values:0", "distances": [8]}]


def test_a_matrix_takes_more_rows_than_fit_one_request(cli, load):
    name = load("--measure", "manhattan", a=[0] * 1_000, b=[1] * 1_000)
    np.save("rows.npy", np.repeat(np.arange(1.0, 2_301), 1_000).reshape(2_300, 1_000))
    header, *rows = cli.json("matrix", name, "--id", "a", "--query", "rows.npy")
    assert header["rows"] == ["a", *(f"rows:{n}" for n in range(2_300))]
    assert [row["distances"] for row in rows] == [
        [1_000 * n, 1_000 * abs(n - 1)] for n in range(2_301)
    ]


@pytest.mark.parametrize("good", [0, 3, 5_000])
def test_the_queries_before_a_bad_one_are_answered(cli, load, good):
    queries = "[1, 2]\n" * good + "[1, true]\n"
    search = ("--json", "search", load(a=[1, 2]), "--query", "-")
    out, err = cli.run(*search, stdin=queries, status=INVALID_ARGUMENT)
    assert len(out.splitlines()) == good
    assert f"line {good + 1}" in err


def test_a_warning_about_queries_names_their_file(cli, load):
    Path("q.jsonl").write_text("[1, null, 3]\n")
    _, err = cli.run("search", load(a=[1, 2]), "--query", "q.jsonl", "--missing", "skip")
    assert err.startswith("q.jsonl: skipped 1 point")


@pytest.mark.parametrize(
    ("status", "arguments", "cause"),
    [
        (INVALID_ARGUMENT, "search shapes", "--query"),
        (INVALID_ARGUMENT, "search shapes --id cbf-1:0 -k 0", "k "),
        (INVALID_ARGUMENT, "search shapes --id cbf-1:0 --window 0.1", "10%"),
        (INVALID_ARGUMENT, "search shapes --id cbf-1:0 --gap 1", "gap"),
        (INVALID_ARGUMENT, "search shapes --id cbf-1:0 --snn 91", "90"),
        (INVALID_ARGUMENT, "distance shapes cbf-1:0", "two series"),
        (INVALID_ARGUMENT, "matrix shapes -o out.xlsx", ".npy"),
        (NOT_FOUND, "search nowhere --values 1", "nowhere"),
        (NOT_FOUND, "search shapes --id nobody", "nobody"),
        (NOT_FOUND, "search shapes --query absent.npy", "absent.npy"),
        (USAGE, "search shapes --values 1,nan", "position 1"),
        (USAGE, "search shapes --values 1,2:3", "channel 1"),
        (USAGE, "search shapes --values 1 --snn-kind ln", "--snn"),
    ],
)
def test_bad_input_names_its_cause(cli, shapes, status, arguments, cause):
    assert cause in cli.refusal(status, *arguments.split())


def test_each_plot_is_a_picture_that_names_its_series(cli, load):
    series = load(**{"<a>": [0, 1, 3], "b": [0, 2, 3]})
    recordings = load("--recording", **{"<a>": [5, 0, 1, 3, 2]})
    for command in (
        ("search", series, "--id", "b"),
        ("distance", series, "<a>", "b"),
        ("find", recordings, "--values", "0,1,3"),
    ):
        assert cli.one(*command, "--plot", f"{command[0]}.svg").keys() == cli.one(*command).keys()
        assert "<a>" in "".join(ElementTree.parse(f"{command[0]}.svg").getroot().itertext())
    assert ".svg" in cli.refusal(USAGE, "search", series, "--id", "b", "--plot", "x.png")
