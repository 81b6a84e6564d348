"""Pictures of results. They need the `plot` extra.

Each function draws on `ax`, or on a new figure, and returns the axes. Series with several channels
are shown one `channel` at a time, given by its name or its position.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.dates import ConciseDateFormatter
from matplotlib.lines import Line2D

from warpkin import results
from warpkin._arrays import Query
from warpkin._options import ComparisonOptions
from warpkin.collection import Collection
from warpkin.errors import InvalidArgumentError
from warpkin.recordings import Recordings
from warpkin.results.base import counted

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "alignment",
    "anomalies",
    "cluster_counts",
    "clusters",
    "matches",
    "motifs",
    "neighbors",
    "profile",
    "sweep",
    "tuning",
]

_MOST_NAMED = 10
_MOST_ENLARGED = 5
_MOST_TRACED = 50
_OTHER_MATCHES = "#444466"
_MOST_LINKS = 150
_OUTLINE_BINS = 2_000


def _axes(ax: Any) -> Any:
    return pyplot.subplots(figsize=(9, 4), layout="constrained")[1] if ax is None else ax


def _plain(text: str) -> str:
    """Users' text, shortened, and kept from being read as a formula."""
    shown = "".join(c if c.isprintable() else " " for c in text)
    return (shown if len(shown) <= 30 else f"{shown[:29]}…").replace("$", r"\$")


def _name(query: Query, otherwise: str) -> str:
    return _plain(query) if isinstance(query, str) else otherwise


def _channel(channel: int | str, names: list[str] | None) -> tuple[int, str]:
    """Its position, and its name as it is shown, which may be empty."""
    if not isinstance(channel, str):
        return channel, _plain(names[channel]) if names else ""
    folded = [name.casefold() for name in names or ()]
    if channel.casefold() not in folded:
        raise InvalidArgumentError(f"there is no channel {channel!r} among {names or []}")
    return _channel(folded.index(channel.casefold()), names)


def _legend(ax: Any, entries: list[tuple[Any, str]]) -> None:
    # A leading underscore would hide an entry.
    handles, names = [handle for handle, _ in entries], [f" {name}" for _, name in entries]
    ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def neighbors(
    collection: Collection,
    query: Query,
    found: results.Neighbors,
    *,
    channel: int | str = 0,
    ax: Any = None,
) -> Any:
    """A query and the neighbours that were found for it, as they are compared."""
    channel, shown = _channel(channel, found.settings.channel_names)
    ax = _axes(ax)
    (line,) = ax.plot(collection.prepare(query).values[channel], color="black", lw=2, zorder=3)
    entries = [(line, f"query {_name(query, '')}")]
    for rank, (id, label) in enumerate(zip(found.ids, found.labels, strict=True)):
        color, depth = (f"C{rank}", 2) if rank < _MOST_NAMED else ("0.8", 1)
        (line,) = ax.plot(collection.prepare(id).values[channel], lw=1, color=color, zorder=depth)
        if rank < _MOST_NAMED:
            name = f"{_plain(id)} ({_plain(label)})" if label else _plain(id)
            entries.append((line, f"{name}: {found.distances[rank]:.4g}"))
    _legend(ax, entries)
    ax.set(title=found._title(), xlabel="position", ylabel=f"{shown or 'value'} as compared")
    return ax


def alignment(
    collection: Collection,
    a: Query,
    b: Query,
    *,
    channel: int | str = 0,
    ax: Any = None,
    **comparison: Unpack[ComparisonOptions],
) -> Any:
    """Two series, one above the other, with lines between the points that their path pairs."""
    pair = collection.distance(a, b, path=True, **comparison)
    assert pair.path is not None
    channel, shown = _channel(channel, pair.settings.channel_names)
    upper, lower = (collection.prepare(query).values[channel] for query in (a, b))
    height = max(np.ptp(upper), np.ptp(lower)) or 1.0
    upper = upper - upper.min() + lower.max() + height / 4
    i, j = pair.path[:: len(pair.path) // _MOST_LINKS + 1].T
    links = np.stack([np.column_stack([i, upper[i]]), np.column_stack([j, lower[j]])], axis=1)
    ax = _axes(ax)
    ax.add_collection(LineCollection(list(links), colors="0.7", linewidths=0.6))
    _legend(ax, [(ax.plot(upper)[0], _name(a, "a")), (ax.plot(lower)[0], _name(b, "b"))])
    ax.set(title=f"Distance {pair.distance:.4g} ({pair.settings})", xlabel="position", yticks=[])
    ax.set_ylabel(shown)
    return ax


def clusters(result: results.Clustering, *, channel: int | str = 0, ax: Any = None) -> Any:
    """The average shape of each cluster. The ten largest are named."""
    channel, shown = _channel(channel, result.settings.channel_names)
    ax = _axes(ax)
    entries = []
    for number, average in enumerate(result.averages):
        color, depth = (f"C{number}", 2) if number < _MOST_NAMED else ("0.8", 1)
        (line,) = ax.plot(average[channel], color=color, zorder=depth)
        size, quality = result.sizes[number], result.qualities[number]
        entries.append((line, f"{number}: {size:,} series, quality {quality:.2f}"))
    _legend(ax, entries[:_MOST_NAMED])
    ax.set(title=result._title(), xlabel="position", ylabel=f"{shown or 'value'} as compared")
    return ax


def _outline(values: Any) -> Any:
    """The positions of each bin's extremes, which draw like the whole of a long series."""
    width = len(values) // _OUTLINE_BINS
    if width < 3:
        return np.arange(len(values))
    bins = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    gaps = np.isnan(bins)
    low, high = np.where(gaps, np.inf, bins).argmin(1), np.where(gaps, -np.inf, bins).argmax(1)
    return (np.sort([low, high], axis=0) + width * np.arange(len(bins))).T.ravel()


def _label_places(ax: Any, times: Any) -> None:
    """Labels an x axis of a recording's `times`, or without them of its positions."""
    dates = times is not None and times.dtype.kind == "M"
    if dates:
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_xlabel("position" if times is None else "time (UTC)" if dates else "time")


def _spelled(time: Any) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    return f"{time:.15g}"


def _enlarge(ax: Any, place: int, values: Any, rank: int) -> Any:
    inset = ax.inset_axes([(place + 0.05) / _MOST_ENLARGED, 0.76, 0.9 / _MOST_ENLARGED, 0.22])
    inset.plot(values, color=f"C{place}", lw=1)
    inset.text(0.03, 0.95, f"{rank + 1}.", transform=inset.transAxes, va="top", fontsize="small")
    inset.set(xticks=[], yticks=[])
    return inset


def _backdrop(ax: Any, recording: results.Recording, channel: int | str) -> tuple[Any, Any, Any]:
    """Draws a channel in grey, and returns its values, their places on the x axis, and the line."""
    channel, channel_name = _channel(channel, recording.channel_names)
    values = recording.values[channel]
    positions = recording.start + np.arange(len(values))
    places = positions if recording.times is None else recording.times
    shown = _outline(values)
    (line,) = ax.plot(places[shown], values[shown], color="0.7", lw=0.7)
    _label_places(ax, recording.times)
    ax.set_ylabel(channel_name)
    return values, places, line


def _where(items: results.Items, index: int) -> str:
    when = items.start_times[index]
    return f"{items.starts[index]:,}" if when is None else _spelled(when)


def _distance_strip(ax: Any, places: Any, distances: Any) -> Any:
    """Draws a dot for each match, the best first, and returns those that are not enlarged."""
    strip = ax.inset_axes([0, 0, 1, 0.24], sharex=ax)
    rest, best = slice(_MOST_ENLARGED, None), slice(_MOST_ENLARGED)
    dots = strip.scatter(places[rest], distances[rest], s=5, color=_OTHER_MATCHES, linewidths=0)
    colors = [f"C{place}" for place in range(_MOST_ENLARGED)]
    strip.scatter(places[best], distances[best], s=25, color=colors)
    strip.tick_params(bottom=False, labelbottom=False, labelsize="small")
    strip.xaxis.get_offset_text().set_visible(False)
    strip.margins(y=0.15)
    strip.set_ylabel("distance")
    return dots


def matches(
    recordings: Recordings,
    found: results.Matches,
    *,
    id: str | None = None,
    channel: int | str = 0,
    ax: Any = None,
) -> Any:
    """One recording with its matches, the best five enlarged; by default that of the best.

    If there are more, a strip below shows the distance of each.
    """
    if id is None and not found.ids:
        raise InvalidArgumentError("there are no matches; pass the id of a recording to draw")
    id = found.ids[0] if id is None else id
    recording = recordings.read(id)
    ax = _axes(ax)
    values, places, line = _backdrop(ax, recording, channel)
    entries = [(line, _plain(id))]
    starts, ends = found.starts - recording.start, found.ends - recording.start
    held = (starts >= 0) & (ends <= len(values))
    ranks = [rank for rank, each in enumerate(found.ids) if each == id and held[rank]]
    traced = []  # A line of the matches that are not enlarged, for the legend.
    for place, rank in enumerate(ranks if len(ranks) <= _MOST_TRACED else ranks[:_MOST_ENLARGED]):
        span = slice(starts[rank], ends[rank])
        if place >= _MOST_ENLARGED:
            traced = ax.plot(places[span], values[span], color=_OTHER_MATCHES, lw=1)
            continue
        (line,) = ax.plot(places[span], values[span], color=f"C{place}", lw=1.5, zorder=3)
        entries.append((line, f"{rank + 1}. at {_where(found, rank)}: {found.distances[rank]:.4g}"))
        _enlarge(ax, place, values[span], rank)
    low, high = ax.get_ylim()
    ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    room = 0.4 * (high - low)
    if len(ranks) > _MOST_ENLARGED:
        dots = _distance_strip(ax, places[starts[ranks]], found.distances[ranks])
        others = counted(len(ranks) - _MOST_ENLARGED, "other match", "other matches")
        entries.append(((*traced, dots), others))
        room = 0.55 * (high - low)
        low -= room
    ax.set_ylim(low, high + room)
    _legend(ax, entries)
    ax.set_title(found._title())
    return ax


def _as_compared(source: Any, items: results.Items, index: int, found: Any, channel: int) -> Any:
    """A series or a stretch, at the level and the size at which it was compared."""
    if found.length is None:
        return source.prepare(items.ids[index]).values[channel]
    values = source.read(items.ids[index], items.starts[index], found.length).values[channel]
    if found.settings.normalize != "none":
        values = values - values.mean()
    return values / (values.std() or 1) if found.settings.normalize == "z" else values


def _stack(ax: Any, pairs: list[tuple[Any, Any]]) -> None:
    """Draws pairs of series, one below the other."""
    step = 1.1 * np.ptp(np.concatenate([values for pair in pairs for values in pair])) or 1.0
    for rank, (first, second) in enumerate(pairs):
        ax.plot(first - rank * step, color=f"C{rank}")
        ax.plot(second - rank * step, color="black", lw=0.8, ls="--")
    ax.set(xlabel="position", yticks=[])


def _mark(ax: Any, recording: Any, channel: int, marked: list[list[tuple[Any, int]]]) -> None:
    """Draws a recording with the items of each rank in its colour, and leaves room above."""
    values, places, _ = _backdrop(ax, recording, channel)
    for rank, group in enumerate(marked):
        for items, index in group:
            start, end = items.starts[index] - recording.start, items.ends[index] - recording.start
            if items.ids[index] == recording.info.id and start >= 0:
                ax.plot(places[start:end], values[start:end], color=f"C{rank}", lw=1.5, zorder=3)
    low, high = ax.get_ylim()
    ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    ax.set_ylim(low, high + 0.4 * (high - low))


def _findings(sources: Any, found: Any, sides: Any, marked: Any, channel: Any, ax: Any) -> Any:
    """Draws the first few pairs. Each of the two `sides` has their items, in its own source."""
    if not found:
        raise InvalidArgumentError(f"there is nothing to draw: {found.note}")
    channel, _ = _channel(channel, found.settings.channel_names)
    ax = _axes(ax)
    pairs, entries = [], []
    for rank in range(min(len(found), _MOST_ENLARGED)):
        first, second = (
            _as_compared(source, items, rank, found, channel)
            for source, items in zip(sources, sides, strict=True)
        )
        pairs.append((first, second))
        names = [
            _where(items, rank) if found.length else _plain(items.ids[rank]) for items in sides
        ]
        text = f"{rank + 1}. {names[0]} ({names[1]}): {found.distances[rank]:.4g}"
        entries.append((Line2D([], [], color=f"C{rank}"), text))
    if found.length is None:
        _stack(ax, pairs)
    else:
        _mark(ax, sources[0].read(sides[0].ids[0]), channel, marked[:_MOST_ENLARGED])
        for rank, (first, second) in enumerate(pairs):
            _enlarge(ax, rank, first, rank).plot(second, color="black", lw=0.6, ls="--")
    _legend(ax, entries)
    ax.set_title(found._title().partition("\n")[0])
    return ax


def motifs(
    source: Collection | Recordings,
    found: results.Motifs,
    *,
    channel: int | str = 0,
    ax: Any = None,
) -> Any:
    """The best five motifs, each with its second item dashed.

    Stretches are also marked, with their occurrences, in the recording of the best.
    """
    marked = [
        [(found.a, rank), (found.b, rank), *((others, index) for index in range(len(others)))]
        for rank, others in enumerate(found.occurrences[:_MOST_ENLARGED])
    ]
    return _findings((source, source), found, (found.a, found.b), marked, channel, ax)


def anomalies(
    source: Collection | Recordings,
    found: results.Anomalies,
    *,
    reference: Collection | Recordings | None = None,
    channel: int | str = 0,
    ax: Any = None,
) -> Any:
    """The five greatest anomalies, each with its neighbour dashed, as `motifs` draws pairs.

    `reference` is the collection of the neighbours, if that is another one.
    """
    marked = [[(found, rank)] for rank in range(len(found))]
    sources = source, reference or source
    return _findings(sources, found, (found, found.neighbors), marked, channel, ax)


def profile(result: results.Profile, *, max_distance: float | None = None, ax: Any = None) -> Any:
    """A distance profile, with a line at `max_distance` to try it as a limit."""
    places = result.starts if result.times is None else result.times
    shown = _outline(result.distances)
    ax = _axes(ax)
    entries = [(ax.plot(places[shown], result.distances[shown], lw=0.7)[0], _plain(result.id))]
    if max_distance is not None:
        entries.append((ax.axhline(max_distance, color="C3", ls="--"), f"limit {max_distance:g}"))
    _legend(ax, entries)
    _label_places(ax, result.times)
    ax.set(title=result._title(), ylabel="distance")
    ax.set_ylim(bottom=0)
    return ax


def _curve(ax: Any, x: Any, y: Any, best: int, **text: str) -> Any:
    ax = _axes(ax)
    ax.plot(x, y)
    ax.plot(x[best], y[best], "o", color="C3", clip_on=False)
    ax.set(**text)
    return ax


def tuning(result: results.Tuning, *, ax: Any = None) -> Any:
    """The leave-one-out error against the window, with the best one marked."""
    if len(result.percent) == 0:
        raise InvalidArgumentError("this tuning had no window to choose, so it has no curve")
    text = {"title": result._title(), "xlabel": "window (%)", "ylabel": "leave-one-out error"}
    ax = _curve(ax, result.percent, result.loo_error, result.best_window_percent, **text)
    ax.set_ylim(bottom=0)
    return ax


def sweep(result: results.Sweep, *, ax: Any = None) -> Any:
    """The mean ROC AUC under SNN against s, with the best one marked."""
    text = {"title": result._title(), "xlabel": "s", "ylabel": "mean ROC AUC"}
    return _curve(ax, result.s, result.mean_roc_auc, result.best_s - 1, **text)


def cluster_counts(result: results.Clustering, *, ax: Any = None) -> Any:
    """The score of each number of clusters that was tried, with the chosen one marked."""
    if not result.curve:
        raise InvalidArgumentError("the number of clusters was not chosen, so there is no curve")
    counts, scores = zip(*result.curve.items(), strict=True)
    text = {"title": result._title(), "xlabel": "clusters", "ylabel": "score"}
    return _curve(ax, counts, scores, counts.index(len(result)), **text)
