"""Keyword arguments that many calls share, and their form in a request."""

import datetime
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, TypeVar

import numpy as np

from warpkin import _arrays
from warpkin._schema import enum_name, enum_number
from warpkin.errors import InvalidArgumentError

Fields: TypeAlias = dict[str, Any]
Span: TypeAlias = float | str | datetime.timedelta | np.timedelta64
Function = TypeVar("Function", bound=Callable[..., Any])

_SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "h": 3_600, "d": 86_400}


class ParameterOptions(TypedDict, total=False):
    """The parameters of the measures, which `Client.list_measures` describes."""

    epsilon: float | None
    gap: float | None
    penalty: float | None
    stiffness: float | None


class ComparisonOptions(ParameterOptions, total=False):
    """How series are compared. What is left out, or None, is the collection's."""

    measure: str | None  # A name from `Client.list_measures`.
    window: int | str | None  # A radius in samples, a percentage such as "10%", or "full".


class DistanceOptions(ComparisonOptions, total=False):
    """A comparison, and shared nearest neighbours on top of it."""

    snn: int | None  # Series in each neighbour list.
    snn_kind: str | None  # "inv", "acos", "ln" or "jaccard".


class UpdateOptions(ComparisonOptions, total=False):
    """The settings of a collection that can change."""

    normalize: str | None  # "z", "center" or "none".
    lengths: str | None  # "resample" or "native".
    length: int | None


class SettingsOptions(UpdateOptions, total=False):
    """The settings of a collection."""

    channels: int | None
    channel_names: Sequence[str] | None  # Also the order of the channels in arrays.


class RecordingOptions(SettingsOptions, total=False):
    """The settings of a collection of recordings."""

    keep_points: int | None  # Only each recording's last so many.
    keep_time: Span | None  # Only its last "7d"; a number is in the unit of its times.


def keywords(options: type) -> Callable[[Function], Function]:
    """Shows the keys of `options` in place of a function's final `**` argument.

    It changes only the signature, which `help()`, editors and scikit-learn read.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        for name, annotation in options.__annotations__.items():
            kind = inspect.Parameter.KEYWORD_ONLY
            named.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
        vars(function)["__signature__"] = signature.replace(parameters=named)
        return function

    return decorate


def refuse_unknown(options: Mapping[str, Any], known: type) -> None:
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")


def _comparison(options: Mapping[str, Any]) -> Fields:
    known = ComparisonOptions.__annotations__
    fields = {name: value for name, value in options.items() if name in known}
    if fields.get("window") is not None:
        fields["window"] = str(fields["window"])
    return fields


def comparison(options: ComparisonOptions, known: type = ComparisonOptions) -> Fields:
    """The `comparison` field, from options that may also have the other keys of `known`."""
    refuse_unknown(options, known)
    return _comparison(options)


def distance(options: DistanceOptions) -> Fields:
    """The `comparison` and `snn` fields."""
    refuse_unknown(options, DistanceOptions)
    fields = {"comparison": _comparison(options)}
    s, kind = options.get("snn"), options.get("snn_kind")
    if s is not None or kind is not None:
        fields["snn"] = {"s": s, "kind": enum_number("SnnKind", kind, "snn_kind")}
    return fields


def channel_names(names: Sequence[str] | None) -> _arrays.Names:
    return () if names is None else tuple(_arrays.texts(names, "channel_names"))


def _changeable(options: UpdateOptions) -> Fields:
    return {
        "comparison": _comparison(options),
        "normalize": enum_number("Normalize", options.get("normalize"), "normalize"),
        "lengths": enum_number("Lengths", options.get("lengths"), "lengths"),
        "length": options.get("length"),
    }


def update(options: UpdateOptions) -> Fields:
    refuse_unknown(options, UpdateOptions)
    return _changeable(options)


def settings(options: SettingsOptions) -> Fields:
    refuse_unknown(options, SettingsOptions)
    return _changeable(options) | {
        "channels": options.get("channels"),
        "channel_names": channel_names(options.get("channel_names")),
    }


def seconds(span: str | datetime.timedelta | np.timedelta64) -> float:
    if not isinstance(span, str):
        return float(np.timedelta64(span) / np.timedelta64(1, "s"))
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", span)
    if not parts or parts[2] not in _SECONDS:
        raise InvalidArgumentError(f'expected a duration such as "15min" or "7d", not {span!r}')
    return float(parts[1]) * _SECONDS[parts[2]]


def retention(points: int | None, time: Span | None) -> Fields | None:
    fields: Fields = {} if points is None else {"points": points}
    if isinstance(time, str | datetime.timedelta | np.timedelta64):
        fields["seconds"] = seconds(time)
    elif time is not None:
        fields["time"] = time
    if 0 in fields.values():
        raise InvalidArgumentError("what to keep must be above 0; leave it out to keep everything")
    return fields or None


def recording_settings(options: RecordingOptions) -> Fields:
    rest = options.copy()
    kept = retention(rest.pop("keep_points", None), rest.pop("keep_time", None))
    return settings(rest) | {"retention": kept}


def as_flags(fields: Fields) -> Fields:
    """The command line's options for the result of `settings` or `recording_settings`."""
    kept = fields.get("retention") or {}
    return (fields["comparison"] or {}) | {
        "normalize": enum_name("Normalize", fields["normalize"] or 0),
        "lengths": enum_name("Lengths", fields["lengths"] or 0),
        "length": fields["length"],
        "channels": fields["channels"],
        "keep_points": kept.get("points"),
        "keep_time": f"{kept['seconds']:f}s" if "seconds" in kept else kept.get("time"),
    }


def pruning(name: str | None) -> int:
    return enum_number("Pruning", name, "pruning")
