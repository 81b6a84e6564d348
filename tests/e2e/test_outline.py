"""An outline has the extremes of the points that it stands for."""

import contextlib
import itertools
import math
import random

import pytest
from web import WebServer, refusal

POINTS = 50_000


def send(server, name, start, channels):
    piece = {
        "id": name,
        "start": start,
        "channels": len(channels),
        "values": ["NaN" if math.isnan(value) else value for each in channels for value in each],
        "times": [0.5 * i for i in range(start, start + len(channels[0]))],
    }
    request = {"collection": "c", "options": {"create": True}, "pieces": [piece]}
    assert "error" not in server.call("AppendRecordingsUnary", request)[0]


def record(server, name, numbers):
    """Two channels in chunks of many sizes, with gaps of which some are filled later."""
    channels = [[numbers.randint(-(10**6), 10**6) for _ in range(POINTS)] for _ in range(2)]
    channels[0][3_000:5_000] = channels[1][20_000:22_000] = [math.nan] * 2_000
    channels[1][40_001] = math.nan
    for start, end in itertools.pairwise([0, 7, 700, 19_000, 49_900, POINTS]):
        send(server, name, start, [each[start:end] for each in channels])
    channels[1][20_000:21_500] = [10**7] * 1_500
    send(server, name, 20_000, [each[20_000:21_500] for each in channels])
    return channels


def check(server, name, channels, start, end, pixels, /, **asked):
    (reply,) = server.call("Outline", {"collection": "c", "id": name, "pixels": pixels} | asked)
    edges = [*map(int, reply["starts"]), int(reply["end"])]
    assert (edges[0], edges[-1], len(edges)) == (start, end, min(pixels, end - start) + 1)
    sizes = [b - a for a, b in itertools.pairwise(edges)]
    assert max(sizes) - min(sizes) <= 1
    parts = [each[a:b] for each in channels for a, b in itertools.pairwise(edges)]
    values = [[value for value in part if not math.isnan(value)] for part in parts]
    assert reply["least"] == [min(each, default="NaN") for each in values]
    assert reply["greatest"] == [max(each, default="NaN") for each in values]
    assert reply["gaps"] == [
        len(each) < len(part) for each, part in zip(values, parts, strict=True)
    ]
    assert reply["times"] == [0.5 * edge for edge in edges[:-1]]
    assert reply["end_time"] == 0.5 * (end - 1)


@pytest.fixture(params=["one server", "two shards"])
def servers(request, tmp_path):
    if request.param == "one server":
        with WebServer(tmp_path) as server:
            yield [server]
        return
    store = request.getfixturevalue("database")
    with contextlib.ExitStack() as stack:
        nodes = []
        for shard in range(2):
            folder = tmp_path / str(shard)
            folder.mkdir()
            nodes.append(
                stack.enter_context(WebServer(folder, "--shard", f"{shard}/2", store=store))
            )
        nodes[0].cli.text("status", "--wait", 30)
        yield nodes


def test_any_range_has_the_extremes_of_its_points(servers):
    numbers = random.Random(1)
    channels = record(servers[0], "r", numbers)
    servers[0].call("TrimRecordings", {"collection": "c", "before_position": 100})
    for server in servers:
        for pixels in (1, 7, 64, 1_000):
            check(server, "r", channels, 100, POINTS, pixels)
            start, end = sorted(numbers.sample(range(100, POINTS), 2))
            check(server, "r", channels, start, end, pixels, start=start, length=end - start)
        check(server, "r", channels, 2_990, 3_011, 99, times={"from_time": 1_495, "to_time": 1_505})

        request = {"collection": "c", "id": "r"}
        assert len(server.call("Outline", request)[0]["starts"]) == 1_000
        assert server.call("Outline", request | {"start": POINTS})[0]["least"] == []
        assert refusal(server.call("Outline", request | {"start": 5}))[1] == "OUT_OF_RANGE"
        assert refusal(server.call("Outline", request | {"id": "x"}))[1] == "NOT_FOUND"
        for pixels in (-1, 32_769):
            assert "1 to 32768" in refusal(server.call("Outline", request | {"pixels": pixels}))[2]
