"""The jobs that Warpkin and the other libraries race on: their data, and how they are timed."""

import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

RADIUS = 7  # The default window, 5% of 128 points.
K = 10
STRETCH = 256
KINDS = ("walks", "noise")

# A job's name, and the work to time. The work returns the answer that both sides must agree on.
Jobs: TypeAlias = Iterator[tuple[str, Callable[[], np.ndarray]]]

NEAREST = "DTW 1-NN of 200 queries among 500 walks of 128 points"
PAIRWISE = "All DTW distances among 1,000 walks of 128 points"
EUCLIDEAN = "Euclidean 10-NN of 1,000 queries among 100,000 series of 256 points: {}"
DISCOVERY = "The Euclidean motif and anomaly of 256 points in 30,000: {}"
MATCH = "The best Euclidean match of 256 points in a walk of 1,000,000"


def draw(kind: str, rows: int, length: int, seed: int = 0) -> np.ndarray:
    """Z-normalised rows. The legacy generator gives the same under every version of NumPy."""
    values = np.random.RandomState(seed).standard_normal((rows, length))
    if kind == "walks":
        values = values.cumsum(axis=1)
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def nearest_data() -> tuple[np.ndarray, np.ndarray]:
    return draw("walks", 500, 128), draw("walks", 200, 128, seed=1)


def pairwise_data() -> np.ndarray:
    return draw("walks", 1_000, 128)


def euclidean_data(kind: str) -> tuple[np.ndarray, np.ndarray]:
    """In float32, which is what Faiss takes."""
    series, queries = draw(kind, 100_000, 256), draw(kind, 1_000, 256, seed=1)
    return series.astype(np.float32), queries.astype(np.float32)


def discovery_data(kind: str) -> np.ndarray:
    return draw(kind, 1, 30_000)[0]


def match_data() -> tuple[np.ndarray, np.ndarray]:
    return draw("walks", 1, 1_000_000)[0], draw("walks", 1, STRETCH, seed=1)[0]


def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The best time of five runs, or of as many as begin within two seconds, and the answer."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 2:
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer
