import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from warpkin.neighbors import KNeighborsClassifier, KNeighborsTransformer


@pytest.fixture
def levels():
    """Noise whose classes differ in their level alone."""
    y = np.arange(24) % 2
    return np.random.default_rng(0).normal(size=(24, 10)) + 10 * y[:, None], y


def test_a_handle_writes_on_after_it_has_changed_its_settings(client, name):
    collection = client.collection(name, normalize="z", length=4)
    collection.write([[1, 2, 3], [5, 9]])
    settings = collection.update(normalize="none", lengths="native").settings
    assert (settings.normalize, settings.lengths, settings.length) == ("none", "native", None)
    collection.write([[7]], ids=["new"])
    assert collection.search([8], 1).distances[0] == 1
    assert collection.update(lengths="resample").settings.length == 3
    with pytest.raises(TypeError, match="channels"):
        collection.update(channels=2)


def test_tuning_all_shows_its_candidates_and_applies_the_first(client, name, levels):
    collection = client.collection(name, normalize="z")
    collection.write(levels[0], labels=levels[1])
    assert "normalize='none'" in repr(collection.compare_measures("dtw"))
    tuning = collection.tune(all=True, apply=True)
    assert tuning.settings == collection.info().settings
    assert (tuning.candidates[0].normalize, tuning.candidates[0].errors) == ("none", 0)
    frame = pickle.loads(pickle.dumps(tuning)).to_pandas()
    assert set(frame.measure) == {measure.name for measure in client.list_measures()}
    assert "normalize none" in repr(tuning)
    collection.write(levels[0][:1], ids=["more"])
    assert collection.tune(all=True, normalize="center").settings.normalize == "center"


def test_an_estimator_chooses_what_is_auto_and_keeps_it_in_a_pickle(client, levels):
    X, y = levels
    model = KNeighborsClassifier(normalize="auto", window=2, server=client).fit(X, y)
    chosen = model.tuning_.settings
    assert (chosen.measure, chosen.window, chosen.normalize) == ("dtw", "2", "none")
    assert model.normalize == "auto"
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X + 0.1), y)
    assert not hasattr(model.set_params(normalize="z").fit(X, y), "tuning_")

    graph = KNeighborsTransformer(measure="auto", server=client)
    assert graph.fit(X, y).tuning_.settings.normalize == "z"
    with pytest.raises(ValueError, match="needs y"):
        graph.fit(X)
