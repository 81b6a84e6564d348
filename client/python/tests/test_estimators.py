import csv
import gc
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors as theirs
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)
from test_connection import wait_until

import warpkin
from warpkin._local import shared_server
from warpkin.cluster import KMeans, SNNClustering
from warpkin.neighbors import KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer
from warpkin.outliers import KNeighborsOutlierDetector

EUCLIDEAN = {"measure": "euclidean", "normalize": "none"}
LEFT_OUT = {"check_dtype_object": "it wants NumPy's own words for an object that is no number"}


# The checks' samples have two or three features, which z-normalising would erase.
@parametrize_with_checks(
    [
        KNeighborsClassifier(normalize="none"),
        KNeighborsRegressor(normalize="none"),
        KNeighborsTransformer(normalize="none"),
        KNeighborsOutlierDetector(normalize="none"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    if reason := LEFT_OUT.get(getattr(check, "func", check).__name__):
        pytest.skip(reason)
    check(estimator)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_classifier_equals_scikit_learns_without_warping(weights):
    random = np.random.default_rng(0)
    X, y, queries = (
        random.normal(size=(80, 6)),
        random.choice(["a", ""], 80),
        random.normal(size=(30, 6)),
    )
    queries[0] = X[0]
    ours = KNeighborsClassifier(3, weights=weights, **EUCLIDEAN).fit(X, y)
    reference = theirs.KNeighborsClassifier(3, weights=weights).fit(X, y)
    assert_array_equal(ours.predict(queries), reference.predict(queries))
    assert_allclose(ours.predict_proba(queries), reference.predict_proba(queries), atol=1e-6)
    for asked in (queries, None):
        assert_allclose(ours.kneighbors(asked, 4), reference.kneighbors(asked, 4), atol=1e-6)
    with pytest.raises(ValueError, match="only 80"):
        ours.kneighbors(queries, 81)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_the_graph_equals_scikit_learns_without_warping(waves, mode):
    ours = KNeighborsTransformer(4, mode=mode, **EUCLIDEAN).fit_transform(waves[0])
    reference = theirs.KNeighborsTransformer(n_neighbors=4, mode=mode).fit_transform(waves[0])
    assert_array_equal(ours.indices, reference.indices)
    assert_allclose(ours.data, reference.data, atol=1e-6)


@pytest.mark.parametrize(("options", "eps"), [({"window": "20%"}, 2), ({"snn": 15}, 0.5)])
def test_dbscan_finds_the_classes_in_the_graph(waves, options, eps):
    graph = KNeighborsTransformer(None, max_distance=eps, **options)
    clusters = make_pipeline(graph, DBSCAN(eps=eps, metric="precomputed")).fit_predict(waves[0])
    assert adjusted_rand_score(waves[1], clusters) == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_grid_search_over_a_pipeline(waves, jobs):
    pipeline = make_pipeline(FunctionTransformer(np.negative), KNeighborsClassifier())
    grid = {"kneighborsclassifier__window": [0, "10%"], "kneighborsclassifier__snn": [None, 8]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, error_score="raise")
    assert search.fit(waves[0][:, None], waves[1]).cv_results_["mean_test_score"].min() > 0.9


def test_a_grid_search_over_measures_ignores_what_a_measure_does_not_take(waves):
    grid = {"measure": ["euclidean", "dtw", "lcss"], "window": [1, "10%"], "epsilon": [0.5]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=2, error_score="raise").fit(*waves)
    assert search.cv_results_["mean_test_score"].min() > 0.9
    model = KNeighborsClassifier(measure="euclidean", window=3, normalize="auto").fit(*waves)
    assert model.tuning_.settings.measure == "euclidean"
    with pytest.raises(warpkin.InvalidArgumentError):
        KNeighborsClassifier(measure="dtw", window="wide").fit(*waves)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("shape", [(80,), (80, 2)])
def test_the_regressor_equals_scikit_learns_without_warping(weights, shape):
    random = np.random.default_rng(0)
    (X, queries), y = random.normal(size=(2, 80, 6)), random.normal(size=shape)
    queries[0] = X[0]
    ours = KNeighborsRegressor(3, weights=weights, **EUCLIDEAN).fit(X, y)
    reference = theirs.KNeighborsRegressor(3, weights=weights).fit(X, y)
    assert_allclose(ours.predict(queries), reference.predict(queries), atol=1e-6)
    assert ours.score(queries, y) == pytest.approx(reference.score(queries, y))


@pytest.mark.parametrize(
    "kind",
    [
        KNeighborsClassifier,
        KNeighborsRegressor,
        KNeighborsTransformer,
        KNeighborsOutlierDetector,
        KMeans,
        SNNClustering,
    ],
)
def test_scikit_learns_check_of_column_names(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind(normalize="none"))


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsTransformer])
def test_column_names_are_kept_and_checked(kind, waves):
    frame = pd.DataFrame(waves[0]).add_prefix("t")
    model = kind().fit(frame, waves[1])
    with pytest.raises(ValueError, match="same order"):
        model.kneighbors(frame.iloc[:, ::-1])
    assert not hasattr(model.fit(*waves), "feature_names_in_")


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("k", [2, 3, 6])
def test_the_likeliest_class_is_the_predicted_one(weights, k):
    random = np.random.default_rng(0)
    X, queries = random.integers(0, 4, (2, 60, 2))
    model = KNeighborsClassifier(k, weights=weights, **EUCLIDEAN).fit(X, np.arange(60) % 5)
    shares = model.predict_proba(queries)
    assert_array_equal(shares.argmax(axis=1), model.predict(queries))
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-15)


def test_a_tie_goes_to_the_nearest_and_too_few_samples_are_refused():
    X, y = [[0, 0], [3, 3]], ["a", "b"]
    model = KNeighborsClassifier(2, **EUCLIDEAN).fit(X, y)
    assert model.predict([[2, 2], [1, 1]]).tolist() == ["b", "a"]
    model.set_params(n_neighbors=3)
    for call in (model.predict, model.predict_proba, KNeighborsTransformer(2).fit_transform):
        with pytest.raises(ValueError, match="n_neighbors <= n_samples_fit"):
            call(X)


def test_an_accuracy_that_rests_on_ties_is_withheld():
    noise, y = np.random.default_rng(0).normal(size=(2, 40, 12, 30)), np.arange(40) // 20
    with pytest.raises(warpkin.ConflictError, match="cannot tell"):
        KNeighborsClassifier(measure="lcss").fit(noise[0], y).score(noise[1], y)


def test_targets_follow_the_ids():
    X, y = {"u": [1, 2, 3], "d": [3, 2, 1]}, pd.Series({"d": "down", "u": "up"})
    for series in (X, pd.DataFrame(X).T, pd.concat(map(pd.Series, X.values()), keys=X)):
        for targets in (y, y.to_dict()):
            model = KNeighborsClassifier().fit(series, targets)
            assert model.predict([[0, 5, 9]]).tolist() == ["up"]
            assert model.score(series, targets) == 1
    with pytest.raises(ValueError, match=r"y\.loc"):
        model.fit(pd.DataFrame(np.eye(2)), pd.Series(["a", "b"], [1, 0]))


def test_a_target_for_each_row_makes_the_rows_of_a_dated_frame_samples(waves):
    days = pd.DataFrame(waves[0], pd.date_range("2024-01-01", periods=60))
    assert KNeighborsClassifier().fit(days, waves[1]).score(days, waves[1]) == 1


def test_workers_get_the_key_and_the_program_and_a_pickle_gets_no_key(waves, monkeypatch):
    with warpkin.local(program=shutil.which("warpkin-server")) as local:
        for server in (local, warpkin.Client(local.address, api_key=local.api_key)):
            model = KNeighborsClassifier(server=server)
            options = {"cv": 2, "n_jobs": 2, "error_score": "raise", "return_estimator": True}
            done = cross_validate(model, *waves, **options)
            assert done["test_score"].min() > 0.9
            assert done["estimator"][0].score(*waves) > 0.9
            assert done["estimator"][0].server.address == local.address
            assert local.api_key.encode() not in pickle.dumps([model, done])
        saved = pickle.dumps(KNeighborsClassifier(server=local).fit(*waves))
    monkeypatch.setenv("PATH", "")
    assert pickle.loads(saved).score(*waves) == 1


def test_uneven_series_and_wrong_axes(waves):
    X, y = waves
    uneven = [series[:: 1 + row % 2] for row, series in enumerate(X)]
    assert KNeighborsClassifier().fit(uneven, y).score(X, y) == 1
    model = KNeighborsClassifier().fit(np.stack([X, -X], axis=1), y)
    with pytest.raises(warpkin.ShapeError, match="tslearn"):
        model.predict(np.stack([X, -X], axis=2))
    with pytest.raises(warpkin.ShapeError, match="tslearn"):
        model.fit(X[:, :, None], y)
    with pytest.raises(warpkin.ShapeError, match="channels=40"):
        model.fit(np.stack([X, -X], axis=2), y)
    assert model.set_params(channels=40).fit(np.stack([X, -X], axis=2), y).n_channels_ == 40


def test_a_pickle_predicts_in_another_process(client, waves):
    X, y = waves
    model = KNeighborsClassifier(server=client).fit(X, y)
    saved = pickle.dumps((model, X.copy(), y))
    code = "import pickle, sys; m, X, y = pickle.load(sys.stdin.buffer); print(m.score(X, y))"
    assert subprocess.check_output([sys.executable, "-c", code], input=saved).strip() == b"1.0"


def test_a_model_outlives_its_server_and_its_input(waves):
    X, y = waves
    given = X.copy()
    model = KNeighborsClassifier().fit(given, y)
    given[:] = 0
    shared_server().close()
    assert model.score(X, y) == 1


def test_a_model_leaves_nothing_on_a_server(waves, monkeypatch):
    with warpkin.local() as server:
        monkeypatch.setenv("WARPKIN_API_KEY", server.api_key)
        model = KNeighborsClassifier(server=server.address).fit(*waves).fit(*waves)
        wait_until(lambda: server.status().collection_count == 1)
        code = "import pickle, sys; m, X = pickle.load(sys.stdin.buffer); m.predict(X)"
        subprocess.run(
            [sys.executable, "-c", code], input=pickle.dumps((model, waves[0])), check=True
        )
        assert server.status().collection_count == 1
        del model
        gc.collect()
        wait_until(lambda: server.status().collection_count == 0)


def test_the_published_errors_of_the_ucr_archive(data_folder):
    with (data_folder / "ucr_published.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        stem = data_folder / "ucr" / row["name"] / row["name"]
        train, test = np.loadtxt(f"{stem}_TRAIN.tsv"), np.loadtxt(f"{stem}_TEST.tsv")
        windows = {"euclidean": 0, "window": f"{row['window_percent']}%", "full": "full"}
        for column, window in windows.items():
            model = KNeighborsClassifier(window=window).fit(train[:, 1:], train[:, 0])
            error = 1 - model.score(test[:, 1:], test[:, 0])
            assert f"{error:.4f}" == row[f"{column}_error"], (row["name"], window)


@pytest.mark.parametrize("ids", [[1, 0], ["u", "d"]])
def test_labels_by_id_follow_the_column_of_ids(raw, ids):
    frame = pd.DataFrame({"id": ids, "a": [1, 3], "b": [2, 2], "c": [3, 1]})
    y = {ids[1]: "down", ids[0]: "up"}
    for labels in [y, pd.Series(y)] if isinstance(ids[0], str) else [y]:
        assert KNeighborsClassifier().fit(frame, labels).predict([[0, 5, 9]]) == ["up"]
    raw.write(frame, labels=y)
    assert raw.classify(frame, labels=y).error_rate == 0


def test_a_square_frame_is_read_as_it_was_in_fit(waves):
    hours = pd.date_range("2024-01-01", periods=40, freq="60min")
    names = [f"{first}{second}" for first in "abcde" for second in "klmnopqr"]
    frame = pd.DataFrame(waves[0][:40].T, hours, names)
    model = KMeans(3).fit(frame)
    assert_array_equal(model.predict(frame), model.labels_)


def test_a_pickle_without_the_later_parameters_still_predicts(waves):
    model = KNeighborsClassifier().fit(*waves)
    for name in ("weights", "channels", "penalty", "stiffness", "_by_column"):
        delattr(model, name)
    loaded = pickle.loads(pickle.dumps(model))
    assert repr(loaded) == "KNeighborsClassifier()"
    assert loaded.score(*waves) == 1
