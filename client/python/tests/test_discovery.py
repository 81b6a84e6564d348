import inspect
import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import warpkin
from warpkin import plot
from warpkin.outliers import KNeighborsOutlierDetector

START = np.datetime64("2024-01-01T00:00")


@pytest.fixture
def signal(client, name):
    """A noisy wave of period 25, with a copy from 100 to 600 and a spike at 810."""
    values = np.sin(np.arange(1_000) * 2 * np.pi / 25) + np.random.default_rng(0).normal(
        0, 0.05, 1_000
    )
    values[600:625], values[810] = values[100:125], 4
    recordings = client.recordings(name)
    recordings.append("pump", values, times=START + np.arange(1_000))
    return recordings


def test_series_against_scipy(raw, waves):
    raw.write(waves[0], labels=waves[1])
    distances = cdist(waves[0], waves[0]) + np.diag(np.full(60, np.inf))
    best = raw.motifs()
    pair = np.unravel_index(distances.argmin(), distances.shape)
    assert (int(best.a.ids[0]), int(best.b.ids[0]), best.length) == (*pair, None)
    for neighbor in (1, 3):
        found = raw.anomalies(60, neighbor=neighbor)
        ranked = np.sort(distances)[:, neighbor - 1]
        assert_allclose(found.distances, ranked[list(map(int, found.ids))])
    columns = ["id", "label", "distance", "neighbor_id", "neighbor_label"]
    assert list(found.to_pandas()) == columns
    assert set(raw.anomalies(9, where="label = 1").labels) == {"1"}


def test_a_recording_with_a_chosen_length(signal):
    found = signal.motifs(2, occurrences=3, occurrence_distance=5)
    assert (found.length, found.length_suggested, len(found.occurrences[0])) == (25, True, 3)
    assert "Chose a length of 25 points" in repr(found)
    row = found.to_pandas().iloc[0]
    assert (row.a_start, row.b_start, row.distance) == (100, 600, 0)
    assert found.b.start_times[0] == START + 600
    odd = pickle.loads(pickle.dumps(signal.anomalies(length=25, spacing="50%")))
    assert odd.starts[0] <= 810 < odd.ends[0]
    assert odd.spacing == 13


def test_a_reference_is_a_range_or_a_collection(client, name, signal):
    early = warpkin.Reference(to_time=START + 299)
    found = signal.anomalies(3, length=25, from_position=300, reference=early)
    assert found.starts.min() >= 300 >= found.neighbors.ends.max()
    normal = client.recordings(f"{name}-normal")
    normal.append("early", signal.read("pump", 0, 300).values)
    for reference in (normal, normal.name, warpkin.Reference(normal)):
        other = signal.anomalies(3, length=25, from_position=300, reference=reference)
        assert_array_equal(other.distances, found.distances)
        assert other.neighbors.ids == ["early"] * 3
    with pytest.raises(TypeError, match="Reference"):
        signal.anomalies(reference=[1, 2, 3])
    with pytest.raises(TypeError, match="lenght"):
        signal.motifs(lenght=25)
    assert "from_time" in inspect.signature(signal.motifs).parameters


def test_nothing_found_is_an_empty_frame_with_a_reason(raw):
    raw.write([[1, 2]])
    assert raw.motifs().to_pandas().empty
    assert "needs two series" in repr(raw.motifs())
    with pytest.raises(ValueError, match="nothing to draw"):
        plot.anomalies(raw, raw.anomalies())


def test_plots_show_the_items_that_were_found(client, name, signal, waves):
    values = signal.read("pump").values[0]
    ax = plot.motifs(signal, signal.motifs(occurrences=2, occurrence_distance=5))
    assert len(ax.lines) == 1 + 2 + 2
    assert_array_equal(ax.lines[2].get_ydata(), values[600:625])
    assert len(plot.anomalies(signal, signal.anomalies(7)).child_axes) == 5
    series = client.collection(f"{name}-series")
    series.write(waves[0])
    found = series.anomalies()
    shown = plot.anomalies(series, found).lines[1].get_ydata()
    assert_array_equal(shown, series.prepare(found.neighbors.ids[0]).values[0])
    pyplot.close("all")


def test_the_detector_scores_as_anomalies_does_and_flags_new_series(stored, waves):
    X = waves[0]
    detector = KNeighborsOutlierDetector(2, window="10%").fit(X)
    found = stored.anomalies(60, neighbor=2)
    assert_array_equal(-detector.training_scores_[list(map(int, found.ids))], found.distances)
    assert_array_equal(detector.score_samples(X), detector.training_scores_)
    assert detector.predict([X[0] + 0.01 * X[1], np.arange(40.0) % 2]).tolist() == [1, -1]
    assert (detector.set_params(contamination=0.2).fit_predict(X) == -1).sum() == 12
    assert (KNeighborsOutlierDetector().fit_predict(np.ones((9, 4))) == 1).all()
    with pytest.raises(ValueError, match="contamination"):
        KNeighborsOutlierDetector(contamination=0.6).fit(X)
