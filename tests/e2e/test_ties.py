"""No score comes from ids breaking ties."""

import json
import math
import random
import re
from pathlib import Path

import pytest
from programs import FAILED_PRECONDITION, INVALID_ARGUMENT, json_lines

COUNT = 100
ERROR_MARGIN = 0.5 / math.sqrt(COUNT)
CANNOT = "cannot tell the series apart"


def noise(channels, seed=0):
    """Two classes, in order, that do not differ."""
    draw = random.Random(seed)
    return [
        {
            "values": [[draw.gauss(0, 1) for _ in range(30)] for _ in range(channels)],
            "label": "ab"[2 * i // COUNT],
        }
        for i in range(COUNT)
    ]


def partly_flat(flat_count, seed=0):
    """Slow and fast waves, in order. As many of each class are flat."""
    series = noise(1, seed)
    for i, one in enumerate(series):
        speed = 0.3 if one["label"] == "a" else 0.9
        wave = [math.sin(speed * t) + x / 3 for t, x in enumerate(one["values"][0])]
        one["values"] = [0] * 30 if i % (COUNT // 2) < flat_count // 2 else wave
    return series


def numbered(series):
    return {str(i): one for i, one in enumerate(series)}


@pytest.fixture
def store(cli, request):
    """Imports series under ids in their order, in place of those that it imported before."""
    name = re.sub(r"\W", "-", request.node.name)[-50:].strip("-")

    def store(series, *settings):
        cli.write(name, "--replace", *settings, **numbered(series))
        return name

    return store


def attempt(cli, *arguments, stdin=""):
    """The result, or {} if ties leave none."""
    with cli.start("--json", *arguments) as process:
        out, err = process.communicate(stdin, timeout=60)
    if process.returncode == 0:
        return json.loads(out)
    assert (process.returncode, out) == (FAILED_PRECONDITION, "") and CANNOT in err
    return {}


def scores_of(cli, name, queries):
    """Every error rate and every AUC that the server gives, by what it is the score of."""
    errors, aucs = {}, {}
    for snn in ((), ("--snn", 2), ("--snn", 10), ("--snn", 50)):
        result = attempt(cli, "evaluate", name, *snn)
        errors["evaluate", snn] = result.get("loo_error")
        aucs["evaluate", snn] = result.get("mean_roc_auc")
        for command, k in (("classify", 1), ("classify", 4), ("search", 3)):
            ask = (command, name, "-k", k, "--query", "-", "--format", "jsonl", *snn)
            result = attempt(cli, *ask, "--summary", stdin=json_lines(**numbered(queries)))
            errors[command, k, snn] = result.get("error_rate")
    for point in attempt(cli, "tune", name).get("curve", []):
        errors["tune", point["window_percent"]] = point["loo_error"]
    for point in attempt(cli, "sweep", name).get("curve", []):
        aucs["sweep", point["s"]] = point["mean_roc_auc"]
    return errors, aucs


@pytest.mark.parametrize("measure", ["lcss", "edr"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_noise_that_never_matches_has_no_score(cli, store, measure, shuffled):
    series = noise(12)
    if shuffled:
        random.Random(0).shuffle(series)
    name = store(series, "--measure", measure, "--window", 2)
    for scores in scores_of(cli, name, noise(12, seed=1)):
        assert set(scores.values()) == {None}
    assert "larger epsilon" in cli.refusal(FAILED_PRECONDITION, "tune", name, "--apply")
    assert cli.one("info", name)["settings"]["window"] == "2"
    assert cli.one("evaluate", name, "--measure", "dtw")["mean_roc_auc"] < 0.55


@pytest.mark.parametrize(
    ("make", "amount", "measure"),
    [(noise, channels, "lcss") for channels in (1, 2, 4, 6)]
    + [(noise, 3, "edr"), (partly_flat, 10, "dtw"), (partly_flat, 30, "dtw")],
)
def test_renaming_the_series_moves_no_score_far(cli, store, make, amount, measure):
    series = make(amount)
    orders = (series, series[::-1], random.Random(0).sample(series, COUNT))
    queries = make(amount, seed=1)
    runs = [scores_of(cli, store(order, "--measure", measure), queries) for order in orders]
    for kind, margin in enumerate((ERROR_MARGIN, ERROR_MARGIN / 2)):
        for key in set().union(*(run[kind] for run in runs)):
            given = [run[kind][key] for run in runs if run[kind].get(key) is not None]
            assert not given or max(given) - min(given) <= 2 * margin, key
            if make is noise and kind == 1:
                assert all(auc < 0.58 for auc in given), key


def test_ordinary_ties_keep_their_scores(cli, store):
    name = store(partly_flat(4), "--measure", "lcss")
    errors, aucs = scores_of(cli, name, partly_flat(4, seed=1))
    assert len(errors) > 101 and None not in errors.values()
    # Beyond the size of a class, a neighbourhood must take in series that tie at the far end.
    assert all(aucs["sweep", s] for s in range(1, COUNT // 2 + 1))


def test_tune_passes_over_the_windows_that_only_tie(cli, store):
    # Unwarped, any two are equally far apart. Ids would make every "common" series right.
    heights = [1] * 16 + [-1] * 4
    series = [
        {"values": [height * (t == i) for t in range(-1, 21)], "label": str(height)}
        for i, height in enumerate(heights)
    ]
    name = store(series, "--normalize", "none")
    tuning = cli.one("tune", name, "--apply")
    assert (tuning["curve"][0]["loo_error"], tuning["curve"][0]["errors"]) == (None, None)
    assert (tuning["best_window_percent"], tuning["curve"][1]["loo_error"]) == (1, 0)
    assert CANNOT in cli.text("tune", name)


@pytest.mark.parametrize("command", ["classify", "search"])
def test_queries_get_their_answers_but_no_error_rate(cli, store, command):
    name = store(noise(12), "--measure", "lcss")
    ask = (command, name, "--query", "-", "--format", "jsonl")
    queries = json_lines(**numbered(noise(12, seed=1)))
    assert len(cli.json(*ask, stdin=queries)) == COUNT
    out, err = cli.run(*ask, stdin=queries)
    assert "99" in out and f"of {COUNT})" not in out and CANNOT in err
    assert "line" in cli.run(*ask, stdin=queries + "{oops\n", status=INVALID_ARGUMENT)[1]


def test_the_report_goes_on_without_measures_that_only_tie(cli, store):
    name = store(noise(12))
    rows = cli.json("report", name, "-o", "report.html")
    measures = [row["measure"] for row in rows if row["table"] == "measures"]
    assert measures[:4] == ["euclidean", "manhattan", "dtw", "erp"]
    listed = [measure["name"] for measure in cli.json("measures")]
    assert sorted([*measures, "edr", "lcss"]) == sorted(listed)
    assert not any(re.search("edr|lcss", row.get("flags", "")) for row in rows)
    assert sum(CANNOT in row.get("note", "") for row in rows) == 2
    for text in (Path("report.html").read_text(), cli.text("report", name, "-o", "again.html")):
        assert f"lcss is left out: the measure {CANNOT}" in text


def test_flat_series_have_no_report(cli, store):
    name = store(partly_flat(COUNT))
    assert CANNOT in cli.refusal(FAILED_PRECONDITION, "report", name, "-o", "report.html")


def test_the_studies_say_which_sets_only_tie(cli):
    Path("Flat").mkdir()
    for half in ("TRAIN", "TEST"):
        Path(f"Flat/Flat_{half}.tsv").write_text("1\t0\t0\t0\n" * 5 + "2\t0\t0\t0\n" * 5)
    for study in (("warping",), ("rankings", "--measure", "dtw", "--base-length", 4)):
        rows = cli.json("study", *study, "--set", "Flat", "-o", "study.html")
        assert any(CANNOT in row.get("note", "") for row in rows)
        assert not any(value for row in rows for key, value in row.items() if "dtw" in key)
