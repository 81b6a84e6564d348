"""Reads pandas' frames and Series in each of their layouts, and refuses what could be several."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from warpkin import _arrays, _columns, _tags, _times
from warpkin._arrays import Array, Batch, Names
from warpkin._packed import DOUBLE
from warpkin._times import Spelling
from warpkin.errors import DataTypeError, InvalidArgumentError, ShapeError

# A series is a row, a column, the rows of one key of the index, or a row whose cells are channels.
Layout: TypeAlias = Literal["rows", "columns", "panel", "nested"]

_LONG_ADVICE = "For a row for each point, pass warpkin.from_long(frame, id=, time=, values=)"
_ROWS_ADVICE = "For a series in each row, pass {0}.to_numpy(), or to write {0} with ids=frame.index"
_FOREIGN = ("DataFrame", "Table", "RecordBatch")


@dataclass
class Many:
    """Series with what their container says about them."""

    batch: Batch
    keys: Any = None  # One for each series: an index, or a dict's keys.
    columns: dict[Any, Any] = field(default_factory=dict)  # A frame's that hold no points.
    labels: list[Any] | None = (
        None  # These two are what a write stores unless it is told otherwise.
    )
    tags: list[dict[str, Any]] | None = None

    def ids(self) -> Any:
        """What the caller knows the series by, or None if that is their position."""
        named = [column for name, column in self.columns.items() if str(name).lower() == "id"]
        if named:
            return named[0].tolist()
        if self.keys is not None:
            return None if _columns.is_row_numbers(self.keys) else self.keys
        stored = isinstance(self.batch, list) and all(isinstance(id, str) for id in self.batch)
        return self.batch if stored else None


class Labelled(dict[str, Array]):
    """Series by id, with their `labels` and `tags` by id."""

    labels: dict[str, Any]
    tags: dict[str, dict[str, Any]]


def adopt(data: Any) -> Any:
    """A frame of Polars or Arrow as one of pandas. NumPy would see neither its names nor axes."""
    foreign = type(data).__name__ in _FOREIGN and hasattr(data, "to_pandas")
    return data.to_pandas(integer_object_nulls=True) if foreign else data


def _time_of(frame: Any, stated: Names) -> tuple[Any, Any]:
    """The other columns, and the times or None."""
    names = _columns.time_columns(frame, stated)
    indexed = _columns.is_time_index(frame.index)
    if not names:
        return frame, frame.index if indexed else None
    times = frame[names[0]]
    if len(names) > 1 or times.ndim > 1 or (indexed and times.tolist() != frame.index.tolist()):
        places = ["its index", *names] if indexed else names
        raise InvalidArgumentError(
            f"the frame has times in {places}; join them into one column "
            "or keep just one, or list in channel_names those that are values"
        )
    return frame.drop(columns=names), times


def _text_columns(frame: Any) -> list[Any]:
    return [
        name for name, column in frame.items() if len(column) and isinstance(column.iloc[0], str)
    ]


def _channels(frame: Any, subject: str, stated: Names) -> Array:
    """Every column as a channel."""
    texts = _text_columns(frame)
    if texts:
        raise DataTypeError(
            f"the column {texts[0]!r} of {subject} holds text; drop it. {_LONG_ADVICE}"
        )
    strays = _columns.strays(frame.columns, stated)
    if strays:
        raise InvalidArgumentError(
            f"the column {strays[0]!r} of {subject} does not look like a channel; drop it, or list "
            f"it in channel_names. {_LONG_ADVICE}"
        )
    return _arrays.named(
        _arrays.real_array(frame, subject).T, _columns.channel_names(frame.columns)
    )


def _refuse_levels(data: Any, subject: str) -> None:
    if data.index.nlevels > 1 and data.index.droplevel(-1).nunique() > 1:
        raise ShapeError(
            f"{subject} has a MultiIndex of several series; pass one, as in frame.loc[id]. If its "
            "rows are the points of one series, pass frame.reset_index(drop=True)"
        )


def points(data: Any, subject: str, stated: Names) -> tuple[Array, Any]:
    """One frame or Series as (channel, time), in the order of its rows; and its times or None."""
    if data.index.nlevels > 1:
        _refuse_levels(data, subject)
        data = data.set_axis(data.index.get_level_values(-1))
    index = data.index
    times = index if _columns.is_time_index(index) else None
    if data.ndim == 1:
        is_row = times is None and index.dtype.kind in _arrays.OBJECT_KINDS
        values = _row(data, subject) if is_row else _arrays.real_array(data, subject)
        return values[np.newaxis], times
    if _columns.are_plain(tuple(data.columns.tolist())) and _arrays.is_numeric(data):
        values = data.to_numpy(DOUBLE, na_value=np.nan).T  # The common case, in fewer steps.
        return _arrays.named(values, _columns.channel_names(data.columns)), times
    channels, times = _time_of(data, stated)
    if times is None and len(data) == 1:
        _columns.require_certain_point(channels.columns, stated)
    return _channels(channels, subject, stated), times


def _row(row: Any, subject: str) -> Array:
    """The points in a row of a frame that has one for each series."""
    if not _columns.are_plain(tuple(row.index.tolist())):
        row = row.drop(_id_and_label(row.index))
    return _arrays.real_array(row, subject)[_columns.point_order(row.index)]


def in_time_order(data: Any, subject: str, stated: Names) -> Array:
    values, times = points(data, subject, stated)
    if times is None or (times.dtype.kind in "mM" and _rises(times)):
        return values
    return values[:, _times.order(times)]


def _rises(times: Any) -> bool:
    return bool(times.is_monotonic_increasing and times.is_unique)


def _id_and_label(names: Any) -> list[Any]:
    found = [_columns.called(names, word) for word in ("id", "label")]
    return [name for name in found if name is not None]


def _is_nested(column: Any) -> bool:
    return column.dtype.kind == "O" and len(column) > 0 and np.ndim(column.iloc[0]) > 0


def _time_level(frame: Any) -> int | None:
    """The level of a MultiIndex that holds the time, or None if a row is a series."""
    index = frame.index
    timed = [n for n, level in enumerate(index.levels) if _columns.is_time_index(level)]
    last = index.levels[-1]
    numbered = last.dtype.kind in _arrays.REAL_KINDS
    wide = _columns.could_be_points(frame.columns)
    if wide and not timed and not numbered:
        return None
    if len(timed) == 1:
        level = index.levels[timed[0]]
        if not wide or (_columns.is_named_time(level.name) and not _columns.holds_times(level)):
            return timed[0]
    elif numbered and not timed and not wide and last.name is None:
        return len(index.levels) - 1
    raise ShapeError(
        "a row of this frame with a MultiIndex may be a point or a series. For points, pass "
        "warpkin.from_long(frame.reset_index(), id=, time=, values=). "
        + _ROWS_ADVICE.format("frame")
    )


def layout(frame: Any, rows: bool = False, stated: Names = ()) -> Layout:
    """`rows` says that the caller has shown a series to be a row, as by an id for each."""
    objects = any(dtype.kind == "O" for dtype in set(frame.dtypes))
    if objects and any(_is_nested(column) for _, column in frame.items()):
        return "nested"
    if rows:
        return "rows"
    if frame.index.nlevels > 1:
        if _columns.time_columns(frame, stated):
            raise ShapeError(f"the frame has a MultiIndex and a column of times. {_LONG_ADVICE}")
        return "rows" if _time_level(frame) is None else "panel"
    values, times = _time_of(frame, stated)
    if times is None:
        return "rows"
    if _columns.could_be_points(values.columns, times):
        indexed = "frame" if values is frame else f"frame.set_index({times.name!r})"
        raise ShapeError(
            "the frame has times down its rows and numbered columns. For a series in each "
            f"column, pass dict({indexed}.items()). {_ROWS_ADVICE.format(indexed)}"
        )
    return "columns"


def many(frame: Any, taken: list[Any], rows: bool, stated: Names) -> Many:
    """The columns `taken`, and those of ids, labels, tags and channel names, hold no points."""
    listed = frame.columns if frame.columns.dtype.kind in _arrays.OBJECT_KINDS else ()
    free = [name for name in listed if isinstance(name, str) and name not in (*taken, *stated)]
    tagged = [name for name in free if name.startswith(_tags.COLUMN_PREFIX)]
    naming = ["channel_names"] if "channel_names" in free and "values" in free else []
    found = _series_of(frame, taken + tagged + naming, rows, stated)
    if tagged:
        keys = [name.removeprefix(_tags.COLUMN_PREFIX) for name in tagged]
        cells = zip(*(found.columns[name] for name in tagged), strict=True)
        found.tags = [dict(zip(keys, row, strict=True)) for row in cells]
    if naming:
        pairs = zip(found.batch, frame["channel_names"], strict=True)
        found.batch = [
            _arrays.named(each, names if np.ndim(names) else ()) for each, names in pairs
        ]
    return found


def _series_of(frame: Any, taken: list[Any], rows: bool, stated: Names) -> Many:
    aside = list(dict.fromkeys(taken + _id_and_label(frame.columns)))
    aside = [name for name in aside if name in taken or name not in stated]
    values = frame.drop(columns=aside) if aside else frame
    columns = {name: frame[name] for name in aside}
    kind = layout(values, rows, stated)
    if kind == "panel":
        return _panel(values, columns, stated)
    if kind == "columns":
        return _by_column(values, aside, stated)
    if kind == "nested":
        return Many(_nested(values, stated), frame.index, columns)
    for name in _id_and_label(frame.columns):
        if name.lower() == "id" and name not in taken and not frame[name].is_unique:
            raise ShapeError(f"the column {name!r} repeats an id. {_LONG_ADVICE}")
    try:
        array = _arrays.real_array(values, "the frame")
    except DataTypeError as error:
        raise DataTypeError(
            f"{error}. Drop it, or name it to write as ids, labels or tags. {_LONG_ADVICE}"
        ) from None
    return Many(array[:, np.newaxis, _columns.point_order(values.columns)], frame.index, columns)


def _by_column(frame: Any, aside: list[Any], stated: Names) -> Many:
    values, times = _time_of(frame, stated)
    texts = _text_columns(values)
    no_series = aside + texts + _columns.strays(values.columns)
    if no_series:
        name = no_series[0]
        numbers = [each for each in values.columns if each != name and each not in texts]
        named = "frame" if times.name is not None else "frame.rename_axis('time')"
        raise ShapeError(
            f"the frame has a row for each time, and its column {name!r} is no series. Drop it "
            f"or, if it tells series apart, pass warpkin.from_long({named}, id={name!r}, "
            f"time={times.name or 'time'!r}, values={numbers})"
        )
    array = _arrays.real_array(values, "the frame")[_times.order(times)]
    return Many(array.T[:, np.newaxis], values.columns)


def _nested(frame: Any, stated: Names) -> list[Array]:
    timed = [name for name in frame.columns if _columns.is_named_time(name) and name not in stated]
    if len(timed) == 1 < frame.shape[1] and _is_nested(frame[timed[0]]):
        batch = _nested(frame.drop(columns=timed), stated)
        for series, times in zip(batch, frame[timed[0]], strict=True):
            if np.shape(times) != series.shape[1:]:
                raise ShapeError(
                    f"a series has {series.shape[1]} points and {np.size(times)} times"
                )
        pairs = zip(batch, frame[timed[0]], strict=True)
        return [series[:, _times.order(np.asarray(times))] for series, times in pairs]
    names = _columns.channel_names(frame.columns)
    batch = []
    for key, cells in zip(frame.index, frame.to_numpy(), strict=True):
        subject = f"the series {key!r}"
        for name, cell in zip(frame.columns, cells, strict=True):
            if np.ndim(cell) == 0:
                raise DataTypeError(
                    f"the column {name!r} of {subject} holds no points; drop it, or name it to "
                    "write as ids, labels or tags"
                )
        batch.append(_arrays.named(stacked(cells, subject), names))
    return batch


def stacked(channels: Any, subject: str) -> Array:
    """Arrays or Series as the channels of one series. Those with times must have the same ones."""
    indexes = [each.index for each in channels if _arrays.is_column(each)]
    differing = [index for index in indexes[1:] if not index.equals(indexes[0])]
    if any(
        _columns.is_time_index(index) and len(index.difference(indexes[0])) for index in differing
    ):
        raise ShapeError(
            f"the channels of {subject} differ in their times; align them with "
            "pandas.concat(channels, axis=1), or pass their .to_numpy()"
        )
    arrays = [
        in_time_order(each, subject, ())
        if _arrays.is_column(each) or _arrays.is_frame(each)
        else np.atleast_2d(_arrays.real_array(each, subject))
        for each in channels
    ]
    if len({array.shape[1] for array in arrays}) > 1:
        raise ShapeError(f"the channels of {subject} differ in length")
    return arrays[0] if len(arrays) == 1 else np.vstack(arrays)


def _panel(frame: Any, columns: dict[Any, Any], stated: Names) -> Many:
    level = _time_level(frame)
    keys = frame.index.droplevel(level)
    values = _channels(frame, "the frame", stated)
    times = frame.index.get_level_values(level)
    numbers, unique = numbered(keys, sort=False)
    batch = split(values, numbers, times, _times.UNSTATED, np.arange(len(frame)))
    advice = "drop it, or list it in channel_names"
    for name, column in columns.items():
        columns[name] = once_each(column, numbers, advice).set_axis(unique)
    return Many(batch, unique, columns)


def once_each(column: Any, numbers: Array, advice: str) -> Any:
    """Each series' value in a column that repeats it for every point."""
    firsts = np.unique(numbers, return_index=True)[1]
    codes = column.factorize()[0]
    if np.any(codes != codes[firsts][numbers]):
        raise InvalidArgumentError(f"the column {column.name!r} changes within a series; {advice}")
    return column.take(firsts)


def numbered(keys: Any, sort: bool) -> tuple[Array, Any]:
    """The number of each row's series, and each series' key. `keys` is an index."""
    missing = np.any([keys.get_level_values(n).isna() for n in range(keys.nlevels)], axis=0)
    if missing.any():
        raise InvalidArgumentError(
            f"the row at position {missing.argmax()} lacks its id; fill it in, or drop that row"
        )
    numbers, unique = keys.factorize(sort=sort)
    if unique.dtype.kind == "f" and np.any(abs(unique.to_numpy()) >= _arrays.EXACT_INTEGERS):
        raise InvalidArgumentError(
            "the ids are floats too large to have kept their digits; load them as text or Int64"
        )
    return numbers, unique


def split(values: Array, numbers: Array, times: Any, spelling: Spelling, rows: Any) -> list[Array]:
    """Cuts (channel, row) into the series that `numbers` tell apart, each in time order."""
    ordered = np.asarray(values)[:, _times.order_within(times, numbers, spelling, rows)]
    ends = np.cumsum(np.bincount(numbers)).tolist()
    names = _arrays.names_of(values)
    return [_arrays.named(ordered[:, a:b], names) for a, b in zip([0, *ends], ends, strict=False)]
