"""Every method of the service gives the same over HTTP as over gRPC.

Two servers get the same requests, which are made up from the descriptors. Protobuf's own JSON
converter stands on this side, so it also checks the server's.
"""

import contextlib
import json
import math
import random
import subprocess
import tempfile
from pathlib import Path

import grpc
import pytest
import wire
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from web import WebServer


def load_service():
    protos = Path(__file__).parents[2] / "proto"
    with tempfile.NamedTemporaryFile() as out:
        flags = f"-I{protos}", "--include_imports", f"--descriptor_set_out={out.name}"
        subprocess.run(["protoc", *flags, protos / "warpkin/v1/warpkin.proto"], check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(out.read()).file
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    return pool.FindServiceByName("warpkin.v1.Warpkin"), message_factory.MessageFactory(pool)


SERVICE, FACTORY = load_service()
KEYS = {"full": "f" * 32, "read": "r" * 32, "wrong": "w" * 32}
SHAPE = [0.1, -2.5, 1e-7, 3, 1 / 3, 2, -0.0, 1]

# Sensible values, by the name of the field.
VALUES = {
    "id": "a",
    "ids": ["a", "b"],
    "values": SHAPE,
    "label": 'o"dd\\ é\n',
    "k": 2,
    "s": 3,
    "length": 8,
    "size": 4,
    "pixels": 5,
    "max_distance": 2.5,
    "before_position": 3,
    "commit": True,
    "create": True,
    "replace": True,
    "path": True,
    "paths": True,
    "from_start": True,
}
UNSTEADY = ("seconds", "memory_bytes", "progress")


def new(descriptor):
    return FACTORY.GetPrototype(descriptor)()


def made_up(descriptor, collection, numbers, depth=0):
    """A message in which some fields have sensible values."""
    message = new(descriptor)
    for field in descriptor.fields:
        value = VALUES.get(field.name)
        if field.name == "collection":
            message.collection = collection if depth == 0 else "recordings"
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            if depth < 2 and numbers.random() < 0.6 and field.name not in ("settings", "filter"):
                inner = made_up(field.message_type, collection, numbers, depth + 1)
                target = getattr(message, field.name)
                (target.add() if field.label == field.LABEL_REPEATED else target).CopyFrom(inner)
        elif value is not None and numbers.random() < (0.9 if value is True else 0.5):
            value = str(value) if field.name == "size" else value
            with contextlib.suppress(json_format.ParseError):  # The name has another type here.
                json_format.ParseDict({field.name: value}, message)
    return message


def steady(message):
    """Clears what differs from run to run, and returns the bytes of the rest."""
    for field, value in message.ListFields():
        entry = field.message_type and field.message_type.GetOptions().map_entry
        kind = field.message_type.fields_by_name["value"].type if entry else field.type
        if field.name.endswith(UNSTEADY) or kind == field.TYPE_BYTES:
            message.ClearField(field.name)
        elif field.message_type and not entry:
            for inner in value if field.label == field.LABEL_REPEATED else [value]:
                steady(inner)
    return message.SerializeToString(deterministic=True)


def outcome(replies, code, text):
    kept = [
        each for each in replies if not (hasattr(each, "progress") and each.HasField("progress"))
    ]
    return code, text, [steady(each) for each in kept]


def over_grpc(server, method, request, key):
    client, replies = wire.Stock(server.address, key), []
    with client.channel:
        try:
            for data in client.stream(method.name, [request.SerializeToString()]):
                replies.append(new(method.output_type).FromString(data))
                if method.name == "Watch":
                    break
        except grpc.RpcError as error:
            return outcome(replies, error.code().name, error.details())
    return outcome(replies, "OK", "")


def over_http(server, method, request, key, camel_case=False):
    body = json_format.MessageToJson(request, preserving_proto_field_name=not camel_case)
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    replies = []
    with contextlib.closing(server.connect()) as connection:
        connection.request("POST", f"/v1/{method.name}", body, headers)
        for line in connection.getresponse():
            fields = json.loads(line)
            if "error" in fields:
                return outcome(replies, fields["error"]["status"], fields["error"]["message"])
            replies.append(json_format.ParseDict(fields, new(method.output_type)))
            spelt = json_format.MessageToDict(
                replies[-1], including_default_value_fields=True, preserving_proto_field_name=True
            )
            assert fields == spelt
            if method.name == "Watch":
                break
    return outcome(replies, "OK", "")


def fill(server):
    numbers = random.Random(1)
    tags = {"text": {"text": "x"}, "number": {"number": 0.1}, "big": {"integer": -(2**62)}}
    series = [
        {"id": name, "label": "xy"[i % 2], "tags": tags, "values": numbers.sample(SHAPE, 8)}
        for i, name in enumerate("abcdefghijkl")
    ]
    values = [math.sin(i) + numbers.random() for i in range(60)] + ["NaN", *SHAPE]
    times = list(range(len(values)))
    pieces = [{"id": name, "values": values, "times": times} for name in "ab"]
    for name, method, content in (
        ("series", "WriteSeriesUnary", {"series": series}),
        ("recordings", "AppendRecordingsUnary", {"pieces": pieces}),
    ):
        key = {"Authorization": f"Bearer {KEYS['full']}"}
        server.call("DropCollection", {"collection": name}, **key)
        request = {"collection": name, "options": {"create": True}} | content
        assert server.call(method, request, **key)[0]["created"]


@pytest.fixture
def twins(tmp_path):
    flags = ["--threads", 1]
    for flag, name in (("--api-key-file", "full"), ("--read-key-file", "read")):
        Path(name).write_text(KEYS[name])
        flags += [flag, name]
    (tmp_path / "1").mkdir()
    (tmp_path / "2").mkdir()
    with WebServer(tmp_path / "1", *flags) as one, WebServer(tmp_path / "2", *flags) as other:
        yield one, other


def test_every_method_gives_the_same_over_both(twins):
    never_served = []
    for method in SERVICE.methods:
        for server in twins:
            fill(server)
        numbers, codes = random.Random(method.name), []
        while len(codes) < 6 or (codes.count("OK") < 2 and len(codes) < 150):
            turn = len(codes)
            key = KEYS[{0: "wrong", 1: "read"}.get(turn, "full")]
            collection = "new" if turn == 2 else ("series", "recordings")[turn % 2]
            request = made_up(method.input_type, collection, numbers)
            expected = over_grpc(twins[0], method, request, key)
            got = over_http(twins[1], method, request, key, camel_case=turn % 3 == 0)
            assert got == expected, f"{method.name}: {request}"
            codes.append(got[0])
        assert codes[0] == "UNAUTHENTICATED"
        if "OK" not in codes:
            never_served.append(method.name)
    assert len(never_served) <= len(SERVICE.methods) // 8, never_served


def test_openapi_describes_every_method_and_field(tmp_path):
    with WebServer(tmp_path) as server:
        document = json.loads(server.fetch("GET", "/openapi.json").body)
    schemas = document["components"]["schemas"]
    assert set(document["paths"]) == {f"/v1/{method.name}" for method in SERVICE.methods}
    for method in SERVICE.methods:
        operation = document["paths"][f"/v1/{method.name}"]["post"]
        for part, descriptor in (
            (operation["requestBody"], method.input_type),
            (operation["responses"]["200"], method.output_type),
        ):
            for content in part["content"].values():
                schema = schemas[content["schema"]["$ref"].removeprefix("#/components/schemas/")]
                assert set(schema.get("properties", ())) == set(descriptor.fields_by_name)
    assert "nearest" in document["paths"]["/v1/Search"]["post"]["description"]
    assert schemas["Series"]["properties"]["values"]["items"]["type"] == "number"
    assert schemas["Match"]["properties"]["start"]["format"] == "int64"
