"""Sends writes and queries to random nodes, and has the models judge every reply."""

import collections
import logging
import queue
import threading
import time
from random import Random
from typing import Any

import queries
import warpkin
from excuses import Excuses
from model import Model, WrongAnswerError
from nodes import TIMEOUT_SECONDS, Node
from queries import Query
from writes import RECORDINGS, SERIES, Write, Writer

WRITERS = 2  # Of each collection.
MEAN_PAUSE_SECONDS = 0.25  # Between the calls of a thread.

log = logging.getLogger(__name__)


class FailedCallError(Exception):
    """A call failed in a way that the faults of the time may cause."""


class Load:
    def __init__(self, nodes: list[Node], stop: threading.Event) -> None:
        self._stop = stop
        self._nodes = nodes
        self.excuses = Excuses(nodes)
        self._models = {name: Model(WRITERS) for name in (SERIES, RECORDINGS)}
        self._counting = threading.Lock()
        self._under_way: collections.Counter[Node] = collections.Counter()
        self._writing: queue.SimpleQueue[Node] = queue.SimpleQueue()
        # For each kind of call, how often each status came.
        self.outcomes: dict[str, collections.Counter[str]] = {}
        self.stored_despite_failure = 0

    def create(self, random: Random) -> list[Writer]:
        """Makes the collections, and returns their writers after a first write of each."""
        self._nodes[0].client.create_collection(SERIES, normalize="none", window=0)
        self._nodes[0].client.create_recordings(RECORDINGS, normalize="none", window=0)
        writers = [
            Writer(name, number, Random(random.random()))
            for name in self._models
            for number in range(WRITERS)
        ]
        for writer in writers:
            self._write(writer, random)
        return writers

    def keep_writing(self, writer: Writer, random: Random) -> None:
        while self._pause(random):
            self._write(writer, random)

    def keep_querying(self, collection: str, random: Random) -> None:
        while self._pause(random):
            make = random.choice(queries.MAKERS[collection])
            query = make(random, list(self._models[collection].latest()))
            try:
                self._ask(self._choose_node(random), collection, query)
            except FailedCallError:
                continue

    def check_everything(self, random: Random) -> None:
        """Every node must answer every kind of query, and every recording must be whole."""
        for collection, model in self._models.items():
            known = list(model.latest())
            for node in self._nodes:
                for make in queries.MAKERS[collection]:
                    self._ask(node, collection, make(random, known))
        for id in self._models[RECORDINGS].latest():
            self._ask(random.choice(self._nodes), RECORDINGS, queries.read(random, [id]))

    def await_write(self, random: Random) -> Node:
        """Returns a node that has just been sent a write, or any if none comes."""
        self._writing = queue.SimpleQueue()
        try:
            return self._writing.get(timeout=2)
        except queue.Empty:
            return random.choice(self._nodes)

    def _pause(self, random: Random) -> bool:
        return not self._stop.wait(random.expovariate(1 / MEAN_PAUSE_SECONDS))

    def _choose_node(self, random: Random) -> Node:
        """Spares those with two calls under way, or a paused node would soon hold every thread."""
        free = [node for node in self._nodes if self._under_way[node] < 2]
        return random.choice(free or self._nodes)

    def _write(self, writer: Writer, random: Random) -> None:
        model = self._models[writer.collection]
        before = model.part(writer.number)
        write = writer.next_write(before)
        model.begin_write(writer.number, write.after)
        allowed = {write.reply}
        while True:
            node = self._choose_node(random)
            self._writing.put(node)
            try:
                reply = self._call(node, write)
                break
            except FailedCallError:
                allowed.add(write.reply_if_repeated)
                writer.retire(before, write.after)
                if not self._pause(random):
                    return
        if reply not in allowed:
            raise WrongAnswerError(f"{write.kind} on {node} gave {reply}, not one of {allowed}")
        model.acknowledge(writer.number)
        with self._counting:
            self.stored_despite_failure += reply == write.reply_if_repeated

    def _ask(self, node: Node, collection: str, query: Query) -> None:
        model = self._models[collection]
        began = model.settled
        try:
            answer = self._call(node, query)
        except warpkin.NotFoundError:
            answer = None
        model.check(began, answer, query.expect)

    def _call(self, node: Node, call: Write | Query) -> object:
        began = time.monotonic()
        code, text = "OK", ""
        with self._counting:
            self._under_way[node] += 1
        try:
            return call.send(node.client)
        except warpkin.WarpkinError as error:
            cause: Any = error.__context__  # The client's exceptions merge some of gRPC's codes.
            code, text = cause.code().name, cause.details()
            timed_out = time.monotonic() - began > 0.9 * TIMEOUT_SECONDS
            is_outage = code == "UNAVAILABLE" or (code == "DEADLINE_EXCEEDED" and timed_out)
            if is_outage and self.excuses.cover(node, began):
                raise FailedCallError(text) from error
            raise
        finally:
            seconds = time.monotonic() - began
            log.debug("%s on %s, %.3f s: %s %s", call.kind, node, seconds, code, text)
            with self._counting:
                self._under_way[node] -= 1
                self.outcomes.setdefault(call.kind, collections.Counter())[code] += 1
