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


def _blocks(batch: Batch | None, argument: str) -> list[Batch | None]:
    """One side of the matrix, in blocks that each fit a request. None is all stored series."""
    if batch is None:
        return [None]
    if len(batch) == 0:
        raise ShapeError(f"{argument} is empty; leave it out for all stored series")
    names = _arrays.names_of(batch)
    if names:
        batch = [_arrays.named(series, names) for series in batch]
    return [batch[run] for run in _streams.slices(batch, _streams.MOST_BYTES, 1)]


def _side(block: Batch | None) -> Side:
    return None if block is None else [_streams.item_fields(item) for item in block]


def in_tiles(
    rows: Batch | None, columns: Batch | None, fetch: Callable[[Side, Side], DistanceMatrix]
) -> DistanceMatrix:
    """Fetches a tile for each block of rows and block of columns, and joins the tiles."""
    column_blocks = _blocks(columns, "columns")
    tiles = [
        [fetch(_side(row_block), _side(column_block)) for column_block in column_blocks]
        for row_block in _blocks(rows, "rows")
    ]
    if len(tiles) == len(column_blocks) == 1:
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
