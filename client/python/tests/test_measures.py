"""Every measure that the server lists is usable, with its parameters as keywords."""

import inspect
import pickle
import pydoc

import pytest
from sklearn.base import clone

import warpkin
from warpkin import _options, _schema
from warpkin.neighbors import KNeighborsClassifier, KNeighborsTransformer


def test_measures_are_listed_with_their_parameters(client):
    measures = {measure.name: measure for measure in client.list_measures()}
    assert next(iter(measures)) == "dtw"
    assert measures["dtw"].takes_window
    assert not measures["euclidean"].takes_window
    (epsilon,) = measures["lcss"].parameters
    assert (epsilon.name, epsilon.default_value, epsilon.default_needs_z) == ("epsilon", 0.25, True)
    assert (epsilon.min, epsilon.max) == (0, 1e100)
    assert client.list_measures().to_pandas()["name"].tolist() == list(measures)


def test_the_keywords_are_the_servers_parameters(client):
    listed = {each.name for measure in client.list_measures() for each in measure.parameters}
    assert listed == set(_schema.PARAMETERS) == set(_options.ParameterOptions.__annotations__)


def test_each_parameter_reaches_searches_and_estimators(client, stored, waves):
    for measure in client.list_measures():
        given = {each.name: each.default_value + 0.5 for each in measure.parameters}
        found = stored.search(waves[0][0], k=3, measure=measure.name, **given)
        assert {name: getattr(found.settings, name) for name in given} == given
        assert pickle.loads(pickle.dumps(found.settings)) == found.settings

        window = "10%" if measure.takes_window else None
        model = KNeighborsClassifier(measure=measure.name, window=window, server=client, **given)
        distances, _ = clone(model).fit(*waves).kneighbors(waves[0][:1], 3)
        assert distances[0].tolist() == found.distances.tolist()


def test_settings_are_shown_in_the_servers_words(stored):
    settings = stored.search("0", measure="edr", epsilon=0.5).settings
    assert str(settings) == "edr, window 10%, epsilon 0.5"
    assert list(settings.to_pandas())[:4] == ["measure", "window", "epsilon", "gap"]


def test_help_shows_the_keywords_of_every_call():
    for kind in (warpkin.Client, warpkin.Collection, warpkin.Recordings):
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            assert name.startswith("_") or "**" not in str(inspect.signature(method)), name
    assert "epsilon: float | None = None" in pydoc.render_doc(warpkin.Collection.search)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier, KNeighborsTransformer])
def test_estimators_show_parameters_and_refuse_other_keywords(estimator):
    assert estimator(gap=2).get_params().items() >= {"epsilon": None, "gap": 2}.items()
    assert repr(estimator().set_params(epsilon=1)) == f"{estimator.__name__}(epsilon=1)"
    assert "epsilon" in pydoc.render_doc(estimator)
    with pytest.raises(TypeError, match="epsilom"):
        estimator(epsilom=1)
