"""What the columns and the index of a frame stand for, going by their names and types."""

import collections
import functools
import numbers
import re
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np

from warpkin import _arrays, _dates, _times
from warpkin._arrays import Array, Names
from warpkin.errors import InvalidArgumentError, ShapeError

_TIME = re.compile(
    r"(time|date|date.?time|time.?stamp|time.?point)s?([ _(\[]+([mun]?s|secs?|seconds|utc)[)\]]?)?",
    re.I,
)
# A channel may have one of these names too. "T" is a temperature.
_PERHAPS_TIME = re.compile(
    r"t|(?i:ts|ds|(time.?)?step|epoch|year|quarter|month|week|day|hour|minute|sec|seconds?|ms"
    r"|elapsed|period|frame|tick|.+[_ ](time|timestamp|date|at)|(time|epoch|unix)[_ ]\D+)"
)
_ID = re.compile(r"(?i:(.+[_ ])?id)|.*[a-z]I[dD]")
_NO_VALUE = re.compile(_ID.pattern + r"|(?i:(.+[_ ])?(label|class)|labels|index|unnamed: 0)")
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")
_NUMBERED_NAME = re.compile(r"(dim|var|ch|channel|sensor|series)[ _]?#", re.I)
_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FEWEST_POINTS = 4  # Fewer numbered columns beside a time are no plausible series.
_ALL_POINTS = "If all columns are points, in this order, pass .to_numpy()"


def _is_named(name: object, pattern: re.Pattern[str]) -> bool:
    return isinstance(name, str) and bool(pattern.fullmatch(name.strip()))


def is_named_time(name: object) -> bool:
    return _is_named(name, _TIME)


def holds_times(values: Any) -> bool:
    """For an index or a column. Numbers never tell."""
    if values.dtype.kind not in _arrays.OBJECT_KINDS:
        return values.dtype.kind in "mM"
    cells = values.values
    return len(cells) > 0 and all(_dates.is_time(cells[row]) for row in (0, len(cells) // 2, -1))


def is_row_numbers(index: Any) -> bool:
    """Whether it is the index that pandas gives by default."""
    if not _arrays.is_instance(index, "pandas", "RangeIndex") or index.name is not None:
        return False
    return bool(index.start == 0 and index.step == 1)


def is_time_index(index: Any) -> bool:
    if index.name is None:
        return holds_times(index)
    if is_named_time(index.name) or _is_named(index.name, _PERHAPS_TIME):
        return True
    return not _is_named(index.name, _ID) and holds_times(index)


@functools.lru_cache(16)
def are_plain(names: tuple[Any, ...]) -> bool:
    """Whether none of the names suggests a time, an id or a label."""
    patterns = (_TIME, _PERHAPS_TIME, _NO_VALUE)
    return not any(_is_named(name, pattern) for name in names for pattern in patterns)


def time_columns(frame: Any, channels: Container[str]) -> list[Any]:
    """The names of the columns that hold times. Those in `channels` are said not to."""
    numeric = _arrays.is_numeric(frame)
    if frame.shape[1] < 2 or (numeric and frame.columns.dtype.kind not in _arrays.OBJECT_KINDS):
        return []
    found = []
    for place, name in enumerate(frame.columns):
        if name in channels:
            continue
        if is_named_time(name) or (not numeric and holds_times(frame.iloc[:, place])):
            found.append(name)
        elif _is_named(name, _PERHAPS_TIME) and _is_steady(frame.iloc[:, place]):
            raise _times_or_values(name)
    return found


def require_certain_point(names: Any, channels: Container[str]) -> None:
    """For the columns of a single point, whose values cannot show what they are."""
    for name in names:
        if name not in channels and _is_named(name, _PERHAPS_TIME) and len(names) > 1:
            raise _times_or_values(name)


def _times_or_values(name: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"the column {name!r} may hold times or values. For times, pass "
        f"frame.set_index({name!r}). For values, rename it, or list it in channel_names"
    )


def _is_steady(column: Any) -> bool:
    """Whether it rises or falls throughout. A constant does both."""
    return bool(column.is_monotonic_increasing != column.is_monotonic_decreasing)


def strays(names: Any, channels: Container[str] = ()) -> list[Any]:
    """The columns that are named like ids or labels."""
    return [name for name in names if _is_named(name, _NO_VALUE) and name not in channels]


def called(names: Any, word: str) -> Any:
    """The column that has this name in any letter case, or None."""
    if names.dtype.kind not in _arrays.OBJECT_KINDS:
        return None
    return next((name for name in names if isinstance(name, str) and name.lower() == word), None)


def channel_names(columns: Any) -> Names:
    """Numbers are no names, unless the columns say what they number, as after a pivot."""
    return _channel_names(tuple(columns.tolist()), columns.name is not None)


@functools.lru_cache(16)
def _channel_names(labels: tuple[Any, ...], titled: bool) -> Names:
    if not titled and all(isinstance(label, numbers.Number) for label in labels):
        return ()
    names = tuple(map(_arrays.text, labels))
    return () if names == tuple(map(str, range(len(names)))) else names


def _family(name: Any) -> str | None:
    """What the names of a series' points have in common: "t#" for t0, t1 and t2."""
    if _dates.is_time(name):
        return "time"
    if isinstance(name, numbers.Number):
        return "#"
    if not isinstance(name, str):
        return None
    if _dates.WEEKDAY.fullmatch(name):
        return "weekday"
    found = _NUMBERED.fullmatch(name)
    return f"{found[1]}#{found[3]}" if found else None


class _Positions(NamedTuple):
    family: str | None  # That of most columns.
    others: list[Any]


@functools.lru_cache(16)
def _positions(names: tuple[Any, ...]) -> _Positions:
    families = list(map(_family, names))
    family, count = collections.Counter(families).most_common(1)[0]
    if family is None or 2 * count <= len(names):
        return _Positions(None, [])
    # "t" belongs with "t-2" and "t-1".
    pairs = zip(names, families, strict=True)
    return _Positions(family, [n for n, each in pairs if family not in (each, f"{n}#")])


def is_numbered(name: Any, columns: Any) -> bool:
    """Whether a column is named like most of the others, as t0 is beside t1 and t2."""
    family, others = _positions(tuple(columns))
    return family is not None and name not in others


def could_be_points(columns: Any, times: Any = None) -> bool:
    """Whether the columns are named as a series' points are. Text in `times` may be ids."""
    perhaps_ids = times is not None and times.name is None and times.inferred_type == "string"
    if len(columns) < (2 if perhaps_ids else _FEWEST_POINTS):
        return False
    family = _positions(tuple(columns)).family
    return family is not None and not _NUMBERED_NAME.fullmatch(family)


def could_be_channels(index: Any) -> bool:
    """Whether a Series may be one row of a frame with a column for each channel."""
    return len(index) > 1 and isinstance(index[0], str) and not could_be_points(index)


def point_order(columns: Any) -> Array | slice:
    """What puts the columns of a frame with a row for each series in time order."""
    if len(columns) < 2 or (columns.dtype.kind in "iuf" and columns.is_monotonic_increasing):
        return slice(None)
    names = _changing_level(columns) if columns.nlevels > 1 else columns
    return _point_order(tuple(names.tolist()))


def _changing_level(columns: Any) -> Any:
    """The names that tell the columns apart, as after a pivot."""
    levels = [columns.get_level_values(level) for level in range(columns.nlevels)]
    changing = [level for level in levels if level.nunique() > 1]
    if len(changing) > 1:
        raise ShapeError(
            "the columns have several levels; move all but that of the time to the rows with "
            f".stack(). {_ALL_POINTS}"
        )
    return (changing or levels)[-1]


@functools.lru_cache(16)
def _point_order(names: tuple[Any, ...]) -> Array | slice:
    family, others = _positions(names)
    others = others or strays(names)
    others = others or [name for name in names if is_named_time(name) or name == "target"]
    if others:
        raise InvalidArgumentError(
            f"the column {others[0]!r} does not look like a point of a series. Drop such columns, "
            f"or name them to write as ids, labels or tags, as in tags={others[:8]}. {_ALL_POINTS}"
        )
    if family == "time":
        try:
            return _times.order(np.array(names, object))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(
                f"the columns are named by times whose order is not certain: {list(names[:6])}. "
                f"Convert the names with pandas.to_datetime(names, format=...). {_ALL_POINTS}"
            ) from error
    if family == "weekday" and _are_sorted_weekdays(names):
        raise InvalidArgumentError(
            f"the columns are weekdays in the order of the alphabet: {list(names)}. Select them in "
            f"time order. {_ALL_POINTS}"
        )
    if family is None or "#" not in family:
        return slice(None)
    return _number_order(names)


def _are_sorted_weekdays(names: tuple[Any, ...]) -> bool:
    """Whether they are sorted as text, and so do not lie in order within a week."""
    if list(names) != sorted(names):
        return False
    days = [_WEEK.index(name[:3].lower()) for name in names]
    return bool(np.sum(np.diff(days) % len(_WEEK)) >= len(_WEEK))


def _number_in(name: Any, match: re.Match[str] | None) -> float:
    """3 for the name "t3" or 3, and 0 for a name such as "t"."""
    if match:
        return float(match[2])
    return 0.0 if isinstance(name, str) else float(name)


def _number_order(names: tuple[Any, ...]) -> Array | slice:
    """Numbers may rise or fall. "t1", "t10", "t2" were sorted as text, and are put right."""
    found = [_NUMBERED.fullmatch(name) if isinstance(name, str) else None for name in names]
    counts = list(map(_number_in, names, found))
    steps = np.diff(counts)
    if np.all(steps >= 0) or np.all(steps <= 0):
        return slice(None)
    if all(found) and list(names) == sorted(names) and min(counts) >= 0:
        return np.argsort(counts, kind="stable")
    raise InvalidArgumentError(
        f"the columns are numbered, but not in order: {list(names[:6])}. Select them in time "
        f"order, as frame.sort_index(axis=1) does. {_ALL_POINTS}"
    )
