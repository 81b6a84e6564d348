"""Searches, distances and evaluations."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpkin


def test_a_batch_of_many_messages_equals_brute_force(raw):
    random = np.random.default_rng(0)
    values, queries = random.normal(size=(30, 20)), random.normal(size=(4_500, 20))
    raw.write(values)
    exact = np.linalg.norm(queries[:, None] - values, axis=2)
    for form in (queries, list(queries)):
        distances, ids = raw.search_batch(form, 4).to_numpy()
        assert_array_equal(ids.astype(int), exact.argsort(axis=1)[:, :4])
        assert_allclose(distances, np.sort(exact, axis=1)[:, :4], rtol=1e-9)


def test_answers_that_span_messages_are_put_together(raw):
    raw.write(np.arange(30_000)[:, None])
    found = raw.search_batch([[0], [29_999], [-1e6]], max_distance=25_000)
    assert [len(each) for each in found] == [25_001, 25_001, 0]
    assert found[1].ids == [str(row) for row in range(29_999, 4_998, -1)]
    assert len(raw.search([0], 2**31 - 1)) == 30_000
    with pytest.raises(warpkin.ShapeError, match="offsets"):
        found.to_numpy()


@pytest.mark.parametrize("options", [{}, {"snn": 10}, {"measure": "edr", "epsilon": 0.5}])
def test_one_query_equals_its_place_in_a_batch(stored, waves, options):
    one = stored.search("7", 5, **options)
    batch = stored.search_batch([waves[0][0, ::2], "7"], 5, **options)
    assert one.to_pandas().equals(batch[-1].to_pandas())
    assert (one.settings, one.snn) == (batch.settings, batch.snn)
    assert "7" not in one.ids
    assert batch.resampled.tolist() == [True, False]
    for report in (one.report, batch[0].report, batch.report):
        assert report.candidates == report.completed + sum(report.pruned.values()) > 0


def test_no_queries_and_no_series(client, stored, name):
    assert len(stored.search_batch([])) == len(stored.classify(np.empty((0, 40)))) == 0
    assert stored.search_batch([]).report.candidates == 0
    assert client.create_collection(f"{name}-empty").search([1, 2]).ids == []
    with pytest.raises(warpkin.NotFoundError):
        client.collection("missing").search_batch([])


def test_zero_is_a_value_and_not_a_default(client, name):
    pair = client.collection(name, normalize="none", window=2)
    pair.write({"a": [0, 3, 0, 0, 0, 0], "b": [0, 0, 0, 3, 0, 0], "c": [9] * 6})
    assert float(pair.distance("a", "b", window=0)) == pytest.approx(math.sqrt(18))
    assert pair.search("a", max_distance=0).ids == ["b"]
    with pytest.raises(warpkin.InvalidArgumentError, match="at least 1"):
        pair.search("a", 0)


def test_bad_options(stored):
    with pytest.raises(warpkin.InvalidArgumentError, match="10%"):
        stored.search("0", window=0.1)
    with pytest.raises(warpkin.InvalidArgumentError, match="wrong type"):
        stored.search_batch(["0"], 1.5)
    with pytest.raises(TypeError, match="radius"):
        stored.search("0", radius=3)
    with pytest.raises(warpkin.DataTypeError, match="filter"):
        stored.search("0", where={"label": 1})
    with pytest.raises(warpkin.InvalidArgumentError, match="at character 7"):
        stored.search("0", where="label > 1")


def test_k_and_filters_reach_the_vote(raw):
    raw.write([[1], [2], [3]], labels=list("XYY"))
    assert raw.classify([[0]]).labels == ["X"]
    votes = raw.classify([[0]], 3)
    assert (votes.labels, votes.vote_counts.tolist()) == (["Y"], [2, 1])
    assert votes.to_pandas().values.tolist() == [["Y", 2, 2.0]]
    assert raw.classify([[0]], where=warpkin.label == "Z").to_pandas()["votes"].tolist() == [0]


def test_distance_weights_and_true_labels_reach_the_vote(raw):
    raw.write([[1], [4], [4]], labels=list("XYY"))
    votes = raw.classify([[0]], 3, weights="distance")
    assert (votes.labels, votes.error_rate) == (["X"], None)
    assert_allclose(votes.vote_shares, [2 / 3, 1 / 3])
    for queries in (np.array([[0], [5], [5]]), [[0], "1", [5]]):
        assert raw.classify(queries, labels=["X", "X", None]).error_rate == 0.5


def test_a_score_that_rests_on_ties_is_withheld(client, name):
    noise = np.random.default_rng(0).normal(size=(2, 40, 12, 30))
    labels = np.arange(40) // 20
    collection = client.collection(name, measure="lcss")
    collection.write(noise[0], labels=labels)
    with pytest.raises(warpkin.ConflictError, match="cannot tell"):
        collection.evaluate()
    for queries in (noise[1], list(noise[1])):
        with pytest.raises(warpkin.ConflictError, match="cannot tell"):
            collection.classify(queries, labels=labels)


def test_a_curve_says_where_it_has_no_score(raw):
    # Without warping, every spike is as far from every other.
    spikes = np.eye(60)[np.r_[1:11, 41:51]]
    raw.write(spikes, labels=np.arange(20) // 10)
    tuning = raw.tune()
    assert np.isnan(tuning.loo_error[0])
    assert tuning.loo_error[tuning.best_window_percent] == 0
    assert "cannot tell the series apart" in repr(tuning)


def test_a_path_pairs_the_prepared_points(client, name):
    collection = client.collection(name, window="10%")
    collection.write(np.random.default_rng(0).normal(size=(2, 2, 300)))
    a, b = collection.prepare("0"), collection.prepare("1")
    pair = collection.distance("0", "1", path=True)
    cost = np.linalg.norm(a.values[:, pair.path[:, 0]] - b.values[:, pair.path[:, 1]])
    assert (a.radius, cost) == (30, pytest.approx(pair.distance))
    assert_array_equal(collection.search("0", paths=True, pruning="none").paths[0], pair.path)


def test_shared_neighbours(raw):
    raw.write([[0], [1], [3], [10], [12]], ids=list("abcde"))
    assert raw.build_graph(2).graph.s == raw.info().graphs[0].s == 2
    pair = raw.distance("a", "b", snn=2, shared_ids=True)
    assert (pair.shared, sorted(pair.shared_ids), pair.primary_distance) == (2, ["a", "b"], 1)
    matrix = raw.distance_matrix(["a"], snn=2, snn_kind="ln").to_pandas()
    assert matrix.loc["a", ["b", "d"]].tolist() == [0, math.inf]


def test_a_matrix_of_more_values_than_fit_one_request(raw):
    random = np.random.default_rng(0)
    rows, columns = random.normal(size=(45, 50_000)), random.normal(size=(12, 50_000))
    raw.write(columns[:2])
    exact = np.array([np.linalg.norm(columns - row, axis=1) for row in rows])
    assert_allclose(np.asarray(raw.distance_matrix(rows, columns)), exact, rtol=1e-9)
    assert_allclose(raw.distance_matrix(rows).distances, exact[:, :2], rtol=1e-9)


def test_evaluations_agree_with_each_other(stored):
    evaluation = stored.evaluate(snn=12)
    assert evaluation.trial.class_count == 3
    assert evaluation.within.sum() + evaluation.between.sum() == 60 * 59
    assert stored.sweep_snn(20).mean_roc_auc[11] == pytest.approx(evaluation.mean_roc_auc)
    assert stored.evaluate(sample=10, seed=3).trial.query_count == 10
    tuning = stored.tune(apply=True)
    assert tuning.percent.tolist() == list(range(101))
    assert stored.info().settings.window == f"{tuning.best_window_percent}%"
    assert stored.evaluate().loo_error == tuning.loo_error.min()
    assert stored.write([np.arange(40)], ids=["later"]).added == 1


def test_the_recommended_settings_give_their_scores(client, stored):
    result = stored.compare_measures(window=3, epsilon=0.3)
    assert list(result.measures)[:2] == ["euclidean", "manhattan"]
    assert len(result.measures) == len(client.list_measures())
    assert result.measures["edr"].alone.settings.epsilon == 0.3
    assert result.measures["dtw"].alone.contrast == stored.evaluate(window=3).contrast
    classify, rank = result.for_classifying, result.for_ranking
    assert stored.evaluate(**classify.keywords).loo_error == classify.loo_error
    assert stored.evaluate(**rank.keywords).mean_roc_auc == rank.mean_roc_auc

    tied = stored.compare_measures(["dtw", "lcss"], epsilon=0, snn=7, tune=False)
    assert [(omission.measure, omission.ties) for omission in tied.omissions] == [("lcss", True)]
    assert tied.measures["dtw"].snn.snn.s == 7
    assert tied.tunings == []


def test_every_result_shows_converts_and_pickles(client, stored, waves, name):
    signal = client.recordings(f"{name}-signal")
    rows_of = [
        (client.status(), 1),
        (stored.info(), 1),
        (stored.write([waves[0][0]], ids=["\x1b[2J"]), 1),
        (stored.list(), 61),
        (stored.get(), 61),
        (stored.search("0", 3, paths=True), 3),
        (stored.search_batch(waves[0], 3), 180),
        (stored.classify(waves[0]), 60),
        (stored.distance("0", "1"), 1),
        (stored.distance_matrix(), 61),
        (stored.prepare("0"), 40),
        (stored.build_graph(5), 1),
        (stored.evaluate(), 1),
        (stored.tune(), 101),
        (stored.sweep_snn(5), 5),
        (stored.compare_measures("dtw"), 1),
        (signal.append("a", waves[0].ravel()), 1),
        (signal.read("a"), 2400),
        (signal.find(waves[0][0], 2), 2),
        (signal.find_batch(waves[0][:3], 2), 6),
    ]
    for result, rows in rows_of:
        assert len(result.to_pandas()) == rows
        assert len(repr(result)) < 1_200
        assert "\x1b" not in repr(result)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
