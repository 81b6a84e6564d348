"""The API's messages, made at import from the descriptors that the build compiled.

Descriptors suit every version of protobuf, which generated modules do not. They also let us
declare each packed field of numbers as `bytes`. The wire form is the same, and an array then
moves between NumPy and a message as one block. A map of tags is a list of `bytes` in the same
way; see `_tags`.
"""

import functools
from collections.abc import Iterable
from importlib import resources
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from numpy.typing import ArrayLike, NDArray

from warpkin.errors import InvalidArgumentError

Message: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

PACKAGE = "warpkin.v1"
DOUBLE = np.dtype("<f8")


def _load_files() -> list[Any]:
    data = resources.files("warpkin").joinpath("schema.binpb").read_bytes()
    files = list(descriptor_pb2.FileDescriptorSet.FromString(data).file)
    for field in (field for file in files for kind in file.message_type for field in kind.field):
        unpacked = (field.TYPE_STRING, field.TYPE_BYTES, field.TYPE_MESSAGE)
        if field.label == field.LABEL_REPEATED and field.type not in unpacked:
            field.label, field.type = field.LABEL_OPTIONAL, field.TYPE_BYTES
        elif field.type_name.endswith(".TagsEntry"):
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    # An entry of that map, as a message of its own.
    common = next(file for file in files if file.name.endswith("common.proto"))
    series = next(kind for kind in common.message_type if kind.name == "Series")
    common.message_type.add(name="Tag", field=series.nested_type[0].field)
    return files


def _short_names(enum: Any) -> dict[str, int]:
    """NORMALIZE_Z becomes "z"."""
    unspecified, *values = enum.value
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.number for value in values}


_FILES = _load_files()
_CLASSES = message_factory.GetMessages(_FILES)
_ENUMS = {enum.name: _short_names(enum) for file in _FILES for enum in file.enum_type}

METHODS = {
    method.name: method for file in _FILES for service in file.service for method in service.method
}


def message_class(name: str) -> Any:
    return _CLASSES[f"{PACKAGE}.{name}"]


def message(name: str, /, **fields: Any) -> Message:
    """A new message. None leaves a field unset, and a dict stands for a message."""
    try:
        return message_class(name)(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"an argument has the wrong type or size: {error}") from None


def field_head(name: str, field: str, size: int) -> bytes:
    """What precedes `size` bytes of text, values or a message in that field of message `name`."""
    head = bytearray()
    for number in (message_class(name).DESCRIPTOR.fields_by_name[field].number << 3 | 2, size):
        while number >= 0x80:
            head.append(number & 0x7F | 0x80)
            number >>= 7
        head.append(number)
    return bytes(head)


def enum_number(enum: str, name: str | None, argument: str) -> int:
    """The number of a value such as "z". None is the server's default."""
    values = _ENUMS[enum]
    if name is None:
        return 0
    if name not in values:
        raise InvalidArgumentError(f"{argument} must be one of {list(values)}, and is {name!r}")
    return values[name]


@functools.cache
def enum_name(enum: str, number: int) -> str | None:
    return next((name for name, value in _ENUMS[enum].items() if value == number), None)


def doubles(*parts: bytes) -> Floats:
    """The joined content of packed `double` fields, as a writable array."""
    return np.frombuffer(bytearray().join(parts), DOUBLE)


def integers(*parts: bytes) -> Integers:
    """The joined content of packed integer or `bool` fields, none of them negative."""
    data = np.frombuffer(b"".join(parts), np.uint8)
    if data.max(initial=0) < 0x80:
        return data.astype(np.int64)
    # A varint has seven bits a byte, lowest first. The top bit is set in all but its last byte.
    ends = np.flatnonzero(data < 0x80) + 1
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    shifts = 7 * (np.arange(data.size) - np.repeat(starts, sizes))
    numbers: Integers = np.add.reduceat((data & 0x7F).astype(np.int64) << shifts, starts)
    return numbers


def offsets_of(counts: ArrayLike) -> Integers:
    """Where each of consecutive runs starts, and where the last one ends."""
    offsets: Integers = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    return offsets


def integer_offsets(parts: list[bytes]) -> Integers:
    """The offsets of each part's numbers within `integers(*parts)`."""
    last_bytes = np.flatnonzero(np.frombuffer(b"".join(parts), np.uint8) < 0x80)
    return np.searchsorted(last_bytes, offsets_of([len(part) for part in parts]))


class Columns:
    """Joins each repeated field over the messages of a stream."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.messages = list(messages)

    def doubles(self, field: str) -> Floats:
        return doubles(*(getattr(part, field) for part in self.messages))

    def integers(self, field: str) -> Integers:
        return integers(*(getattr(part, field) for part in self.messages))

    def items(self, field: str) -> list[Any]:
        joined: list[Any] = []
        for part in self.messages:
            joined += getattr(part, field)[:]
        return joined
