import itertools
import threading

import numpy as np
import pandas as pd
import pytest

import warpkin
from warpkin._local import LocalServer

ONE_MATCH = [9, 0, 9, 9]
# A match of [0] is a point within 1 of zero that no nearer one follows within 2.
NEAR = {"max_distance": 1, "spacing": 3}


@pytest.fixture
def sensors(client, name):
    recordings = client.recordings(name, normalize="none", window=0)
    recordings.append("a", ONE_MATCH)
    return recordings


def test_it_has_begun_once_it_exists(sensors):
    with sensors.watch([0], **NEAR) as watch:
        assert watch.settings.normalize == "none"
        times = np.datetime64("2024-03-01") + np.arange(4).astype("timedelta64[h]")
        sensors.append("b", ONE_MATCH, times=times, label="pump")
        match = next(watch)
    assert (match.pattern, match.id, match.label) == (0, "b", "pump")
    assert (match.start, match.end, match.distance, match.start_time) == (1, 2, 0, times[1])
    assert list(watch) == []


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([[5], [0]], None),
        ({"high": [5], "low": [0]}, "low"),
        (pd.Series([np.array([5]), np.array([0])], index=[1, 7]), 7),
    ],
)
def test_a_match_has_its_patterns_id(sensors, patterns, expected):
    with sensors.watch_batch(patterns, from_start=True, **NEAR) as watch:
        match = next(watch)
    assert (match.pattern, match.pattern_id) == (1, expected)


def test_the_cursor_resumes_after_any_match(sensors):
    sensors.append("a", [5, 9, 9, 0, 5, 9, 9, 0, 9, 9])
    cursor, found = None, []
    for _ in range(5):
        with sensors.watch_batch([[0], [5]], from_start=True, cursor=cursor, **NEAR) as watch:
            found += [(match.pattern, match.start) for match in itertools.islice(watch, 1)]
        cursor = watch.cursor
    assert found == [(0, 1), (1, 4), (0, 7), (1, 8), (0, 11)]


def test_a_stored_range_is_not_its_own_match(sensors):
    sensors.append("a", ONE_MATCH)
    with sensors.watch(warpkin.Stretch("a", 1, 1), from_start=True, **NEAR) as watch:
        assert next(watch).start == 5


def test_another_thread_may_close_it(sensors):
    watch = sensors.watch([0], **NEAR)
    threading.Timer(0.05, watch.close).start()
    assert list(watch) == []


def test_it_resumes_once_the_server_has_room_for_it_again():
    command = ["warpkin-server", "--listen", "127.0.0.1:0", "--max-watches", "2"]
    with LocalServer(command, 30) as server:
        sensors = server.recordings("c", normalize="none", window=0)
        sensors.append("a", ONE_MATCH)
        with sensors.watch([0], **NEAR), sensors.watch([0], **NEAR) as displaced:
            rival = warpkin.Client(server.address, api_key=server.api_key)
            with rival, rival.recordings("c").watch([0], **NEAR):
                sensors.append("a", ONE_MATCH)
            assert next(displaced).start == 5


def test_a_timeout_ends_it(client, sensors):
    with pytest.raises(warpkin.DeadlineExceededError):
        next(client.with_timeout(0.2).recordings(sensors.name).watch([0], **NEAR))


def test_refusals_are_raised_at_once_and_not_retried(sensors):
    cursor = sensors.watch([0], **NEAR).cursor
    with pytest.raises(warpkin.InvalidArgumentError, match="other patterns"):
        sensors.watch([1], cursor=cursor, **NEAR)
    with pytest.raises(warpkin.InvalidArgumentError, match="cut short"):
        sensors.watch([0], cursor=cursor[:-1], **NEAR)
    watch = sensors.watch([0], **NEAR)
    sensors.drop()
    with pytest.raises(warpkin.NotFoundError):
        next(watch)


def test_it_is_told_of_expiry(sensors):
    cursor = sensors.watch([0], **NEAR).cursor
    sensors.append("a", ONE_MATCH * 2)
    sensors.trim(before_position=8)
    with pytest.raises(warpkin.InvalidArgumentError, match="expired"):
        sensors.watch([0], cursor=cursor, **NEAR)
    skipped = []
    with sensors.watch([0], cursor=cursor, on_skip=skipped.append, skip_expired=True, **NEAR) as w:
        assert next(w).start == 9
    assert [(each.id, each.start, each.end) for each in skipped] == [("a", 4, 8)]
