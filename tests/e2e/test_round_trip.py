"""Known series, saved in random layouts, time spellings and column orders, read back the same.

A file may be refused. The test then answers as its owner would, with the first flag that the
refusal names and that is true of the file.
"""

import gzip
import json
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from programs import INVALID_ARGUMENT

UTC = timezone.utc
DAY_SPELLINGS = {
    "%Y-%m-%d": None,
    "%d.%m.%Y": "dmy",
    "%d/%m/%y": "dmy",
    "%m/%d/%Y": "mdy",
    "%m/%d/%y": "mdy",
    "%y/%m/%d": "ymd",
    "%y-%m-%d": "ymd",
    "%b %d %Y": None,
    "%d-%b-%y": None,
}


@dataclass
class Times:
    """The cells of each point's time, under `names`."""

    names: list
    cells: list
    instants: list | None  # What a recording must keep; None if that depends on a flag.
    truths: list = field(default_factory=list)


def spelt(rng, instants, time_of_day=""):
    spelling, order = rng.choice(list(DAY_SPELLINGS.items()))
    cells = [[instant.strftime(spelling + time_of_day)] for instant in instants]
    return Times(["date"], cells, instants, [f"--date-order {order}"] if order else [])


def stepping(rng, count, step):
    year = rng.choice([1949, 1968, 1999, 2012, 2023])
    start = datetime(year, 12, 31, tzinfo=UTC) - rng.randrange(count + 20) * step
    # Two digits cannot tell 1949 from 2049 unless a later year follows.
    if year == 1949:
        start = datetime(1950, 1, 1, tzinfo=UTC) - rng.randrange(count - 1) * step
    return [start + i * step for i in range(count)]


def days(rng, count):
    return spelt(rng, stepping(rng, count, timedelta(days=rng.choice([1, 7, 30, 365]))))


def hours(rng, count):
    instants = stepping(rng, count, timedelta(minutes=rng.choice([15, 60, 360])))
    return spelt(rng, instants, rng.choice([" %H:%M", " %I:%M:%S %p", "T%H:%M:%SZ"]))


def split_dates(rng, count):
    instants = stepping(rng, count, timedelta(hours=5))
    names, spellings = rng.choice(
        [
            (["year", "month", "day", "hour"], ["%Y", "%-m", "%-d", "%-H"]),
            (["Year", "Month", "Day", "Time"], ["%Y", "%b", "%d", "%H:%M"]),
            (["date", "time"], ["%Y-%m-%d", "%H:%M:%S"]),
            (["date", "hour"], ["%Y-%m-%d", "%H"]),
        ]
    )
    return Times(names, [[one.strftime(s) for s in spellings] for one in instants], instants)


def periods(rng, count):
    first = rng.randrange(1995 * 12, 2001 * 12, 3)
    step, spell = rng.choice(
        [
            (1, lambda day: day.strftime("%b-%y")),
            (1, lambda day: day.strftime("%YM%m")),
            (3, lambda day: f"{day.year}Q{day.month // 3 + 1}"),
            (3, lambda day: f"Q{day.month // 3 + 1} {day.year}"),
        ]
    )
    months = range(first, first + count * step, step)
    instants = [datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC) for month in months]
    return Times(["period"], [[spell(one)] for one in instants], instants)


def weeks(rng, count):
    instants = [datetime(2020, 11, 30, tzinfo=UTC) + timedelta(weeks=i) for i in range(count)]
    spelling = rng.choice(["%G-W%V", "%GW%V"])
    return Times(["week"], [[one.strftime(spelling)] for one in instants], instants)


def past_midnight(rng, count):
    instants = stepping(rng, count, timedelta(minutes=rng.choice([1, 45, 240])))
    spelling = rng.choice(["%H:%M", "%H:%M:%S", "%I:%M %p"])
    return Times(["time"], [[one.strftime(spelling)] for one in instants], None)


def end_of_summer_time(rng, count):
    zone, change = rng.choice(
        [
            ("Europe/Berlin", datetime(2023, 10, 29, 1, tzinfo=UTC)),
            ("America/New_York", datetime(2022, 11, 6, 6, tzinfo=UTC)),
            ("Australia/Sydney", datetime(2024, 4, 6, 16, tzinfo=UTC)),
        ]
    )
    step = timedelta(seconds=rng.choice([900, 1801, 3600]))
    before = rng.randrange(2, count - 1)
    instants = [change + (i - before) * step for i in range(count)]
    cells = [[one.astimezone(ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M:%S")] for one in instants]
    return Times(["time"], cells, instants, [f"--time-zone {zone}"])


def epochs(rng, count):
    unit, scale = rng.choice([("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)])
    cells = [[str((1_700_000_000 + 60 * i) * scale + 1)] for i in range(count)]
    return Times(["timestamp"], cells, None, [f"--time-unit {unit}"])


def make_table(rng, series, channels, times):
    """The header, the rows of each point in time, and the flags that are true of them."""
    points = range(len(times.cells))
    layout = rng.choice(["long", "channel a row" if channels[1:] else "columns"])
    if layout == "columns":
        rows = [[times.cells[t] + [one[channels[0]][t] for one in series.values()]] for t in points]
        return times.names + list(series), rows, []
    if layout == "long":
        rows = [
            [times.cells[t] + [key] + [one[c][t] for c in channels] for key, one in series.items()]
            for t in points
        ]
        return [*times.names, "id", *channels], rows, []
    rows = [
        [times.cells[t] + [key, c, one[c][t]] for key, one in series.items() for c in channels]
        for t in points
    ]
    return [*times.names, "id", "kind", "value"], rows, ["--channel-column kind"]


def save(rng, header, rows_by_time):
    if rng.random() < 0.25:
        rows_by_time = rows_by_time[::-1]
    by_series = rng.random() < 0.5
    rows = [row for group in (zip(*rows_by_time) if by_series else rows_by_time) for row in group]
    order = rng.sample(range(len(header)), len(header))
    separator = rng.choice(",;\t")
    lines = [separator.join(str(row[i]) for i in order) for row in [header, *rows]]
    text = rng.choice(["\n", "\r\n"]).join([*rng.choice([[], ["Export", ""]]), *lines, ""]).encode()
    path = Path(rng.choice(["data.csv", "data_TRAIN.csv", "data.csv.gz"]))
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def import_as_advised(cli, command, truths):
    while True:
        with cli.start(*command) as process:
            message = process.communicate()[1]
        if process.returncode == 0:
            return
        assert process.returncode == INVALID_ARGUMENT, message
        # A zone is named by example; every other flag with its value.
        named = [t for t in truths if (t.split()[0] if "zone" in t else t) in message]
        assert named, message
        truth = min(named, key=lambda t: message.index(t.split()[0]))
        truths.remove(truth)
        command += truth.split()


@pytest.mark.parametrize(
    "clock", [days, hours, split_dates, periods, weeks, past_midnight, end_of_summer_time, epochs]
)
def test_a_table_reads_back_the_same_or_its_refusal_leads_there(cli, tmp_path, clock):
    for seed in range(25):
        rng = random.Random(f"{clock.__name__} {seed}")
        name, count = f"{tmp_path.name}-{seed}", rng.randrange(5, 40)
        channels = rng.sample(["flow", "rpm", "heat"], rng.randrange(1, 4))
        series = {
            key: {c: [rng.randrange(-999, 999) / 4 for _ in range(count)] for c in channels}
            for key in rng.sample(["north", "south", "007", "1.10"], rng.randrange(2, 4))
        }
        times = clock(rng, count)
        header, rows, truths = make_table(rng, series, channels, times)
        recordings = rng.random() < 0.5
        command = ["import", name, save(rng, header, rows), *(["--recording"] * recordings)]
        import_as_advised(cli, command, [*truths, *times.truths, "--sort-times"])

        exported = [json.loads(line) for line in cli.text("export", name).splitlines()]
        read = {
            item["id"]: dict(zip(item["channel_names"], item["values"]))
            if channels[1:]
            else {channels[0]: item["values"]}
            for item in exported
        }
        assert read == series, (seed, command)
        if recordings and times.instants:
            assert exported[0]["times"] == [t.timestamp() for t in times.instants], (seed, command)
        cli.text("drop", name)
