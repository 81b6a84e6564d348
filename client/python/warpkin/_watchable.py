"""The calls of `Recordings` that begin a watch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from warpkin import _input, _options, _streams, filters
from warpkin._arrays import ManySeries
from warpkin._discovering import Discoverable
from warpkin._options import ComparisonOptions
from warpkin._patterns import Stretch
from warpkin.filters import Filter
from warpkin.watch import Skipped, Watch

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Watchable(Discoverable):
    @_options.keywords(ComparisonOptions)
    def watch(
        self,
        pattern: ArrayLike | Stretch,
        max_distance: float,
        *,
        spacing: int | str | None = None,
        where: Filter | str | None = None,
        from_start: bool = False,
        cursor: bytes | None = None,
        skip_expired: bool = False,
        on_skip: Callable[[Skipped], None] | None = None,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> Watch:
        """An iterator of the matches within `max_distance`, as points arrive in any recording.

        It begins at `cursor`, from an earlier watch with the same arguments. Without one it begins
        at each recording's present end, or at its first point with `from_start`.

        If points expire before the watch reaches them it ends with an error, unless `skip_expired`.
        `on_skip` is told of the stretches that expiry has cost; by default they are logged.
        """
        return self.watch_batch(
            [pattern],
            max_distance,
            spacing=spacing,
            where=where,
            from_start=from_start,
            cursor=cursor,
            skip_expired=skip_expired,
            on_skip=on_skip,
            channel_names=channel_names,
            pruning=pruning,
            **comparison,
        )

    @_options.keywords(ComparisonOptions)
    def watch_batch(
        self,
        patterns: ManySeries | Iterable[Any],
        max_distance: float,
        *,
        spacing: int | str | None = None,
        where: Filter | str | None = None,
        from_start: bool = False,
        cursor: bytes | None = None,
        skip_expired: bool = False,
        on_skip: Callable[[Skipped], None] | None = None,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> Watch:
        """`watch` for many patterns, which is much cheaper than a watch for each."""
        names = self._names(channel_names)
        many = _input.read_many(patterns, "pattern", names, reference=Stretch)
        batch = many.batch
        fields = {
            "collection": self.name,
            "max_distance": max_distance,
            "spacing": None if spacing is None else str(spacing),
            "comparison": _options.comparison(comparison),
            "filter": filters.encode(where),
            "from_start": from_start,
            "skip_expired": skip_expired,
            "pruning": _options.pruning(pruning),
        }
        request = b"".join(_streams.queries("WatchRequest", fields, "patterns", batch))
        with self._explaining_axes(batch):
            return Watch(self._connection, request, many.ids(), cursor, on_skip)
