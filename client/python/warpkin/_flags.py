"""The command line's flags as keywords. `warpkin COMMAND --help` describes them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from warpkin import _arrays
from warpkin._options import ParameterOptions
from warpkin._times import Time

Columns: TypeAlias = str | int | Sequence[str | int] | None  # Names, or numbers from 1.

_RENAMED = {"from_time": "from", "to_time": "to"}


class ReadOptions(TypedDict, total=False):
    """How files are read."""

    format: str | None
    member: str | None
    layout: str | None
    id: str | None
    id_prefix: str | None
    id_column: Columns
    label_column: Columns
    channel_column: Columns
    time_column: Columns
    tag_columns: Columns
    value_columns: Columns
    header: bool | None
    skip_lines: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    channel_names: Sequence[str] | None
    date_order: str | None
    time_zone: str | None
    time_unit: str | None
    time_step: str | float | None
    sort_times: bool | None
    repeated_times: str | None
    missing: str | None
    split: str | int | None


class ImportOptions(ReadOptions, total=False):
    """How files are read and stored. The settings are the handle's."""

    dry_run: bool | None
    replace: bool | None
    append: bool | None
    start: int | None
    token: str | None


class ReportOptions(ParameterOptions, total=False):
    window: int | str | None
    sample: int | None
    seed: int | None
    length: int | None
    from_time: Time | None
    to_time: Time | None
    from_position: int | None
    to_position: int | None


def name_of(keyword: str) -> str:
    return "--" + _RENAMED.get(keyword, keyword).replace("_", "-")


def _flag(keyword: str, value: Any) -> str | None:
    if isinstance(value, bool):
        if keyword != "header":
            return name_of(keyword) if value else None
        value = "yes" if value else "no"
    if hasattr(value, "__len__") and not isinstance(value, str | bytes):
        text = ",".join(_arrays.texts(value, keyword))
    else:
        text = value.isoformat() if hasattr(value, "isoformat") else _arrays.text(value)
    return f"{name_of(keyword)}={text}" if text else None


def spelled(options: Mapping[str, Any]) -> list[str]:
    """Each flag is one word, so that no value can be taken for a flag."""
    return list(filter(None, (_flag(keyword, value) for keyword, value in options.items())))
