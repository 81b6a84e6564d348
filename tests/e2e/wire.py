"""Calls a server without Warpkin's clients, to do what they never would: idle, stall and flood."""

import random
import socket
import struct
import urllib.request
from pathlib import Path

import grpc

HEALTH_WATCH = "/grpc.health.v1.Health/Watch"
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


def path_of(method):
    return method if method.startswith("/") else f"/warpkin.v1.Warpkin/{method}"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One field of a Protobuf message: true, text or bytes."""
    if value is True:
        return varint(number << 3) + b"\x01"
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def noise(length, seed=0):
    numbers = random.Random(seed)
    return struct.pack(f"<{length}d", *(numbers.random() for _ in range(length)))


def write_request(collection, ids, values, commit=True):
    options = field(1, True) + field(3, True)  # Create and replace.
    series = b"".join(field(3, field(1, str(each)) + field(4, values)) for each in ids)
    return field(1, collection) + field(2, options) + series + (field(4, True) if commit else b"")


def search_request(collection, values):
    return field(1, collection) + field(2, field(2, values))


class Stock:
    """A stock gRPC client with a connection of its own."""

    def __init__(self, address, key=None, scheme="Bearer"):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(address, options)
        self.options = {"timeout": 30, "metadata": key and [("authorization", f"{scheme} {key}")]}

    def stream(self, method, requests):
        return self.channel.stream_stream(path_of(method))(iter(requests), **self.options)

    def call(self, method, request=b""):
        return self.channel.unary_unary(path_of(method))(request, **self.options)

    def start(self, method, request):
        return self.channel.unary_unary(path_of(method)).future(request, **self.options)

    def fill(self, collection, count, values, first=0):
        for start in range(first, first + count, 100):
            self.call("WriteSeries", write_request(collection, range(start, start + 100), values))


def connect(address):
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout=30)


def frame(kind, flags, stream, payload):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def open_streams(address, count, method, request=None, key=None, window=65_535):
    """Opens streams on one connection, and returns its socket. Nothing ever reads from it."""
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": path_of(method),
        ":authority": "test",
        "content-type": "application/grpc",
        "te": "trailers",
    } | ({"authorization": f"Bearer {key}"} if key else {})
    block = b"".join(
        bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()
        for name, value in headers.items()
    )
    data = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0, struct.pack(">HI", 4, window))
    data += frame(8, 0, 0, struct.pack(">I", 1 << 30))
    connection = connect(address)
    connection.sendall(data)
    connection.recv(1, socket.MSG_PEEK)  # The server's settings, which the next frame accepts.
    data = frame(4, 1, 0, b"")
    for stream in range(1, 2 * count, 2):
        data += frame(1, 4, stream, block)
        if request is not None:
            data += frame(0, 0, stream, struct.pack(">BI", 0, len(request)) + request)
    connection.sendall(data)
    return connection


def scrape(address):
    """The metrics without labels, by name."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    lines = opener.open(f"http://{address}/metrics", timeout=30).read().decode().splitlines()
    pairs = (line.split() for line in lines if line[0] != "#" and "{" not in line)
    return {name.removeprefix("warpkin_"): float(value) for name, value in pairs}


def process_figure(process, name):
    """A number from the kernel's status of a process, such as Threads, or VmHWM in KiB."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name))
