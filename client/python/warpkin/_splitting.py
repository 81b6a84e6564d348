"""Recordings as the days or windows of a collection. The server cuts them."""

import dataclasses
import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from warpkin import _arrays, _frames, _input, _options, _streams, filters, results
from warpkin._appending import Piece, read_points, requests_for, unpacked
from warpkin._discovering import Discoverable
from warpkin._schema import enum_number
from warpkin._tags import Tags
from warpkin.errors import InvalidArgumentError
from warpkin.filters import Filter
from warpkin.recordings import Recordings
from warpkin.results.split import read_split

_OFFSET = re.compile(r":\d\d(\.\d+)? ?[+-](?!00:?00$|00$)\d\d(:?\d\d)?$")


def _zone_name(zone: str | datetime.tzinfo) -> str:
    """As the server takes it."""
    if isinstance(zone, str):
        return zone
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name:
        return str(name)
    if zone.utcoffset(None) is None:
        raise InvalidArgumentError(f'the zone {zone!r} has no name; pass time_zone="Europe/Oslo"')
    offset = datetime.datetime(2000, 1, 1, tzinfo=zone).isoformat()[-6:]
    return "UTC" if offset == "+00:00" else offset


def _zone_of(times: Any) -> str:
    """The zone that the times themselves are in."""
    zone = getattr(getattr(times, "dtype", None), "tz", None)
    if zone is not None:
        return _zone_name(zone)
    if times is None or np.asarray(times).dtype.kind not in "OU":
        return "UTC"
    zones = {getattr(time, "tzinfo", None) for time in times}
    if None not in zones and len(names := {_zone_name(zone) for zone in zones if zone}) == 1:
        return names.pop()
    if any(_OFFSET.search(str(time)) for time in times):
        raise InvalidArgumentError(
            "the times have offsets from UTC, which do not say when each day begins; pass the "
            'time_zone whose days are meant, such as "Europe/Oslo" or "UTC"'
        )
    return "UTC"


def _pieces(source: Any, template: Piece) -> list[Piece]:
    """`template` has the call's arguments, and the id "" if there is none."""
    source = _frames.adopt(source)
    if isinstance(source, Piece):
        return [source]
    if isinstance(source, results.Recording):
        source = {template.id or source.info.id: source}
    if isinstance(source, list | tuple) and source and isinstance(source[0], Piece):
        return list(source)
    if isinstance(source, Mapping):
        by_id = source.items()
    elif _arrays.is_frame(source) and template.id in source.columns:
        groups = source.groupby(template.id, sort=False, dropna=False, observed=True)
        by_id = {id: rows.drop(columns=[template.id]) for id, rows in groups}.items()
    else:
        by_id = {template.id or _arrays.text(getattr(source, "name", None)) or "0": source}.items()
    return [dataclasses.replace(template, id=_arrays.text(id), values=each) for id, each in by_id]


def _step_number(step: Any) -> float | None:
    if isinstance(step, str | datetime.timedelta | np.timedelta64):
        return _options.seconds(step)
    return None if step is None else float(step)


class SplitTarget(Discoverable):
    """The part of a `Collection` that takes recordings."""

    def split(
        self,
        source: Any,
        size: int | str,
        *,
        time_zone: str | datetime.tzinfo | None = None,
        missing: str | None = None,
        time_step: float | str | datetime.timedelta | None = None,
        replace: bool = False,
        ids: Iterable[Any] | None = None,
        where: Filter | str | None = None,
        id: str = "",
        times: ArrayLike | str | None = None,
        label: object = None,
        tags: Tags | None = None,
        channel_names: Sequence[str] | None = None,
        time_format: str | None = None,
        time_unit: str | None = None,
    ) -> results.Split:
        """Stores a series for each window of `source`, and creates the collection if need be.

        `size` is a duration such as "1d", "6h" or "1w", or a number of points. Days and hours are
        those of `time_zone`: by default the zone of the data's times, or else UTC. A window that
        lacks values or rows is left out, unless `missing` is "interpolate" or "skip". The result
        names all that were left out. Windows that are stored already stay as they are.

        `source` is stored `Recordings`, which `ids` or `where` may narrow. Or it is data, which is
        not stored itself: what `Recordings.append` takes, with the same further arguments; a dict
        of such by id; a frame with the recordings' ids in the column `id`; or a list of `Piece`.
        """
        zone = None if time_zone is None else _zone_name(time_zone)
        first = self._write_fields(replace)
        parts: list[Iterable[bytes]] = []
        if isinstance(source, Recordings):
            names = None if ids is None else _arrays.texts(ids, "ids")
            if names == []:
                raise InvalidArgumentError("ids is empty; leave it out to split all recordings")
            first["source"] = {
                "collection": source.name,
                "ids": names,
                "filter": filters.encode(where),
            }
        elif ids is not None or where is not None:
            raise InvalidArgumentError("ids and where choose among stored recordings; see id")
        else:
            spelling = (time_format, time_unit, time_zone)
            template = Piece(id, (), times, None, label, tags, channel_names, *spelling)
            zones = set()
            for piece in map(unpacked, _pieces(source, template)):
                piece = dataclasses.replace(piece, time_zone=piece.time_zone or time_zone)
                points = read_points(piece, self._names(piece.channel_names))
                if points.times is None and not _input.is_pandas(piece.values):
                    self._refuse_swapped_axes([points.values])
                zones.add(zone or _zone_name(piece.time_zone or _zone_of(points.given_times)))
                parts.append(requests_for(piece, points, piece.start, "SplitRequest"))
            if len(zones) > 1:
                raise InvalidArgumentError(f"the times are in {sorted(zones)}; pass one time_zone")
            zone = zones.pop() if zones else zone
        first["rule"] = {
            "size": str(size),
            "time_zone": zone,
            "missing": enum_number("Missing", missing, "missing"),
            "time_step": _step_number(time_step),
        }
        pieces = _streams.gathered(request for part in parts for request in part)
        requests = _streams.transaction("SplitRequest", first, pieces)
        return read_split(self._connection.upload("Split", requests))
