"""Distances without a collection."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpkin
from warpkin._local import shared_server


def test_a_distance_is_a_collections(stored, waves):
    X = waves[0]
    assert warpkin.distance(X[0], X[1], window="10%") == stored.distance("0", "1").distance
    assert warpkin.distance([0, 0], [3, 4], measure="euclidean", normalize="none") == 5


def test_an_answer_does_not_depend_on_earlier_calls(waves):
    a, b = waves[0][0], waves[0][1][:25]
    first = warpkin.distance(a, b)
    assert warpkin.distance(a, b, length=10) != first
    warpkin.pairwise_distances(waves[0].reshape(-1, 2, 40), measure="erp", gap=1, normalize="none")
    assert warpkin.distance(a, b) == first
    shared_server().close()
    assert warpkin.distance(a, b) == first


def test_each_entry_is_the_distance_of_its_pair(client, waves):
    X = [series[: 40 - row] for row, series in enumerate(waves[0][:6])]
    for measure in client.list_measures():
        options = {"measure": measure.name, "length": None if measure.takes_window else 30}
        expected = np.array([[warpkin.distance(a, b, **options) for b in X] for a in X])
        assert_array_equal(warpkin.pairwise_distances(X, **options), expected)
        assert_array_equal(warpkin.pairwise_distances(X[:2], X[1:], **options), expected[:2, 1:])


def test_a_large_matrix_is_in_the_order_given():
    X = np.random.default_rng(0).normal(size=(300, 8))
    found = warpkin.pairwise_distances(X, measure="euclidean", normalize="none")
    assert_allclose(found, np.linalg.norm(X[:, None] - X, axis=2))
    assert warpkin.pairwise_distances([], X).shape == (0, 300)


def test_channels_are_matched_by_name_and_doubtful_input_is_refused(waves):
    frame = pd.DataFrame({"x": waves[0][0], "y": waves[0][1]})
    assert warpkin.distance(frame, frame[["y", "x"]]) == 0
    with pytest.raises(warpkin.ShapeError, match="tslearn"):
        warpkin.distance(frame.to_numpy(), frame.to_numpy())
    with pytest.raises(warpkin.InvalidArgumentError):
        warpkin.distance([1, np.nan], [1, 2])
