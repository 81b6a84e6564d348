"""Local clocks, which skip an hour in spring and repeat one in autumn.

Times are datetime64, in the rows' order. `same[i]` says that rows i and i + 1 are of one series.
"""

import datetime
import zoneinfo

import numpy as np

from warpkin._arrays import Array
from warpkin.errors import InvalidArgumentError

_HOUR = np.timedelta64(1, "h")


def _zone(name: str | datetime.tzinfo) -> datetime.tzinfo:
    if isinstance(name, datetime.timezone):
        return name
    try:
        if isinstance(name, str) and name.startswith(("+", "-")):
            return datetime.datetime.strptime(name, "%z").tzinfo or datetime.timezone.utc
        return datetime.timezone.utc if name == "UTC" else zoneinfo.ZoneInfo(str(name))
    except (LookupError, ValueError, OSError):
        raise InvalidArgumentError(
            f'time_zone must be a name such as "Europe/Oslo", and is {name!r}'
        ) from None


def _offsets(times: Array, zone: datetime.tzinfo, fold: int) -> Array:
    """From UTC, before a change of the clocks or, with `fold`, after it."""
    moments = times.astype("datetime64[us]").tolist()
    offsets = [zone.utcoffset(moment.replace(fold=fold)) for moment in moments]
    return np.array(offsets, "timedelta64[s]")


def _both_offsets(times: Array, zone: datetime.tzinfo) -> tuple[Array, Array]:
    """Only the times of a day on which the clocks change are looked up one by one."""
    days, day_of = np.unique(times.astype("datetime64[D]"), return_inverse=True)
    morning = _offsets(days, zone, 0)
    changing = (morning != _offsets(days + np.timedelta64(1, "D"), zone, 1))[day_of]
    before, after = morning[day_of], morning[day_of]
    before[changing] = _offsets(times[changing], zone, 0)
    after[changing] = _offsets(times[changing], zone, 1)
    return before, after


def _newest_first(times: Array, same: Array) -> bool:
    return bool(2 * np.sum(same & (times[1:] < times[:-1])) > np.sum(same))


def to_utc(times: Array, same: Array, name: str | datetime.tzinfo, exact: bool) -> Array:
    """In a repeated hour, the rows from the step back on are its second pass.

    If there is no such step the pass is unknown, which matters only if the times must be `exact`.
    """
    if _newest_first(times, same):
        return to_utc(times[::-1], same[::-1], name, exact)[::-1]
    before, after = _both_offsets(times, _zone(name))
    skipped = before < after
    if skipped.any():
        raise InvalidArgumentError(
            f"the clocks of {name} skip {times[skipped][0]}; pass the time_zone that these times "
            'are in, which is "UTC" for a clock that never changes'
        )
    series = np.concatenate([[0], np.cumsum(~same)])
    twice = np.flatnonzero(before > after)
    apart = (np.diff(series[twice]) > 0) | (abs(np.diff(times[twice])) > 24 * _HOUR)
    for rows in np.split(twice, np.flatnonzero(apart) + 1) if len(twice) else []:
        back = np.flatnonzero(times[rows[1:]] <= times[rows[:-1]])
        if len(back) > 1 or (exact and len(back) == 0) or np.any(np.diff(rows) > 1):
            raise InvalidArgumentError(
                f"the clocks of {name} show {times[rows[0]]} twice, and the order of the rows does "
                "not say which is meant; give the times their offsets, as in 02:30+01:00"
            )
        if len(back):
            second_pass = rows[back[0] + 1 :]
            before[second_pass] = after[second_pass]
    utc: Array = times - before
    return utc


def refuse_repeated_hour(times: Array, same: Array) -> None:
    """Times without a zone that are nearly all in order must not step back where clocks do."""
    if _newest_first(times, same):
        times, same = times[::-1], same[::-1]
    back = np.flatnonzero(same & (times[1:] <= times[:-1]))
    hours = (times[back] - times[back].astype("datetime64[D]")) // _HOUR
    rows = back[(times[back] - times[back + 1] < _HOUR) & ((hours < 5) | (hours >= 22))]
    if len(rows) == 0 or len(back) - len(rows) > len(times) / 100:
        return
    rows = rows[np.unique(times[rows].astype("datetime64[h]"), return_index=True)[1]]
    for zone in map(zoneinfo.ZoneInfo, zoneinfo.available_timezones()):
        for row in rows[_offsets(times[rows], zone, 0) > _offsets(times[rows], zone, 1)]:
            raise InvalidArgumentError(
                f"the time after {times[row]} is {times[row + 1]}, as when local clocks go back; "
                'pass time_zone to from_long or append, such as "Europe/Oslo", or "UTC" for a '
                'clock that never changes. In pandas, use tz_localize(zone, ambiguous="infer")'
            )
