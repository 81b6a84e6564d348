"""Races the Python client against other libraries on one core; see scripts/compare.

    python compare.py FOLDER_OF_ENVIRONMENTS LIBRARY...

It fails unless the answers agree.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jobs
import numpy as np
import warpkin

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
STUMPY_SPACING = jobs.STRETCH // 4 + 1  # The first start beyond its exclusion zone.


def dtw_jobs(client: warpkin.Client) -> jobs.Jobs:
    """Both include sending and indexing the series."""
    series, queries = jobs.nearest_data()

    def nearest() -> np.ndarray:
        collection = client.collection("nearest", window=jobs.RADIUS)
        collection.write(series, labels=range(len(series)))
        labels = collection.classify(queries).labels
        collection.drop()
        return np.array(labels, int)

    yield jobs.NEAREST, nearest
    pairwise = functools.partial(warpkin.pairwise_distances, window=jobs.RADIUS)
    yield jobs.PAIRWISE, functools.partial(pairwise, jobs.pairwise_data())


def euclidean_jobs(client: warpkin.Client) -> jobs.Jobs:
    def search(collection: warpkin.Collection, queries: np.ndarray) -> np.ndarray:
        return collection.search_batch(queries, jobs.K).to_numpy()[0]

    for kind in jobs.KINDS:
        series, queries = jobs.euclidean_data(kind)
        collection = client.collection(kind, measure="euclidean")
        collection.write(series)
        yield jobs.EUCLIDEAN.format(kind), functools.partial(search, collection, queries)
        collection.drop()


def recording_jobs(client: warpkin.Client) -> jobs.Jobs:
    stored = client.recordings("recording", measure="euclidean")

    def discover() -> np.ndarray:
        motif = stored.motifs(length=jobs.STRETCH, spacing=STUMPY_SPACING)
        anomaly = stored.anomalies(length=jobs.STRETCH, spacing=STUMPY_SPACING)
        return np.concatenate([motif.distances, anomaly.distances, anomaly.starts])

    for kind in jobs.KINDS:
        stored.append("only", jobs.discovery_data(kind), replace=True)
        yield jobs.DISCOVERY.format(kind), discover

    recording, pattern = jobs.match_data()
    stored.append("only", recording, replace=True)

    def match() -> np.ndarray:
        found = stored.find(pattern, k=1)
        return np.concatenate([found.distances, found.starts])

    yield jobs.MATCH, match


# Each library's name, Warpkin's side of its jobs, and how far the answers may differ. Faiss computes
# in float32, and STUMPY from running sums.
PEERS = {
    "aeon": ("aeon", dtw_jobs, 1e-9),
    "tslearn": ("tslearn", dtw_jobs, 1e-9),
    "faiss": ("Faiss", euclidean_jobs, 1e-3),
    "stumpy": ("STUMPY", recording_jobs, 1e-5),
}


def run_peer(environments: Path, library: str) -> tuple[str, dict[str, tuple[float, list]]]:
    """Its version, and its time and answer for each job."""
    with tempfile.NamedTemporaryFile() as output:
        python = environments / library / "bin" / "python"
        script = Path(__file__).with_name("peers.py")
        subprocess.run([python, script, library, output.name], check=True)
        return json.load(output)


def main(environments: str, *libraries: str) -> None:
    # The servers and the other libraries inherit the one core and the one thread.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ.update(dict.fromkeys((*THREAD_VARIABLES, "NUMBA_NUM_THREADS"), "1"))
    os.environ["WARPKIN_THREADS"] = "1"
    print("| Work | Library | Its time | Warpkin | Times as fast |\n|---|---|---:|---:|---:|")
    for library in libraries:
        name, our_side, tolerance = PEERS[library]
        version, results = run_peer(Path(environments), library)
        with warpkin.local() as client:
            for job, work in our_side(client):
                ours, answer = jobs.timed(work)
                theirs, expected = results[job]
                np.testing.assert_allclose(answer, expected, rtol=0, atol=tolerance, err_msg=job)
                times = f"{theirs:.3g} s | {ours:.3g} s | {theirs / ours:.3g}"
                print(f"| {job} | {name} {version} | {times} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
