"""Times in all their forms: their order, and how they travel, as numbers or as seconds in UTC."""

import datetime
import numbers
import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from warpkin import _arrays, _dates, _zones
from warpkin._arrays import Array
from warpkin._dates import Reading
from warpkin._options import Fields
from warpkin._packed import DOUBLE, Floats
from warpkin._schema import Message, enum_name, enum_number
from warpkin.errors import DataTypeError, InvalidArgumentError, ShapeError

Time: TypeAlias = float | str | datetime.date | np.datetime64

_EPOCH = np.datetime64(0, "us")
_UNITS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_LAST_SECOND = 253_402_300_799  # Of the year 9999.
_FORMAT_ADVICE = (
    'pass time_format to from_long or append, such as "%d/%m/%Y" or "%m/%d/%y %H:%M", '
    "or convert the times with pandas.to_datetime(times, format=...)"
)
_ROWS_ADVICE = "To take the rows as they stand, leave the times out (time=None in from_long)"


@dataclass(frozen=True)
class Spelling:
    """The arguments `time_format`, `time_unit` and `time_zone`."""

    format: str | None = None
    unit: str | None = None
    zone: str | datetime.tzinfo | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.unit not in _UNITS_IN_A_SECOND:
            raise InvalidArgumentError(
                f"time_unit must be one of {list(_UNITS_IN_A_SECOND)}, and is {self.unit!r}"
            )


UNSTATED = Spelling()


def _column(times: Any) -> Reading:
    """Any container of times as one array, which may still hold objects or text."""
    dtype = getattr(times, "dtype", None)
    zoned = getattr(dtype, "tz", None) is not None
    if zoned:
        array = np.asarray(times, f"datetime64[{getattr(dtype, 'unit', 'ns')}]")
    elif hasattr(dtype, "freq"):
        array = np.asarray(times.array.to_timestamp() if hasattr(times, "array") else times)
    else:
        array = np.asarray(times)
    if array.ndim != 1:
        raise ShapeError(f"times must have one axis, and is shaped {array.shape}")
    if array.dtype.kind == "O":
        missing = np.array([type(each) is not str and _arrays.is_missing(each) for each in array])
    else:
        missing = np.isnan(array) if array.dtype.kind in "fmM" else np.zeros(len(array), bool)
    if isinstance(times, np.ma.MaskedArray):
        missing |= times.mask
    if missing.any():
        raise InvalidArgumentError(
            f"the time at position {missing.argmax()} is missing; fill it in, or drop that row"
        )
    return Reading(array, zoned)


def _moment(value: Any) -> datetime.datetime:
    if hasattr(value, "to_timestamp"):
        value = value.to_timestamp()
    if isinstance(value, datetime.datetime):
        return value
    if isinstance(value, datetime.date | np.datetime64):
        moment: datetime.datetime = np.datetime64(value, "us").item()
        return moment
    raise DataTypeError(f"the times must be all numbers, all dates or all text; one is {value!r}")


def _of_texts(texts: list[str], spelling: Spelling) -> list[Reading]:
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    found = _dates.readings(list(places), spelling.format)
    if not found:
        odd = next((text for text in places if not _dates.readings([text])), None)
        fault = f"the time {odd!r} is neither a number nor a date"
        if odd is None:
            fault = f"the times are not all spelled like {texts[0]!r}"
        raise DataTypeError(f"{fault}; {_FORMAT_ADVICE}. {_ROWS_ADVICE}")
    rows = np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))
    return [reading._replace(values=reading.values[rows]) for reading in found]


def _readings(column: Reading, spelling: Spelling) -> list[Reading]:
    kind = column.values.dtype.kind
    if kind in "iu" and spelling.format:
        return _of_texts(list(map(str, column.values.tolist())), spelling)
    if kind not in "OUST" or len(column.values) == 0:
        return [column]
    items = column.values.tolist()
    types = set(map(type, items))

    def all_are(kinds: Any) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if all_are(str):
        return _of_texts(items, spelling)
    if all_are(str | bytes | datetime.time):
        return _of_texts(list(map(_arrays.text, items)), spelling)
    if all_are(datetime.timedelta | np.timedelta64):
        return [Reading(np.array(items, "timedelta64[us]"))]
    if all_are(numbers.Integral):
        return [Reading(np.array(list(map(int, items))))]
    if all_are(numbers.Number):
        return [Reading(np.array(items, DOUBLE))]
    return [_dates.of_moments(list(map(_moment, items)))]


def _from_epoch(counts: Array, unit: str) -> Array:
    per_second = _UNITS_IN_A_SECOND[unit]
    if np.any(abs(counts.astype(DOUBLE)) > min(_LAST_SECOND * per_second, 9e18)):
        raise InvalidArgumentError(f"in the time_unit {unit!r}, the times lie past the year 9999")
    if counts.dtype.kind == "f":
        counts = np.rint(counts.astype(DOUBLE) * (_dates.SECOND / per_second))
        unit = "us"
    return counts.astype(np.int64).view(f"datetime64[{unit}]")


def _apply_spelling(reading: Reading, same: Array, spelling: Spelling, exact: bool) -> Reading:
    """Applies the unit and the zone. `same` tells whether each row's successor is of its series.

    Where times lack their day or year, a step back of over half of one begins the next.
    """
    values = reading.values
    if reading.cycle:
        steps = np.diff(values) * same
        if np.any(steps > reading.cycle // 2):  # As long a step forward may be one back.
            return reading
        turns = np.cumsum(np.append(False, steps < -reading.cycle // 2))
        return reading._replace(values=values + turns * reading.cycle)
    if values.dtype.kind in "iuf" and spelling.unit:
        return Reading(_from_epoch(values, spelling.unit), zoned=True)
    if values.dtype.kind == "M" and spelling.zone and not reading.zoned:
        return Reading(_zones.to_utc(values, same, spelling.zone, exact), zoned=True)
    return reading


def _read(times: Any, series: Array, spelling: Spelling, exact: bool) -> Reading:
    """The only possible reading, or the only one that leaves each series in order.

    `series` numbers the series of each row, and never falls. Unless the times must be `exact`,
    readings that put the rows in the same order count as one.
    """
    column = times if isinstance(times, Reading) else _column(times)
    same = series[1:] == series[:-1]
    found, faults = [], []
    for reading in _readings(column, spelling):
        try:
            found.append(_apply_spelling(reading, same, spelling, exact))
        except InvalidArgumentError as fault:
            faults.append(fault)
    if faults and not any(_is_sorted(each.values, same) for each in found):
        raise faults[0]
    if len(found) == 1 and not found[0].cycle:
        return found[0]
    example = column.values[0]
    in_order = [each for each in found if _is_sorted(each.values, same)]
    if not in_order and all(each.cycle for each in found):
        raise InvalidArgumentError(
            f"times such as {str(example)!r} lack their day or year, and are out of order. If they "
            f'all lie in one, pass from_long their time_format, such as "%H:%M". {_ROWS_ADVICE}'
        )
    found = in_order or found
    outcomes = [each.values if exact else np.lexsort((each.values, series)) for each in found]
    if any(each.dtype != outcomes[0].dtype or np.any(each != outcomes[0]) for each in outcomes):
        raise InvalidArgumentError(
            f"times such as {str(example)!r} can be read in several ways; {_FORMAT_ADVICE}"
        )
    return found[0]


def _is_sorted(values: Array, same: Array) -> bool:
    return not np.any(same & (values[1:] < values[:-1]))


def _sorting(reading: Reading, series: Array, row_names: Any = None) -> Array | slice:
    """What puts the rows in time order. Two of one series may not have the same time."""
    values = reading.values
    same = series[1:] == series[:-1]
    if not np.any(same & (values[1:] <= values[:-1])):
        return slice(None)
    if values.dtype.kind == "M" and not reading.zoned:
        _zones.refuse_repeated_hour(values, same)
    rows: Array = np.lexsort((values, series))
    repeats = rows[1:][same & (values[rows[1:]] == values[rows[:-1]])]
    if len(repeats):
        row = repeats[0] if row_names is None else row_names[repeats[0]]
        raise InvalidArgumentError(
            f"row {row} repeats a time of its series. If the rows are of several series, pass "
            f"warpkin.from_long every column that tells them apart as its id. {_ROWS_ADVICE}"
        )
    return rows


def order(times: Any) -> Array | slice:
    """What puts the points of one series in time order."""
    series = np.zeros(len(times), np.int8)
    return _sorting(_read(times, series, UNSTATED, exact=False), series)


def order_within(times: Any, series: Array, spelling: Spelling, row_names: Any) -> Array:
    """The rows by the number of their series, and then by time. `times` may be None."""
    series = series.astype(np.min_scalar_type(series.max(initial=0)))  # Small ones sort faster.
    rows = np.argsort(series, kind="stable")
    if times is None:
        return rows
    column = _column(times)
    column = column._replace(values=column.values[rows])
    try:
        reading = _read(column, series[rows], spelling, exact=False)
    except DataTypeError:
        if not getattr(times.dtype, "ordered", False):
            raise
        reading = Reading(times.array.codes[rows])  # Categories that state their own order.
    ordered: Array = rows[_sorting(reading, series[rows], row_names[rows])]
    return ordered


def _doubles(times: Array, advice: str) -> tuple[Floats, str]:
    """Rising times as they travel, and their clock."""
    if times.dtype.kind == "M":
        return (times.astype("datetime64[us]", copy=False).view(np.int64)) / _dates.SECOND, "utc"
    if times.dtype.kind == "m":
        return times / np.timedelta64(1, "s"), "numbers"
    doubles = _arrays.real_array(times, "times").astype(DOUBLE, copy=False)
    large = len(times) > 0 and max(-doubles[0], doubles[-1]) >= _arrays.EXACT_INTEGERS
    if large:
        for time in times.tolist():
            if float(time) != time:
                raise InvalidArgumentError(f"a float64 would round the time {time}; {advice}")
    return doubles, "numbers"


def encode(times: Any, spelling: Spelling, sort: bool) -> tuple[Floats, str, Array | slice]:
    """A recording's times as numbers, their clock, and what puts the points in their order."""
    column = _column(times)
    series = np.zeros(len(column.values), np.int8)
    reading = _read(column, series, spelling, exact=True)
    if reading.cycle or (spelling.format and not re.search("%[YyGcx]", spelling.format)):
        raise InvalidArgumentError(
            f"times such as {str(column.values[0])!r} lack their day or year, so a later append "
            "could not be placed; give whole dates or numbers, or leave the times out"
        )
    rows = _sorting(reading, series)
    if not sort and not isinstance(rows, slice):
        raise InvalidArgumentError(
            "times must rise; to have the points sorted, pass them as a pandas Series or frame "
            'whose index holds the times and is named "time"'
        )
    advice = 'pass time_unit="ns" if it counts nanoseconds since 1970, or subtract a fixed start'
    doubles, clock = _doubles(reading.values[rows], advice)
    if clock == "utc" and np.any(doubles[1:] == doubles[:-1]):
        raise InvalidArgumentError(
            "dates are kept to the microsecond, and two of these lie in the same one; "
            "pass numbers, such as the nanoseconds since the start of the recording"
        )
    return doubles, clock, rows


def decode(times: Floats, clock: int) -> Array:
    """Moments come back as datetime64 in UTC, to the microsecond."""
    if enum_name("Clock", clock) != "utc":
        return times
    moments: Array = _EPOCH + np.rint(times * 1e6).astype("timedelta64[us]")
    return moments


def decode_fields(messages: list[Message], *fields: str) -> list[list[Any]]:
    """A column for each optional time of messages that have a `clock`. An unset one is None."""
    clocks = [message.clock for message in messages]
    columns: list[list[Any]] = [[None] * len(messages) for _ in fields]
    for clock in set(clocks) - {0}:
        for field, column in zip(fields, columns, strict=True):
            rows = [
                row
                for row, message in enumerate(messages)
                if clocks[row] == clock and message.HasField(field)
            ]
            times = np.array([getattr(messages[row], field) for row in rows])
            for row, time in zip(rows, decode(times, clock), strict=True):
                column[row] = time
    return columns


def time_range(from_time: Time | None, to_time: Time | None) -> Fields | None:
    fields: Fields = {}
    for name, end in (("from_time", from_time), ("to_time", to_time)):
        if end is None:
            continue
        readings = _readings(_column([end]), UNSTATED)
        first = readings[0].values
        if isinstance(end, str | datetime.time) and (
            first.dtype.kind != "M" or any(each.cycle or each.values != first for each in readings)
        ):
            raise DataTypeError(f'{name} is {end!r}; pass a number, or a date as in "2024-01-31"')
        doubles, clock = _doubles(first, "pass a date if the recording has a time_unit")
        fields[name] = doubles[0]
        if clock == "utc":
            fields["clock"] = enum_number("Clock", clock, "the clock")
    return fields or None
