"""What HTTP adds to the API: its framing, its refusals, and its guard against other sites."""

import contextlib
import http.client
import json
import random
import select
import shutil
import signal
import ssl
import struct
import subprocess
from itertools import permutations
from pathlib import Path

import pytest
import web
import wire
from programs import self_sign, wait_until
from web import JSON, LINES, WebServer, refusal, reply_on

CREATE = {"options": {"create": True}}
SPIKE = [0, 1, 4, 1, 0]
WATCH = {"collection": "live", "patterns": [{"values": SPIKE}], "max_distance": 0.1}
CHUNKED = "Transfer-Encoding: chunked"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with WebServer(tmp_path_factory.mktemp("web"), "--http-hosts", "one.test,two.test") as server:
        fill(server)
        yield server


@pytest.fixture
def held():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def fill(server):
    series = [{"id": "a", "values": SPIKE}, {"id": "b", "values": [1, 2, 3, 4, 5]}]
    server.call("WriteSeriesUnary", {"collection": "c", "series": series} | CREATE)
    append(server, [7, 3, 9])


def append(server, values):
    request = {"collection": "live", "pieces": [{"id": "r", "values": values}], "at_end": True}
    assert server.call("AppendRecordingsUnary", request | CREATE)[0]["points"] == str(len(values))


def require_service(server):
    (reply,) = server.call("Search", {"collection": "c", "query": {"id": "a"}})
    assert reply["neighbors"][0]["id"] == "b"


def chunk(text):
    return f"{len(text):x}\r\n{text}\r\n".encode()


def test_numbers_keep_every_bit_over_one_connection(server):
    numbers = random.Random(1)
    values = [numbers.uniform(-1, 1) * 10 ** numbers.randint(-320, 99) for _ in range(5_000)]
    values += [-0.0, 5e-324, 2**63, -(2**53) - 2, 1e22]
    connection = server.connect()
    first = {"collection": "bits"} | CREATE
    web.call(connection, "WriteSeries", first, "", {"series": [{"id": "x", "values": values}]}, "")
    assert refusal(web.call(connection, "GetSeries", {"collection": "bits"}))[0] == 404
    last = {"series": [{"id": "x", "values": values}], "commit": True}
    assert web.call(connection, "WriteSeries", first, last)[0]["added"] == "1"
    (reply,) = web.call(connection, "GetSeries", {"collection": "bits"})
    pack = struct.Struct(f"{len(values)}d").pack
    assert pack(*reply["series"][0]["values"]) == pack(*values)
    assert web.call(connection, "GetStatus")[0]["read_only"] is False


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ('{"colection": "c"}', 'the request has no field "colection"; its fields are collection, '),
        ('{"options": {"kk": 1}}', '`options` has no field "kk"'),
        ('{"queries": [{}, {"values": [1, null]}]}', "`queries[1].values[1]` must be a number"),
        ('{"queries": [{"values": [[1], [2]]}]}', "`queries[0].values[0]` must be a number"),
        ('{"queries": {}}', "`queries` must be a list"),
        ('{"collection": 5}', "`collection` must be a string"),
        ('{"options": {"k": 1.5}}', "`options.k` must be a number of type int64"),
        ('{"options": {"snn": {"s": 3000000000}}}', "must be a number of type int32"),
        ('{"options": {"pruning": "none"}}', "must be one of PRUNING_UNSPECIFIED, "),
        ('{"options": {"filter": {"text": "a", "all_of": {}}}}', "cannot go with `text`"),
        ('{"options": {"max_distance": 1, "maxDistance": 2}}', "is given twice"),
        ('{"options": {"filter": ' + '{"all_of": {"filters": [' * 50_000, "nested more than 100"),
        ("[" * 100_000, "the request must be an object"),
        ("{" + "\n" * 100_000 + "x", "line ends or tabs in a row"),
        ("null", "the request must be an object"),
        ('{"collection": "\\ud800"}', "not one JSON object"),
        ("{} {}", "line 1, column 4"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_json_is_refused_by_its_place(server, body, complaint):
    code, status, message = refusal(server.call("SearchBatch", body))
    assert (code, status) == (400, "INVALID_ARGUMENT")
    assert complaint in message


def test_null_leaves_a_member_of_a_oneof_unset_in_any_order(server):
    plain = server.call("ListSeries", {"collection": "c", "filter": {"text": "label = none"}})
    for names in permutations(["text", "label_in"]):
        members = dict.fromkeys(names) | {"text": "label = none"}
        assert server.call("ListSeries", {"collection": "c", "filter": members}) == plain


def test_an_error_after_the_first_line_is_the_last_line(server):
    first = {"collection": "c", "queries": [{"id": "a"}]}
    replies = server.call("SearchBatch", first, {"queries": [{"id": "\x1b"}]})
    assert replies[0]["ids"] == ["b"]
    assert refusal(replies)[:2] == (404, "NOT_FOUND")


def test_a_stream_answers_each_line_as_it_comes(server):
    line = json.dumps({"collection": "c", "queries": [{"id": "a"}]}) + "\n"
    with server.begin("SearchBatch", CHUNKED, chunk(line), LINES) as connection:
        reply = reply_on(connection)
        assert reply.headers["Content-Type"] == LINES
        assert json.loads(reply.readline())["ids"] == ["b"]
        connection.sendall(chunk(line[:9]) + chunk(line[9:].replace('"a"', '"b"')) + chunk(""))
        assert json.loads(reply.read())["ids"] == ["a"]


def test_a_batch_may_be_sent_whole_before_its_replies_are_read(server):
    series = [{"id": f"{i:0250}", "values": [i, 1, 2]} for i in range(50)]
    server.call("WriteSeriesUnary", {"collection": "wordy", "series": series} | CREATE)
    request = {"collection": "wordy", "options": {"k": 50}, "queries": [{"values": [1, 2, 3]}]}
    replies = server.call("SearchBatch", *[json.dumps(request) + " " * 15_000] * 800)
    assert sum(len(reply["ids"]) for reply in replies) == 40_000


def test_bytes_go_both_ways(tmp_path):
    with WebServer(tmp_path) as server:
        fill(server)
        wire.Stock(server.address).fill("big", 200, wire.noise(1_000))
        parts = server.call("Backup")
        assert len(parts) > 1
        first = {"only": "big", "rename_to": "copy"}
        early = server.call("Restore", first, *parts, {"commit": True}, {})
        assert "only the last message may set `commit`" in refusal(early)[2]
        (reply,) = server.call("Restore", first, *parts, {"commit": True})
        assert reply["collections"][0]["series_count"] == "200"

        cursor = {"tracks": {}, "header": ""}
        for reply in server.call("Watch", WATCH, Warpkin_Timeout="0.5")[:-1]:
            cursor["tracks"] |= reply["cursor"]["tracks"]
            cursor["header"] += reply["cursor"]["header"]
        append(server, SPIKE + [9, 2] * 5)
        with server.start("Watch", WATCH | {"cursor": cursor}) as connection:
            assert any(json.loads(line)["matches"] for line in reply_on(connection))


def test_other_sites_are_kept_out(server):
    own = server.http_address
    for headers in (
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Host": "localhost.other.test:80"},
    ):
        assert refusal(server.call("DropCollection", {"collection": "c"}, **headers))[0] == 403
        assert server.fetch("GET", "/openapi.json", **headers).status == 403
    for kind in ("text/plain", "application/x-www-form-urlencoded", "text/plain;application/json"):
        replies = server.call("DropCollection", {"collection": "c"}, Content_Type=kind)
        assert refusal(replies)[0] == 415
    assert server.fetch("POST", "/v1/GetStatus").status == 415
    for verb in ("GET", "OPTIONS"):
        reply = server.fetch(verb, "/v1/GetStatus")
        assert (reply.status, reply.headers["Allow"]) == (405, "POST")
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    for headers in (
        {"Origin": f"http://{own}", "Content_Type": "Application/JSON; charset=utf-8"},
        {"Host": "[::1]:80"},
        {"Host": "two.test"},
        {"Origin": "https://one.test:8443"},
    ):
        assert "version" in server.call("GetStatus", **headers)[0]
    require_service(server)


def test_faults_of_http_are_refused(server):
    assert refusal(server.call("Serach"))[:2] == (404, "NOT_FOUND")
    assert refusal(server.call("GetStatus", Warpkin_Timeout="soon"))[0] == 400
    assert refusal(server.call("GetStatus", Cookie="x" * 20_000))[0] == 431
    assert refusal(server.call("Search", " " * (17 << 20)))[0] == 413
    assert refusal(server.call("WriteSeries", " " * (17 << 20), ""))[0] == 413
    assert server.fetch("GET", "/metrics").status == 404
    for framing, body in (("Content-Length: x", b""), (CHUNKED, b"zz\r\n")):
        with server.begin("GetStatus", framing, body) as connection:
            assert reply_on(connection).status == 400


def test_old_waiting_and_pipelining_clients_are_served(server):
    with wire.connect(server.http_address) as connection:
        head = f"POST /v1/GetSeries HTTP/1.0\r\nContent-Type: {JSON}\r\nContent-Length: 18\r\n\r\n"
        connection.sendall(head.encode() + b'{"collection":"c"}')
        assert len(json.loads(reply_on(connection).read())["series"]) == 2
    with server.begin("GetStatus", "Content-Length: 2\r\nExpect: 100-continue") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"{}HEAD /health HTTP/1.1\r\n\r\n")
        connection.sendall(b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n")
        replies = connection.makefile("rb").read()
        assert (replies.count(b"200 OK"), replies.count(b"SERVING")) == (3, 1)


def test_slow_requests_are_refused(server):
    with (
        wire.connect(server.http_address) as headers,
        server.begin("Search", "Content-Length: 999999", b" " * 900_000) as body,
        server.begin("Watch", "Content-Length: 9") as watch,
    ):
        headers.sendall(b"POST /v1/Search HTTP/1.1\r\nHo")
        require_service(server)
        assert [reply_on(each).status for each in (headers, body, watch)] == [408] * 3


def test_work_ends_with_its_deadline_or_its_caller(server):
    numbers = random.Random(1)
    series = [{"id": name, "values": [numbers.random() for _ in range(60_000)]} for name in "ab"]
    server.call("WriteSeriesUnary", {"collection": "long", "series": series} | CREATE)
    queries = [{"id": "a"}, {"id": "b"}] * 50
    request = {"collection": "long", "rows": queries, "columns": queries}
    replies = server.call("DistanceMatrix", request, Warpkin_Timeout="0.1")
    assert refusal(replies)[:2] == (504, "DEADLINE_EXCEEDED")
    assert refusal(server.call("Watch", WATCH, Warpkin_Timeout="0.1"))[0] == 504
    with server.start("DistanceMatrix", request):
        wait_until(lambda: server.metric("working_calls") == 1)
    wait_until(lambda: server.metric("working_calls") + server.metric("waiting_calls") == 0)


def test_watches_hold_no_thread_and_see_the_stop(tmp_path, held):
    with WebServer(tmp_path, "--threads", 2) as server:
        fill(server)
        threads = wire.process_figure(server.process, "Threads")
        sockets = [held(server.start("Watch", WATCH)) for _ in range(100)]
        watches = [reply_on(each) for each in sockets]
        assert wire.process_figure(server.process, "Threads") < threads + 10
        append(server, SPIKE + [9, 2] * 5)
        for watch in watches:
            lines = (json.loads(line) for line in watch)
            matches = next(line["matches"] for line in lines if line["matches"])
            assert matches[0]["match"]["start"] == "3"
        watches.pop().close()
        sockets.pop().close()
        wait_until(lambda: server.metric("subscriptions") == 99)
        held(server.begin("WriteSeries", CHUNKED))
        server.process.send_signal(signal.SIGTERM)
        assert refusal([json.loads(watches[0].read().splitlines()[-1])])[0] == 503
        assert server.process.wait(30) == 0


def test_idle_connections_and_streams_give_way(tmp_path, held):
    flags = "--max-connections", 40, "--max-calls", 2, "--max-streams", 8, "--threads", 2
    with WebServer(tmp_path, *flags) as server:
        fill(server)
        watch = reply_on(held(server.start("Watch", WATCH)))
        for _ in range(200):
            held(wire.connect(server.http_address))
        require_service(server)
        append(server, SPIKE + [9, 2] * 5)
        assert any(json.loads(line)["matches"] for line in watch)
        for _ in range(100):
            held(server.begin("SearchBatch", CHUNKED, content_type=LINES))
        wait_until(lambda: "error" not in server.call("GetStatus")[0])
        require_service(server)
        assert server.metric("http_connections") <= 40
        assert server.metric("waiting_calls") <= 9


def test_stalled_readers_hold_no_slot_and_end_with_their_deadline(tmp_path, held):
    with WebServer(tmp_path, "--max-calls", 1) as server:
        fill(server)
        wire.Stock(server.address).fill("big", 500, wire.noise(1_000))
        body = b'{"collection": "big"}'
        held(server.begin("GetSeries", f"Content-Length: {len(body)}\r\nWarpkin-Timeout: 1", body))
        wait_until(lambda: server.metric("waiting_calls") == 1)
        wait_until(lambda: "error" not in server.call("GetStatus")[0])
        wait_until(lambda: server.metric("waiting_calls") + server.metric("http_connections") == 0)


def test_unfinished_messages_give_way(tmp_path, held):
    with WebServer(tmp_path, "--memory-budget", "64MB") as server:
        fill(server)
        part = b" " * (15 << 20)
        sockets = [held(server.begin("Search", "Content-Length: 16000000", part)) for _ in range(9)]
        wait_until(lambda: server.metric("waiting_calls") <= 4)
        refused = select.select(sockets, [], [], 30)[0]
        assert "too many large messages" in reply_on(refused[0]).read().decode()
        require_service(server)


def test_keys_and_tls_are_those_of_grpc(tmp_path):
    self_sign("old")
    self_sign("new")

    def install(name):
        shutil.copy(f"{name}.pem", "pem")
        shutil.copy(f"{name}.key", "key")
        Path("keys").write_text(f"{name}-secret")

    def connect(name):
        context = ssl.create_default_context(cafile=f"{name}.pem")
        return http.client.HTTPSConnection(server.http_address, context=context, timeout=30)

    def status(connection, name):
        return web.call(connection, "GetStatus", Authorization=f"Bearer {name}-secret")

    install("old")
    flags = "--tls-cert", "pem", "--tls-key", "key", "--api-key-file", "keys"
    with WebServer(tmp_path, *flags, "--log-level", "debug") as server:
        old = connect("old")
        assert "version" in status(old, "old")[0]
        assert refusal(web.call(old, "GetStatus?key=old-secret"))[:2] == (401, "UNAUTHENTICATED")
        install("new")
        assert "reloaded" in server.reload()
        assert refusal(status(old, "old"))[0] == 401
        assert "version" in status(connect("new"), "new")[0]
        with pytest.raises(ssl.SSLCertVerificationError):
            status(connect("old"), "new")
        assert "secret" not in server.log()


def test_one_port_may_serve_the_metrics_too(tmp_path):
    with WebServer(tmp_path, listen="127.0.0.1:0") as server:
        assert server.metrics_address == server.http_address
        server.call("GetStatus")
        assert b'code="OK",method="GetStatus"' in server.fetch("GET", "/metrics").body


def test_http_beyond_loopback_needs_a_key():
    command = ["warpkin-server", "--listen", "127.0.0.1:0", "--http-listen", "0.0.0.0:0"]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    assert "0.0.0.0:0 without a key" in refused.stderr
