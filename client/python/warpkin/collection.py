"""A collection of series: writing, searching, classifying and evaluating."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from warpkin import _arrays, _input, _options, _streams, filters, results
from warpkin._arrays import Batch, ManySeries, Queries, Query
from warpkin._clustering import Clusterable
from warpkin._matching import Matcher
from warpkin._measuring import Measurable
from warpkin._options import ComparisonOptions, DistanceOptions, Fields, ParameterOptions
from warpkin._packed import Columns, integers
from warpkin._progress import Reporter, Watcher
from warpkin._schema import Message, enum_number, message_class
from warpkin._splitting import SplitTarget
from warpkin._writing import Write
from warpkin.errors import InvalidArgumentError
from warpkin.filters import Filter
from warpkin.results import advice, common, evaluation, search, storage

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_IN_ONE_REPLY = 5_000  # Neighbours that fit, however long their ids and labels.
_BATCH_HINT = ". For many queries, use search_batch"


def _sample(size: int | None, seed: int) -> Fields:
    if size is not None and size < 1:
        raise InvalidArgumentError(f"sample must be at least 1, and is {size}")
    return {"size": size, "seed": seed}


class Collection(SplitTarget, Clusterable, Measurable):
    """Series on a server; see `Client.collection`.

    One series is shaped (time,) or (channel, time), or is a frame with a column for each channel.
    Many are an array shaped (series, time) or (series, channel, time), a list or dict of single
    series, or a frame: with a row for each, with a time index and a column for each, with a
    MultiIndex of id and time, or nested. A query may also be the id of a stored series, as a str.

    Channels are matched to the collection's by name. A frame brings its own; `channel_names` gives
    those of arrays, which are otherwise in the collection's order.

    `progress` is True for a line on standard error, or a function that takes a `Progress`.
    """

    def write(
        self,
        data: ManySeries,
        *,
        ids: Iterable[Any] | None = None,
        labels: Iterable[Any] | None = None,
        tags: Iterable[Any] | Mapping[str, Any] | None = None,
        channel_names: Sequence[str] | None = None,
        replace: bool = False,
        progress: Watcher = False,
    ) -> results.Written:
        """Stores all of the series or none, and creates the collection if it is missing.

        `ids` default to a frame's column "id" or its index, a dict's keys, or the row numbers.
        `labels` default to a frame's column "label". `tags` is a dict for each series, or a dict
        of columns. For a frame, all three may name its columns instead. A dict or a pandas Series
        is matched by id, and a list by position.
        What `get` returns, and its frame, bring their ids, labels and tags.
        An id that holds other content is refused unless `replace` is set.
        """
        write = Write(data, ids, labels, tags, self._names(channel_names))
        self._refuse_swapped_axes(write.batch)
        reply = self._store(write, replace, progress)
        write.warn_if_squeezed(reply)
        return results.Written._read(
            reply, settings=common.read_settings(reply.collection.settings)
        )

    def get(
        self, ids: Iterable[Any] | None = None, *, where: Filter | str | None = None
    ) -> results.SeriesSet:
        """The series with these ids, or those that match, or all; bit for bit as written."""
        names = None if ids is None else _arrays.texts(ids, "ids")
        if names == []:
            return storage.read_series([])
        fields = {"collection": self.name, "ids": names, "filter": filters.encode(where)}
        with self._connection.download("GetSeries", **fields) as replies:
            return storage.read_series(Columns(replies).items("series"))

    @_options.keywords(DistanceOptions)
    def search(
        self,
        query: Query,
        k: int | None = None,
        *,
        max_distance: float | None = None,
        where: Filter | str | None = None,
        paths: bool = False,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        progress: Watcher = False,
        **distance: Unpack[DistanceOptions],
    ) -> results.Neighbors:
        """The `k` nearest series, or all within `max_distance`, or by default the nearest one.

        A stored series is left out of its own answer. `paths` adds the warping paths. `pruning` is
        "cascade", "keogh_only" or "none", and changes only the time.
        """
        batch = [_input.one_query(query, "the query", self._names(channel_names))]
        options = self._search_options(k, where, pruning, distance)
        options |= {"max_distance": max_distance, "paths": paths}
        fits_one_reply = max_distance is None if k is None else k <= _MOST_IN_ONE_REPLY
        with self._explaining_axes(batch, hint=_BATCH_HINT):
            if fits_one_reply and not paths and not progress:
                reply = self._call("Search", query=_streams.item_fields(batch[0]), options=options)
                return search.read_neighbors(reply)
            replies = self._stream_queries("SearchBatch", batch, options, progress)
        return search.read_batch(replies, paths)[0]

    @_options.keywords(DistanceOptions)
    def search_batch(
        self,
        queries: Queries,
        k: int | None = None,
        *,
        max_distance: float | None = None,
        where: Filter | str | None = None,
        paths: bool = False,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        progress: Watcher = False,
        **distance: Unpack[DistanceOptions],
    ) -> results.NeighborsBatch:
        """`search` for many queries, on all of the server's cores and much faster than a loop."""
        many = _input.read_many(queries, "query", self._names(channel_names), reference=str)
        batch = many.batch
        options = self._search_options(k, where, pruning, distance)
        options |= {"max_distance": max_distance, "paths": paths}
        with self._explaining_axes(batch):
            replies = self._stream_queries("SearchBatch", batch, options, progress)
        return search.read_batch(replies, paths, many.ids())

    @_options.keywords(DistanceOptions)
    def classify(
        self,
        queries: Queries,
        k: int | None = None,
        *,
        weights: str | None = None,
        labels: Iterable[Any] | None = None,
        where: Filter | str | None = None,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        progress: Watcher = False,
        **distance: Unpack[DistanceOptions],
    ) -> results.Classification:
        """Labels many queries by a vote of the `k` nearest labelled series; by default one.

        `weights` is "uniform", or "distance" for votes that count 1 / distance. With the queries'
        true `labels`, the result has an `error_rate`; one that rests on tied distances is a
        ConflictError.
        """
        many = _input.read_many(queries, "query", self._names(channel_names), reference=str)
        batch = many.batch
        truths = None
        if labels is not None:
            truths = _arrays.texts(Matcher.of(many).arrange(labels, "labels"), "labels")
            _arrays.require_length(truths, len(batch), "labels")
        options = self._search_options(k, where, pruning, distance)
        options["weights"] = enum_number("Weights", weights, "weights")
        with self._explaining_axes(batch):
            replies = self._stream_queries("Classify", batch, options, progress, truths)
        return evaluation.read_classification(replies, truths, many.ids())

    @_options.keywords(ComparisonOptions)
    def build_graph(
        self, s: int, *, progress: Watcher = False, **comparison: Unpack[ComparisonOptions]
    ) -> results.GraphBuild:
        """Builds the neighbour graph that SNN searches need, ahead of the first one."""
        reply = self._long_call(
            "BuildGraph", progress, s=s, comparison=_options.comparison(comparison)
        )
        return results.GraphBuild(storage.read_graph(reply.graph), common.read_report(reply.report))

    @_options.keywords(ComparisonOptions)
    def drop_graphs(self, **comparison: Unpack[ComparisonOptions]) -> int:
        """Frees all graphs, or that of a comparison, and cancels their builds. Returns how many."""
        return int(self._call("DropGraphs", comparison=_options.comparison(comparison)).dropped)

    @_options.keywords(DistanceOptions)
    def evaluate(
        self,
        *,
        sample: int | None = None,
        seed: int = 0,
        progress: Watcher = False,
        **distance: Unpack[DistanceOptions],
    ) -> results.Evaluation:
        """Leave-one-out error and mean ROC AUC, over all labelled series or a `sample` of them."""
        fields = {"sample": _sample(sample, seed), **_options.distance(distance)}
        return evaluation.read_evaluation(self._long_call("Evaluate", progress, **fields))

    @_options.keywords(ComparisonOptions)
    def tune(
        self,
        *,
        all: bool = False,
        apply: bool = False,
        normalize: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        progress: Watcher = False,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Tuning:
        """Finds the window with the least leave-one-out error. `apply` makes it the default.

        `all` chooses the measure, its parameters and `normalize` too, except those that are given.
        """
        fields = {"sample": _sample(sample, seed), "comparison": _options.comparison(comparison)}
        only = enum_number("Normalize", normalize, "normalize")
        reply = self._long_call("Tune", progress, all=all, apply=apply, normalize=only, **fields)
        if reply.applied:
            self._forget("comparison", *(["normalize"] if all else []))
        return evaluation.read_tuning(reply)

    @_options.keywords(ComparisonOptions)
    def sweep_snn(
        self,
        max_s: int | None = None,
        *,
        sample: int | None = None,
        seed: int = 0,
        progress: Watcher = False,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Sweep:
        """The mean ROC AUC under SNN at every s up to `max_s`; by default 200 at most."""
        fields = {"sample": _sample(sample, seed), "comparison": _options.comparison(comparison)}
        return evaluation.read_sweep(self._long_call("SweepSnn", progress, max_s=max_s, **fields))

    @_options.keywords(ParameterOptions)
    def compare_measures(
        self,
        measures: Sequence[str] = (),
        *,
        window: int | str | None = None,
        snn: int | None = None,
        tune: bool = True,
        sample: int | None = None,
        seed: int = 0,
        progress: Watcher = False,
        **parameters: Unpack[ParameterOptions],
    ) -> results.MeasureComparison:
        """Scores `measures`, by default all, and recommends settings for classifying and ranking.

        Each is scored alone, and under SNN at the size `snn` or else at its best. With `tune`,
        other settings are tried too. It changes no setting.
        """
        comparison = ComparisonOptions(window=window)
        comparison.update(cast(ComparisonOptions, parameters))
        fields = {
            "measures": [measures] if isinstance(measures, str) else measures,
            "parameters": _options.comparison(comparison),
            "sample": _sample(sample, seed),
        }
        reply = self._long_call("CompareMeasures", progress, s=snn, skip_tuning=not tune, **fields)
        return advice.read_measure_comparison(reply)

    def _store(self, write: Write, replace: bool = False, progress: Watcher = False) -> Message:
        with Reporter(progress) as reporter, self._explaining_axes(write.batch):
            requests = _streams.transaction(
                "WriteSeriesRequest", self._write_fields(replace), write.parts(reporter)
            )
            return self._connection.upload("WriteSeries", requests)

    @staticmethod
    def _search_options(
        k: int | None, where: Filter | str | None, pruning: str | None, distance: DistanceOptions
    ) -> Fields:
        fields = {"k": k, "filter": filters.encode(where), "pruning": _options.pruning(pruning)}
        return fields | _options.distance(distance)

    def _stream_queries(
        self,
        method: str,
        batch: Batch,
        options: Fields,
        progress: Watcher,
        labels: list[str] | None = None,
    ) -> list[Message]:
        """The replies to a stream of queries. There is at least one."""
        first = {"collection": self.name, "options": options}
        requests = _streams.queries(f"{method}Request", first, "queries", batch, labels)
        replies = []
        done = 0
        with Reporter(progress) as reporter, self._connection.exchange(method, requests) as stream:
            for reply in reporter.without_progress(stream):
                replies.append(reply)
                if progress:
                    done += len(integers(reply.resampled))
                    reporter.report("queries", done, len(batch))
        if not replies:  # No queries.
            settings = self._call("GetCollection").collection.settings
            replies.append(message_class(f"{method}Response")(settings=settings))
        return replies

    def _long_call(self, method: str, progress: Watcher, **fields: Any) -> Message:
        """The reply that follows the progress."""
        (reply,) = self._long_replies(method, progress, **fields)
        return reply
