"""What comes out goes in again: results, dates, pickles. And results in notebooks."""

import datetime
import multiprocessing
import operator
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpkin

DAYS = pd.date_range("2024-03-11", periods=3)
DAY_IDS = ["2024-03-11", "2024-03-12", "2024-03-13"]


@pytest.mark.parametrize("names", [None, ["x", "y"]])
@pytest.mark.parametrize(
    "form",
    [
        lambda got: got,
        lambda got: got.to_pandas(),
        lambda got: got.to_pandas().set_index("id").iloc[::-1],
        lambda got: got.to_pandas().assign(values=[each.tolist() for each in got.values]),
    ],
)
def test_what_get_returns_is_written_again(client, raw, form, names):
    values = [np.arange(2.0 * length).reshape(2, -1) for length in (3, 4, 5)]
    tags = [{"n": 2**60 + 1, "site": "oslo"}, {"n": 0.5}, None]
    raw.write(values, ids=["007", "b", "c"], labels=["up", None, 3], tags=tags, channel_names=names)
    got, copy = raw.get(), client.collection(f"{raw.name}-copy")
    copy.write(form(got))
    again = copy.get()
    assert (again.ids, again.labels, again.tags) == (got.ids, got.labels, got.tags)
    assert again.channel_names == names
    assert raw.write(again).unchanged == 3
    copy.write(form(got), tags={"n": 1}, replace=True)
    assert copy.get(["007"]).tags == [{"n": 1, "site": "oslo"}]


@pytest.mark.parametrize("times", [None, DAYS, [0.5, 1, 7]])
def test_what_read_returns_is_appended_again(client, name, times):
    source, copy = client.recordings(name), client.recordings(f"{name}-copy")
    values = [[1, np.nan, 3], [4, 5, 6]]
    source.append("a", values, times=times, label="l", tags={"n": 1}, channel_names=["x", "y"])
    read = source.read("a")
    copy.append_many([read])
    copy.append("b", read, label="other")
    copy.append("c", read.to_pandas())
    for id in "abc":
        pd.testing.assert_frame_equal(copy.read(id).to_pandas(), read.to_pandas())
    assert copy.read("a").info == read.info
    assert (copy.read("b").info.label, copy.read("b").info.tags) == ("other", {"n": 1})


def test_batch_results_keep_the_queries_ids(client, stored, waves):
    frame = pd.DataFrame(waves[0][:3], index=[30, 10, 20])
    found = stored.search_batch(frame, 2).to_pandas()
    assert found["query_id"].tolist() == [30, 30, 10, 10, 20, 20]
    assert found["query"].tolist() == [0, 0, 1, 1, 2, 2]
    assert stored.classify(frame).to_pandas()["label"].to_dict() == {30: "0", 10: "1", 20: "2"}
    assert stored.classify(frame.assign(id=list("abc"))).to_pandas().index.tolist() == list("abc")
    assert stored.search_batch(["5", "4"]).query_ids == ["5", "4"]
    assert "query_id" not in stored.search_batch(frame.reset_index(drop=True)).to_pandas()
    sensors = client.recordings(f"{stored.name}-long")
    sensors.append("a", waves[0].ravel())
    assert sensors.find_batch({"p": waves[0][1]}, 1).to_pandas()["pattern_id"].tolist() == ["p"]


def test_a_matrix_comes_in_the_callers_order(stored, waves):
    matrix = stored.distance_matrix(ids=range(60))
    assert_array_equal(matrix, warpkin.pairwise_distances(waves[0], window="10%"))
    named = stored.distance_matrix({"z": waves[0][2], "a": waves[0][1]}, ["2", "10"]).to_pandas()
    assert (named.index.tolist(), named.columns.tolist()) == (["z", "a"], ["2", "10"])
    with pytest.raises(warpkin.InvalidArgumentError, match="not both"):
        stored.distance_matrix(["1"], ids=[1])


@pytest.mark.parametrize("days", [DAYS, DAYS.values, DAYS.date, DAYS.tz_localize("Asia/Tokyo")])
def test_dates_are_ids_and_tags(raw, days):
    raw.write([[0, 1], [0, 2], [0, 9]], ids=days, tags={"day": days})
    assert raw.get(days).ids == DAY_IDS
    assert raw.search(days[0]).ids == [DAY_IDS[1]]
    assert raw.search_batch(days[1:]).ids == DAY_IDS[:2]
    assert raw.list(where=warpkin.tag("day") == datetime.date(2024, 3, 12)).ids == [DAY_IDS[1]]
    assert raw.list(where=warpkin.tag("day").isin(days[1:])).ids == DAY_IDS[1:]
    assert raw.list(where="day = 2024-03-11").ids == DAY_IDS[:1]
    with pytest.raises(warpkin.DataTypeError, match="date_range"):
        warpkin.tag("day").between(days[0], days[1])


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "Europe/London"])
@pytest.mark.parametrize(
    ("start", "step", "size"), [("00:00", "6H", "1d"), ("06:00", "15min", "1h")]
)
def test_dates_are_spelled_as_split_spells_them(raw, zone, start, step, size):
    times = pd.date_range(f"2024-03-12 {start}", periods=12, freq=step.lower(), tz=zone)
    raw.split(pd.Series(np.arange(12.0), times, name="m1"), size)
    assert len(raw.get([("m1", time) for time in times[::4]])) == 3
    assert len(raw.list(where=warpkin.tag("date") == times[0].date())) > 0


def test_list_columns_and_a_series_of_arrays(client, raw):
    cells = pd.Series([np.array([3.0, 1, 2]), np.array([5.0, 4])], ["a", "b"])
    raw.write(cells)
    assert raw.write(pd.DataFrame({"id": ["a", "b"], "v": cells.values})).unchanged == 2
    timed = pd.DataFrame({"v": [[2, 3, 1], [5, 4]], "time": [[9, 0, 5], [0, 1]]}, ["a", "b"])
    assert raw.write(timed).unchanged == 2
    lists_of_lists = pd.Series({"a": pd.Series([np.arange(3), np.ones(3)]).to_numpy()})
    wide = client.collection(f"{raw.name}-wide")
    wide.write(lists_of_lists.to_frame("v"))
    assert wide.get().values[0].tolist() == [[0, 1, 2], [1, 1, 1]]


def test_labels_and_tags_in_the_long_form(raw):
    frame = pd.DataFrame({"s": list("baba"), "t": [0, 0, 1, 1], "v": [1, 2, 3, 4]})
    frame = frame.assign(kind=["down", "up"] * 2, day=[DAYS[0], pd.NaT] * 2)
    raw.write(warpkin.from_long(frame, id="s", time="t", values="v", label="kind", tags="day"))
    assert (raw.get().labels, raw.get().tags) == (["up", "down"], [{}, {"day": DAY_IDS[0]}])
    with pytest.raises(warpkin.InvalidArgumentError, match="changes within"):
        warpkin.from_long(frame, id="s", time="t", values="v", label="t")


def test_a_collection_pickles_without_its_key_and_a_worker_gets_it(client, stored, monkeypatch):
    saved = pickle.dumps(stored)
    assert client.api_key.encode() not in saved
    assert pickle.loads(saved).info().series_count == 60
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(operator.methodcaller("info"), [stored]).series_count == 60
    with warpkin.Client(client.address, api_key=client.api_key) as other:
        saved = pickle.dumps(other.collection(stored.name))
    with pytest.raises(warpkin.AccessError):
        pickle.loads(saved).info()
    monkeypatch.setenv("WARPKIN_API_KEY", client.api_key)
    assert pickle.loads(saved).info().series_count == 60


def test_results_draw_themselves_and_text_stays_text(client, raw, waves):
    odd = "<script>&\x1b"
    ids = [f"<i>{row}" for row in range(60)]
    raw.write(waves[0], ids=ids, labels=[f"<b>{y}" for y in waves[1]], tags={"<u>": "<s>&"})
    sensors = client.recordings(f"{raw.name}-long")
    gapped = np.where(np.arange(2400) // 100 == 3, np.nan, waves[0].ravel())
    sensors.append("<i>", [gapped, gapped * 0], channel_names=["<b>", "flat"])
    read = sensors.read("<i>")
    drawn = [raw.get(), raw.prepare(ids[0]), raw.tune(), raw.sweep_snn(), raw.cluster(3), read]
    drawn.append(sensors.profile(read.values[:, :40]))
    tables = [raw.list(), raw.info(), raw.distance_matrix(), raw.classify({odd: waves[0][0]})]
    tables += [raw.search_batch([]), raw.search(ids[0], paths=True), raw.motifs(), raw.anomalies()]
    tables += [raw.evaluate(), client.status(), client.list_measures(), raw.distance(*ids[:2])]
    for result in drawn + tables:
        page = ElementTree.fromstring(result._repr_html_())
        kinds = {node.tag.rpartition("}")[2] for node in page.iter()}
        assert kinds.isdisjoint({"script", "i", "u", "s"})
        assert len(page.findall(".//b")) == 1
        assert ("path" in kinds) == any(result is each for each in drawn)
    assert "<i>0" in "".join(ElementTree.fromstring(raw.get()._repr_html_()).itertext())
    assert "nan" not in read._repr_html_()
