"""How long after a call's deadline the server stops working, for each method of the API.

    PATH=build/bin:$PATH python3 tests/bench/deadlines.py [--series N] [--deadlines 0.1,0.3]

It needs the Python client. The server is quiet once its CPU time stands still. Until the deadline a
second client searches a small collection, and its slowest search is shown too.
"""

import argparse
import contextlib
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import warpkin
from warpkin import _schema

LENGTH = 128
# Their work does not grow with the data.
SHORT = {"GetStatus", "ListMeasures", "CreateCollection", "ListCollections", "GetCollection"}
SHORT |= {"Prepare", "DropGraphs"}

Case = tuple[str, str, list[dict[str, Any]]]  # The method, what is asked, and the requests.


def filters() -> dict[str, Any]:
    values = [{"number": 50 * i} for i in range(10_000)]
    ranges = [{"tag_range": {"key": "n", "min": 500 * i}} for i in range(990)]
    return {
        "10,000 values": {"tag_in": {"key": "n", "values": values}},
        "990 ranges": {"any_of": {"filters": ranges}},
    }


def filtered_cases() -> Iterator[Case]:
    query = {"id": "0"}
    for name, each in filters().items():
        nothing = {"all_of": {"filters": [each, {"any_of": {}}]}}
        for collection in ("big", "sensors"):
            what = f"{collection}, {name}"
            yield "ListSeries", what, [{"collection": collection, "filter": nothing}]
            yield "DeleteSeries", what, [{"collection": collection, "filter": nothing}]
        yield "GetSeries", name, [{"collection": "big", "filter": each}]
        yield "Search", name, [{"collection": "big", "query": query, "options": {"filter": each}}]
        pattern = {"values": [1, 2, 3, 2]}
        yield "Find", name, [{"collection": "sensors", "patterns": [pattern], "filter": each}]


def reading_cases(count: int) -> Iterator[Case]:
    big = {"collection": "big"}
    wide = {"window": "full"}
    sample = {"sample": {"size": 50}}
    queries = [{"id": str(i), "label": "0"} for i in range(min(count, 200_000))]
    everything = {"k": count, "comparison": {"measure": "euclidean"}}
    yield "Backup", "", [{}]
    yield "GetSeries", "all", [big]
    yield (
        "Search",
        "brute force",
        [big | {"query": queries[0], "options": {"pruning": 3, "comparison": wide}}],
    )
    yield "SearchBatch", "every distance", [big | {"queries": queries[:9], "options": everything}]
    yield "SearchBatch", "many ids", [big | {"queries": queries}]
    yield "Classify", "many ids", [big | {"queries": queries, "options": {"k": 100}}]
    pair = {"a": queries[0], "b": queries[1], "snn": {"s": count}, "shared_ids": True}
    yield "Distance", "SNN, the largest s", [big | pair | {"comparison": everything["comparison"]}]
    yield "DistanceMatrix", "all", [big]
    yield "Evaluate", "a sample", [big | sample]
    yield "Tune", "a sample", [big | sample]
    yield "CompareMeasures", "a sample", [big | sample]
    yield "Cluster", "k-means", [big]
    yield "BuildGraph", "", [big | {"s": 10}]
    yield "SweepSnn", "a sample", [big | sample | {"max_s": 10}]
    for method in ("FindMotifs", "FindAnomalies"):
        yield method, "series", [big]
        yield method, "a recording", [{"collection": "long", "length": 512}]
    yield "ReadRecording", "all", [{"collection": "long", "id": "r"}]
    pattern = {"id": "r", "length": 512}
    yield "Find", "brute force", [{"collection": "long", "patterns": [pattern], "pruning": 3}]
    yield "DistanceProfile", "all", [{"collection": "long", "pattern": pattern}]
    yield (
        "Watch",
        "from the start",
        [
            {
                "collection": "long",
                "patterns": [{"values": range(512)}],
                "max_distance": 1,
                "from_start": True,
            }
        ],
    )


def writing_cases(count: int) -> Iterator[Case]:
    last = {"commit": True}
    new = {"collection": "new", "options": {"create": True}}
    short = [{"id": str(i), "values": [i, 0, 1]} for i in range(count // 2)]
    yield "WriteSeries", "many", [new | {"series": short} | last]
    yield "WriteSeriesUnary", "many", [new | {"series": short}]
    yield "AppendRecordingsUnary", "many", [new | {"pieces": short}]
    yield "TrimRecordings", "all", [{"collection": "sensors", "before_position": 1}]
    yield "AppendRecordings", "many", [new | {"pieces": short} | last]
    yield (
        "Split",
        "stored",
        [new | {"rule": {"size": "32"}, "source": {"collection": "long"}} | last],
    )
    change = {"filter": {"all_of": {}}, "changes": [{"remove_tags": ["n"]}]}
    yield "Relabel", "all", [{"collection": "big"} | change | last]
    yield "UpdateCollection", "window", [{"collection": "big", "comparison": {"window": "9%"}}]
    yield (
        "DeleteSeries",
        "half",
        [{"collection": "big", "filter": {"text": "label in (0, 1, 2, 3, 4)"}}],
    )


def last_cases(client: warpkin.Client) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        client.backup(Path(folder, "backup"))
        data = Path(folder, "backup").read_bytes()
    parts = [{"data": data[at : at + 2**20]} for at in range(0, len(data), 2**20)]
    yield "Restore", "", [{"only": "big", "rename_to": "new"}, *parts, {"commit": True}]
    yield "DropCollection", "", [{"collection": "big"}]


def fill(client: warpkin.Client, count: int) -> None:
    random = np.random.default_rng(1)
    walks = random.normal(size=(count, LENGTH)).cumsum(axis=1)
    numbers = np.arange(count)
    client.collection("big").write(walks, labels=numbers % 10, tags={"n": numbers})
    client.collection("small").write(walks[:100])
    client.recordings("long").append("r", walks.ravel()[: 20 * count])
    pieces = (warpkin.Piece(str(i), walks[i, :8], tags={"n": i}) for i in range(count // 10))
    client.recordings("sensors").append_many(pieces)


class Rig:
    def __init__(self, address: str, pid: int) -> None:
        self.client = warpkin.Client(address)
        self._channel = grpc.insecure_channel(address)
        self._cpu_clock = ~pid << 3 | 2  # As clock_getcpuclockid makes it.

    def quiet_since(self) -> float:
        """Waits until the server has used next to no CPU for a while, and says since when."""
        since = time.monotonic()
        while time.monotonic() - since < 0.1:
            before = time.clock_gettime(self._cpu_clock)
            time.sleep(0.005)
            if time.clock_gettime(self._cpu_clock) - before > 0.0005:
                since = time.monotonic()
        return since

    def search_until(self, end: float, seconds: list[float]) -> None:
        while (start := time.monotonic()) < end:
            self.client.collection("small").search("0")
            seconds.append(time.monotonic() - start)
            time.sleep(0.005)

    def run(self, method: str, requests: list[bytes], deadline: float) -> str:
        stub = self._channel.stream_stream(f"/{_schema.PACKAGE}.Warpkin/{method}")
        self.quiet_since()
        start = time.monotonic()
        searches = [0.0]
        other = threading.Thread(target=self.search_until, args=(start + deadline, searches))
        other.start()
        call = stub(iter(requests), timeout=deadline)
        with contextlib.suppress(grpc.RpcError):
            for _ in call:
                pass
        took = time.monotonic() - start
        other.join()
        end = start + deadline
        if call.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
            outcome = f"{call.code().name} in {took * 1e3:.0f} ms"
        elif method != "DropCollection" and self.client.collection("big").drop_graphs():
            outcome = f"builds on; quiet {(self.quiet_since() - end) * 1e3:.0f} ms after a drop"
        else:
            outcome = f"quiet {(self.quiet_since() - end) * 1e3:.0f} ms late"
        with contextlib.suppress(warpkin.NotFoundError):
            self.client.collection("new").drop()
        return f"{outcome:<38} slowest other search {max(searches) * 1e3:.0f} ms"


@contextlib.contextmanager
def server() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder:
        port = Path(folder, "port")
        flags = [
            "--listen",
            "127.0.0.1:0",
            "--data-dir",
            f"{folder}/data",
            "--port-file",
            str(port),
        ]
        with subprocess.Popen(["warpkin-server", *flags], stderr=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None and not (port.exists() and port.read_text()):
                    time.sleep(0.05)
                yield Rig(f"127.0.0.1:{int(port.read_text())}", process.pid)
            finally:
                process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=500_000)
    parser.add_argument("--deadlines", default="0.3", help="seconds, separated by commas")
    parser.add_argument("--only", nargs="+", default=list(_schema.METHODS), metavar="METHOD")
    options = parser.parse_args()
    cases = [*filtered_cases(), *reading_cases(options.series), *writing_cases(options.series)]
    with server() as rig:
        fill(rig.client, options.series)
        cases += last_cases(rig.client)
        for method, what, requests in (case for case in cases if case[0] in options.only):
            kind = _schema.standard_class(_schema.METHODS[method].input_type.split(".")[-1])
            serialized = [kind(**fields).SerializeToString() for fields in requests]
            for deadline in map(float, options.deadlines.split(",")):
                outcome = rig.run(method, serialized, deadline)
                print(f"{method:<21} {what:<24} {deadline:>4} s  {outcome}", flush=True)
    untried = _schema.METHODS.keys() - SHORT - {case[0] for case in cases}
    print("no case for:", ", ".join(sorted(untried)) or "none")


if __name__ == "__main__":
    main()
