"""Times in every spelling: read in their true order, or refused with advice that works."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpkin

NIGHT = [f"2024-10-27 {clock}" for clock in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")]
UNEVEN_NIGHT = [f"2024-10-27 {clock}" for clock in ("01:50", "02:10", "02:50", "02:05", "03:01")]


def ordered(times, rows=slice(None), **spelling):
    """The original positions of the times, as from_long orders them once `rows` has moved them."""
    frame = pd.DataFrame({"s": "a", "t": times, "v": range(len(times))}).iloc[rows]
    return warpkin.from_long(frame, id="s", time="t", values="v", **spelling)["a"][0].tolist()


@pytest.fixture
def signals(client, name):
    return client.recordings(name)


@pytest.mark.parametrize(
    "times",
    [
        ["Dec 1 1999", "Feb 1 2000", "Apr 1 2000"],
        ["Friday, 9th August 2024", "Tuesday, 10th September 2024", "Tuesday, 1st October 2024"],
        ["31/12/2023", "2/1/2024", "1/2/2024"],
        ["1/9/2024", "1/10/2024", "1/11/2024"],
        ["12/31/68", "01/01/69", "01/01/70"],
        ["12/31/99", "01/13/00", "01/01/01"],
        ["1/13/2024 12:30 AM", "1/13/2024 9:00 AM", "1/13/2024 12:10 PM"],
        ["2024-01-01T03:00+05:00", "2024-01-01T00:00Z", "2023-12-31T23:00-02:00"],
        ["2024/1/9", "2024/1/9 0:00:00.5", "2024/1/10"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023-W52", "2024-W2", "2024-W10"],
        ["31122023", "01012024", "02012024"],
        ["-1", "9.5", "1e2"],
        ["9", "10", "100"],
        ["day 9", "day 10", "day 11"],
        [str(2**60 + step) for step in range(3)],
        np.array([2**60, 2**60 + 1, 2**60 + 2], object),
        pd.Categorical(["9", "10", "11"], ordered=True),
        pd.Categorical(["before", "during", "after"], ["before", "during", "after"], ordered=True),
        pd.period_range("2023Q4", periods=3, freq="Q"),
        pd.to_timedelta([1, 2, 3]),
        pd.to_datetime([1, 2, 3]),
        pd.date_range("2024-10-27", periods=3, freq="30min", tz="UTC").tz_convert("Europe/Oslo"),
        [datetime.date(2024, month, 1) for month in (1, 2, 3)],
    ],
    ids=lambda times: str(times[0]),
)
def test_times_with_one_order_are_sorted(times):
    for rows in ([0, 1, 2], [2, 0, 1], [2, 1, 0]):
        assert ordered(times, rows) == [0, 1, 2]


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (["01/02/2024", "02/02/2024", "01/03/2024", "02/03/2024"], "%d/%m/%Y"),
        (["02/01/2024", "02/02/2024", "03/01/2024", "03/02/2024"], "%m/%d/%Y"),
        (["23/12/30", "23/12/31", "24/01/01", "24/01/02"], "%y/%m/%d"),
        (["Nov-23", "Dec-23", "Jan-24", "Feb-24"], "%b-%y"),
        (["11.2023", "12.2023", "01.2024", "02.2024"], "%m.%Y"),
        (["9:00", "10:00", "11:00", "12:00"], "%H:%M"),
    ],
)
def test_times_with_several_orders_need_to_be_in_one_or_have_a_format(times, time_format):
    assert ordered(times) == [0, 1, 2, 3]
    with pytest.raises(warpkin.InvalidArgumentError, match="time_format"):
        ordered(times, [2, 0, 3, 1])
    assert ordered(times, [2, 0, 3, 1], time_format=time_format) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "times",
    [
        ["23:00", "23:59:59.5", "00:30"],
        [datetime.time(22), datetime.time(23), datetime.time(1)],
        ["Dec 30", "Dec 31", "Jan 01"],
        ["Nov", "Dec", "Jan"],
        ["01/01/30", "01/01/75", "01/01/20"],
    ],
)
def test_a_day_a_year_or_a_century_may_end(times):
    assert ordered(times) == [0, 1, 2]


@pytest.mark.parametrize("times", [NIGHT, UNEVEN_NIGHT])
@pytest.mark.parametrize("form", [list, pd.to_datetime])
def test_the_hour_that_clocks_repeat_needs_the_zone(signals, times, form):
    positions = list(range(len(times)))
    for rows in (positions, positions[::-1]):
        with pytest.raises(warpkin.InvalidArgumentError, match="time_zone"):
            ordered(form(times), rows)
        assert ordered(form(times), rows, time_zone="Europe/Oslo") == positions
    with pytest.raises(warpkin.InvalidArgumentError, match="time_zone"):
        signals.append("a", pd.Series(positions, form(times)))
    signals.append("a", positions, times=form(times), time_zone="Europe/Oslo")
    hours = np.array([2, 2, 2] + [1] * (len(times) - 3), "timedelta64[h]")
    assert_array_equal(signals.read("a").times, np.array(times, "datetime64[us]") - hours)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["2024-01-01", None], "position 1 is missing"),
        (pd.to_datetime(["2024-01-01", None]), "position 1 is missing"),
        (pd.array([1, None], "Int64"), "position 1 is missing"),
        (["2024-01-01", "Jan 1 2024 soon"], "soon"),
        (["2024-01-01", "2024-01-01 00:00"], "row 1 repeats"),
        (["2024-01-01", 5], "all numbers, all dates or all text"),
        (["2024-01-01T00:00", "2024-01-02T00:00Z"], "only some"),
    ],
)
def test_faulty_times_are_named(times, cause):
    with pytest.raises(warpkin.InvalidArgumentError, match=cause):
        ordered(times)


def test_ids_are_neither_missing_nor_merged():
    frame = pd.DataFrame({"a": ["x", "x", "y"], "b": [1, 2, 1], "v": [1, 2, 3]})
    assert len(warpkin.from_long(frame, id=["a", "b"], time=None, values="v")) == 3
    for ids, cause in ([1, None, 2], "lacks"), ([1, "1", 2], "type"), ([2.0**60] * 3, "digits"):
        with pytest.raises(warpkin.InvalidArgumentError, match=cause):
            warpkin.from_long(frame.assign(a=ids), id="a", time=None, values="v")


def test_the_public_stock_prices_keep_their_order(data_folder):
    frame = pd.read_csv(data_folder / "formats/long_stocks.csv")
    shuffled = frame.sample(frac=1, random_state=0)
    series = warpkin.from_long(shuffled, id="symbol", time="date", values="price")
    for symbol, rows in frame.groupby("symbol"):
        assert_array_equal(series[symbol][0], rows["price"])


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_unit_makes_dates_of_numbers(signals, unit):
    dates = np.array(["2024-01-01T00:00:01", "2024-01-02"], f"datetime64[{unit}]")
    signals.append("a", [1, 2], times=dates.astype(np.int64), time_unit=unit)
    assert_array_equal(signals.read("a").times, dates)
    assert signals.read("a", from_time="2024-01-02").values.tolist() == [[2]]


def test_numbers_stay_numbers_and_refuse_dates(signals):
    signals.append("a", [1, 2], times=np.array([5, 1_700_000_000_000], object))
    assert signals.read("a").times.tolist() == [5, 1_700_000_000_000]
    with pytest.raises(warpkin.ConflictError):
        signals.read("a", from_time="2023-01-01")
    with pytest.raises(warpkin.ConflictError):
        signals.find([1, 2], to_time=datetime.date(2030, 1, 1))


@pytest.mark.parametrize(
    ("times", "spelling", "cause"),
    [
        ([1_700_000_000_000_000_001], {}, "time_unit"),
        ([1_700_000_000_000], {"time_unit": "s"}, "year 9999"),
        ([1], {"time_unit": "h"}, "one of"),
        (["01/02/2024"], {}, "time_format"),
        (["10:00"], {}, "lack their day"),
        (["2024-10-27 02:30"], {"time_zone": "Europe/Oslo"}, "twice"),
        (["2024-03-31 02:30"], {"time_zone": "Europe/Oslo"}, "skip"),
        (["2024-03-31"], {"time_zone": "Oslo"}, "Europe/Oslo"),
        (np.ma.masked_equal([0], 0), {}, "missing"),
        ([2, 1], {}, "must rise"),
    ],
)
def test_a_recording_takes_only_times_that_are_certain(signals, times, spelling, cause):
    with pytest.raises(warpkin.InvalidArgumentError, match=cause):
        signals.append("a", np.zeros(len(times)), times=times, **spelling)
