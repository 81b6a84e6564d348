import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn import cluster as theirs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_estimators import LEFT_OUT

import warpkin
from warpkin import plot
from warpkin.cluster import KMeans, SNNClustering
from warpkin.neighbors import KNeighborsTransformer


def test_clusters_are_found_counted_and_framed(stored, waves):
    found = stored.cluster()
    assert adjusted_rand_score(waves[1], found.memberships) == 1
    assert max(found.curve, key=found.curve.get) == len(found) == 3
    assert found.to_pandas()["size"].tolist() == [20, 20, 20]
    assert found.members_to_pandas().query("cluster == 1")["id"].tolist() == found.members(1)
    nearest = stored.search(found.averages[1], where=warpkin.label == "1")
    assert nearest.ids == [found.representatives[1]]
    assert repr(pickle.loads(pickle.dumps(found))).startswith("3 clusters by SNN")
    assert len(plot.clusters(found).lines) == 3
    assert plot.cluster_counts(found).lines[1].get_xdata().tolist() == [3]
    pyplot.close("all")


@pytest.mark.parametrize("key", ["kind", "label"])
def test_a_tag_holds_the_cluster(stored, key):
    found = stored.cluster(2, method="kmeans", where=warpkin.label != "0", tag=key)
    assert (found.method, found.curve) == ("kmeans", {})
    assert [each.id for each in stored.list(where=warpkin.tag(key) == 1)] == found.members(1)
    assert len(stored.list(where=warpkin.tag(key) >= 0)) == 40


@parametrize_with_checks([SNNClustering(2, normalize="none"), KMeans(2, normalize="none")])
def test_scikit_learns_checks(estimator, check):
    if reason := LEFT_OUT.get(getattr(check, "func", check).__name__):
        pytest.skip(reason)
    check(estimator)


@pytest.mark.parametrize("kind", [SNNClustering, KMeans])
def test_a_clusterer_predicts_new_series_after_pickling(kind, waves):
    X, y = waves
    model = pickle.loads(pickle.dumps(kind(window="10%").fit(X[:45])))
    assert model.cluster_centers_.shape == (3, 1, 40)
    assert_array_equal(model.labels_[model.representatives_], [0, 1, 2])
    assert_array_equal(model.predict(X[:45]), model.labels_)
    assert adjusted_rand_score(y, model.predict(X)) == 1


def test_kmeans_equals_scikit_learns_without_warping(waves):
    ours = KMeans(3, measure="euclidean", normalize="none").fit(waves[0])
    reference = theirs.KMeans(3, n_init=3, random_state=0).fit(waves[0])
    assert_allclose(ours.inertia_, reference.inertia_)


@pytest.mark.parametrize("options", [{}, {"snn": 15, "snn_kind": "ln"}])
def test_a_symmetric_graph_is_connected_and_keeps_every_edge(waves, options):
    X = np.r_[waves[0], waves[0][:1]]
    plain = KNeighborsTransformer(5, **options).fit_transform(X).tocoo()
    model = KNeighborsTransformer(5, symmetric=True, **options)
    graph = model.fit_transform(X)
    assert (graph != graph.T).nnz == 0
    assert connected_components(graph > 0)[0] == 1
    assert_allclose(graph.toarray()[plain.row, plain.col], plain.data, atol=1e-100)
    with pytest.raises(ValueError, match="training series"):
        model.transform(X[::-1])


@pytest.mark.skipif(not hasattr(theirs, "HDBSCAN"), reason="it came with scikit-learn 1.3")
def test_hdbscan_finds_the_classes_in_a_symmetric_graph(waves):
    graph = KNeighborsTransformer(8, symmetric=True, window="20%")
    hdbscan = theirs.HDBSCAN(min_cluster_size=8, metric="precomputed", copy=True)
    assert adjusted_rand_score(waves[1], make_pipeline(graph, hdbscan).fit_predict(waves[0])) == 1
