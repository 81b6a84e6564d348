"""A pytest plugin for scripts/test-release: the released tests that today's clients must fail.

Each has its entry in the changelog, unless it tests no behaviour.
"""

import pytest

_BAD_SERIES = "test_bad_series_are_refused_by_cause_and_store_nothing"
_MEASURES = "New: the measures adtw, msm and twe, which a report compares too"
_OBJECTS = "Changed: an array of objects is read if they are numbers, and None is NaN"

DIFFERENCES = {
    # The command line.
    "test_every_command_has_examples_that_parse_and_a_place_in_the_manual": (
        "New: commands such as split, which the released manual lacks"
    ),
    "test_the_report_recommends_flags_that_give_its_scores": _MEASURES,
    "test_the_report_says_which_measures_it_leaves_out": _MEASURES,
    "test_a_refused_report_writes_nothing": (
        "Changed: report writes a page of discoveries for series without two classes"
    ),
    # Python.
    "test_a_forked_child_is_refused_and_leaves_the_server_alone": (
        "Changed: a child may use a client if it was forked before the first call"
    ),
    "test_bad_options": "New: the server reads filters as text",
    f"{_BAD_SERIES}[data5-DataTypeError-object array]": _OBJECTS,
    f"{_BAD_SERIES}[data6-DataTypeError-object array]": _OBJECTS,
    "test_a_new_collection_with_more_channels_than_points_warns": (
        "Changed: more channels than points is a ShapeError"
    ),
    "test_managing_collections": "Changed: str(settings) gives the server's words",
    "test_packed_integers_of_every_size_are_decoded": "It calls a private function that is gone",
}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if reason := DIFFERENCES.get(item.name):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
