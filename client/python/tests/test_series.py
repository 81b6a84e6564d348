"""Writing and reading series in every form that users hold them, and refusing bad input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import warpkin
from warpkin import label, tag


def test_series_read_back_bit_for_bit(raw):
    values = np.array([[[-0.0, 5e-324, 1e100], [0.1, 1 / 3, -7]]])
    written = raw.write(values, ids=["å"], labels=[2.0], tags=[{"site": "oslo", "floor": 0}])
    assert (written.created, written.added, written.settings.channels) == (True, 1, 2)
    got = raw.get(["å"])
    assert got.to_numpy().tobytes() == values.tobytes()
    assert (got.labels, got.tags) == (["2"], [{"site": "oslo", "floor": 0}])


def test_whole_numbers_keep_every_digit_as_ids(raw):
    raw.write([[1], [2]], ids=[np.int64(2**53), np.int64(2**53 + 1)])
    assert raw.list().ids == ["9007199254740992", "9007199254740993"]


def test_a_list_has_columns_and_entries_with_tags_of_their_own(raw):
    raw.write([[1, 2], [3, 4], [5]], labels=["a", None, "b"], tags=[{"n": 0, "s": ""}] * 2 + [None])
    entries = raw.list()
    assert (entries.labels, entries.lengths) == (["a", "", "b"], [2, 2, 1])
    assert (
        entries[-1]
        == list(entries)[2]
        == warpkin.results.SeriesInfo("2", "b", {}, 1, 1, None, None)
    )
    entries.tags[0].clear()
    assert entries.tags[1] == raw.list().tags[0] == {"n": 0, "s": ""}


def test_texts_and_values_of_any_size_are_framed(client, name):
    native = client.collection(name, lengths="native")
    ids = ["é" * size for size in (1, 63, 64, 128)]
    values = [np.arange(size) for size in (1, 15, 16, 2_048)]
    tags = [{str(key): "x" * 1_024 for key in range(count)} for count in (0, 1, 20, 64)]
    native.write(values, ids=ids, labels=ids[::-1], tags=tags)
    got = native.get(ids)
    assert (got.labels, got.tags) == (ids[::-1], tags)
    assert_array_equal(np.hstack(got.values)[0], np.hstack(values))


def test_a_write_of_many_messages_is_listed_in_pages(raw):
    values = np.random.default_rng(0).normal(size=(12_000, 50))
    seen = []
    assert raw.write(values, progress=seen.append).added == 12_000
    assert seen[-1] == warpkin.Progress("sending", 12_000, 12_000)
    assert_array_equal(raw.get().to_numpy()[:, 0], values)
    assert [info.id for info in raw.list()] == [str(row) for row in range(12_000)]
    assert len(raw.list(limit=3)) == 3


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.int16),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
        lambda x: list(x.astype(np.uint8)),
        np.ndarray.tolist,
    ],
)
def test_every_real_type_and_layout_gives_the_same_answer(client, name, convert):
    values = np.random.default_rng(0).integers(0, 100, (20, 2, 16)).astype(float)
    plain, other = client.collection(name), client.collection(f"{name}-other")
    plain.write(values)
    other.write(convert(values))
    expected, found = plain.search_batch(values, 3), other.search_batch(convert(values), 3)
    assert found.ids == expected.ids
    assert_array_equal(found.distances, expected.distances)
    assert_array_equal(other.search(convert(values)[1], 3).distances, expected[1].distances)


def test_uneven_series(client, name):
    series = {"short": [0, 4, 1], "long": np.array([0, 0, 0, 0, 4, 1])}
    assert client.collection(f"{name}-resampled").write(series).resampled == 1
    native = client.collection(name, lengths="native", normalize="none", window=1)
    native.write(series)
    assert float(native.distance("short", "long")) == 0
    with pytest.raises(warpkin.ShapeError, match="differ in length"):
        native.get().to_numpy()


def test_a_frame_names_its_own_ids_labels_and_tags(raw):
    columns = {"kind": ["a", None], "floor": [1, np.nan], 0: pd.array([1, 2], "Int64"), 1: [3, 4]}
    frame = pd.DataFrame(columns, index=["x", "y"])
    raw.write(frame, labels="kind", tags=["floor"])
    got = raw.get()
    assert (got.ids, got.labels, got.tags) == (["x", "y"], ["a", ""], [{"floor": 1}, {}])
    assert raw.search_batch(frame[[0, 1]]).ids == ["x", "y"]
    with pytest.raises(warpkin.DataTypeError, match="column 'kind'"):
        raw.write(frame)


def test_a_long_frame_is_grouped_and_put_in_time_order():
    frame = pd.DataFrame({"s": list("abab"), "t": [2, 1, 1, 2], "v": [1, 2, 3, 4]})
    series = warpkin.from_long(frame, id="s", time="t", values="v")
    assert {id: values.tolist() for id, values in series.items()} == {"a": [[3, 1]], "b": [[2, 4]]}
    with pytest.raises(warpkin.InvalidArgumentError, match="row 2 repeats"):
        warpkin.from_long(frame.assign(t=1), id="s", time="t", values="v")


def test_tslearn_padding_is_dropped_and_inner_gaps_are_not():
    padded = np.array([[1, np.nan, 3], [4, 5, np.nan]])[:, :, None]
    first, second = warpkin.from_tslearn(padded)
    assert_array_equal(first, [[1, np.nan, 3]])
    assert_array_equal(second, [[4, 5]])
    assert warpkin.from_tslearn(np.zeros((2, 5, 3))).shape == (2, 3, 5)
    uneven = warpkin.from_tslearn([np.zeros((5, 3)), np.zeros((4, 3))])
    assert [series.shape for series in uneven] == [(3, 5), (3, 4)]


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (np.zeros(5), warpkin.ShapeError, r"got \(5,\)"),
        (np.zeros((1, 2, 3, 4)), warpkin.ShapeError, r"got \(1, 2, 3, 4\)"),
        (np.zeros((3, 0)), warpkin.ShapeError, "empty"),
        (np.zeros((3, 50, 1)), warpkin.ShapeError, "tslearn"),
        ([[1, 2], [[1, 2], [3]]], warpkin.ShapeError, "channels of .* 1 differ"),
        (np.array([[1, "2"]], object), warpkin.DataTypeError, "holds '2'"),
        ([[1, None]], warpkin.InvalidArgumentError, "NaN at position 1"),
        ([[1, pd.NA]], warpkin.InvalidArgumentError, "NaN at position 1"),
        ([[[1, 2], np.ma.masked_equal([1, 9], 9)]], warpkin.InvalidArgumentError, "NaN at"),
        (np.zeros((2, 2), complex), warpkin.DataTypeError, "Complex"),
        (np.array([["1", "2"]]), warpkin.DataTypeError, "must hold numbers"),
        (sparse.eye(2), warpkin.DataTypeError, "sparse"),
        ("file.csv", warpkin.DataTypeError, "text"),
        ([[1, 2], [1, np.nan]], warpkin.InvalidArgumentError, "1.* NaN at position 1"),
        (np.ma.masked_equal([[1, 9]], 9), warpkin.InvalidArgumentError, "NaN at position 1"),
        ([[np.inf, 1]], warpkin.InvalidArgumentError, "infinity at position 0"),
        (np.zeros((1, 3_000_000), np.int8), warpkin.InvalidArgumentError, "as a recording"),
    ],
)
def test_bad_series_are_refused_by_cause_and_store_nothing(raw, data, error, cause):
    raw.write([[0, 0]], ids=["kept"])
    for call in (raw.write, raw.search_batch, raw.classify):
        with pytest.raises(error, match=cause):
            call(data)
    assert raw.get().ids == ["kept"]


def test_a_fault_late_in_a_write_stores_nothing(raw):
    tags = [None] * 9_999 + [{"when": object()}]
    with pytest.raises(warpkin.DataTypeError, match="tag 'when'"):
        raw.write(np.zeros((10_000, 40)), tags=tags)
    with pytest.raises(warpkin.ShapeError, match="2 series and 1 labels"):
        raw.write(np.zeros((2, 4)), labels=["a"])
    with pytest.raises(warpkin.NotFoundError):
        raw.info()


def test_other_axes_than_the_collection_name_tslearn(raw):
    raw.write(np.zeros((4, 3, 20)))
    swapped = np.zeros((4, 20, 3))
    for call in (raw.search_batch, raw.classify, raw.distance_matrix):
        with pytest.raises(warpkin.ShapeError, match=r"\(20, 3\).*tslearn"):
            call(swapped)
    with pytest.raises(warpkin.ShapeError, match="tslearn"):
        raw.write(swapped, ids=list("abcd"))
    with pytest.raises(warpkin.ShapeError, match="search_batch"):
        raw.search(np.zeros((4, 20)))


@pytest.mark.parametrize("form", [np.asarray, list, lambda x: dict(enumerate(x))])
def test_more_channels_than_points_must_be_stated(client, name, form):
    values = np.zeros((4, 20, 3))
    with pytest.raises(warpkin.ShapeError, match=r"tslearn.*channels=20"):
        client.collection(name).write(form(values))
    assert name not in [info.name for info in client.list_collections()]
    assert client.collection(name, channels=20).write(form(values)).added == 4
    assert client.collection(name).write(values, ids=list("abcd")).added == 4


def test_large_whole_numbers_stay_exact_as_tags(raw):
    big = 2**62 + 1
    columns = {
        "plain": [big, big + 1, 0.5],
        "signed": np.array([-big, -big - 1, 3]),
        "unsigned": np.array([2**64 - 1, 2**64 - 2, big], np.uint64),
        "nullable": pd.array([big, None, big + 2], "Int64"),
        "masked": np.ma.masked_equal([big, 0, 1], 0),
    }
    raw.write(np.eye(3), tags=columns)
    for read in (raw.list(), raw.get()):
        assert read.tags[1] == {"plain": big + 1, "signed": -big - 1, "unsigned": str(2**64 - 2)}
        assert read.to_pandas()["tag.nullable"].tolist() == [big, None, big + 2]
        assert read.to_pandas()["tag.plain"].tolist() == columns["plain"]
    for where, ids in [
        (tag("plain") == big, "0"),
        (tag("plain") > big, "1"),
        (tag("signed") <= np.int64(-big - 1), "1"),
        (tag("nullable").between(big + 1, big + 2), "2"),
        (tag("unsigned").isin(columns["unsigned"][1:]), "12"),
    ]:
        assert raw.list(where=where).ids == list(ids)
    with pytest.raises(warpkin.DataTypeError, match="isin"):
        _ = tag("unsigned") > 2**63


def test_a_frame_keeps_the_digits_of_its_tags_and_the_spelling_of_its_texts(raw):
    frame = pd.DataFrame({"id": ["007", "7"], "label": ["1.10", "1.1"], 0: 1.5, 1: 2.5})
    raw.write(frame.assign(user=[2**60 + 1, 2**60 + 2], score=0.5), tags=["user", "score"])
    got = raw.get(["007", "7"])
    assert (got.labels, [tags["user"] - 2**60 for tags in got.tags]) == (["1.10", "1.1"], [1, 2])


def test_rewriting_and_deleting(raw):
    raw.write([[1, 2], [3, 4]], tags={"site": "oslo", "floor": [1, 2]})
    with pytest.raises(warpkin.AlreadyExistsError):
        raw.write([[5, 6]])
    assert raw.write([[5, 6]], replace=True).replaced == 1
    with pytest.raises(warpkin.NotFoundError, match="nobody"):
        raw.delete([0, "nobody"])
    assert (raw.delete([]), len(raw.get([]))) == (0, 0)
    with pytest.raises(warpkin.InvalidArgumentError):
        raw.delete()
    with pytest.raises(warpkin.DataTypeError):
        raw.delete("01")
    assert raw.delete(where=tag("floor") == 2) == 1
    assert raw.delete([0, "nobody"], ignore_missing=True) == 1


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (label == 1, "1"),
        (label != "1", "023"),
        (label.isin([0, None]), "03"),
        (tag("n") < 1, "0"),
        (tag("n") <= 0, "0"),
        (tag("n") > 2, "3"),
        (tag("n") >= 2, "23"),
        (tag("n").between(1, 2) & (tag("t") == "a"), "2"),
        ((tag("n") == 0) | (tag("n") == 1) | ~tag("t").isin(["a"]), "013"),
    ],
    ids=repr,
)
def test_filters(raw, where, ids):
    raw.write(np.eye(4), labels=[0, 1, 2, None], tags={"n": np.arange(4), "t": list("abab")})
    assert raw.get(where=where).ids == list(ids)


def test_a_filter_refuses_pythons_own_logic():
    with pytest.raises(TypeError, match="between"):
        _ = 1 < tag("n") < 3


def test_managing_collections(client, name):
    collection = client.create_collection(name, measure="erp", gap=1, window="full")
    assert str(collection.info().settings) == "erp, window full, gap 1"
    assert collection.update(measure="dtw", window=3).settings.window == "3"
    assert name in client.list_collections().to_pandas()["name"].tolist()
    with pytest.raises(warpkin.AlreadyExistsError):
        client.create_recordings(name)
    with pytest.raises(warpkin.ConflictError):
        client.collection(name, normalize="none").write([[1, 2]])
    with pytest.raises(warpkin.InvalidArgumentError, match="'center'"):
        client.collection(name, normalize="minmax")
    collection.drop()
    assert name not in [info.name for info in client.list_collections()]
