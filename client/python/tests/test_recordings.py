from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpkin


@pytest.fixture
def signals(client, name):
    return client.recordings(name, normalize="none", window=0)


def test_a_long_recording_reads_back_bit_for_bit(signals):
    values = np.random.default_rng(0).normal(size=(2, 600_000))
    values[:, 5] = np.nan
    times = np.arange(600_000) / 360
    assert signals.append("a", values, times=times).points == 600_000
    recording = signals.read("a")
    assert_array_equal(recording.values, values)
    assert_array_equal(recording.times, times)
    assert_array_equal(signals.read("a", 10, 3).values, values[:, 10:13])
    assert signals.read("a", length=0).info.length == 600_000


def test_appends_go_to_the_end_and_a_start_makes_them_repeatable(signals):
    signals.append_many([warpkin.Piece("s1", [9, 9, 1, 2]), warpkin.Piece("s2", [1, 9, 1, 2, 1])])
    assert signals.find([1, 2, 1]).ids == ["s2"]
    assert signals.append("s1", [1]).extended == 1
    assert signals.append("s1", [1], start=4).unchanged == 1
    found = signals.find([1, 2, 1], 2)
    assert (found.ids, found.starts.tolist()) == (["s1", "s2"], [2, 2])
    assert signals.find(warpkin.Stretch("s1", 2, 3)).ids == ["s2"]
    signals.append_many([warpkin.Piece("s1", [7]), warpkin.Piece("s1", [8])], replace=True)
    assert signals.read("s1").values.tolist() == [[7, 8]]


def test_threads_that_append_equal_values_lose_none(signals):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: signals.append("a", [1]), range(100)))
    assert signals.list().lengths == [100]


def test_an_append_whose_reply_is_lost_is_repeated_with_its_token(signals, monkeypatch):
    upload = signals._connection.upload

    def lose_the_reply(*arguments):
        upload(*arguments)
        raise warpkin.UnavailableError("gone")

    with monkeypatch.context() as patch:
        patch.setattr(signals._connection, "upload", lose_the_reply)
        with pytest.raises(warpkin.UnavailableError, match=r"gone.*token=") as failure:
            signals.append("a", [1, 1])
    assert signals.append("a", [1, 1], token=failure.value.token).repeated
    assert not signals.append("a", [1, 1]).repeated
    assert signals.list().lengths == [4]


def test_points_are_placed_by_their_times_or_after_a_piece_with_a_start(signals):
    signals.append("a", [1, 2], times=[10, 20])
    assert signals.append("a", [2, 3], times=[20, 30]).points == 1
    pieces = [warpkin.Piece("b", np.arange(200_000), start=0), warpkin.Piece("b", [7])]
    for points in (200_001, 0):
        assert signals.append_many(pieces).points == points


def test_a_frame_brings_its_times(signals):
    index = pd.date_range("2024-03-01 01:00:00.25", periods=6, freq="D", tz="Europe/Oslo")
    frame = pd.DataFrame({"x": [1, 2, 1, 2, 1, 2], "y": 0}, index)
    signals.append("a", frame)
    moments = index.tz_convert(None).to_numpy()
    assert_array_equal(signals.read("a").to_pandas().index, moments)
    assert signals.read("a", from_time=index[2], to_time="2024-03-05").values.shape == (2, 2)
    found = signals.find(frame[:2], from_time=moments[1])
    assert (found.starts[0], found.start_times, found.end_times) == (2, [moments[2]], [moments[3]])
    assert signals.list()[0].last_time == moments[-1]


def test_many_matches_of_many_patterns(signals):
    signals.append("a", np.zeros(60_000))
    found = signals.find_batch([[0, 0], [5, 5], np.zeros(70_000)], max_distance=0)
    assert [len(matches) for matches in found] == [30_000, 0, 0]
    assert found[2].note


def test_bad_pieces_change_nothing(signals):
    signals.append("a", [1, 2], times=[0, 1])
    with pytest.raises(warpkin.ShapeError, match="2 points and 1 times"):
        signals.append_many([warpkin.Piece("b", [1]), warpkin.Piece("a", [3, 4], times=[2])])
    with pytest.raises(warpkin.ShapeError, match="no points"):
        signals.append("a", [])
    with pytest.raises(warpkin.DataTypeError, match="soon"):
        signals.append("a", [3], times=["soon"])
    with pytest.raises(warpkin.ShapeError, match="tslearn"):
        signals.append("c", np.zeros((10, 3)))
    assert [(info.id, info.length) for info in signals.list()] == [("a", 2)]


def test_spacing_and_positions_choose_among_the_occurrences(signals):
    signals.append("a", [0, 9, 0, 0, 0, 0] * 5)
    pattern = [0, 9, 0, 0, 0, 0, 0, 9]
    apart = signals.find(pattern, max_distance=1)
    assert (list(apart.starts), apart.spacing, apart.crowded_out) == ([0, 12], 8, 2)
    assert 'spacing="25%"' in repr(apart)
    close = signals.find(pattern, max_distance=1, spacing=6, from_position=1, to_position=19)
    assert (list(close.starts), close.crowded_out) == ([6, 12], 0)


def test_a_long_profile_is_one_array_with_nan_at_gaps(signals):
    values = np.random.default_rng(1).normal(size=70_000)
    values[40_000] = np.nan
    times = np.datetime64("2024-01-01T00:00") + np.arange(len(values))
    signals.append("a", values, times=times)
    pattern = warpkin.Stretch("a", start_time=times[10], end_time=times[13])
    profile = signals.profile(pattern, from_position=5)
    stretches = np.lib.stride_tricks.sliding_window_view(values[5:], 4)
    np.testing.assert_allclose(profile, np.linalg.norm(stretches - values[10:14], axis=1))
    assert_array_equal(profile.times, times[5:-3])
    assert (profile.starts[0], profile.report.completed) == (5, len(stretches) - 4)
    assert_array_equal(signals.profile(values[10:14], from_position=5), profile)


def test_a_tick_keeps_a_time_in_text_and_the_names_of_channels(client, name):
    live = client.recordings(name)
    live.append_tick(pd.DataFrame({"a": [1]}, ["2024-01-02"]).iloc[0])
    assert live.read("a").times[0] == np.datetime64("2024-01-02")
    pairs = client.recordings(name + "-pairs")
    pairs.append_tick({"a": pd.Series({"x": 1, "y": 2}), "b": pd.Series({"y": 20, "x": 10})})
    assert pairs.read("b").values.tolist() == [[10], [20]]
    assert pairs.read("b").channel_names == ["x", "y"]


def test_a_lone_point_is_refused_like_many_if_a_column_may_be_its_time(client, name):
    point = pd.DataFrame({"ts": [1_700_000_000], "x": [1.0]})
    with pytest.raises(warpkin.InvalidArgumentError, match="set_index"):
        client.recordings(name).append("a", point)
    assert client.recordings(name).append("a", point.set_index("ts")).points == 1


def test_a_number_names_a_recording_in_a_pattern_too(client, name):
    live = client.recordings(name)
    live.append(7, [1, 2, 4, 0, 1, 2, 4])
    assert live.find(warpkin.Stretch(7, 0, 3)).starts.tolist() == [4]
