"""Clustering a collection's series."""

from __future__ import annotations

from typing import TYPE_CHECKING

from warpkin import _options, _tags, filters, results
from warpkin._handle import Handle
from warpkin._options import ComparisonOptions
from warpkin._progress import Watcher
from warpkin._schema import enum_number
from warpkin.filters import Filter
from warpkin.results.clusters import read_clustering

if TYPE_CHECKING:
    from typing_extensions import Unpack

_NOTHING = (filters.label == "") & (filters.label != "")


class Clusterable(Handle):
    """The part of a `Collection` that finds clusters."""

    @_options.keywords(ComparisonOptions)
    def cluster(
        self,
        clusters: int | None = None,
        *,
        method: str | None = None,
        where: Filter | str | None = None,
        tag: str | None = None,
        snn: int | None = None,
        seed: int = 0,
        progress: Watcher = False,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Clustering:
        """Divides the series into so many `clusters`; by default it chooses their number.

        `method` is "snn", the default, or "kmeans". `snn` is the size of a neighbourhood,
        which is otherwise chosen. `tag` stores each series' cluster under that key.
        """
        fields = {
            "cluster_count": clusters,
            "method": enum_number("ClusterMethod", method, "method"),
            "filter": filters.encode(where),
            "comparison": _options.comparison(comparison),
            "s": snn,
            "seed": seed,
        }
        if tag is not None:  # A read-only key or a bad name is refused before the long work.
            self.relabel(where=_NOTHING, tags={tag: 0})
        found = read_clustering([*self._long_replies("Cluster", progress, **fields)])
        if tag is not None:
            numbers = zip(found.ids, found.memberships.tolist(), strict=True)
            self.relabel(
                {id: {_tags.COLUMN_PREFIX + tag: number} for id, number in numbers},
                ignore_missing=True,
            )
        return found
