import numpy as np
import pandas as pd
import pytest

import warpkin


def readings(start, end, zone="Europe/Berlin", step="15min"):
    index = pd.date_range(start, end, freq=step, tz=zone, inclusive="left")
    return pd.Series(np.arange(len(index), dtype=float), index, name="m")


def stored_by_id(collection):
    found = collection.get()
    return {
        id: np.ravel(values).tolist() for id, values in zip(found.ids, found.values, strict=True)
    }


def test_a_year_gives_the_calendar_days_of_its_zone(client, raw, name):
    year = readings("2024-01-01", "2025-01-01")
    result = raw.split(year, "1d")
    days = {f"m/{date}": day.tolist() for date, day in year.groupby(year.index.date)}
    assert stored_by_id(raw) == days
    assert (result.added, result.settings.length, result.time_zone) == (366, 96, "Europe/Berlin")
    assert result.irregular.ids == ["m/2024-03-31", "m/2024-10-27"]
    assert [len(days[id]) for id in result.irregular.ids] == [92, 100]

    meters = client.recordings(name + "-meters")
    meters.append("m", year)
    assert raw.split(meters, "1d", time_zone="Europe/Berlin").unchanged == 366


def test_a_window_has_its_dates_and_its_recordings_tags(raw):
    day = readings("2024-03-12", "2024-03-13")
    raw.split(day, "1d", label="home", tags={"site": "oslo", "year": 1999})
    (info,) = raw.list()
    dates = {"date": "2024-03-12", "year": 2024, "month": 3, "weekday": "Tuesday"}
    own = {"source": "m", "site": "oslo", "source_year": 1999, "time": day.index[0].timestamp()}
    assert (info.label, info.tags) == ("home", dates | own)


@pytest.mark.parametrize(
    ("size", "first_ids", "lengths"),
    [
        ("1h", ["00:00+02:00", "01:00+02:00", "02:00+01:00", "02:00+02:00"], [4] * 25),
        ("6h", ["00:00+02:00", "06:00+01:00", "12:00+01:00", "18:00+01:00"], [28, 24, 24, 24]),
    ],
)
def test_hours_follow_the_clock_when_it_is_set_back(raw, size, first_ids, lengths):
    raw.split(readings("2024-10-27", "2024-10-28"), size)
    windows = stored_by_id(raw)
    assert list(windows)[:4] == [f"m/2024-10-27T{time}" for time in first_ids]
    assert [len(values) for values in windows.values()] == lengths


def test_weeks_start_on_monday_and_the_ends_are_left_out(raw):
    result = raw.split(readings("2024-01-03", "2024-01-24", "Asia/Kolkata"), "1w")
    assert list(stored_by_id(raw)) == ["m/2024-01-08", "m/2024-01-15"]
    assert result.incomplete.ids == ["m/2024-01-01", "m/2024-01-22"]


@pytest.mark.parametrize("size", ["1d", 96])
def test_missing_rows_and_values_shift_no_other_window(client, raw, name, size):
    whole = readings("2024-01-01", "2024-01-09", "UTC")
    data = whole.copy()
    data.iloc[96 + 10] = np.nan
    data = data.drop(whole.index[[2 * 96 + 95, *range(4 * 96, 5 * 96), 6 * 96]])
    result = raw.split(data, size)
    assert result.gapped.ids == [f"m/2024-01-0{day}" for day in (2, 3, 5, 7)]
    assert stored_by_id(raw) == {
        f"m/2024-01-0{day}": whole[f"2024-01-0{day}"].tolist() for day in (1, 4, 6, 8)
    }

    result = raw.split(data, size, missing="interpolate")
    assert (result.added, result.mended.count, result.gapped.ids) == (3, 3, ["m/2024-01-05"])
    days = stored_by_id(raw)
    assert days["m/2024-01-02"] == whole["2024-01-02"].tolist()
    assert days["m/2024-01-03"][-3:] == [285, 286, 286]
    assert days["m/2024-01-07"][:3] == [577, 577, 578]


def test_skipping_takes_the_rows_as_they_come(raw):
    prices = pd.Series(np.arange(20.0), pd.bdate_range("2024-01-01", periods=20), name="p")
    with pytest.raises(warpkin.ConflictError, match="set missing"):
        raw.split(prices, 10)
    raw.split(prices, 10, missing="skip")
    assert list(stored_by_id(raw)) == ["p/2024-01-01", "p/2024-01-15"]


def test_times_that_jitter_keep_their_days_and_extra_points_are_noticed(raw):
    data = readings("2024-01-01", "2024-01-21", "UTC")
    data.index += pd.to_timedelta(np.random.default_rng(1).uniform(-3, 3, len(data)), "s")
    data[pd.Timestamp("2024-01-05 12:01", tz="UTC")] = -1
    result = raw.split(data.sort_index(), "1d")
    assert (result.added, result.crowded.ids, result.irregular.count) == (19, ["m/2024-01-05"], 0)


def test_a_second_run_adds_only_new_days_and_keeps_labels(client, raw, name):
    data = readings("2024-01-01", "2024-01-05", "UTC")
    meters = client.recordings(name + "-meters")
    meters.append("m", data[:250])
    assert raw.split(meters, "1d").incomplete.ids == ["m/2024-01-03"]
    raw.relabel({"m/2024-01-01": "holiday"})
    meters.append("m", data[250:])
    result = raw.split(meters, "1d")
    assert (result.added, result.unchanged) == (2, 2)
    assert [info.label for info in raw.list()] == ["holiday", "", "", ""]
    with pytest.raises(warpkin.AlreadyExistsError):
        raw.split(meters, "1d", time_zone="Europe/Oslo")


def test_many_meters_and_channels_are_matched_by_name(raw):
    data = readings("2024-01-01", "2024-01-03")
    one = pd.DataFrame({"meter": "a", "power": data, "volts": -data})
    raw.split(pd.concat([one, one.assign(meter="b")]), "1d", id="meter")
    raw.split({"c": one[["volts", "power"]]}, "1d")
    days = stored_by_id(raw)
    assert len(days) == 6
    assert days["a/2024-01-02"] == days["b/2024-01-02"] == days["c/2024-01-02"]


def test_points_without_times_are_split_by_position(raw):
    result = raw.split([0, 1, 2, 3, np.nan, 5, 6, 7, 8, 9], 3, id="r")
    assert stored_by_id(raw) == {"r/0": [0, 1, 2], "r/6": [6, 7, 8]}
    assert (result.gapped.ids, result.incomplete.ids, result.time_zone) == (["r/3"], ["r/9"], None)


def test_a_long_outage_costs_no_time_and_is_counted(raw):
    times = np.array([0, 1, 2, 3, 4e9, 4e9 + 1])
    result = raw.split(np.arange(6.0), "2s", times=times, time_unit="s")
    assert (result.added, result.gapped.count, len(result.gapped.ids)) == (3, 2e9 - 2, 1_000)


@pytest.mark.parametrize(
    ("size", "options", "cause"),
    [
        ("1month", {}, "a window is"),
        (0, {}, "a window is"),
        ("10min", {}, "it needs 2 to"),
        ("1d", {"time_zone": "Mars/Olympus"}, "no time zone"),
        ("1d", {"time_step": -1}, "time step"),
    ],
)
def test_a_bad_rule_is_refused(raw, size, options, cause):
    with pytest.raises(warpkin.InvalidArgumentError, match=cause):
        raw.split(readings("2024-01-01", "2024-01-03"), size, **options)


def test_a_duration_needs_dates_and_offsets_need_a_zone(raw):
    with pytest.raises(warpkin.ConflictError, match="has no times"):
        raw.split(np.arange(200.0), "1d")
    times = [time.isoformat() for time in readings("2024-01-01", "2024-01-03").index]
    with pytest.raises(warpkin.InvalidArgumentError, match="offsets from UTC"):
        raw.split(np.arange(192.0), "1d", times=times)
    assert raw.split(np.arange(192.0), "1d", times=times, time_zone="+01:00").added == 2


def test_a_write_warns_when_it_squeezes(client, name):
    with pytest.warns(UserWarning, match="squeezed into 96"):
        client.collection(name, length=96).write([np.arange(960.0)])


def test_an_offset_and_a_step_may_be_text(client, name):
    load = pd.Series(np.arange(48.0), pd.date_range("2024-01-01", periods=48, freq="60min"))
    days = client.collection(name)
    days.split(load, "1d", id="m", time_zone="+01:00", time_step="1h")
    assert days.get().values[1].ravel().tolist() == list(range(24, 48))
