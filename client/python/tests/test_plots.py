import io

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal

from warpkin import plot


@pytest.fixture(autouse=True)
def _rendered():
    yield
    pyplot.gcf().savefig(io.BytesIO(), dpi=30)
    pyplot.close("all")


def legend(ax):
    return [text.get_text().strip() for text in ax.get_legend().get_texts()]


def test_neighbours_are_drawn_as_compared_and_named_as_written(stored, waves):
    stored.write([waves[0][0] * 100], ids=[r"_$\oops$"])
    ax = plot.neighbors(stored, "0", stored.search("0", 12))
    assert len(ax.lines) == 13
    assert_array_equal(ax.lines[0].get_ydata(), stored.prepare("0").values[0])
    assert legend(ax)[1].startswith(r"_\$\oops\$: ")


def test_an_alignment_links_the_paths_pairs(stored, waves):
    ax = plot.alignment(stored, "0", waves[0][3], window=2)
    links = np.array(ax.collections[0].get_segments())
    assert_array_equal(links[:, :, 0], stored.distance("0", "3", path=True, window=2).path)


def test_matches_are_marked_on_an_outline_that_keeps_the_peaks(client, name):
    values = np.sin(np.arange(100_001) / 50)
    values[77_777], values[:100] = 9, np.nan
    signals = client.recordings(name)
    signals.append("a", values, times=np.datetime64("2024-01-01T00:00") + np.arange(len(values)))
    outline, best, _ = plot.matches(signals, signals.find(values[77_750:77_800], 2)).lines
    assert len(outline.get_ydata()) < 5_000
    assert np.nanmax(outline.get_ydata()) == 9
    assert_array_equal(best.get_ydata(), values[77_750:77_800])


def test_thousands_of_matches_are_dots_and_the_legend_names_what_is_drawn(client, name):
    values = np.sin(np.arange(40_000) / 3)
    signals = client.recordings(name)
    signals.append("a", values, times=np.datetime64("2024-01-01T00:00") + np.arange(len(values)))
    found = signals.find(values[:12], 2_000)
    ax = plot.matches(signals, found)
    legend = ax.get_legend()
    assert [line.get_color() for line in legend.get_lines()] == [x.get_color() for x in ax.lines]
    assert "at 2024-01-01" in legend.get_texts()[1].get_text()
    assert legend.get_texts()[-1].get_text() == " 1,995 other matches"
    assert_array_equal(ax.child_axes[-1].collections[0].get_offsets()[:, 1], found.distances[5:])

    profile = signals.profile(values[:12], to_position=99)
    assert_array_equal(plot.profile(profile).lines[0].get_ydata(), profile.distances)


def test_a_channel_is_chosen_and_shown_by_name(client, name):
    values = np.random.default_rng(0).normal(size=(3, 2, 20))
    series = client.collection(name, channel_names=["x", "y"])
    series.write(values)
    ax = plot.neighbors(series, "0", series.search("0"), channel="Y")
    assert_array_equal(ax.lines[0].get_ydata(), series.prepare("0").values[1])
    assert ax.get_ylabel() == "y as compared"
    assert plot.alignment(series, "0", "1").get_ylabel() == "x"
    signals = client.recordings(f"{name}-signals", channel_names=["x", "y"])
    signals.append("a", values[0])
    assert plot.matches(signals, signals.find(values[0]), channel="y").get_ylabel() == "y"


def test_curves_mark_their_best(stored):
    tuning, sweep = stored.tune(), stored.sweep_snn(30)
    assert plot.tuning(tuning).lines[1].get_xdata() == tuning.best_window_percent
    assert plot.sweep(sweep).lines[1].get_xdata() == sweep.best_s
