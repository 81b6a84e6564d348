"""The API's messages, made at import from the descriptors that the build compiled.

Descriptors suit every version of protobuf, which generated modules do not.

Protobuf would make a Python object of every number in an array. So the messages here declare each
packed field of numbers as `repeated bytes`, which has the same form on the wire: each element is
one run of packed numbers, and `_packed` joins the runs. A map of tags and a list of paths are
lists of serialised messages in the same way, because they are quicker to decode so.
"""

import functools
from importlib import resources
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.unknown_fields import UnknownFieldSet

from warpkin.errors import InvalidArgumentError

Message: TypeAlias = Any

PACKAGE = "warpkin.v1"

_Field = descriptor_pb2.FieldDescriptorProto
_NEVER_PACKED = (_Field.TYPE_STRING, _Field.TYPE_BYTES, _Field.TYPE_MESSAGE)


def _read_files() -> list[Any]:
    """The descriptors as they were compiled, each file after those that it imports."""
    data = resources.files("warpkin").joinpath("schema.binpb").read_bytes()
    return list(descriptor_pb2.FileDescriptorSet.FromString(data).file)


def _fields_by_type(files: list[Any]) -> dict[str, Any]:
    """The fields of every message type, nested ones included, by the type's full name."""
    found = {}
    pending = [(f".{file.package}", each) for file in files for each in file.message_type]
    while pending:
        scope, message_type = pending.pop()
        name = f"{scope}.{message_type.name}"
        found[name] = message_type.field
        pending += [(name, nested) for nested in message_type.nested_type]
    return found


def _is_packed(field: Any) -> bool:
    return field.label == _Field.LABEL_REPEATED and field.type not in _NEVER_PACKED


def _stays_serialized(field: Any) -> bool:
    repeated: bool = field.label == _Field.LABEL_REPEATED
    return repeated and field.type_name.endswith((".TagsEntry", ".Path"))


def _files_with_bytes() -> list[Any]:
    files = _read_files()
    for fields in _fields_by_type(files).values():
        for field in fields:
            if _is_packed(field) or _stays_serialized(field):
                field.type = _Field.TYPE_BYTES
                field.ClearField("type_name")
    # An entry of a map of tags, as a message of its own.
    common = next(file for file in files if file.name.endswith("common.proto"))
    series = next(each for each in common.message_type if each.name == "Series")
    common.message_type.add(name="Tag", field=series.nested_type[0].field)
    return files


def _short_names(enum: Any) -> dict[str, int]:
    """NORMALIZE_Z becomes "z"."""
    unspecified, *values = enum.value
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.number for value in values}


_COMPILED_FIELDS = _fields_by_type(_read_files())
_FILES = _files_with_bytes()
_CLASSES = message_factory.GetMessages(_FILES)
_ENUMS = {enum.name: _short_names(enum) for file in _FILES for enum in file.enum_type}

METHODS = {
    method.name: method for file in _FILES for service in file.service for method in service.method
}


def message_class(name: str) -> Any:
    return _CLASSES[f"{PACKAGE}.{name}"]


# The names of the measures' parameters.
PARAMETERS: tuple[str, ...] = tuple(
    field.name
    for field in message_class("Comparison").DESCRIPTOR.fields
    if field.type == _Field.TYPE_DOUBLE
)


@functools.cache
def standard_class(name: str) -> Any:
    """The message as the API declares it, with its arrays as numbers."""
    pool = descriptor_pool.DescriptorPool()
    for file in _read_files():
        pool.AddSerializedFile(file.SerializeToString())
    descriptor = pool.FindMessageTypeByName(f"{PACKAGE}.{name}")
    if hasattr(message_factory, "GetMessageClass"):  # Since protobuf 4.22.
        return message_factory.GetMessageClass(descriptor)
    return message_factory.MessageFactory(pool).GetPrototype(descriptor)


def _has_arrays(type_name: str, enclosing: tuple[str, ...] = ()) -> bool:
    """Whether a message type has a packed field, itself or further down."""
    if type_name in enclosing:
        return False
    return any(
        _is_packed(field) or _has_arrays(field.type_name, (*enclosing, type_name))
        for field in _COMPILED_FIELDS.get(type_name, ())
    )


@functools.cache
def _array_holders(type_name: str) -> list[tuple[str, str, bool]]:
    """Each field whose messages have arrays: its name, its type, and whether it is repeated."""
    return [
        (field.name, field.type_name, field.label == _Field.LABEL_REPEATED)
        for field in _COMPILED_FIELDS[type_name]
        if _has_arrays(field.type_name) and not _stays_serialized(field)
    ]


def _has_unread_fields(type_name: str, messages: list[Message]) -> bool:
    """Whether protobuf set a field aside in these messages, or in those with arrays within them."""
    if any(map(UnknownFieldSet, messages)):
        return True
    for field, field_type, repeated in _array_holders(type_name):
        if repeated:
            within = [part for each in messages for part in getattr(each, field)[:]]
        else:
            within = [getattr(each, field) for each in messages if each.HasField(field)]
        if within and _has_unread_fields(field_type, within):
            return True
    return False


def parse(name: str, data: bytes) -> Message:
    """Reads a message, however its sender chose to encode the arrays."""
    parsed = message_class(name).FromString(data)
    if not _has_unread_fields(f".{PACKAGE}.{name}", [parsed]):
        return parsed
    # They may be numbers that were sent one by one. The standard class packs those.
    repacked = standard_class(name).FromString(data).SerializeToString()
    return message_class(name).FromString(repacked)


def message(name: str, /, **fields: Any) -> Message:
    """A new message. None leaves a field unset, and a dict stands for a message."""
    try:
        return message_class(name)(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"an argument has the wrong type or size: {error}") from None


def _varint(number: int) -> bytes:
    """Seven bits a byte, lowest first. The top bit is set in all but the last byte."""
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def field_head(name: str, field: str, size: int) -> bytes:
    """What precedes `size` bytes of text, values or a message in that field of message `name`."""
    number = message_class(name).DESCRIPTOR.fields_by_name[field].number
    length_delimited = 2
    return _varint(number << 3 | length_delimited) + _varint(size)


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
