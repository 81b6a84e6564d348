"""The report and the studies."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from programs import FAILED_PRECONDITION, INVALID_ARGUMENT, NOT_FOUND


def figure_texts(path):
    """The text of each figure on a page, which must be well-formed."""
    figures = re.findall(r"<svg.*?</svg>", Path(path).read_text(), re.DOTALL)
    return [" ".join(ElementTree.fromstring(figure).itertext()) for figure in figures]


def rows_of(rows, table):
    return [row for row in rows if row["table"] == table]


@pytest.fixture
def archive(cli):
    """A folder in the UCR archive's layout with one small set, Tiny."""
    Path("archive/Tiny").mkdir(parents=True)
    for seed, half in enumerate(("TRAIN", "TEST")):
        path = f"archive/Tiny/Tiny_{half}.tsv"
        cli.text("generate", "control-chart", "-n", 18, "--seed", seed, "-o", path)
    return "archive"


def test_the_report_recommends_flags_that_give_its_scores(cli, shapes):
    rows = cli.json("report", shapes, "-o", "report.html")
    measure_count = len(cli.json("measures"))
    assert len(rows_of(rows, "measures")) == measure_count
    classify, rank = rows_of(rows, "recommendations")
    for advice, score in ((classify, "loo_error"), (rank, "mean_roc_auc")):
        assert cli.one("evaluate", shapes, *advice["flags"].split())[score] == advice[score]
    assert len(figure_texts("report.html")) == 5 + measure_count  # Each has a histogram.
    assert not re.search(r'<script|(src|href)="(?!data:)', Path("report.html").read_text())


def test_the_report_says_which_measures_it_leaves_out(cli, load):
    name = load(
        "--lengths",
        "native",
        a={"values": [1, 2], "label": "<i>"},
        b={"values": [3, 2, 1], "label": "&"},
        unlabelled=[0, 0],
    )
    rows = cli.json("report", name, "-o", "report.html")
    elastic = [measure["name"] for measure in cli.json("measures") if measure["takes_window"]]
    scored = [measure for measure in elastic if measure not in ("edr", "lcss")]
    assert [row["measure"] for row in rows_of(rows, "measures")] == scored
    page = Path("report.html").read_text()
    assert "euclidean is left out" in page and "lcss is left out" in page
    assert "<i>" in figure_texts("report.html")[-1]
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'"data:[^"]*"', "", page))


def test_the_report_on_recordings_has_what_the_commands_find(cli, load):
    values = [math.sin(at * math.pi / 10) + at % 7 / 50 + 2 * (at == 333) for at in range(600)]
    name = load("--recording", **{"<r>": values})
    rows = cli.json("report", name, "-o", "report.html")
    (note,) = rows_of(rows, "notes")
    assert "chose a length" in note["note"]
    motifs = cli.one("motifs", name, "-k", 3)["motifs"]
    assert [(row["start"], row["other_start"]) for row in rows_of(rows, "motifs")] == [
        (motif["a"]["start"], motif["b"]["start"]) for motif in motifs
    ]
    anomalies = cli.one("anomalies", name, "-k", 6)["anomalies"]
    distances = [row["distance"] for row in rows_of(rows, "anomalies")]
    assert distances == [anomaly["distance"] for anomaly in anomalies]
    first, second = figure_texts("report.html")
    assert "3 motifs in <r>" in first and "6 anomalies in <r>" in second


@pytest.mark.parametrize("label", ["", "only"])
def test_the_report_on_series_without_classes(cli, load, label):
    levels = {"a": 0, "b": 0.5, "c": 2, "d": 20, "e": 21, "f": 23, "odd": 50}
    name = load(**{id: {"values": [level] * 3, "label": label} for id, level in levels.items()})
    rows = cli.json("report", name, "-o", "report.html")
    best = rows_of(rows, "motifs")[0]
    assert (best["id"], best["other_id"]) == ("a", "b")
    assert rows_of(rows, "anomalies")[0]["id"] == "odd"
    sizes = [cluster["size"] for cluster in cli.one("cluster", name)["clusters"]]
    assert [row["size"] for row in rows_of(rows, "clusters")] == sizes


def test_the_report_on_flat_or_lone_data_says_what_is_missing(cli, load):
    for name in (load("--recording", r=[1] * 50), load(a=[1, 2])):
        notes = rows_of(cli.json("report", name, "-o", "report.html"), "notes")
        assert any("a motif needs two" in row["note"] for row in notes)


def test_a_refused_report_writes_nothing(cli, shapes):
    cli.text("create", "void")
    assert "empty" in cli.refusal(FAILED_PRECONDITION, "report", "void", "-o", "r.html")
    assert "series" in cli.refusal(
        INVALID_ARGUMENT, "report", shapes, "-o", "r.html", "--length", 9
    )
    assert "10%" in cli.refusal(INVALID_ARGUMENT, "report", shapes, "-o", "r.html", "--window", 0.1)
    assert not list(Path().iterdir())


def test_the_warping_study_agrees_with_tune_and_cleans_up(cli, archive):
    cli.text("import", "tiny", *sorted(Path(archive).glob("Tiny/*")))
    tuning, before = cli.one("tune", "tiny"), cli.json("list")
    rows = cli.json("study", "warping", archive, "--set", "Tiny", "-o", "study.html")
    (errors,), (lengths,) = rows_of(rows, "errors"), rows_of(rows, "lengths")
    assert errors["best_window"] == tuning["best_window_percent"] / 100
    assert errors["euclidean_error"] == tuning["curve"][0]["loo_error"]
    assert (lengths["mean_difference"], lengths["p"]) == (0, 1)
    assert len(figure_texts("study.html")) == 2
    assert [item["name"] for item in cli.json("list")] == [item["name"] for item in before]


def test_the_ranking_study_gives_the_same_dose_the_same_score(cli, archive):
    choice = ("--set", "Tiny", "--measure", "dtw", "--base-length", 8)
    measures, *doses = cli.json("study", "rankings", archive, *choice)
    assert measures["snn_mean_roc_auc"] == measures["best_auc"]
    assert [row["factor"] for row in doses] == [1, 2, 4, 8, 16] + [4] * 5 + [16] * 5
    assert (doses[2], doses[4]) == (doses[9], doses[14])
    assert doses[10]["dtw"] > doses[14]["dtw"]


def test_a_study_names_what_is_missing_before_it_starts(cli, archive):
    assert "GunPoint_TRAIN.tsv" in cli.refusal(NOT_FOUND, "study", "warping", archive)
    assert "growth" in cli.refusal(INVALID_ARGUMENT, "study", "warping", "--part", "noise")
