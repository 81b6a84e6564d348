"""One other library's side of the jobs. It runs in that library's own environment.

    python peers.py LIBRARY RESULTS.json

Each library first does a small job, so that no time includes compiling.
"""

import functools
import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path

import jobs
import numpy as np


def dtw_jobs(matrix: Callable[..., np.ndarray]) -> jobs.Jobs:
    """These libraries' classifiers prune nothing, and take longer than their distance matrices."""
    series, queries = jobs.nearest_data()
    matrix(queries[:3], series[:3])
    yield jobs.NEAREST, lambda: matrix(queries, series).argmin(axis=1)
    matrix(series[:3])
    yield jobs.PAIRWISE, functools.partial(matrix, jobs.pairwise_data())


def aeon() -> jobs.Jobs:
    from aeon.distances import dtw_pairwise_distance

    window = (jobs.RADIUS + 0.5) / 128  # aeon rounds down.
    return dtw_jobs(lambda *sides: np.sqrt(dtw_pairwise_distance(*sides, window=window)))


def tslearn() -> jobs.Jobs:
    from tslearn.metrics import cdist_dtw

    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": jobs.RADIUS}
    return dtw_jobs(functools.partial(cdist_dtw, **band))


def faiss() -> jobs.Jobs:
    from faiss import IndexFlatL2

    def search(index: IndexFlatL2, queries: np.ndarray) -> np.ndarray:
        return np.sqrt(index.search(queries, jobs.K)[0])

    for kind in jobs.KINDS:
        series, queries = jobs.euclidean_data(kind)
        index = IndexFlatL2(series.shape[1])
        index.add(series)
        yield jobs.EUCLIDEAN.format(kind), functools.partial(search, index, queries)


def stumpy() -> jobs.Jobs:
    from stumpy import core, mass, stump

    def discover(recording: np.ndarray) -> np.ndarray:
        profile = stump(recording, jobs.STRETCH).P_
        return np.array([profile.min(), profile.max(), profile.argmax()])

    discover(jobs.discovery_data("walks")[:1_000])
    for kind in jobs.KINDS:
        yield jobs.DISCOVERY.format(kind), functools.partial(discover, jobs.discovery_data(kind))

    recording, pattern = jobs.match_data()
    recording, means, deviations, constant = core.preprocess(recording, jobs.STRETCH)

    def match() -> np.ndarray:
        profile = mass(pattern, recording, means, deviations, T_subseq_isconstant=constant)
        return np.array([profile.min(), profile.argmin()])

    match()
    yield jobs.MATCH, match


def main(library: str, output: str) -> None:
    side = {"aeon": aeon, "tslearn": tslearn, "faiss": faiss, "stumpy": stumpy}[library]
    results = {name: jobs.timed(work) for name, work in side()}
    version = importlib.import_module(library).__version__
    Path(output).write_text(json.dumps([version, results], default=np.ndarray.tolist))


if __name__ == "__main__":
    main(*sys.argv[1:])
