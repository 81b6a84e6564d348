import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpkin


def test_rows_of_a_frame_are_ticks_and_old_ones_expire(client, name):
    live = client.recordings(name, keep_time="2min")
    minutes = pd.date_range("2024-03-01", periods=5, freq="min")
    frame = pd.DataFrame({"a": range(5), "b": range(10, 15)}, index=minutes)
    for _, row in frame.iterrows():
        live.append_tick(row)
    held = live.read("b")
    assert (held.start, held.info.first_position) == (2, 2)
    assert_array_equal(held.values, [[12, 13, 14]])
    assert_array_equal(held.times, minutes[2:])
    assert live.info().settings.keep_time == datetime.timedelta(minutes=2)
    with pytest.raises(warpkin.WarpkinError, match="expired"):
        live.read("b", 1)
    with pytest.raises(warpkin.InvalidArgumentError, match="one row"):
        live.append_tick(frame)

    assert live.trim(["a"], before=minutes[4]) == 2
    assert live.trim([], before_position=9) == 0
    assert live.set_retention(keep_points=2).expired_point_count == 7
    assert live.set_retention().settings.keep_points is None
    assert live.append_tick({"a": 5}, time="2024-03-02").points == 1


def test_a_tick_may_have_channels_and_any_number_of_recordings(client, name):
    live = client.recordings(name)
    live.append_tick(pd.DataFrame({"x": [1, 3], "y": [2, 4]}, index=["a", "b"]))
    live.append_tick([[8, 7], [6, 5]], ["b", "a"], channel_names=["y", "x"])
    assert_array_equal(live.read("a").values, [[1, 5], [2, 6]])
    assert live.append_tick(np.ones((20_000, 2)), range(20_000)).added == 20_000
    with pytest.raises(warpkin.ShapeError, match="3 ids"):
        live.append_tick([1, 2], ["a", "b", "c"])
