from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests import naive
from tests.support import as_lists, close, limits, one_warning, simulate


@pytest.mark.parametrize(
    ("level", "weights"),
    [
        ("nominal", None),
        ("ordinal", "linear"),
        ("interval", "quadratic"),
        ("ratio", "quadratic"),
    ],
)
@pytest.mark.parametrize(("n_raters", "gaps"), [(2, 0), (3, 0), (3, 0.2)])
def test_default_metrics(level, weights, n_raters, gaps, rng):
    table = as_lists(simulate(rng, 30, n_raters, gaps))
    expected = {"percent_agreement": naive.score("percent_agreement", table)}
    if weights:
        expected["weighted_agreement"] = naive.score(
            "percent_agreement", table, weights=weights
        )
    for name in ("cohen" if n_raters == 2 else "conger", "fleiss"):
        expected[name] = naive.score(name, table, weights=weights)
    expected["ac2" if weights else "ac1"] = naive.score("ac2", table, weights=weights)
    expected["krippendorff"] = naive.score("krippendorff", table, level=level)
    if level == "ordinal" and not gaps:
        expected["kendall"] = naive.score("kendall", table)
    if weights == "quadratic":
        expected["icc"] = naive.score("icc", table)
    report = ska.agreement_report(table, level=level, n_resamples=50)
    assert list(report) == list(expected)
    assert report.to_dict() == close(expected)


@pytest.mark.parametrize(
    "method", ["auto", "bayesian", "studentized", "percentile", "bca", "analytic"]
)
@pytest.mark.parametrize("panel", [False, True])
def test_each_row_is_the_single_call(method, panel, rng):
    table = simulate(rng, 90, 3, 0.1)
    arguments = {
        "y2": rng.integers(1, 6, 90) if panel else None,
        "groups": np.arange(90) // 3,
        "sample_weight": rng.random(90),
        "confidence_level": 0.9,
    }
    single = (
        ska.analytic_ci
        if method == "analytic"
        else partial(ska.bootstrap_ci, method=method, random_state=3)
    )
    for name, estimate in ska.agreement_report(
        table, method=method, random_state=3, **arguments
    ).items():
        assert estimate == single(name, table, **arguments)


def test_scores_only():
    report = ska.agreement_report([2, 1, 1], [2, 2, 1], method=None)
    assert limits(report["cohen"]) == close((0.4, np.nan, np.nan))
    assert "ci_lower" not in repr(report)


def test_chosen_metrics_and_options(rng):
    table = as_lists(simulate(rng, 30, 2))
    metrics = {
        "plain": partial(ska.cohen_kappa_score, weights=None),
        "level's": "cohen",
        "mean": "icc",
    }
    report = ska.agreement_report(table, metrics=metrics, level="ordinal", form="C,k")
    assert report.to_dict() == close(
        {
            "plain": naive.score("cohen", table),
            "level's": naive.score("cohen", table, weights="linear"),
            "mean": naive.score("icc", table, form="C,k"),
        }
    )
    assert report.column("weights") == [None, "linear", None]


def test_groups_share_the_whole_scale(rng):
    table = simulate(rng, 40, 2)
    table[20:] = np.minimum(table[20:], 3)
    report = ska.agreement_report(table, by=["x"] * 20 + ["y"] * 20, metrics=["ac1"])
    assert report.to_dict() == close(
        {
            ("x", "ac1"): naive.score("ac1", as_lists(table[:20]), range(1, 6)),
            ("y", "ac1"): naive.score("ac1", as_lists(table[20:]), range(1, 6)),
        }
    )


def test_a_bad_group_does_not_sink_the_report():
    table = [[1, 1], [2, 2], [1, 2], [1, 2], [1, 1], [1, 1], [1, None], [1, 2]]
    by = ["fine"] * 3 + ["tiny", "flat", "flat", "apart", "weightless"]
    with one_warning(UndefinedMetricWarning, "'tiny'.*at least two.*'flat'.*'apart'"):
        report = ska.agreement_report(
            table, by=by, metrics=["cohen"], sample_weight=[1] * 7 + [0]
        )
    assert list(report.to_dict().values()) == close([0.4, 0, np.nan, np.nan])


def test_several_targets(rng):
    tables = {"tone": simulate(rng, 20, 2), "facts": simulate(rng, 20, 3)}
    levels = {"tone": "nominal", "facts": "ordinal"}
    report = ska.agreement_report(
        tables, level=levels, by=np.arange(20) // 10, metrics=["krippendorff"]
    )
    assert list(report)[-1] == ("facts", 1, "krippendorff")
    for (target, group, _), estimate in report.items():
        part = as_lists(tables[target][10 * group : 10 * group + 10])
        assert estimate.score == close(
            naive.score("krippendorff", part, level=levels[target])
        )


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_dataframe(backend):
    report = ska.agreement_report(
        {"A": [1, 2, 1], "B": [1, 2, 2], "C": [None] * 3}, level="ordinal"
    )
    frame = report.to_dataframe(backend)
    assert list(frame.column_names if backend == "pyarrow" else frame.columns) == [
        "metric",
        "score",
        "standard_error",
        "ci_lower",
        "ci_upper",
        "target",
        "group",
        "level",
        "weights",
        "method",
        "n_items",
        "n_raters",
        "raters",
    ]
    assert len(frame) == 7
    assert report.column("raters")[0] == ("A", "B")


def test_counts_and_sets():
    counts = ska.RaterMatrix.from_counts([[3, 0], [0, 3], [2, 1]])
    assert list(ska.agreement_report(counts)) == [
        "percent_agreement",
        "fleiss",
        "ac1",
        "krippendorff",
    ]
    sets = [[set(), set()], [{"a"}, {"a", "b"}], [{"b"}, {"b"}]]
    assert ska.agreement_report(sets, level="masi")["krippendorff"].score == close(
        13 / 18
    )


def test_labels_that_leave_a_gap_drop_kendall():
    table = [[1, 2, 1], [2, 3, 2], [3, 1, 9], [3, 3, 3]]
    with one_warning(UserWarning, "outside labels"):
        assert "kendall" not in ska.agreement_report(
            table, level="ordinal", labels=[1, 2, 3]
        )


def test_groups_keep_their_order_and_type():
    table, options = [[0, 0], [1, 1]] * 2, {"metrics": ["cohen"], "method": None}
    ordered = pd.Categorical(["hi", "hi", "lo", "lo"], ["lo", "hi"], ordered=True)
    assert ska.agreement_report(table, by=ordered, **options).column("group") == [
        "lo",
        "hi",
    ]
    days = np.array(["2024-01-03"] * 4, "datetime64[ns]")
    assert "2024-01-03" in repr(ska.agreement_report(table, by=days, **options))


def test_a_distance_function_is_tabulated_once(rng):
    calls = []
    level = lambda a, b: calls.append(1) or abs(a - b)  # noqa: E731
    ska.agreement_report(
        simulate(rng, 60, 2),
        level=level,
        metrics=["krippendorff"],
        by=np.arange(60) // 20,
    )
    assert len(calls) == 5 * 5


def test_measurements_get_weighted_agreement_and_the_icc(rng):
    table = rng.normal(size=(40, 1)) + rng.normal(size=(40, 3))
    report = ska.agreement_report(table, level="interval", method=None)
    assert "percent_agreement" not in report
    assert "weighted_agreement" in report
    assert report["icc"].score == close(naive.score("icc", table.tolist()))


def test_percent_agreement_is_always_exact():
    table = [[1, 1], [2, 3], [3, 3], [1, 1]]
    for options in ({"level": "ordinal"}, {"weights": "linear"}):
        report = ska.agreement_report(
            table, metrics=["percent_agreement", "weighted_agreement"], **options
        )
        assert report.to_dict() == close(
            {"percent_agreement": 3 / 4, "weighted_agreement": 7 / 8}
        )


def test_options_for_only_some_targets():
    targets = {
        "grade": [["lo", "mid"], ["hi", "hi"], ["lo", "lo"]],
        "seen": [[0, 0], [1, 1], [0, 1]],
    }
    report = ska.agreement_report(
        targets,
        labels={"grade": ["lo", "mid", "hi"]},
        level={"grade": "interval"},
        metrics=["cohen"],
        method=None,
    )
    graded = naive.score("cohen", [[1, 2], [3, 3], [1, 1]], weights="quadratic")
    assert report.column("score") == close([graded, 0.4])


def test_groups_and_targets_draw_independently():
    rows = ([[0, 0]] * 4 + [[1, 1]] * 4 + [[0, 1], [1, 0]]) * 20
    options = {"by": [0] * 100 + [1] * 100, "metrics": ["cohen"], "random_state": 0}
    report = ska.agreement_report({"a": rows, "b": rows}, **options)
    correlations = np.corrcoef([each.distribution for each in report.values()])
    assert np.abs(correlations - np.eye(4)).max() < 0.1
    assert report == ska.agreement_report({"a": rows, "b": rows}, **options)


def test_one_rating_by_a_third_rater_does_not_decide_a_report():
    rows = (
        [[0, 0, None]] * 80
        + [[0, 1, None]] * 10
        + [[1, 0, None]] * 5
        + [[1, 1, None]] * 4
        + [[1, 1, 1]]
    )
    assert "conger" not in ska.agreement_report(rows, method=None)
    with one_warning(UserWarning, "1 rating like one with 100.*alpha"):
        assert ska.conger_kappa_score(rows) == close(naive.score("conger", rows))
    with one_warning(UserWarning, "alpha"):
        ska.bootstrap_ci("conger", rows)


def test_groups_of_ratio_measurements_score_as_they_do_apart(rng):
    values, by = (
        rng.lognormal(size=(150, 1)) * rng.lognormal(0, 0.3, (150, 3)),
        np.arange(150) % 5,
    )
    report = ska.agreement_report(
        values, level="ratio", metrics=["krippendorff"], by=by, n_resamples=50
    )
    apart = [
        ska.krippendorff_alpha_score(values[by == at], level="ratio") for at in range(5)
    ]
    assert report.column("score") == close(apart)
