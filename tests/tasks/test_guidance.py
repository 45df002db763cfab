"""A natural wrong guess leads to the right call."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import sk_agreement as ska
from tests.support import close

A, B = [0, 1, 1, 0] * 5, [0, 1, 1, 1] * 5
TABLE = np.c_[A, B]


@pytest.mark.parametrize(
    ("name", "suggested"),
    [
        ("kappa", "'cohen' or 'conger' or 'light' or 'fleiss'"),
        ("cohen_kappa", "'cohen'"),
        ("Cohen", "'cohen'"),
        ("alpha", "'krippendorff'"),
        ("krippendorf", "'krippendorff'"),
        ("mcc", "'matthews'"),
        ("qwk", "'cohen' with weights='quadratic'"),
        ("f1_macro", "'f1' with average='macro'"),
        ("weighted-recall", "'recall' with average='weighted'"),
        ("tau", "'kendall_tau'"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(name, suggested):
    for call in (
        partial(ska.bootstrap_ci, name, A, B),
        partial(ska.label_agreement, [name], A, B),
        partial(ska.compare_models, A, B, metric=["cohen", name]),
        partial(ska.agreement_scorer, name),
    ):
        with pytest.raises(ValueError, match=f"Did you mean {suggested}"):
            call()


@pytest.mark.parametrize(
    "labels", [A, np.array(A), pd.Series(A), ["cat", "dog"] * 10, TABLE]
)
@pytest.mark.parametrize(
    "task",
    [ska.bootstrap_ci, ska.analytic_ci, ska.label_agreement, ska.permutation_test],
)
def test_labels_in_the_metrics_place(task, labels):
    for more in ([], [B]):
        for keywords in ({}, {"metric": "cohen"}):
            with pytest.raises(ValueError, match="The metric comes first"):
                task(labels, *more, **keywords)


@pytest.mark.parametrize("task", [ska.compare_models, ska.agreement_report])
def test_a_metric_in_the_labels_place(task):
    with pytest.raises(ValueError, match=r"after the data, as metrics?="):
        task("cohen", A, B)


@pytest.mark.parametrize("metric", ["cohen", metrics.mean_squared_error])
def test_a_keyword_that_the_function_lacks_is_not_blamed_on_the_metric(metric):
    with pytest.raises(ValueError, match=r"^bootstrap_ci has no argument 'by'"):
        ska.bootstrap_ci(metric, A, B, by=A)
    with pytest.raises(ValueError, match=r"^compare_models .* mean 'n_resamples'"):
        ska.compare_models(A, B, metric=[metric], resamples=10)
    with pytest.raises(ValueError, match="has no option 'level'"):
        ska.bootstrap_ci(metric, A, B, level="ordinal")


def test_metric_and_metrics_point_to_each_other():
    with pytest.raises(ValueError, match=r"no argument 'metric'. Pass it as metrics="):
        ska.agreement_report(TABLE, metric="cohen")
    with pytest.raises(ValueError, match=r"no argument 'metrics'. Pass it as metric="):
        ska.compare_to_annotators(TABLE, A, metrics=["cohen"])
    with pytest.raises(ValueError, match=r"one metric.*agreement_report"):
        ska.bootstrap_ci(["cohen", "ac1"], TABLE)


@pytest.mark.parametrize(
    "scorer", [metrics.get_scorer("f1_macro"), ska.agreement_scorer("cohen")]
)
def test_a_scorer_is_no_metric(scorer):
    for task in (ska.bootstrap_ci, ska.label_agreement):
        with pytest.raises(ValueError, match="metric is the scorer"):
            task(scorer, A, B)


def test_the_option_that_has_no_equal_is_named():
    with pytest.raises(ValueError, match=r"with weights='quadratic'.*Pass 'cohen'"):
        ska.agreement_scorer(metrics.cohen_kappa_score, weights="quadratic")


def test_a_function_of_one_array_is_told_how_it_is_called():
    with pytest.raises(TypeError, match=r"f\(y_true, y_pred\)"):
        ska.bootstrap_ci(np.mean, A, B)


def test_a_function_has_no_analytic_interval():
    with pytest.raises(ValueError, match="Use bootstrap_ci"):
        ska.analytic_ci(metrics.mean_squared_error, A, B)


@pytest.mark.parametrize(
    "function", [metrics.accuracy_score, metrics.zero_one_loss, ska.cohen_kappa_score]
)
def test_weights_bound_to_the_metric_are_refused(function):
    bound = partial(function, sample_weight=np.arange(20))
    with pytest.raises(ValueError, match="beside the metric, as sample_weight="):
        ska.bootstrap_ci(bound, A, B)
    with pytest.raises(ValueError, match="beside the metric, as sample_weight="):
        ska.compare_models(A, B, metric=bound, by=A, method=None)


def test_the_remedy_for_another_bound_array_works():
    def share_of_cost(y_true, y_pred, cost):
        return np.average(y_true != y_pred, weights=cost)

    cost = np.arange(20)
    with pytest.raises(ValueError, match=r"one cost for each item.*column of y_true"):
        ska.bootstrap_ci(share_of_cost, A, B, cost=cost)
    found = ska.bootstrap_ci(
        lambda y, p: share_of_cost(y[:, 0], p, y[:, 1]), np.column_stack([A, cost]), B
    )
    assert found.score == close(metrics.zero_one_loss(A, B, sample_weight=cost))
