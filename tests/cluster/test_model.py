"""The model refuses what a cluster must never answer."""

import pytest
from model import Item, Model, WrongAnswerError

OLD = {"a": Item("old", (1,)), "b": Item("old", (2,))}
NEW = {"a": Item("new", (3,)), "b": Item("new", (4,))}


@pytest.fixture
def model():
    """OLD is acknowledged, and the outcome of NEW is unknown."""
    model = Model(writers=2)
    model.begin_write(0, OLD)
    model.acknowledge(0)
    model.begin_write(0, NEW)
    return model


def get(model, answer, began=None):
    model.check(began or model.settled, answer, lambda state: state)


def test_a_write_of_unknown_outcome_may_appear_late_but_not_vanish(model):
    get(model, OLD)
    get(model, NEW)
    with pytest.raises(WrongAnswerError):
        get(model, OLD)


def test_an_answer_is_stale_only_if_its_query_began_after_the_acknowledgement(model):
    began = model.settled
    model.acknowledge(0)
    get(model, OLD, began)
    with pytest.raises(WrongAnswerError):
        get(model, OLD)


@pytest.mark.parametrize(
    "answer",
    [{"a": OLD["a"]}, OLD | {"b": NEW["b"]}, OLD | {"b": Item("old", (9,))}, {}],
    ids=["a shard is missing", "half a write", "a wrong value", "a lost write"],
)
def test_a_partial_or_wrong_answer_is_refused(model, answer):
    with pytest.raises(WrongAnswerError):
        get(model, answer)


def test_a_write_does_not_appear_without_those_acknowledged_before_it(model):
    began = model.settled
    model.acknowledge(0)
    other = {"c": Item("", (5,))}
    model.begin_write(1, other)
    get(model, NEW | other, began)
    with pytest.raises(WrongAnswerError):
        get(model, OLD | other, began)
