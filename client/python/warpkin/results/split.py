"""What became of the windows of a split."""

from dataclasses import dataclass

from warpkin._schema import Message
from warpkin.results.common import read_settings
from warpkin.results.storage import Written

_KINDS = ("incomplete", "gapped", "crowded", "mended", "irregular")


@dataclass(frozen=True, repr=False)
class Windows:
    """`ids` are those of the first 1,000."""

    count: int
    ids: list[str]

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self.ids[:3])) + (", ..." if self.count > 3 else "")
        return f"{self.count:,} [{shown}]" if self.count else "0"


@dataclass(frozen=True, repr=False)
class Split(Written):
    """Three kinds of window are left out, and two are kept though they are not plain.

    Left out are the `incomplete` at the ends of the data, the `gapped` that lack values or rows,
    and the `crowded` with points less than half a step apart. `mended` windows had missing values,
    and `irregular` ones have more or fewer points than usual, as when the clocks change.
    """

    incomplete: Windows
    gapped: Windows
    crowded: Windows
    mended: Windows
    irregular: Windows
    time_zone: str | None


def read_split(reply: Message) -> Split:
    lists = {kind: getattr(reply, kind) for kind in _KINDS}
    return Split._read(
        reply.written,
        settings=read_settings(reply.written.collection.settings),
        time_zone=reply.time_zone or None,
        **{kind: Windows(each.count, each.ids[:]) for kind, each in lists.items()},
    )
