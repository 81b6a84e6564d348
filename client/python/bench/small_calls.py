"""Times the first answer and `distance`, where the fixed costs count most.

python client/python/bench/small_calls.py
"""

import statistics
import subprocess
import sys
import timeit

import numpy as np

import warpkin

FIRST_ANSWER = """
import time
start = time.perf_counter()
import warpkin
warpkin.distance([1, 2, 3], [3, 1, 2])
print(time.perf_counter() - start)
"""


def main():
    starts = [
        float(subprocess.check_output([sys.executable, "-c", FIRST_ANSWER])) for _ in range(5)
    ]
    print(f"From import to the first answer: {statistics.median(starts):.3f} s")
    a, b = np.random.default_rng(0).normal(size=(2, 128)).cumsum(axis=1)
    calls = timeit.repeat(lambda: warpkin.distance(a, b), number=1, repeat=2_000)
    print(f"distance: {1e3 * statistics.median(calls):.3f} ms")


if __name__ == "__main__":
    main()
