"""The symmetric form of a neighbour graph, as HDBSCAN needs it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from warpkin._packed import Floats, Integers, offsets_of

# SciPy reads a distance of 0 as no edge, and HDBSCAN divides by distances and adds the results.
_LEAST, _MOST = 1e-150, 1e150


def made_symmetric(graph: Any, bridge: Callable[[Integers], Floats] | None) -> Any:
    """A square matrix of distances with each edge in both directions, and each row nearest first.

    With `bridge`, which measures from series 0 to others, one series of each disconnected part gets
    an edge to series 0.
    """
    size = graph.shape[0]
    rows = np.repeat(np.arange(size), np.diff(graph.indptr))
    columns, distances = graph.indices.astype(np.int64), graph.data
    if bridge is not None:
        edges = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), graph.shape)
        _, firsts = np.unique(connected_components(edges, directed=False)[1], return_index=True)
        if len(ends := firsts[firsts > 0]) > 0:
            rows, columns = np.r_[rows, np.zeros_like(ends)], np.r_[columns, ends]
            distances = np.r_[distances, bridge(ends)]
    distances = np.clip(distances, _LEAST, _MOST)
    cells = np.r_[np.arange(size) * (size + 1), rows * size + columns, columns * size + rows]
    cells, kept = np.unique(cells, return_index=True)
    distances = np.r_[np.zeros(size), distances, distances][kept]
    rows, columns = np.divmod(cells, size)
    order = np.lexsort((distances, rows))
    offsets = offsets_of(np.bincount(rows))
    return sparse.csr_matrix((distances[order], columns[order], offsets), graph.shape)
