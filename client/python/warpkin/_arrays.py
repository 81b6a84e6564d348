"""Turns what users pass into arrays of numbers, and into text. The server checks the values."""

import contextlib
import datetime
import decimal
import math
import numbers
import re
import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpkin._packed import DOUBLE
from warpkin.errors import DataTypeError, ShapeError

if TYPE_CHECKING:
    from warpkin.results import SeriesSet

Array: TypeAlias = NDArray[Any]
Names: TypeAlias = tuple[str, ...]  # Of channels; empty if they have none.
Query: TypeAlias = ArrayLike | str  # Values, or the id of a stored series.
ManySeries: TypeAlias = Union[ArrayLike, Iterable[ArrayLike], Mapping[Any, ArrayLike], "SeriesSet"]
Queries: TypeAlias = ManySeries | Iterable[Query]
# One array shaped (series, channel, time), or a list of arrays shaped (channel, time). A list of
# queries may also hold what refers to stored data. The numbers may be of any real type.
Batch: TypeAlias = Array | list[Any]

AXES_HINT = (
    "Warpkin's axes are (series, channel, time), as in aeon; tslearn's are (series, time, channel),"
    " which warpkin.from_tslearn converts"
)
EXACT_INTEGERS = 2**53  # A float64 holds every whole number up to this one.
REAL_KINDS = "biuf"
OBJECT_KINDS = "OU"  # Those in which pandas may hold text.
_FLOAT_TYPES = (float, np.floating)
_PLAINLY_SPELLED = (str, int, np.integer)
_REAL_TYPES = (numbers.Real, decimal.Decimal, np.bool_)


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance for a class of an optional package, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def is_column(value: object) -> bool:
    return is_instance(value, "pandas", "Series")


def is_result(value: object, name: str) -> bool:
    return is_instance(value, "warpkin.results", name)


def is_flat_list(data: Any) -> bool:
    """Whether it is a list that begins with a plain number, which spares it other tests."""
    return type(data) is list and bool(data) and type(data[0]) in (float, int)


def is_numeric(frame: Any) -> bool:
    return all(dtype.kind in REAL_KINDS for dtype in set(frame.dtypes.values))


class NamedArray(np.ndarray):  # type: ignore[type-arg]
    """An array whose last axis but one has `channel_names`.

    A copy and a cut in time keep them. Any other array that is made from it has none.
    """

    channel_names: Names = ()

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        in_time = type(key) is tuple and len(key) == self.ndim == np.ndim(part) == 2
        if in_time and isinstance(key[0], slice) and key[0] == slice(None):
            part.channel_names = self.channel_names
        return part

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return array if array.ndim else array[()]  # Arithmetic gives plain arrays and numbers.

    def copy(self, order: Any = "C") -> Any:
        return named(np.asarray(self).copy(order), self.channel_names)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.channel_names)


def named(array: Array, names: Sequence[str]) -> Array:
    """A single channel has no name."""
    if len(names) < 2:
        return array
    view = array.view(NamedArray)
    view.channel_names = tuple(names)
    return view


def names_of(array: object) -> Names:
    return array.channel_names if type(array) is NamedArray else ()


def real_array(data: Any, subject: str) -> Array:
    """`data` as an array of real numbers, not copied if it is one. What is missing becomes NaN."""
    array: Array = data if type(data) is np.ndarray else _to_array(data, subject)
    if array.dtype.kind in REAL_KINDS:
        return array
    if array.dtype.kind == "O":
        if array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:  # Parquet's list of lists.
            return real_array(array.tolist(), subject)
        cells = [_real_number(cell, subject) for cell in array.flat]
        return np.array(cells, DOUBLE).reshape(array.shape)
    if array.dtype.kind == "c":
        raise DataTypeError(f"Complex data not supported: {subject} must hold real numbers")
    raise DataTypeError(f"{subject} must hold numbers, and holds {array.dtype}")


def _real_number(cell: Any, subject: str) -> float:
    if is_missing(cell):
        return math.nan
    if isinstance(cell, np.timedelta64) or not isinstance(cell, _REAL_TYPES):
        raise DataTypeError(f"{subject} must hold numbers, and holds {reprlib.repr(cell)}")
    return float(cell)


def _to_array(data: Any, subject: str) -> Any:
    if is_flat_list(data):
        with contextlib.suppress(ValueError):
            return np.asarray(data)
    if is_frame(data):
        if is_numeric(data):
            return data.to_numpy(DOUBLE, na_value=np.nan)
        columns = [real_array(each, f"column {name!r} of {subject}") for name, each in data.items()]
        return np.column_stack(columns)
    if is_column(data) and data.dtype.kind in REAL_KINDS:
        plain = isinstance(data.dtype, np.dtype)  # Only pandas' own types hold pandas.NA.
        return data.values if plain else data.to_numpy(DOUBLE, na_value=np.nan)
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in REAL_KINDS + "O":
        return np.where(data.mask, np.nan, data.data)
    if hasattr(data, "tocsr"):
        raise DataTypeError(f"{subject} is sparse; convert it with .toarray()")
    if isinstance(data, list | tuple) and data and hasattr(data[0], "__len__"):
        # NumPy would drop the masks of the channels.
        masked = np.ma.MaskedArray
        data = [_to_array(row, subject) if isinstance(row, masked) else row for row in data]
    try:
        return np.asarray(data)
    except ValueError:
        raise ShapeError(f"the channels of {subject} differ in length") from None


def is_missing(value: object) -> bool:
    if isinstance(value, _FLOAT_TYPES):
        return math.isnan(value)
    if value is None or value is np.ma.masked:
        return True
    if isinstance(value, np.datetime64):
        return bool(np.isnat(value))
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date | np.datetime64)


def _date_text(value: Any) -> str:
    """As the server spells the start of a window. Midnight in any zone is its day."""
    if isinstance(value, np.datetime64):
        spelled = str(np.datetime_as_string(value, unit="auto"))
    else:
        spelled = value.isoformat()
    parts = re.fullmatch(r"(.+)T(\d\d:\d\d)(:[\d.]+)?(.*)", spelled)
    if not parts:
        return spelled
    day, minute, seconds, offset = parts.groups("")
    if "." in seconds:
        seconds = seconds.rstrip("0").rstrip(".")
    clock = minute + seconds.removesuffix(":00")
    if offset and value.tzname() == "UTC":
        offset = ""
    return day if clock == "00:00" else f"{day}T{clock}{offset}"


def text(value: object) -> str:
    """An id or a label. A number gets its plain spelling, so 2.0 is "2"."""
    if isinstance(value, _PLAINLY_SPELLED):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if is_missing(value):
        return ""
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return str(math.floor(value))
    if is_date(value):
        return _date_text(value)
    if isinstance(value, tuple) and any(map(is_date, value)):
        return "/".join(map(text, value))
    return str(value)


def texts(values: Any, argument: str) -> list[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise DataTypeError(f"{argument} must be a list, and is {values!r}")
    shape = getattr(values, "shape", [0])
    if len(shape) != 1:
        raise ShapeError(f"{argument} must have one axis, and is shaped {shape}")
    dated = isinstance(values, np.ndarray) and values.dtype.kind == "M"  # tolist() gives numbers.
    return list(map(text, values.tolist() if hasattr(values, "tolist") and not dated else values))


def require_length(values: Sized, count: int, argument: str) -> None:
    if len(values) != count:
        raise ShapeError(f"there are {count} series and {len(values)} {argument}")
