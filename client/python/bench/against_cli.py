"""Times each feature from Python against the command line, on the same files.

    PATH=build/bin:$PATH python client/python/bench/against_cli.py

Python's time runs from reading the file to holding the result, in a running interpreter. The
command line's is that of its process, with JSON going to /dev/null.
"""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import warpkin

# Stored series, their length, queries, and runs.
SIZES = [(100, 24, 2_000, 21), (1_000, 128, 2_000, 15), (100_000, 256, 2_000, 5)]
# Stored series and their length, for the other features.
FEATURE_SIZES = [(100, 32), (20_000, 128)]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(title, ours, theirs, runs, reset=lambda: None):
    times = [[], []]
    for _ in range(runs):
        for side, work in enumerate((ours, theirs)):
            reset()
            times[side].append(seconds(work))
    python, cli = (1e3 * statistics.median(side) for side in times)
    print(f"| {title} | {python:,.1f} ms | {cli:,.1f} ms | {python / cli:.2f} |", flush=True)


def command_line(client, *arguments):
    """Returns a function that runs the command."""
    environment = os.environ | {"WARPKIN_SERVER": client.address, "WARPKIN_API_KEY": client.api_key}
    command = ["warpkin", "--json", *map(str, arguments)]
    return functools.partial(
        subprocess.run, command, env=environment, check=True, stdout=subprocess.DEVNULL
    )


def measure(client, folder, count, length, queries, runs):
    cli = functools.partial(command_line, client)

    def empty():
        if client.list_collections():
            walks.drop()

    random = np.random.default_rng(0)
    stored, asked = folder / "stored.npy", folder / "asked.npy"
    np.save(stored, random.normal(size=(count, length)).cumsum(axis=1))
    np.save(asked, random.normal(size=(queries, length)).cumsum(axis=1))
    walks = client.collection("walks")
    race(
        f"Import {count:,} series of {length} points",
        lambda: walks.write(np.load(stored, mmap_mode="r")),
        cli("import", "walks", stored),
        runs,
        reset=empty,
    )
    race(
        f"Search them for {queries:,} queries",
        lambda: walks.search_batch(np.load(asked, mmap_mode="r")),
        cli("search", "walks", "--query", asked),
        runs,
    )


def features(client, folder, count, length):
    """Yields a title, Python's call and the command's arguments for each other feature."""
    random = np.random.default_rng(1)

    def walks(rows, points):
        return random.normal(size=(rows, points)).cumsum(axis=1)

    def stored(name, data, **settings):
        collection = client.collection(f"{name}{count}", **settings)
        collection.write(data, labels=np.arange(count) % 3, tags={"site": np.arange(count) % 100})
        return collection

    def saved(name, data):
        np.save(folder / name, data)
        return data, folder / name

    plain = stored("plain", walks(count, length))
    uneven = [row[: length - i % 16] for i, row in enumerate(walks(count, length))]
    native = stored("native", uneven, lengths="native")
    wide = stored("wide", walks(3 * count, length).reshape(count, 3, length))
    long = client.recordings(f"long{count}")
    long.append("r", walks(1, count * length)[0])
    asked, file = saved("asked.npy", walks(200, length))
    triples, triples_file = saved("triples.npy", walks(600, length).reshape(200, 3, length))
    few, few_file = saved("few.npy", asked[:10])

    def search(title, *flags, collection=plain, queries=(asked, file), **options):
        call = functools.partial(collection.search_batch, queries[0], **options)
        return title, call, ["search", collection.name, "--query", queries[1], *flags]

    yield search("k = 100", "-k", 100, k=100)
    yield search("Range", "--max-distance", 2, max_distance=2)
    yield search("Filter", "--where", "site = 7", where=warpkin.tag("site") == 7)
    yield search("Paths", "--path", paths=True)
    for measure_name in [each.name for each in client.list_measures()[1:]]:  # Not the default.
        yield search(measure_name, "--measure", measure_name, measure=measure_name)
    for window in ("0", "20%", "full"):
        yield search(f"Window {window}", "--window", window, window=window)
    yield search("Native lengths", collection=native)
    yield search("Three channels", collection=wide, queries=(triples, triples_file))
    plain.build_graph(20)
    yield search("SNN", "--snn", 20, snn=20)
    name, sample = plain.name, ["--sample", 50]
    yield "Classify", lambda: plain.classify(asked), ["classify", name, "--query", file]
    yield "Matrix", lambda: plain.distance_matrix(few), ["matrix", name, "--query", few_file]
    yield "Evaluate", lambda: plain.evaluate(sample=50), ["evaluate", name, *sample]
    yield "Tune", lambda: plain.tune(sample=50), ["tune", name, *sample]
    yield "List", plain.list, ["list", name, "--limit", count]
    yield "Find", lambda: long.find_batch(few), ["find", long.name, "--query", few_file]


def main():
    print("| Work | Python | Command line | Ratio |\n|---|---|---|---|")
    with warpkin.local() as client, tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            measure(client, Path(folder), *size)
        race("A status call", client.status, command_line(client, "status"), 21)
        for count, length in FEATURE_SIZES:
            for title, call, arguments in features(client, Path(folder), count, length):
                race(f"{title}, {count:,} x {length}", call, command_line(client, *arguments), 3)


if __name__ == "__main__":
    main()
