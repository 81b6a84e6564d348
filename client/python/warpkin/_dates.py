"""Every way to read a column of times that are written as text. `_times` chooses among them."""

import contextlib
import datetime
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from warpkin._arrays import Array
from warpkin.errors import DataTypeError, InvalidArgumentError

SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR
WEEKDAY = re.compile(r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b", re.I)

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:letters]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for letters in (3, 4, 9)
}
# The parts of a date: year, month, day, quarter, ISO week and its weekday. "" is a time of day.
_ORDERS = ("ymd", "dmy", "mdy", "ym", "my", "yq", "qy", "yw", "ywu", "md", "dm", "m", "")
_LEAP_YEAR = 2000
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)
_COUNTED = re.compile(r"([^\W\d]+[ _]?)(\d+)")
_CLOCK = re.compile(
    r"(?:^|(?<=\d)t|[\s,_]+)(\d+):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?\s*([ap]m)?"
    r"\s*(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_PART = re.compile(r"[qw]?\d+|[^\W\d_]+")


class Reading(NamedTuple):
    """Numbers or datetime64. Times that lack their day or year are microseconds of a `cycle`."""

    values: Array
    zoned: bool = False  # Whether the dates said their zone, and are now in UTC.
    cycle: int = 0


class _Stamp(NamedTuple):
    date: str
    clock: int  # Microseconds since midnight, less the zone's offset.
    zoned: bool


def _all_zoned(zoned: set[bool]) -> bool:
    if len(zoned) > 1:
        raise InvalidArgumentError("only some of the times have a zone; give one to all or to none")
    return True in zoned


def of_moments(moments: Sequence[datetime.datetime]) -> Reading:
    zoned = _all_zoned({moment.tzinfo is not None for moment in moments})
    epoch = _EPOCH.replace(tzinfo=datetime.timezone.utc) if zoned else _EPOCH
    ticks = [(moment - epoch) // _MICROSECOND for moment in moments]
    return Reading(np.array(ticks, np.int64).view("datetime64[us]"), zoned)


def _stamp(text: str) -> _Stamp:
    found = _CLOCK.search(text)
    if not found:
        return _Stamp(text, 0, False)
    hour, minute, second, fraction, half, utc, sign, zone_hour, zone_minute = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half and int(hour) <= 12 else int(hour)
    minutes = 60 * hours + int(minute)
    if sign:
        minutes -= int(f"{sign}1") * (60 * int(zone_hour) + int(zone_minute or 0))
    clock = (60 * minutes + int(second or 0)) * SECOND + int(fraction[:6].ljust(6, "0"))
    return _Stamp(text[: found.start()], clock, bool(utc or sign))


@functools.lru_cache(4_096)
def _parts(date: str) -> list[str]:
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", WEEKDAY.sub("", date))
    return _PART.findall(plain)


def _fields(date: str, order: str) -> dict[str, str]:
    """Raises ValueError unless the date has just these parts."""
    if len(order) == 3 and len(date) == 8 and date.isdecimal():
        cuts = (4, 6) if order == "ymd" else (2, 4)
        parts = [date[: cuts[0]], date[cuts[0] : cuts[1]], date[cuts[1] :]]
    else:
        parts = _parts(date)
    fields = dict(zip(order, parts, strict=True))
    if not re.fullmatch(r"\d\d|(1[6-9]|2[01])\d\d", fields.get("y", "00")):
        raise ValueError(date)
    if not all(fields.get(letter, letter).startswith(letter) for letter in "qw"):
        raise ValueError(date)
    if order == "m" and fields["m"] not in _MONTHS:
        raise ValueError(date)
    return fields


def _day(fields: dict[str, str], first_year: int) -> int:
    """Days since 1970. A year of two digits is in the century that starts with `first_year`."""
    year = int(fields.get("y", _LEAP_YEAR))
    if year < 100:
        year = first_year + (year - first_year) % 100
    if "w" in fields:
        date = datetime.date.fromisocalendar(year, int(fields["w"][1:]), int(fields.get("u", 1)))
    elif "q" in fields:
        date = datetime.date(year, 3 * int(fields["q"][1:]) - 2, 1)
    else:
        month = fields.get("m", "1")
        date = datetime.date(year, _MONTHS.get(month) or int(month), int(fields.get("d", 1)))
    return date.toordinal() - _EPOCH.toordinal()


def _first_years(short_years: set[int]) -> list[int]:
    """Where years of two digits may begin, the shortest span first. They end in 1950 to 2049."""
    years = sorted(short_years) or [0]
    lasts = [years[-1], *years[:-1]]
    spans = sorted(((last - first) % 100, last) for first, last in zip(years, lasts, strict=True))
    plausible = spans[:1] if spans[0][0] < 50 else spans
    return [1950 + (last - 50) % 100 - span for span, last in plausible]


def _in_order(stamps: list[_Stamp], order: str) -> Iterator[Reading]:
    """Raises ValueError unless every date can have its parts in this order."""
    _fields(stamps[0].date, order)  # Most orders fail at once.
    dates = {date: _fields(date, order) for date in {stamp.date for stamp in stamps}}
    clocks = np.array([stamp.clock for stamp in stamps], np.int64)
    zoned = _all_zoned({stamp.zoned for stamp in stamps})
    if not order:
        yield Reading(clocks, cycle=DAY)
        return
    short_years = {int(each["y"]) for each in dates.values() if len(each.get("y", "")) == 2}
    for first_year in _first_years(short_years):
        days = {date: _day(fields, first_year) for date, fields in dates.items()}
        ticks = clocks + DAY * np.array([days[stamp.date] for stamp in stamps], np.int64)
        if "y" in order:
            yield Reading(ticks.view("datetime64[us]"), zoned)
        else:
            yield Reading(ticks, cycle=366 * DAY)


def _dated(texts: list[str], orders: Sequence[str] = _ORDERS) -> list[Reading]:
    stamps = [_stamp(text.lower()) for text in texts]
    found: list[Reading] = []
    for order in orders:
        try:
            found += _in_order(stamps, order)
        except InvalidArgumentError:
            raise
        except (ValueError, OverflowError):
            continue
    return found


def _numeric(texts: list[str]) -> list[Reading]:
    """Numbers, unless they are dates such as 20240131. "01.2024" may be either."""
    if all(re.fullmatch(r"(19|20)\d{6}|\d{4}(19|20)\d\d", text) for text in texts):
        dates = _dated(texts, ("ymd", "dmy", "mdy"))
        if dates:
            return dates
    try:
        return [Reading(np.array(list(map(int, texts)), np.int64))]
    except (ValueError, OverflowError):
        numbers = [Reading(np.array(list(map(float, texts))))]
    monthly = all(re.fullmatch(r"\d\d?\.(19|20)\d\d|(19|20)\d\d\.\d\d?", text) for text in texts)
    return numbers + _dated(texts, ("ym", "my")) if monthly else numbers


def _formatted(texts: list[str], time_format: str) -> Reading:
    try:
        moments = [datetime.datetime.strptime(text, time_format) for text in texts]
    except ValueError as error:
        raise DataTypeError(f"time_format does not fit: {error}") from None
    if "%y" in time_format:
        first = _first_years({moment.year % 100 for moment in moments})[0]
        moments = [each.replace(year=first + (each.year - first) % 100) for each in moments]
    return of_moments(moments)


def readings(texts: list[str], time_format: str | None = None) -> list[Reading]:
    """Those that fit all of the texts, of which there is at least one."""
    texts = [text.strip() for text in texts]
    if time_format:
        return [_formatted(texts, time_format)]
    if all(map(_NUMBER.fullmatch, texts)):
        return _numeric(texts)
    if all(map(WEEKDAY.fullmatch, texts)):
        return []  # They say nothing of the week's first day.
    with contextlib.suppress(ValueError):
        iso = datetime.datetime.fromisoformat
        return [of_moments([iso(text.replace("Z", "+00:00")) for text in texts])]
    found = _dated(texts)
    if found:
        return found
    counted = [_COUNTED.fullmatch(text) for text in texts]  # Such as "day 1", "day 2".
    if len({match and match[1] for match in counted}) == 1 and counted[0]:
        return _numeric([match[2] for match in counted if match])
    return []


def is_time(value: Any) -> bool:
    """Whether it is a date, a time of day or a duration, or text that spells one. No number is."""
    if not isinstance(value, str):
        kinds = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
        return isinstance(value, kinds) or hasattr(value, "to_timestamp")
    return _spells_time(value)


@functools.lru_cache(256)
def _spells_time(value: str) -> bool:
    could_be_a_code = re.fullmatch(r"\W*(\d+(\.\d+)?|\d\d?[- ]\d\d?)?|[^:]*_[^:]*", value.strip())
    return not could_be_a_code and not WEEKDAY.fullmatch(value) and bool(_dated([value.strip()]))
