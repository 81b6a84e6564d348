"""How one client fares while others idle, stall and flood a server that has 1,024 descriptors.

    PATH=build/bin:$PATH PYTHONPATH=tests/e2e /usr/bin/python3 tests/bench/crowd_bench.py

The server has the budget that it would choose in 512 MiB. Times include the Python client's own.
"""

import contextlib
import itertools
import resource
import tempfile
import time

import wire
from programs import wait_until
from watched import WatchedServer

SHORT = wire.noise(128)
LONG = wire.noise(1000)
NUMBERS = itertools.count()


def p99_ms(call, count=1000):
    times = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[count * 99 // 100]


def report(server, title):
    start = time.perf_counter()
    client = wire.Stock(server.address)
    client.call("GetStatus")
    first = 1000 * (time.perf_counter() - start)
    query = wire.search_request("short", SHORT)
    search = p99_ms(lambda: client.call("Search", query))
    write = p99_ms(
        lambda: client.call("WriteSeries", wire.write_request("new", [next(NUMBERS)], SHORT))
    )
    threads = wire.process_figure(server.process, "Threads")
    peak = wire.process_figure(server.process, "VmHWM") >> 10
    print(f"{title:42}{first:11.1f}{search:12.2f}{write:11.2f}{threads:9}{peak:10}", flush=True)
    client.channel.close()


def loads(address):
    """Each title, with the number of connections and what opens one."""
    read_all = wire.field(1, "long")
    return {
        "5,000 idle connections": (5000, lambda: wire.connect(address)),
        "1,000 idle streams on one connection": (
            1,
            lambda: wire.open_streams(address, 1000, "SearchBatch"),
        ),
        "1,000 idle streams on 1,000 connections": (
            1000,
            lambda: wire.open_streams(address, 1, "SearchBatch"),
        ),
        "1,000 health watches": (
            10,
            lambda: wire.open_streams(address, 100, wire.HEALTH_WATCH, b""),
        ),
        "200 stalled readers": (200, lambda: wire.open_streams(address, 1, "GetSeries", read_all)),
    }


def main():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with (
        tempfile.TemporaryDirectory() as folder,
        WatchedServer(folder, "--memory-budget", "256MB", descriptors=(1024, 1024)) as server,
    ):
        client = wire.Stock(server.address)
        for seed in range(10):
            client.fill("short", 100, wire.noise(128, seed), first=100 * seed)
        client.fill("long", 14_000, LONG)
        print(f"{'ms, and MiB':42} first call  search p99  write p99  threads  peak RSS")
        report(server, "Idle")
        for title, (count, open_one) in loads(server.address).items():
            with contextlib.ExitStack() as stack:
                for _ in range(count):
                    stack.enter_context(open_one())
                time.sleep(0.3)
                wait_until(lambda: server.metric("working_calls") == 0)
                report(server, title)
        report(server, "At once after they have closed")
        for _ in range(3):
            large = wire.field(99, bytes(15 << 20))
            calls = [wire.Stock(server.address).start("GetStatus", large) for _ in range(32)]
            served = sum(call.exception() is None for call in calls)
            report(server, f"After 32 messages of 15 MiB, {served} served")


if __name__ == "__main__":
    main()
