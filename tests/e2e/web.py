"""A server with HTTP, and plain ways to call it."""

import contextlib
import http.client
import json
import re

import wire
from watched import WatchedServer

JSON = "application/json"
LINES = "application/x-ndjson"


class WebServer(WatchedServer):
    def __init__(self, folder, *flags, listen="localhost:0", **options):
        super().__init__(folder, "--http-listen", listen, *flags, **options)
        self.port = int(re.search(r"HTTP is at \S+:(\d+)", self.log())[1])
        self.http_address = f"127.0.0.1:{self.port}"

    def connect(self):
        return http.client.HTTPConnection(self.http_address, timeout=30)

    def fetch(self, verb, path, body=None, **headers):
        """The reply, with its bytes as `body`."""
        with contextlib.closing(self.connect()) as connection:
            return fetch(connection, verb, path, body, **headers)

    def call(self, method, *requests, **headers):
        """The reply's messages, the last of which may be an error."""
        with contextlib.closing(self.connect()) as connection:
            return call(connection, method, *requests, **headers)

    def begin(self, method, framing, body=b"", content_type=JSON):
        """Sends the start of a call, and returns its socket."""
        connection = wire.connect(self.http_address)
        head = f"POST /v1/{method} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\n"
        connection.sendall(f"{head}{framing}\r\n\r\n".encode() + body)
        return connection

    def start(self, method, request):
        """Sends a whole call, and returns its socket."""
        body = json.dumps(request).encode()
        return self.begin(method, f"Content-Length: {len(body)}", body)


def fetch(connection, verb, path, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(verb, path, body, headers)
    reply = connection.getresponse()
    reply.body = reply.read()
    return reply


def call(connection, method, *requests, **headers):
    body = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in requests)
    headers = {"Content_Type": LINES if len(requests) > 1 else JSON} | headers
    reply = fetch(connection, "POST", f"/v1/{method}", body.encode(), **headers)
    messages = [json.loads(line) for line in reply.body.splitlines()]
    first = messages[0] if messages else {}
    assert reply.status == first.get("error", {"code": 200})["code"]
    return messages


def reply_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply


def refusal(messages):
    error = messages[-1]["error"]
    return error["code"], error["status"], error["message"]
