import pytest
from programs import json_lines

LABELLED = {
    "a": {"values": [1], "label": "X"},
    "b": {"values": [2], "label": "Y"},
    "c": {"values": [3], "label": "Y"},
}


def test_k_reaches_the_vote(cli, load):
    classify = ("classify", load(**LABELLED), "--values", "0")
    assert cli.one(*classify)["label"] == "X"
    result = cli.one(*classify, "-k", 3)
    assert result["label"] == "Y"
    assert [(vote["label"], vote["count"]) for vote in result["votes"]] == [("Y", 2), ("X", 1)]


def test_distance_weights_let_a_near_series_outvote_two_far_ones(cli, load):
    classify = ("classify", load(**LABELLED), "-k", 3, "--weights", "distance")
    votes = cli.one(*classify, "--values", "0")["votes"]
    assert [(vote["label"], vote["count"]) for vote in votes] == [("X", 1), ("Y", 2)]
    assert [vote["share"] for vote in votes] == pytest.approx([6 / 11, 5 / 11])
    assert '54.5% for "X"' in cli.text(*classify, "--values", "0")
    for exact in (("--values", "1"), ("--values", "0", "--snn", 2, "--snn-kind", "ln")):
        assert sum(vote["share"] for vote in cli.one(*classify, *exact)["votes"]) == 1
    assert cli.one(*classify, "--values", "1")["votes"][0]["share"] == 1


def test_labelled_queries_give_an_error_rate_and_a_confusion(cli, load):
    queries = json_lines(p={"values": [0], "label": "X"}, q={"values": [9], "label": "X"}, r=[9])
    classify = ("classify", load(**LABELLED), "--query", "-", "--format", "jsonl")
    assert [result["label"] for result in cli.json(*classify, stdin=queries)] == ["X", "Y", "Y"]
    summary = cli.one(*classify, "--summary", stdin=queries)
    assert (summary["query_count"], summary["error_rate"]) == (3, 0.5)
    assert {"true_label": "X", "label": "Y", "count": 1} in summary["confusion"]
    assert "Error rate: 50% (1 of 2)" in cli.text(*classify, stdin=queries)


def test_evaluate_agrees_with_searches(cli, shapes):
    labels = {series["id"]: series["label"] for series in cli.json("list", shapes)}
    answers = cli.json("search", shapes, "--window", 0, *(f"--id={key}" for key in labels))
    errors = sum(answer["neighbors"][0]["label"] != labels[answer["query"]] for answer in answers)
    assert cli.one("evaluate", shapes, "--window", 0)["loo_error"] == errors / len(labels) > 0
    assert f"({errors} of 90)" in cli.text("evaluate", shapes, "--window", 0)


def test_a_sample_says_so(cli, shapes):
    result = cli.one("evaluate", shapes, "--sample", 10, "--seed", 3)
    assert (result["sampled"], result["query_count"], result["seed"]) == (True, 10, 3)


def test_tune_changes_the_window_only_when_told(cli):
    cli.text("generate", "cbf", "-n", 30, "-o", "few.tsv")
    cli.text("import", "tuned", "few.tsv", "--window", 77)
    tuning = cli.one("tune", "tuned")
    errors = [score["loo_error"] for score in tuning["curve"]]
    assert len(errors) == 101
    assert tuning["best_window_percent"] == errors.index(min(errors))
    assert cli.one("info", "tuned")["settings"]["window"] == "77"

    assert "← best" in cli.text("tune", "tuned", "--apply")
    assert cli.one("info", "tuned")["settings"]["window"] == f"{tuning['best_window_percent']}%"


def test_a_sweep_agrees_with_evaluate(cli, shapes):
    sweep = cli.one("sweep", shapes, "--max-s", 40)
    best = max(sweep["curve"], key=lambda score: score["mean_roc_auc"])
    assert sweep["best_s"] == best["s"]
    assert cli.one("evaluate", shapes, "--snn", best["s"])["mean_roc_auc"] == pytest.approx(
        best["mean_roc_auc"]
    )
    assert f"--snn {best['s']}" in cli.text("sweep", shapes, "--max-s", 40)


def test_tune_all_and_the_report_find_that_the_level_is_the_class(cli, load):
    series = {
        f"s{i}": {"values": [100 * (i % 2) + (i * t) % 7 for t in range(6)], "label": str(i % 2)}
        for i in range(1, 13)
    }
    name = load(**series)
    assert cli.one("update", name, "--normalize", "z")["settings"]["normalize"] == "z"
    assert cli.one("evaluate", name)["loo_error"] > 0
    rows = cli.json("report", name, "-o", "report.html")
    assert next(row for row in rows if row["table"] == "settings")["normalize"] == "none"
    assert any("tune --all --apply" in row.get("note", "") for row in rows)

    tuning = cli.one("tune", name, "--all")
    best = tuning["candidates"][0]
    assert (best["normalize"], best["errors"], best["query_count"]) == ("none", 0, 12)
    assert "← best" in cli.text("tune", name, "--all", "--apply")
    assert cli.one("info", name)["settings"] == tuning["settings"]
    assert cli.one("evaluate", name)["loo_error"] == 0
