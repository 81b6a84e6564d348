import numpy as np
import pandas as pd
import pytest

import warpkin


@pytest.fixture(params=["series", "recordings"])
def items(request, client, name):
    """Three series or recordings, each with the label "old" and two tags."""
    tags = {"n": 1, "site": "oslo"}
    if request.param == "series":
        handle = client.collection(name)
        handle.write(np.eye(3), ids=list("abc"), labels=["old"] * 3, tags=tags)
    else:
        handle = client.recordings(name)
        handle.append_many(warpkin.Piece(id, [1, 2], label="old", tags=tags) for id in "abc")
    return handle


def state(handle):
    return {info.id: (info.label, info.tags) for info in handle.list()}


def test_ids_and_filters_set_and_remove(items):
    assert items.relabel(["a", "b"], label="new", tags={"n": 2}, remove_tags="site").changed == 2
    result = items.relabel(where="n = 2 or label = old", label="", tags={"n": 2}, clear_tags=True)
    assert (result.changed, result.unchanged) == (3, 0)
    assert state(items) == dict.fromkeys("abc", ("", {"n": 2}))
    assert items.relabel(where="n = 2", label="").unchanged == 3


def test_each_id_gets_its_own_change(items):
    items.relabel({"a": 1, "b": None, "c": {"k": 2**60, "site": None}})
    kept = {"n": 1, "site": "oslo"}
    assert state(items) == {"a": ("1", kept), "b": ("", kept), "c": ("old", {"n": 1, "k": 2**60})}
    items.relabel(pd.Series({"b": "x"}))
    items.relabel(pd.DataFrame({"id": ["a", "c"], "n": [5, None]}))
    assert [state(items)[id][1].get("n") for id in "abc"] == [5, 1, None]
    assert [info.id for info in items.list(where="label = x")] == ["b"]
    assert items.relabel(items.list().to_pandas()).unchanged == 3


def test_a_refused_change_changes_nothing(items):
    before = state(items)
    with pytest.raises(warpkin.NotFoundError, match='"z"'):
        items.relabel({"a": "x", "z": "y"})
    with pytest.raises(warpkin.InvalidArgumentError, match="65 tags"):
        items.relabel({"a": "x", "b": {str(key): 0 for key in range(63)}})
    with pytest.raises(warpkin.InvalidArgumentError, match="occurs twice"):
        items.relabel(pd.Series(["x", "y"], ["a", "a"]))
    with pytest.raises(warpkin.InvalidArgumentError, match="both set and removed"):
        items.relabel(["a"], tags={"n": 1}, remove_tags=["n"])
    assert items.relabel([], label="x").changed == 0
    assert state(items) == before
    result = items.relabel({"a": "x", "z": "y"}, ignore_missing=True)
    assert (result.changed, result.missing) == (1, 1)


def test_searches_see_new_labels_and_the_graph_stays(stored):
    before = stored.search("0", 5, snn=10)
    stored.relabel(where="label in (0, 1, 2)", label="wave")
    assert stored.build_graph(10).report.candidates == 0
    after = stored.search("0", 5, snn=10, where="label = wave")
    assert (list(after.ids), set(after.labels)) == (list(before.ids), {"wave"})
    assert [stored.drop_graphs(window=1), stored.drop_graphs(), stored.drop_graphs()] == [0, 1, 0]


def test_a_sensor_goes_on_appending_after_its_tags_have_grown(client, name):
    sensors = client.recordings(name)
    sensors.append("s", [1, 2], tags={"site": "oslo"})
    sensors.relabel(["s"], label="checked", tags={"owner": "ops"})
    sensors.append("s", [3], tags={"site": "oslo"})
    assert state(sensors) == {"s": ("checked", {"site": "oslo", "owner": "ops"})}


def test_a_series_is_not_taken_for_ids_just_to_clear_tags(stored):
    with pytest.raises(warpkin.InvalidArgumentError, match="to_dict"):
        stored.relabel(pd.Series({"2": 0, "3": 1}), clear_tags=True)
