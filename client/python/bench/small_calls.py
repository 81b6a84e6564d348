"""Times the first answer, `distance` and `pairwise_distances`, and the last in other libraries.

    python client/python/bench/small_calls.py [aeon] [tslearn]

All get the same z-normalised random walks and radius, and must give the same distances. tslearn
gets all cores, as Warpkin does. aeon 0.9 has no way to use more than one.
"""

import os
import statistics
import subprocess
import sys
import time

import numpy as np

import warpkin

COUNT, LENGTH, RADIUS = 1_000, 128, 7  # The radius is the default window, 5%.
CORES = len(os.sched_getaffinity(0))
FIRST_ANSWER = """
import time
start = time.perf_counter()
import warpkin
warpkin.distance([1, 2, 3], [3, 1, 2])
print(time.perf_counter() - start)
"""


def aeon(X):
    from aeon.distances import dtw_pairwise_distance

    return np.sqrt(dtw_pairwise_distance(X, window=(RADIUS + 0.5) / LENGTH))


def tslearn(X):
    from tslearn.metrics import cdist_dtw

    return cdist_dtw(X, global_constraint="sakoe_chiba", sakoe_chiba_radius=RADIUS, n_jobs=CORES)


def timed(work, runs):
    """The median time, and the last answer."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), answer


def main():
    starts = [
        float(subprocess.check_output([sys.executable, "-c", FIRST_ANSWER])) for _ in range(5)
    ]
    print(f"From import to the first answer: {statistics.median(starts):.3f} s")
    X = np.random.default_rng(0).normal(size=(COUNT, LENGTH)).cumsum(axis=1)
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    print(f"distance: {1e3 * timed(lambda: warpkin.distance(X[0], X[1]), 2_000)[0]:.3f} ms")
    ours, matrix = timed(lambda: warpkin.pairwise_distances(X), 5)
    print(f"pairwise_distances: {ours:.3f} s", flush=True)
    for name in sys.argv[1:]:
        library = {"aeon": aeon, "tslearn": tslearn}[name]
        library(X[:10])  # Compiles it.
        theirs, expected = timed(lambda library=library: library(X), 1)
        np.testing.assert_allclose(matrix, expected, rtol=1e-9)
        print(f"{name}: {theirs:.2f} s, {theirs / ours:.0f} times as long", flush=True)


if __name__ == "__main__":
    main()
