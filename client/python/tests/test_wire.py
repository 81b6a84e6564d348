"""Replies are read whole, in each encoding that protobuf allows for an array."""

import struct
from concurrent import futures

import grpc
import numpy as np
import pytest

import warpkin
from warpkin import _packed, _schema, _tags
from warpkin.results.search import read_paths


def serialized(name, **fields):
    return _schema.standard_class(name)(**fields).SerializeToString()


def nested(name, field, content):
    return _schema.field_head(name, field, len(content)) + content


def unpacked_doubles(name, field, numbers):
    key = _schema.standard_class(name).DESCRIPTOR.fields_by_name[field].number << 3 | 1
    return b"".join(struct.pack("<Bd", key, number) for number in numbers)


@pytest.fixture
def answering():
    """Gives a collection on a server that answers one method with the given bytes."""
    server = grpc.server(futures.ThreadPoolExecutor(1))
    client = warpkin.Client(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")

    def start(method, reply):
        handlers = {method: grpc.unary_stream_rpc_method_handler(lambda *_: iter([reply]))}
        service = grpc.method_handlers_generic_handler("warpkin.v1.Warpkin", handlers)
        server.add_generic_rpc_handlers([service])
        server.start()
        return client.collection("any")

    yield start
    client.close()
    server.stop(None).wait()


def packed_doubles(name, field, numbers):
    return serialized(name, **{field: numbers})


@pytest.mark.parametrize("first", [packed_doubles, unpacked_doubles])
@pytest.mark.parametrize("second", [packed_doubles, unpacked_doubles])
def test_values_in_two_runs_are_all_read(answering, first, second):
    series = first("Series", "values", [1, 2, 3])
    tags = _tags.encode({"site": "oslo"})
    series += _schema.message("Series", id="a", channels=2, tags=tags).SerializeToString()
    series += second("Series", "values", [4])
    got = answering("GetSeries", nested("GetSeriesResponse", "series", series)).get()
    assert got.to_numpy().tolist() == [[[1, 2], [3, 4]]]
    assert (got.ids, got.tags) == (["a"], [{"site": "oslo"}])


def test_columns_and_paths_in_two_runs_are_all_read(answering):
    name = "SearchBatchResponse"
    path = serialized("Path", a=[0, 1], b=[0]) + serialized("Path", a=[300], b=[1, 200])
    reply = serialized(name, ids=["x"], labels=[""], distances=[0.5], neighbor_counts=[1])
    reply += serialized(name, resampled=[True], paths=[{"a": [0], "b": [0]}])
    reply += serialized(name, ids=["y"], labels=[""], distances=[2.5], neighbor_counts=[1])
    reply += serialized(name, resampled=[False]) + nested(name, "paths", path)
    seen = []
    collection = answering("SearchBatch", reply)
    found = collection.search_batch(np.eye(2), paths=True, progress=seen.append)
    assert found.distances.tolist() == [0.5, 2.5]
    assert found.offsets.tolist() == [0, 1, 2]
    assert found.resampled.tolist() == [True, False]
    assert [each.tolist() for each in found.paths] == [[[0, 0]], [[0, 0], [1, 1], [300, 200]]]
    assert seen == [warpkin.Progress("queries", 2, 2)]


WHOLE_PATH = serialized("Path", a=[0, 1], b=[0, 2])
UNPACKED_PATH = bytes([0x08, 0, 0x10, 0, 0x08, 1, 0x10, 2])
SPLIT_PATH = serialized("Path", a=[0], b=[0]) + serialized("Path", a=[1], b=[2])


@pytest.mark.parametrize("path", [WHOLE_PATH, UNPACKED_PATH, SPLIT_PATH])
@pytest.mark.parametrize("others", [[], [b""], [WHOLE_PATH], [b"", WHOLE_PATH, b""]])
def test_paths_are_cut_apart_where_they_were_joined(path, others):
    sent = [*others, path]
    expected = [[[0, 0], [1, 2]] if each else [] for each in sent]
    assert [steps.tolist() for steps in read_paths(sent)] == expected


def test_a_field_of_a_newer_server_is_passed_over():
    unknown_field = bytes([0xF8, 0x07, 1])
    data = serialized("PrepareResponse", values=[1, 2]) + unknown_field
    assert _packed.doubles(_schema.parse("PrepareResponse", data).values).tolist() == [1, 2]


def test_packed_integers_of_every_size_are_decoded():
    wire = bytes([0, 127, 0x80, 1, 0xAC, 2, *[0xFF] * 8, 0x7F])
    assert _packed.integers([wire[:2], wire[2:]]).tolist() == [0, 127, 128, 300, 2**63 - 1]
    assert _packed.integer_offsets([wire[:4], b"", wire[4:]]).tolist() == [0, 3, 3, 5]
