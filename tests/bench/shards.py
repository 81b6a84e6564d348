"""What shards cost and gain against one server, from the Python client on loopback.

    PATH=build/bin:$PATH python tests/bench/shards.py [--scale 0.1] [PART...]

The parts are two, sixteen and recordings. Every server has one thread, and holds random walks or
noise of 128 points under DTW at 5%. Times are the best of three runs.
"""

import argparse
import contextlib
import functools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))

import warpkin
from programs import Server, postgres

LENGTH = 128
QUIET = "--threads", "1", "--log-level", "error"


def walks(rows, length, seed):
    return np.random.default_rng(seed).normal(size=(rows, length)).cumsum(axis=1)


def noisy(rows, length, seed):
    return walks(rows, length, seed) + np.random.default_rng(-seed % 999).normal(
        0, 5, (rows, length)
    )


class Servers:
    """One server on SQLite if `shards` is 0, and otherwise that many nodes."""

    def __init__(self, stack, shards):
        def folder():
            return stack.enter_context(tempfile.TemporaryDirectory())

        if shards == 0:
            self.all = [stack.enter_context(Server(folder(), *QUIET))]
        else:
            url = stack.enter_context(postgres())
            self.all = [
                stack.enter_context(Server(folder(), *QUIET, "--shard", f"{i}/{shards}", store=url))
                for i in range(shards)
            ]
        self.client = stack.enter_context(warpkin.Client(self.all[0].address))
        self.idle_bytes = self.memory_bytes()

    def cpu_seconds(self):
        return sum(server.cpu_ticks() for server in self.all) / os.sysconf("SC_CLK_TCK")

    def memory_bytes(self):
        """Without the code, which the processes share."""
        lines = (Path(f"/proc/{server.process.pid}/status").read_text() for server in self.all)
        return sum(1024 * int(text.split("RssAnon:")[1].split()[0]) for text in lines)

    def cost(self, work):
        """Returns the seconds that the work takes, and those of all servers' CPUs."""
        runs = []
        for _ in range(3):
            start, cpu = time.perf_counter(), self.cpu_seconds()
            work()
            runs.append((time.perf_counter() - start, self.cpu_seconds() - cpu))
        return np.min(runs, axis=0)


def write(servers, name, make, rows):
    collection = servers.client.collection(name)
    for first in range(0, rows, 100_000):
        count = min(100_000, rows - first)
        collection.write(make(count, LENGTH, first + 2), ids=range(first, first + count))
    collection.search(np.arange(LENGTH))  # It waits until all shards have loaded.
    return collection


def two(servers, scale):
    noise = write(servers, "noisy", noisy, int(100_000 * scale))
    seconds, _ = servers.cost(functools.partial(noise.search_batch, noisy(200, LENGTH, 1), 10))
    smooth = write(servers, "walks", walks, int(100_000 * scale))
    times = []
    for query in walks(1_000, LENGTH, 1):
        start = time.perf_counter()
        smooth.search(query, 10)
        times.append(time.perf_counter() - start)
    return {
        "Noisy queries a second": 200 / seconds,
        "One query, ms": 1e3 * statistics.median(times),
    }


def cpu_and_memory(servers, work):
    memory = (servers.memory_bytes() - servers.idle_bytes) / 2**20
    return {"CPU of a batch, s": servers.cost(work)[1], "Memory beyond idle, MiB": memory}


def sixteen(servers, scale):
    series = write(servers, "walks", walks, int(1_000_000 * scale))
    queries = walks(2_000, LENGTH, 1)
    return cpu_and_memory(servers, lambda: series.search_batch(queries, 10))


def recordings(servers, scale):
    live = servers.client.recordings("walks")
    for first in range(0, 1_000, 100):
        rows = enumerate(walks(100, int(20_000 * scale), first + 2), first)
        live.append_many(warpkin.Piece(str(number), values) for number, values in rows)
    patterns = walks(32, LENGTH, 1)
    live.find(patterns[0])
    return cpu_and_memory(servers, lambda: live.find_batch(patterns, 10))


def main():
    parts = {"two": (two, 2), "sixteen": (sixteen, 16), "recordings": (recordings, 16)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--scale", type=float, default=1, help="of the collections' sizes")
    arguments = parser.parse_args()
    print("| Part | Figure | One server | Shards | Ratio |\n|---|---|---:|---:|---:|")
    for name in arguments.parts:
        measure, count = parts[name]
        figures = []
        for shards in (0, count):
            with contextlib.ExitStack() as stack:
                figures.append(measure(Servers(stack, shards), arguments.scale))
        for title, one in figures[0].items():
            many = figures[1][title]
            print(f"| {name} | {title} | {one:,.2f} | {many:,.2f} | {many / one:.2f} |", flush=True)


if __name__ == "__main__":
    main()
