"""A distance matrix whose outside values may not fit one request."""

import dataclasses
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from warpkin import _arrays, _streams
from warpkin._arrays import Batch
from warpkin._options import Fields
from warpkin.errors import ConflictError, ShapeError
from warpkin.results import DistanceMatrix

Side: TypeAlias = list[Fields] | None


def _runs(batch: Batch | None, argument: str) -> list[Batch | None]:
    if batch is None:
        return [None]
    if len(batch) == 0:
        raise ShapeError(f"{argument} is empty; leave it out for all stored series")
    if names := _arrays.names_of(batch):
        batch = [_arrays.named(series, names) for series in batch]
    return [batch[run] for run in _streams.slices(batch, _streams.MOST_BYTES, 1)]


def _side(run: Batch | None) -> Side:
    return None if run is None else [_streams.item_fields(item) for item in run]


def in_tiles(
    rows: Batch | None, columns: Batch | None, fetch: Callable[[Side, Side], DistanceMatrix]
) -> DistanceMatrix:
    column_runs = _runs(columns, "columns")
    tiles = [
        [fetch(_side(row_run), _side(column_run)) for column_run in column_runs]
        for row_run in _runs(rows, "rows")
    ]
    if len(tiles) == len(column_runs) == 1:
        return tiles[0][0]
    for line in tiles:
        for tile, top in zip(line, tiles[0], strict=True):
            expected = (line[0].row_ids, top.column_ids, tiles[0][0].settings)
            if (tile.row_ids, tile.column_ids, tile.settings) != expected:
                raise ConflictError("the collection changed while the matrix was computed")
    return dataclasses.replace(
        tiles[0][0],
        distances=np.block([[tile.distances for tile in line] for line in tiles]),
        row_ids=[id for line in tiles for id in line[0].row_ids],
        column_ids=[id for tile in tiles[0] for id in tile.column_ids],
    )
