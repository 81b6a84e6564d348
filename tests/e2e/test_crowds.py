"""Clients that idle, stall or flood take nothing from the others."""

import contextlib
import queue
import signal
import socket

import grpc
import pytest
import wire
from programs import wait_until
from watched import WatchedServer
from wire import Stock, field

VALUES = wire.noise(1000)
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture
def held():
    """Keeps a connection open until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def require_service(server):
    client = Stock(server.address)
    client.call("WriteSeries", wire.write_request("small", ["a"], VALUES))
    assert b"a" in client.call("Search", wire.search_request("small", VALUES))


def test_idle_connections_give_way(tmp_path, held):
    with WatchedServer(tmp_path, descriptors=(64, 256)) as server:
        requests = queue.SimpleQueue()
        paused = Stock(server.address).stream("WriteSeries", iter(requests.get, None))
        wait_until(lambda: server.metric("waiting_calls") == 1)
        for _ in range(400):
            held(wire.connect(server.address))
        for _ in range(100):
            held(wire.connect(server.metrics_address))
        require_service(server)
        assert 64 < server.metric("connections") <= 128
        assert server.cli.one("backup", "copy.db")["bytes"] > 0
        assert "reloaded" in server.reload()
        requests.put(wire.write_request("late", ["a"], VALUES))
        requests.put(None)
        assert len(list(paused)) == 1
        assert server.log().count("idle connections are being closed") == 1


def test_connections_with_idle_streams_give_way_too(tmp_path, held):
    with WatchedServer(tmp_path, "--max-connections", 20) as server:
        for _ in range(60):
            held(wire.open_streams(server.address, 1, "SearchBatch"))
        require_service(server)


@pytest.mark.parametrize(
    "method", ["SearchBatch", "Search", "/grpc.health.v1.Health/Check", wire.REFLECTION]
)
def test_idle_streams_hold_no_slot_and_few_threads(tmp_path, held, method):
    with WatchedServer(tmp_path, "--max-calls", 2, "--max-streams", 32, "--threads", 2) as server:
        requests = queue.SimpleQueue()
        paused = Stock(server.address).stream("WriteSeries", iter(requests.get, None))
        wait_until(lambda: server.metric("waiting_calls") == 1)
        for _ in range(3):
            held(wire.open_streams(server.address, 70, method))
        require_service(server)
        wait_until(lambda: wire.process_figure(server.process, "Threads") < 90)
        requests.put(wire.write_request("late", ["a"], VALUES))
        requests.put(None)
        assert len(list(paused)) == 1


def test_health_watches_hold_no_thread_and_see_the_stop(tmp_path, held):
    with WatchedServer(tmp_path, "--max-watches", 300, "--threads", 2) as server:
        held(wire.open_streams(server.address, 400, wire.HEALTH_WATCH, b""))
        wait_until(lambda: server.metric("subscriptions") == 300)
        watch = Stock(server.address).stream(wire.HEALTH_WATCH, [b""])
        assert next(watch) == b"\x08\x01"  # Serving.
        assert wire.process_figure(server.process, "Threads") < 60
        server.process.send_signal(signal.SIGTERM)
        assert next(watch) == b"\x08\x02"
        assert server.process.wait(timeout=30) == 0


def test_a_stalled_reader_lasts_until_what_it_pins_is_needed(tmp_path):
    with WatchedServer(tmp_path, "--memory-budget", "64MB") as server:
        client = Stock(server.address)
        readers = []
        for _ in range(4):
            client.fill("c", 2500, VALUES)
            size = server.metric("memory_bytes")
            readers.append(Stock(server.address).stream("GetSeries", [field(1, "c")]))
            next(readers[-1])
            client.call("DropCollection", field(1, "c"))
            if len(readers) == 1:
                wait_until(lambda size=size: server.metric("memory_bytes") >= size)
                assert server.metric("evicted_calls_total") == 0
        wait_until(lambda: server.metric("memory_bytes") <= 80 << 20)
        with pytest.raises(grpc.RpcError, match="the server needs memory") as ended:
            list(readers[0])
        assert ended.value.code() == EXHAUSTED
        assert sum(map(len, readers[-1])) > 18 << 20


@pytest.mark.parametrize("window", [65_535, 1 << 30])
def test_stalled_replies_count_and_give_way(tmp_path, held, window):
    with WatchedServer(tmp_path, "--memory-budget", "32MB") as server:
        client = Stock(server.address)
        client.fill("c", 1500, VALUES)
        for _ in range(3):
            held(wire.open_streams(server.address, 80, "GetSeries", field(1, "c"), window=window))
        wait_until(lambda: server.metric("evicted_calls_total") > 0)
        wait_until(lambda: server.metric("working_calls") == 0)
        assert sum(map(len, client.stream("GetSeries", [field(1, "c")]))) > 1500 * len(VALUES)
        require_service(server)


def test_a_server_with_too_much_data_can_be_backed_up(tmp_path):
    with WatchedServer(tmp_path) as server:
        Stock(server.address).fill("c", 300, VALUES)
    with WatchedServer(tmp_path, "--memory-budget", "1MB") as server:
        assert server.cli.one("backup", "copy.db")["bytes"] > 300 * len(VALUES)


def test_stalled_backups_block_no_other(tmp_path, held):
    with WatchedServer(tmp_path) as server:
        Stock(server.address).fill("c", 300, VALUES)
        for count in range(1, 5):
            held(wire.open_streams(server.address, 1, "Backup", b""))
            wait_until(lambda count=count: server.metric("waiting_calls") == count)
        other = Stock(server.address)

        def copied():
            with contextlib.suppress(grpc.RpcError):
                return sum(map(len, other.stream("Backup", [b""]))) > 300 * len(VALUES)

        wait_until(copied)
        assert server.metric("evicted_calls_total") == 1


@pytest.mark.parametrize("connections", [1, 24])
def test_a_burst_of_large_messages_is_bounded_and_spares_others(tmp_path, connections):
    with WatchedServer(tmp_path, "--memory-budget", "256MB", "--threads", 2) as server:
        clients = [Stock(server.address) for _ in range(connections)]
        large = field(99, bytes(15 << 20))
        calls = [clients[i % connections].start("GetStatus", large) for i in range(24)]
        while not all(call.done() for call in calls):
            require_service(server)
        assert (
            grpc.StatusCode.OK in {call.code() for call in calls} <= {grpc.StatusCode.OK, EXHAUSTED}
        )
        assert not any("Buffers full" in call.details() for call in calls)
        clients[0].call("GetStatus", large)


def test_an_endless_message_is_cut_short(tmp_path):
    with WatchedServer(tmp_path, "--memory-budget", "256MB") as server:
        assert Stock(server.address).start("GetStatus", bytes(200 << 20)).code() == EXHAUSTED
        assert wire.process_figure(server.process, "VmHWM") < 190 << 10


def test_200_writers_are_all_served(tmp_path):
    with WatchedServer(tmp_path) as server:
        client = Stock(server.address)
        requests = [wire.write_request("c", [i], VALUES) for i in range(200)]
        calls = [client.start("WriteSeries", request) for request in requests]
        assert {call.code() for call in calls} == {grpc.StatusCode.OK}


def test_metrics_are_served_over_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with WatchedServer(tmp_path, metrics_host="[::1]") as server:
        assert server.metric("connections") == 0
