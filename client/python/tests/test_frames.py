"""Frames in every layout, with their ids, labels, tags and channel names."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpkin

DAYS = pd.date_range("2024-01-01", periods=4)
PAIR = {"u": [1, 2, 3, 5], "d": [4, 3, 2, 0]}
KINDS = {"d": "down", "u": "up"}
XY = pd.DataFrame({"x": [1, 2, 3, 5], "y": [9, 7, 8, 0]})


def contents(collection):
    got = collection.get()
    return {id: values.ravel().tolist() for id, values in zip(got.ids, got.values, strict=True)}


def panel(names=None):
    return pd.concat({id: pd.DataFrame({"v": v}) for id, v in PAIR.items()}, names=names)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(PAIR, DAYS),
        pd.DataFrame(PAIR, DAYS)[::-1],
        pd.DataFrame(PAIR, DAYS.to_period()),
        pd.DataFrame(PAIR, DAYS - DAYS[0]),
        pd.DataFrame(PAIR, DAYS.strftime("%b %d %Y")),
        pd.DataFrame(PAIR).rename_axis("t"),
        pd.DataFrame(PAIR).assign(Time=[0.5, 1, 2, 3]),
        pd.DataFrame(PAIR).assign(when=DAYS),
        pd.DataFrame(PAIR, ["t1", "t2", "t10", "t11"]).T.sort_index(axis=1),
        pd.DataFrame(PAIR, DAYS.strftime("%b %d %Y")).T.iloc[:, ::-1],
        panel(),
        panel()["v"],
        panel(["id", "time"]).swaplevel().sort_index(),
        pd.DataFrame({"v": map(pd.Series, PAIR.values())}, list(PAIR)),
        pd.Series(PAIR),
    ],
)
def test_each_layout_gives_the_same_series(raw, frame):
    raw.write(frame, labels=KINDS)
    assert contents(raw) == PAIR
    assert raw.get(["u", "d"]).labels == ["up", "down"]
    assert raw.search_batch(frame).distances.tolist() == [0, 0]


def test_a_dated_frame_with_numbered_columns_may_be_either_way(client, raw):
    frame = pd.DataFrame(np.arange(20).reshape(4, 5), DAYS)
    with pytest.raises(warpkin.ShapeError, match=r"dict\(frame.items\(\)\).*ids=frame.index"):
        raw.write(frame)
    assert raw.write(dict(frame.items())).added == 5
    assert client.collection(f"{raw.name}-days").write(frame, ids=frame.index).added == 4


@pytest.mark.parametrize("ids", [["1_2_10", "1_2_11"], ["1001-01", "1001-02"], ["1-1", "1-2"]])
def test_codes_are_ids_and_not_dates(raw, ids):
    frame = pd.DataFrame(np.eye(2, 5), ids)
    raw.write(frame, tags={"first": frame[0]})
    assert contents(raw) == frame.T.to_dict("list")


def test_id_and_label_columns_are_never_points(raw):
    frame = pd.DataFrame({"ID": [7, 8], "a": [1, 2], "b": [3, 4], "label": [0, 1]})
    raw.write(frame)
    assert (contents(raw), raw.get().labels) == ({"7": [1, 3], "8": [2, 4]}, ["0", "1"])
    assert raw.classify(frame).labels == ["0", "1"]
    assert raw.search(frame.iloc[1]).distances.tolist() == [0]
    assert raw.write(frame, ids=frame["ID"], labels=frame["label"]).unchanged == 2
    with pytest.raises(warpkin.InvalidArgumentError, match=r"tags=\['label'\]"):
        raw.write(frame, labels=["x", "y"])


@pytest.mark.parametrize(
    ("frame", "advice"),
    [
        (pd.DataFrame({"patient": [5], 0: 1, 1: 2}), r"tags=\['patient'\]"),
        (pd.DataFrame({"Lat": [5], "1/22/20": 1, "1/23/20": 2}), r"tags=\['Lat'\]"),
        (pd.DataFrame({"user_id": [5], "a": 1, "b": 2}), r"tags=\['user_id'\]"),
        (pd.DataFrame([[1, 2, 3]], columns=[2, 0, 1]), "sort_index"),
        (pd.DataFrame({"t": [1, 2], "a": 1, "b": 2}), r"set_index\('t'\)"),
        (pd.DataFrame({"id": [1, 1], "value": [1, 2]}), "from_long"),
        (pd.DataFrame({"id": [1, 2], "time": 0, "value": [1, 2]}), "from_long"),
        (pd.DataFrame({"s": "a", "date": DAYS, "v": 1}), r"id='s', time='date', values=\['v'\]"),
        (pd.DataFrame({"a": 1, "date": DAYS, "time": 1}), "join them"),
        (panel(["subject", "trial"]), "from_long"),
        (panel().swaplevel(), "from_long"),
        (pd.DataFrame(np.eye(2), ["1.2.10", "1.2.11"]), "ids=frame.index"),
    ],
)
def test_a_frame_in_doubt_is_refused(raw, frame, advice):
    with pytest.raises(warpkin.InvalidArgumentError, match=advice):
        raw.write(frame)
    with pytest.raises(warpkin.NotFoundError):
        raw.info()


@pytest.mark.parametrize(
    "tags",
    [
        {"kind": KINDS},
        {"kind": pd.Series(KINDS)},
        pd.DataFrame({"kind": KINDS}),
        {id: {"kind": kind} for id, kind in KINDS.items()},
        pd.Series({id: {"kind": kind} for id, kind in KINDS.items()}),
    ],
)
def test_tags_follow_the_ids(raw, tags):
    raw.write(list(PAIR.values()), ids=iter(PAIR), tags=tags)
    assert raw.get(["u", "d"]).tags == [{"kind": "up"}, {"kind": "down"}]


def test_keys_that_are_not_the_ids(raw):
    values = np.array(list(PAIR.values()))
    for arguments, advice in [
        ({"labels": {"u": "up"}}, "no entry for the id 'd'"),
        ({"labels": pd.Series({"u": "up", "x": "down"})}, "no entry for the id 'd'"),
        ({"labels": {"up", "down"}}, "set"),
        ({"tags": KINDS}, "give the tag a name"),
    ]:
        with pytest.raises(warpkin.InvalidArgumentError, match=advice):
            raw.write(PAIR, **arguments)
    with pytest.raises(warpkin.InvalidArgumentError, match=r"to_dict.*to_numpy"):
        raw.write(values, labels=pd.Series(["up", "down"], [1, 0]))
    raw.write(values, labels=pd.Series(["up", "down"], [41, 7]))  # As after a random split.
    raw.write(PAIR, ids={"d": 3, "u": 2}, labels=pd.Series(["up", "down"]))
    rows = pd.DataFrame({"name": [5, 4], "kind": ["up", "down"]}, [1, 0])
    raw.write(values, ids=rows["name"], labels=rows["kind"].sort_index())
    got = raw.get()
    assert got.labels == ["up", "down", "up", "down", "down", "up"]
    assert [each[0].tolist() for each in got.values] == [PAIR[label[0]] for label in got.labels]


def test_channels_are_matched_by_name_in_every_call(client, raw):
    raw.write({"a": XY, "b": XY[["y", "x"]] * 2}, labels=["one", "two"])
    assert raw.info().settings.channel_names == raw.get().channel_names == ["x", "y"]
    assert_array_equal(raw.get(["b"]).values[0], XY.T * 2)
    swapped, array = XY[["y", "x"]], XY[["y", "x"]].to_numpy().T
    long = warpkin.from_long(XY.assign(s=0), id="s", time=None, values=["y", "x"])["0"]
    for handle, query, names in [
        (raw, swapped, {}),
        (raw, pickle.loads(pickle.dumps(copy.deepcopy(long[:, :]))), {}),
        (raw, array, {"channel_names": ["y", "x"]}),
        (raw, pd.DataFrame(XY.to_numpy()), {}),
        (client.collection(raw.name, channel_names=["y", "x"]), array, {}),
    ]:
        assert handle.search(query, **names).distances.tolist() == [0]
        assert handle.search_batch([query], **names).distances.tolist() == [0]
        assert handle.classify([query], **names).vote_distances.tolist() == [0]
        assert handle.distance("a", query, **names).distance == 0
        assert handle.distance_matrix([query], ["a"], **names).distances.tolist() == [[0]]
        assert handle.prepare(query, **names).to_pandas().equals(XY.astype(float))
    block = {"channel_names": ["y", "x"]}
    assert raw.write(array[None], ids=["a"], labels=["one"], **block).unchanged == 1
    assert raw.search_batch(array[None], **block).distances.tolist() == [0]
    assert raw.distance_matrix(array[None], ["a"], **block).distances.tolist() == [[0]]
    with pytest.raises(warpkin.InvalidArgumentError, match="z"):
        raw.search(XY.rename(columns={"y": "z"}))


def test_a_recording_matches_channels_by_name_and_keeps_its_times_apart(client, name):
    signals = client.recordings(name, normalize="none")
    timed = XY.assign(time=range(4), at=range(4))
    signals.append("a", timed[["time", "x", "y"]][:2])
    signals.append("a", timed[["y", "at", "x"]][:1:-1], times="at")
    signals.append("b", timed[["y", "time", "x"]], times=timed["time"])
    for id in "ab":
        frame = signals.read(id).to_pandas()
        assert frame.reset_index().to_dict("list") == timed[["time", "x", "y"]].to_dict("list")
    assert signals.find(XY[["y", "x"]][1:]).distances.tolist() == [0]
    with pytest.raises(warpkin.InvalidArgumentError, match=r"'label'.*channel_names"):
        signals.append("c", XY.assign(label=1))
    with pytest.raises(warpkin.ShapeError, match="to_frame"):
        signals.append("c", XY.iloc[0])


SPELLINGS = {
    "%Y-%m-%dT%H:%M:%S": "37h",
    "%d/%m/%Y": "1D",
    "%m/%d/%Y": "3D",
    "%d.%m.%y": "45D",
    "%y/%m/%d": "9D",
    "%m/%d/%y %I:%M %p": "7h",
    "%b %d %Y": "20D",
    "%b-%y": "31D",
    "%Y%m%d": "11D",
}


def random_times(random, count):
    """Rising times in some form, and the format that spells them if they are text."""
    time_format = str(random.choice(list(SPELLINGS)))
    start = pd.Timestamp("1965-01-01") + pd.Timedelta(days=random.integers(22_000))
    dates = pd.date_range(start, periods=count, freq=SPELLINGS[time_format])
    numbers = np.arange(count) * 7
    text = dates.strftime(time_format)
    others = [dates, dates.tz_localize("UTC"), dates - start, numbers, numbers.astype(str)]
    if random.random() < 0.4:
        return others[random.integers(len(others))], None
    return (text if random.random() < 0.8 else pd.Categorical(text)), time_format


def write_as(layout, long, channels, collection, time_format=None):
    if layout == "long":
        names = {"id": "name", "time": "time", "values": channels}
        return collection.write(warpkin.from_long(long, **names, time_format=time_format))
    if time_format:
        long = long.assign(time=pd.to_datetime(long["time"].astype(str), format=time_format))
        # pandas has its own rule for the century.
        long["time"] = [t.replace(year=t.year - 100 * (t.year > 2040)) for t in long["time"]]
    if layout == "panel":
        return collection.write(long.set_index(["name", "time"])[channels])
    frames = {id: rows.drop(columns="name") for id, rows in long.groupby("name")}
    if layout == "frames":
        return collection.write(frames)
    cells = {c: {id: f.set_index("time")[c] for id, f in frames.items()} for c in channels}
    return collection.write(pd.DataFrame({c: pd.Series(cells[c], dtype=object) for c in channels}))


@pytest.mark.parametrize("layout", ["long", "panel", "frames", "nested", "recording"])
def test_known_series_read_back_the_same_or_do_after_the_advice(client, name, layout):
    random = np.random.default_rng(0)
    refused = 0
    for trial in range(30):
        channels = ["x", "y", "z"][: random.integers(1, 4)]
        known = {id: random.normal(size=(len(channels), 10)) for id in ("b", "007", "a")}
        times, time_format = random_times(random, 10)
        long = pd.concat(
            pd.DataFrame({"name": id, "time": times, **dict(zip(channels, values, strict=True))})
            for id, values in known.items()
        )
        rows = random.permutation(30) if random.random() < 0.6 else np.arange(30)
        long = long.iloc[rows, random.permutation(long.shape[1])].reset_index(drop=True)
        mixed = random.permutation(channels).tolist()
        handle = client.recordings if layout == "recording" else client.collection
        target = handle(f"{name}-{trial}", channel_names=channels)

        def write(time_format, long=long, mixed=mixed, target=target):
            if layout != "recording":
                return write_as(layout, long, mixed, target, time_format)
            return target.append_many(
                warpkin.Piece(id, rows.drop(columns="name"), time_format=time_format)
                for id, rows in long.groupby("name")
            )

        try:
            write(None)
        except warpkin.InvalidArgumentError as error:
            if not re.search("time_format.*to_datetime", str(error)):
                raise
            refused += 1
            write(time_format)
        for id, values in known.items():
            got = target.read(id).values if layout == "recording" else target.get([id]).values[0]
            assert_array_equal(got, values)
    assert 0 < refused < 15


def test_a_pivot_keeps_time_order_under_the_name_of_its_values(raw):
    long = pd.DataFrame({"s": "a", "at": ["t1", "t2", "t10", "t11"], "v": [1, 2, 3, 5]})
    raw.write(long.pivot(index="s", columns="at"))
    assert contents(raw) == {"a": [1, 2, 3, 5]}


def test_weekdays_are_never_taken_in_the_order_of_the_alphabet(raw):
    week = ["Mon", "Tue", "Wed", "Thu", "Fri"]
    long = pd.DataFrame({"s": "a", "day": week, "v": range(5)})
    wide = long.pivot(index="s", columns="day", values="v")
    with pytest.raises(warpkin.InvalidArgumentError, match="alphabet"):
        raw.write(wide)
    raw.write(wide[week])
    ordered = long.assign(s="b", day=pd.Categorical(week, week, ordered=True))[::-1]
    raw.write(warpkin.from_long(ordered, id="s", time="day", values="v"))
    assert contents(raw) == {"a": [0, 1, 2, 3, 4], "b": [0, 1, 2, 3, 4]}
