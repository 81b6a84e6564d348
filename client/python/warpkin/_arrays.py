"""Checks the shape and type of what users pass. The server checks the values."""

import math
import numbers
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpkin._schema import DOUBLE
from warpkin.errors import DataTypeError, InvalidArgumentError, ShapeError

Array: TypeAlias = NDArray[Any]
Query: TypeAlias = ArrayLike | str  # Values, or the id of a stored series.
ManySeries: TypeAlias = ArrayLike | Iterable[ArrayLike] | Mapping[Any, ArrayLike]
Queries: TypeAlias = ManySeries | Iterable[Query]
# One array shaped (series, channel, time), or a list of arrays shaped (channel, time). A list of
# queries may also hold what refers to stored data. The numbers may be of any real type.
Batch: TypeAlias = Array | list[Any]

AXES_HINT = (
    "Warpkin's axes are (series, channel, time), as in aeon; tslearn's are (series, time, channel),"
    " which warpkin.from_tslearn converts"
)
_REAL_KINDS = "biuf"
_MOST_VALUES = 500_000


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance for a class of an optional package, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def real_array(data: Any, subject: str) -> Array:
    """`data` as an array of real numbers, not copied if it is one. What is missing becomes NaN."""
    if type(data) is not np.ndarray:
        data = _to_array(data, subject)
    if data.dtype.kind == "c":
        raise DataTypeError(f"Complex data not supported: {subject} must hold real numbers")
    if data.dtype.kind == "O":
        raise DataTypeError(
            f"{subject} is an object array; convert it with .astype(float), "
            "or pass series of uneven lengths as a list"
        )
    if data.dtype.kind not in _REAL_KINDS:
        raise DataTypeError(f"{subject} must hold numbers, and holds {data.dtype}")
    array: Array = data
    return array


def _to_array(data: Any, subject: str) -> Any:
    if is_frame(data):
        for name, dtype in data.dtypes.items():
            if dtype.kind not in _REAL_KINDS:
                raise DataTypeError(f"column {name!r} of {subject} holds {dtype}, not numbers")
        return data.to_numpy(DOUBLE, na_value=np.nan)
    if is_instance(data, "pandas", "Series") and data.dtype.kind in _REAL_KINDS:
        return data.to_numpy(DOUBLE, na_value=np.nan)
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in _REAL_KINDS:
        return np.where(data.mask, np.nan, data.data)
    if hasattr(data, "tocsr"):
        raise DataTypeError(f"{subject} is sparse; convert it with .toarray()")
    try:
        return np.asarray(data)
    except ValueError:
        raise ShapeError(f"the channels of {subject} differ in length") from None


def channels_by_time(data: Any, subject: str) -> Array:
    """One series or recording. A frame has a row for each time and a column for each channel."""
    array = real_array(data, subject)
    if array.ndim == 1:
        return array[np.newaxis]
    if array.ndim != 2:
        raise ShapeError(
            f"{subject} must be shaped (time,) or (channel, time), and is shaped {array.shape}"
        )
    return array.T if is_frame(data) else array


def one_series(data: Any, subject: str) -> Array:
    array = channels_by_time(data, subject)
    _check_size(array.shape, subject)
    return array


def _check_size(shape: tuple[int, ...], subject: str) -> None:
    channels, length = shape
    if channels == 0 or length == 0:
        raise ShapeError(f"{subject} is empty")
    if channels > 1 and length == 1:
        raise ShapeError(f"{subject} has {channels} channels of one point each. {AXES_HINT}")
    if channels * length > _MOST_VALUES:
        raise InvalidArgumentError(
            f"{subject} has {channels * length:,} values, and the limit is {_MOST_VALUES:,}; "
            "store longer data as a recording"
        )


def many_series(data: Any, noun: str, reference: type | tuple[()] = ()) -> Batch:
    """A batch. In a list, items of the type `reference` stay as they are."""
    if isinstance(data, str | bytes):
        raise DataTypeError(f"expected many series, and got the text {data!r}; put it in a list")
    if hasattr(data, "__array__") or hasattr(data, "tocsr") or not isinstance(data, Iterable):
        return _block(real_array(data, "the input"), noun)
    if isinstance(data, Mapping):
        data = data.values()
    return [
        item if isinstance(item, reference) else one_series(item, f"{noun} {row}")
        for row, item in enumerate(data)
    ]


def _block(array: Array, noun: str) -> Array:
    if array.ndim not in (2, 3):
        raise ShapeError(
            "expected an array shaped (series, time) or (series, channel, time), and got "
            f"{array.shape}. Reshape your data with x[None] if it is one series"
        )
    block = array[:, np.newaxis] if array.ndim == 2 else array
    _check_size(block.shape[1:], f"each {noun}")
    return block


def to_bytes(array: Array) -> bytes:
    return array.astype(DOUBLE, copy=False).tobytes()


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def text(value: object) -> str:
    """An id or a label. A number gets its plain spelling, so 2.0 is "2"."""
    if isinstance(value, str | int | np.integer):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if is_missing(value):
        return ""
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return str(math.floor(value))
    return str(value)


def texts(values: Any, argument: str) -> list[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise DataTypeError(f"{argument} must be a list, and is {values!r}")
    if len(shape := getattr(values, "shape", [0])) != 1:
        raise ShapeError(f"{argument} must have one axis, and is shaped {shape}")
    return list(map(text, values.tolist() if hasattr(values, "tolist") else values))


def require_length(values: Sequence[Any], count: int, argument: str) -> None:
    if len(values) != count:
        raise ShapeError(f"there are {count} series and {len(values)} {argument}")
