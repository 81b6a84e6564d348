"""Tags, which travel as a serialised entry each. Most entries recur, and are decoded once."""

import datetime
import functools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from warpkin import _arrays
from warpkin._schema import message, message_class
from warpkin.errors import DataTypeError

Tags: TypeAlias = Mapping[str, str | float | datetime.date | np.datetime64]

COLUMN_PREFIX = "tag."  # Of a frame's columns that hold tags.

_WHOLE_TYPES = (int, np.integer)
_parse = message_class("Tag").FromString


def value_fields(key: str, value: object) -> dict[str, Any]:
    """A whole number keeps every digit: as a double, as an integer, or failing both as text."""
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, float):
        return {"number": value}
    if isinstance(value, _WHOLE_TYPES) and not isinstance(value, np.timedelta64):
        whole = int(value)
        if abs(whole) <= _arrays.EXACT_INTEGERS:
            return {"number": whole}
        return {"integer": whole} if -(2**63) <= whole < 2**63 else {"text": str(whole)}
    if isinstance(value, numbers.Real | np.bool_) and not isinstance(value, np.timedelta64):
        return {"number": float(value)}
    if _arrays.is_date(value) or _arrays.is_instance(value, "pandas", "Period"):
        return {"text": _arrays.text(value)}
    raise DataTypeError(f"the tag {key!r} must be a text, a number or a date, and is {value!r}")


def encode(tags: Tags | None) -> list[bytes]:
    """A missing value, as a frame has them, is no tag."""
    return [
        message("Tag", key=key, value=value_fields(key, value)).SerializeToString()
        for key, value in (tags or {}).items()
        if not _arrays.is_missing(value)
    ]


@functools.lru_cache(4_096)
def _decode_entry(data: bytes) -> tuple[str, str | float]:
    entry = _parse(data)
    value = entry.value
    return entry.key, getattr(value, value.WhichOneof("value"))


def decode(entries: Sequence[bytes]) -> dict[str, str | float]:
    # Iterating over a repeated field ends in an exception, which costs more than this slice.
    return dict(map(_decode_entry, entries[:]))
