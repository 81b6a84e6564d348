"""Motifs and anomalies, among series or the stretches of recordings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from warpkin import _options, _times, filters, results
from warpkin._handle import Handle
from warpkin._options import ComparisonOptions, Fields
from warpkin._progress import Watcher
from warpkin._schema import Message
from warpkin._times import Time
from warpkin.errors import DataTypeError
from warpkin.filters import Filter
from warpkin.results.discovery import read_anomalies, read_motifs

if TYPE_CHECKING:
    from typing_extensions import Unpack


class DiscoveryOptions(ComparisonOptions, total=False):
    """Which items take part, and how they are compared. Series take only `where` of these."""

    where: Filter | str | None
    length: int | None  # The points in a stretch. Default: chosen from the data's period.
    spacing: int | str | None  # As for `find`, like the inclusive range that follows.
    from_time: Time | None
    to_time: Time | None
    from_position: int | None
    to_position: int | None


def _scope(given: Any) -> Fields:
    """The fields that a request shares with its reference, from a dict."""
    return {
        "filter": filters.encode(given.get("where")),
        "times": _times.time_range(given.get("from_time"), given.get("to_time")),
        "from_position": given.get("from_position"),
        "to_position": given.get("to_position"),
    }


@dataclass(frozen=True, eq=False)
class Reference:
    """Data that is known to be normal: part of a `collection`, by default of the searched one."""

    collection: Handle | str | None = None
    _: KW_ONLY
    where: Filter | str | None = None
    from_time: Time | None = None
    to_time: Time | None = None
    from_position: int | None = None
    to_position: int | None = None

    def _fields(self) -> Fields:
        name = self.collection.name if isinstance(self.collection, Handle) else self.collection
        if not isinstance(name, str | None):
            raise DataTypeError("a reference is a collection, its name, or a warpkin.Reference")
        return {"reference_collection": name, "reference": _scope(vars(self))}


class Discoverable(Handle):
    """The items of a collection are its series, or the gap-free stretches of its recordings."""

    @_options.keywords(DiscoveryOptions)
    def motifs(
        self,
        k: int = 1,
        *,
        occurrences: int = 0,
        occurrence_distance: float | None = None,
        progress: Watcher = False,
        **options: Unpack[DiscoveryOptions],
    ) -> results.Motifs:
        """The `k` closest pairs: of series, or of stretches of `length` points that do not clash.

        Each comes with up to so many other `occurrences` within `occurrence_distance` of its first
        item, which is by default twice the pair's distance.
        """
        fields = {"k": k, "occurrences": occurrences, "occurrence_distance": occurrence_distance}
        return read_motifs(self._discover("FindMotifs", options, progress, fields))

    @_options.keywords(DiscoveryOptions)
    def anomalies(
        self,
        k: int = 1,
        *,
        neighbor: int = 1,
        reference: Reference | Handle | str | None = None,
        progress: Watcher = False,
        **options: Unpack[DiscoveryOptions],
    ) -> results.Anomalies:
        """The `k` series, or stretches of `length` points, farthest from their nearest neighbour.

        With `neighbor=2` the second nearest counts, so what happened twice still shows. With a
        `reference`, a collection or a part of one, neighbours come only from there.
        """
        fields: Fields = {"k": k, "neighbor": neighbor}
        if reference is not None:
            part = reference if isinstance(reference, Reference) else Reference(reference)
            fields |= part._fields()
        return read_anomalies(self._discover("FindAnomalies", options, progress, fields))

    def _discover(
        self, method: str, options: DiscoveryOptions, progress: Watcher, fields: Fields
    ) -> Sequence[Message]:
        spacing = options.get("spacing")
        fields = fields | _scope(options)
        fields |= {
            "comparison": _options.comparison(options, DiscoveryOptions),
            "length": options.get("length"),
            "spacing": None if spacing is None else str(spacing),
        }
        return self._long_replies(method, progress, **fields)
