"""The changes of `relabel`, from ids, a mapping or a frame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from warpkin import _arrays, _frames, _tags
from warpkin._options import Fields
from warpkin._tags import Tags
from warpkin.errors import InvalidArgumentError

# What a frame from `list` holds besides ids, labels and tags.
_INFO_COLUMNS = {"length", "channels", "first_position", "first_time", "last_time"}


def change(label: object, tags: Tags | None, remove_tags: Iterable[str] | str) -> Fields:
    """A tag whose value is missing is removed."""
    removed = [remove_tags] if isinstance(remove_tags, str) else list(remove_tags)
    removed += [key for key, value in (tags or {}).items() if _arrays.is_missing(value)]
    text = None if label is None else _arrays.text(label)
    return {"label": text, "tags": _tags.encode(tags), "remove_tags": removed}


def by_id(items: Any, shared: Fields, clear_tags: bool) -> Iterator[Fields]:
    """A change for each id. `shared` is that of plain ids."""
    items = _frames.adopt(items)
    has_shared = shared["label"] is not None or shared["tags"] or shared["remove_tags"]
    if _arrays.is_frame(items) or isinstance(items, Mapping):
        if has_shared:
            raise InvalidArgumentError(
                "a mapping or a frame gives each id its own change; leave out label, tags and "
                "remove_tags, or pass a list of ids"
            )
        rows = _rows_of(items) if _arrays.is_frame(items) else items.items()
    elif _arrays.is_column(items) and clear_tags and not has_shared:
        raise InvalidArgumentError(
            "a Series may hold ids, or labels by id; with clear_tags, pass its .tolist() for ids "
            "or its .to_dict() for labels"
        )
    elif has_shared or clear_tags:
        return ({"id": id, **shared} for id in _arrays.texts(items, "ids"))
    elif _arrays.is_column(items):
        rows = items.items()
    else:
        raise InvalidArgumentError("give a label, tags, remove_tags or clear_tags for these ids")
    return ({"id": _arrays.text(id), **_own_change(row)} for id, row in rows)


def _own_change(row: Any) -> Fields:
    """From a label, or from a mapping of "label" and tags."""
    if not isinstance(row, Mapping):
        return change(_arrays.text(row), None, ())
    label = _arrays.text(row["label"]) if "label" in row else None
    keys = (key for key in row if key != "label")
    tags = {str(key).removeprefix(_tags.COLUMN_PREFIX): row[key] for key in keys}
    return change(label, tags, ())


def _rows_of(frame: Any) -> Iterable[tuple[Any, Any]]:
    roles = {name: name.lower() for name in frame.columns if str(name).lower() in ("id", "label")}
    frame = frame.rename(columns=roles)
    if {"length", "channels"} <= set(frame.columns):
        frame = frame.drop(columns=_INFO_COLUMNS.intersection(frame.columns))
    if "id" in frame.columns:
        frame = frame.set_index("id")
    if frame.shape[1] == 0:
        raise InvalidArgumentError("the frame has no column of labels or tags")
    return zip(frame.index, frame.to_dict("records"), strict=True)
