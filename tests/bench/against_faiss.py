"""Euclidean batches from the Python client, against Faiss's flat index. Each has one thread.

    micromamba create -p ENV -c conda-forge faiss-cpu 'mkl<2026' 'libblas=*=*mkl'
    pip install ./client/python
    PATH=build/bin:$PATH python tests/bench/against_faiss.py ENV/bin/python

Both search 100,000 z-normalised series of 256 points for 1,000 queries, Faiss in float32. Times
are the best of three runs.
"""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))

import warpkin
from programs import Server

ROWS, QUERIES, LENGTH = 100_000, 1_000, 256
KS = 1, 10

# Faiss has an interpreter of its own. For each k it saves its time and its squared distances.
PEER = """
import sys, timeit, faiss, numpy as np
data, queries = np.load("data.npy"), np.load("queries.npy")
index = faiss.IndexFlatL2(data.shape[1])
index.add(data)
for k in map(int, sys.argv[1:]):
    found = []
    seconds = min(timeit.repeat(lambda: found.append(index.search(queries, k)), number=1, repeat=3))
    np.savez(f"faiss{k}", seconds=seconds, squares=found[0][0])
"""


def draw(kind, rows, random):
    values = random.standard_normal((rows, LENGTH), np.float32)
    if kind == "walks":
        values = values.cumsum(axis=1)
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def race(kind, client, peer_python, folder):
    random = np.random.default_rng()
    data, queries = draw(kind, ROWS, random), draw(kind, QUERIES, random)
    np.save(folder / "data", data)
    np.save(folder / "queries", queries)
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [peer_python, "-c", PEER, *map(str, KS)]
    subprocess.run(command, cwd=folder, env=os.environ | one_thread, check=True)

    collection = client.collection(kind)
    collection.write(data, ids=range(ROWS))
    for k in KS:
        search = functools.partial(collection.search_batch, queries, k, measure="euclidean")
        seconds = min(timeit.repeat(search, number=1, repeat=3))
        peer = np.load(folder / f"faiss{k}.npz")
        np.testing.assert_allclose(search().to_numpy()[0] ** 2, peer["squares"], atol=0.01)
        times = f"Faiss {peer['seconds']:.3f} s, Warpkin {seconds:.3f} s"
        print(f"{kind}, k = {k:2}: {times}, {peer['seconds'] / seconds:.1f} times as fast")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python", type=os.path.abspath, help="an interpreter that has Faiss")
    peer_python = parser.parse_args().python
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--threads", "1", "--log-level", "error") as server,
        warpkin.Client(server.address) as client,
    ):
        for kind in ("noise", "walks"):
            race(kind, client, peer_python, Path(folder))


if __name__ == "__main__":
    main()
