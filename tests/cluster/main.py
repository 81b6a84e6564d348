"""Runs the load and the faults on a new cluster, and gives the verdict.

scripts/cluster-faults starts this as: main.py SERVER FOLDER SECONDS SEED
"""

import logging
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from database import Database
from excuses import RECOVERY_SECONDS
from faults import Faults
from load import Load
from network import Network
from nodes import Node, await_serving
from writes import RECORDINGS, SERIES

SHARDS = ("0/2", "0/2", "1/2", "1/2")
QUERIED = (SERIES, SERIES, SERIES, RECORDINGS, RECORDINGS)  # A thread for each.
KINDS_OF_CALL = 13
LEAST_SUCCESSES_A_MINUTE = 3  # Of each kind.
LEAST_SHARE_OF_SUCCESSES = 0.25

log = logging.getLogger(__name__)


class Threads:
    """The first exception in any of them stops all."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.stop = threading.Event()
        self.failed = False

    def start(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        """`work` gets random numbers of its own, as its last argument."""
        random = Random(self._random.random())

        def run() -> None:
            try:
                work(*arguments, random)
            except Exception:
                log.exception("FAILED")
                self.failed = True
                self.stop.set()

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


def start_logging(file: Path) -> None:
    """The terminal shows the faults, and the file every call too."""
    terminal = logging.StreamHandler(sys.stdout)
    terminal.setLevel(logging.INFO)
    handlers = [terminal, logging.FileHandler(file)]
    logging.basicConfig(level=logging.DEBUG, format="%(asctime)s %(message)s", handlers=handlers)


def print_counts(load: Load, faults: Faults) -> None:
    codes = sorted({code for counts in load.outcomes.values() for code in counts})
    print(f"\n{'call':26}" + "".join(f"{code:>19}" for code in codes))
    for kind, counts in sorted(load.outcomes.items()):
        print(f"{kind:26}" + "".join(f"{counts[code]:19}" for code in codes))
    print(f"\nFailed writes that proved to be stored: {load.stored_despite_failure}\n")
    for kind, count in faults.counts.items():
        print(f"{kind:26}{count:4}")


def shortfalls(load: Load, faults: Faults, seconds: int) -> list[str]:
    """Why the run shows too little, even if no answer was wrong."""
    found = [f"never happened: {kind}" for kind, count in faults.counts.items() if not count]
    if len(load.outcomes) < KINDS_OF_CALL:
        found.append("a kind of call was never made")
    for kind, counts in load.outcomes.items():
        if counts["OK"] < LEAST_SUCCESSES_A_MINUTE * seconds / 60:
            found.append(f"too few successes: {kind}")
    successes = sum(counts["OK"] for counts in load.outcomes.values())
    calls = sum(counts.total() for counts in load.outcomes.values())
    if successes < LEAST_SHARE_OF_SUCCESSES * calls:
        found.append(f"only {successes} of {calls} calls succeeded")
    return found


def main(program: str, folder: Path, seconds: int, random: Random) -> bool:
    network = Network(folder / "logs")
    start_logging(folder / "logs/calls.log")
    log.info("starting the database")
    database = Database(network, folder / "database")
    database.await_standbys()
    nodes = [
        Node(network.add_host(f"node{number}"), program, database.url, shard)
        for number, shard in enumerate(SHARDS)
    ]
    await_serving(nodes)

    threads = Threads(random)
    load = Load(nodes, threads.stop)
    faults = Faults(nodes, database, load, threads.stop)
    callers = [threads.start(load.keep_writing, writer) for writer in load.create(random)]
    callers += [threads.start(load.keep_querying, collection) for collection in QUERIED]
    until = time.monotonic() + seconds
    harms = (faults.keep_harming_nodes, faults.keep_harming_primary)
    for thread in [threads.start(harm, until) for harm in harms]:
        thread.join()
    threads.stop.wait(max(RECOVERY_SECONDS, until - time.monotonic()))
    threads.stop.set()
    for thread in callers:
        thread.join()
    if not threads.failed:
        threads.start(load.check_everything).join()

    print_counts(load, faults)
    problems = ["see the error above"] if threads.failed else shortfalls(load, faults, seconds)
    print("\nFAILED: " + "; ".join(problems) if problems else "\nPassed")
    return not problems


if __name__ == "__main__":
    program, folder, seconds, seed = sys.argv[1:]
    sys.exit(0 if main(program, Path(folder), int(seconds), Random(int(seed))) else 1)
