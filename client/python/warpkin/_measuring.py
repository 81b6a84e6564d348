"""Distances between given series: of a pair, and as a matrix."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from warpkin import _arrays, _input, _matrix, _options, _streams, filters, results
from warpkin._arrays import Queries, Query
from warpkin._frames import Many
from warpkin._handle import Handle
from warpkin._options import ComparisonOptions, DistanceOptions
from warpkin._packed import count_doubles, series_values
from warpkin._progress import Reporter, Watcher
from warpkin.errors import InvalidArgumentError
from warpkin.filters import Filter
from warpkin.results import common, search

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _with_own_ids(ids: list[str], side: Many | None) -> list[str]:
    """Outside values get the ids that they came with."""
    own = None if side is None else side.ids()
    if own is None:
        return ids
    return [id or key for id, key in zip(ids, _arrays.texts(own, "ids"), strict=True)]


class Measurable(Handle):
    """The part of a `Collection` that measures given series."""

    @_options.keywords(DistanceOptions)
    def distance(
        self,
        a: Query,
        b: Query,
        *,
        path: bool = False,
        shared_ids: bool = False,
        channel_names: Sequence[str] | None = None,
        **distance: Unpack[DistanceOptions],
    ) -> results.Distance:
        """One pair's distance, with its warping path or its shared neighbours if asked."""
        names = self._names(channel_names)
        pair = [_input.one_query(a, "a", names), _input.one_query(b, "b", names)]
        first, second = map(_streams.item_fields, pair)
        fields = {"path": path, "shared_ids": shared_ids, **_options.distance(distance)}
        with self._explaining_axes(pair):
            reply = self._call("Distance", a=first, b=second, **fields)
        snn = reply.HasField("snn")
        return results.Distance._read(
            reply,
            shared=reply.shared if snn else None,
            shared_ids=reply.shared_ids[:] if shared_ids else None,
            path=search.read_paths([reply.path.SerializeToString()])[0] if path else None,
            report=common.read_report(reply.report) if snn else None,
            **common.read_echo(reply),
        )

    @_options.keywords(DistanceOptions)
    def distance_matrix(
        self,
        rows: Queries | None = None,
        columns: Queries | None = None,
        *,
        ids: Iterable[Any] | None = None,
        where: Filter | str | None = None,
        channel_names: Sequence[str] | None = None,
        progress: Watcher = False,
        **distance: Unpack[DistanceOptions],
    ) -> results.DistanceMatrix:
        """All distances between two sets. Each defaults to the stored series that match.

        What is given keeps its order, and the rest is in id order. `ids` is short for the same
        stored series as both sets.
        """
        if ids is not None:
            if rows is not None or columns is not None:
                raise InvalidArgumentError("give ids, or rows and columns, and not both")
            rows = columns = _arrays.texts(ids, "ids")
        fields = _options.distance(distance) | {"filter": filters.encode(where)}
        names = self._names(channel_names)
        down, across = (
            None if side is None else _input.read_many(side, noun, names, reference=str)
            for side, noun in ((rows, "row"), (columns, "column"))
        )
        row_batch, column_batch = (None if side is None else side.batch for side in (down, across))

        def fetch(rows: _matrix.Side, columns: _matrix.Side) -> results.DistanceMatrix:
            request = fields | {"collection": self.name, "rows": rows, "columns": columns}
            replies = []
            height = width = done = 0
            with self._connection.download("DistanceMatrix", **request) as stream:
                for reply in reporter.without_progress(stream):
                    replies.append(reply)
                    if not progress:
                        continue
                    height += len(reply.row_ids)
                    width += len(reply.column_ids)
                    done += count_doubles(reply.distances)
                    if done:
                        reporter.report("distances", done, height * width)
            return search.read_matrix(replies)

        given = [side for side in (row_batch, column_batch) if side is not None]
        with Reporter(progress) as reporter, self._explaining_axes(*given):
            matrix = _matrix.in_tiles(row_batch, column_batch, fetch)
        return dataclasses.replace(
            matrix,
            row_ids=_with_own_ids(matrix.row_ids, down),
            column_ids=_with_own_ids(matrix.column_ids, across),
        )

    @_options.keywords(ComparisonOptions)
    def prepare(
        self,
        query: Query,
        *,
        channel_names: Sequence[str] | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Prepared:
        """A series resampled and normalised: what distances and paths refer to."""
        item = _input.one_query(query, "the query", self._names(channel_names))
        fields = {
            "query": _streams.item_fields(item),
            "comparison": _options.comparison(comparison),
        }
        with self._explaining_axes([item]):
            reply = self._call("Prepare", **fields)
        values = series_values(reply.values, reply.channels)
        values = _arrays.named(values, reply.settings.channel_names)
        return results.Prepared(values, reply.radius, common.read_settings(reply.settings))
