"""The ICC's table, and the ICC with gaps."""

import numpy as np
import pytest
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.support import (
    SHROUT_FLEISS,
    close,
    limits,
    needs_shared,
    one_warning,
    shared_ratings,
)

Z = stats.norm.ppf(0.975)
BIASES = np.array([-0.6, -0.2, 0, 0.3, 0.5])


def measured(rng, n_items, gaps=0.0):
    """The items' variance is 1, and the errors' 0.49."""
    table = rng.normal(size=(n_items, 1)) + BIASES + 0.7 * rng.normal(size=(n_items, 5))
    table[rng.random(table.shape) < gaps] = np.nan
    return table


def test_shrout_and_fleiss():
    report = ska.icc_report(SHROUT_FLEISS, method="analytic")
    assert report.columns == (
        "form",
        "score",
        "ci_lower",
        "ci_upper",
        "f",
        "df1",
        "df2",
        "pvalue",
        "sem",
        "sem_lower",
        "sem_upper",
        "mdc",
        "k",
        "method",
        "n_items",
    )
    assert list(report) == ["1,1", "A,1", "C,1", "1,k", "A,k", "C,k"]
    assert report.column("score") == close([0.17, 0.29, 0.71, 0.44, 0.62, 0.91], 0.005)
    # As R's psych prints them.
    assert report.column("ci_lower") == close(
        [-0.133, 0.019, 0.342, -0.884, 0.071, 0.676], 0.0006
    )
    assert report.column("ci_upper") == close(
        [0.72, 0.76, 0.95, 0.91, 0.93, 0.99], 0.005
    )
    assert report.variances == close(
        {"item": 2.5556, "rater": 5.2444, "error": 1.0194}, 5e-5
    )
    assert report.column("f") == close([1.7947, 11.0272, 11.0272] * 2, 5e-5)
    assert (report.column("df1"), report.column("df2")) == ([5] * 6, [18, 15, 15] * 2)
    assert report.column("pvalue")[:2] == close(
        stats.f.sf([1.7947, 11.0272], 5, [18, 15]), 1e-5
    )
    sem = np.sqrt(np.outer([1, 1 / 4], [6.2638, 6.2638, 1.0194])).ravel()
    assert report.column("sem") == close(sem, 1e-4)
    assert report.column("mdc") == close(Z * np.sqrt(2) * sem, 1e-4)


@pytest.mark.parametrize("gaps", [0, 0.4])
@pytest.mark.parametrize("effects", ["auto", "fixed", "random"])
def test_each_row_is_that_forms_own_interval(gaps, effects, rng):
    table, options = (
        measured(rng, 30, gaps),
        {"rater_effects": effects, "random_state": 0},
    )
    for method in ("auto", "analytic"):
        for form, row in ska.icc_report(table, method=method, **options).items():
            alone = ska.agreement_report(
                table, metrics=["icc"], form=form, method=method, **options
            )["icc"]
            assert (row["score"], row["ci_lower"], row["ci_upper"]) == close(
                limits(alone)
            )


def test_f_with_gaps_is_that_of_a_linear_model(rng):
    table = measured(rng, 25, gaps=0.4)
    table = table[(table == table).sum(axis=1) > 1]
    item, rater = np.nonzero(table == table)
    values = table[item, rater]

    def fit(*factors):
        design = np.hstack([np.eye(x.max() + 1)[x] for x in factors])
        effects, _, rank, _ = np.linalg.lstsq(design, values)
        return np.sum((values - design @ effects) ** 2), len(values) - rank

    (full, df2), (reduced, more) = fit(item, rater), fit(rater)
    report = ska.icc_report(table, n_resamples=20)
    row = report["A,1"]
    assert (row["df1"], row["df2"]) == (more - df2, df2)
    assert row["f"] == close((reduced - full) / (more - df2) / (full / df2))
    assert report["C,1"]["sem"] == close(np.sqrt(full / df2))
    one_way = stats.f_oneway(*(row[row == row] for row in table))
    assert (report["1,1"]["f"], report["1,1"]["pvalue"]) == close(tuple(one_way))


def test_the_table_says_where_f_is_not_defined(rng):
    clustered = ska.icc_report(measured(rng, 20), groups=np.arange(20) // 2)
    assert np.isnan(clustered.column("f")).all()
    assert "F test is not defined for clustered" in repr(clustered)
    nested = ska.RaterMatrix.from_long(
        {
            "item": np.arange(20) // 2,
            "rater": np.arange(20),
            "rating": rng.normal(size=20),
        }
    )
    with one_warning(UndefinedMetricWarning, "no rater rated two items"):
        report = ska.icc_report(nested)
    assert np.isnan(report.column("f")).tolist() == [False, True, True] * 2
    with pytest.raises(ValueError, match=r"no rater rated two items.*'1,1'"):
        ska.intraclass_correlation_score(nested)


def test_other_names_and_planned_panels():
    def icc(form):
        return ska.intraclass_correlation_score(SHROUT_FLEISS, form=form)

    assert (icc("2,1"), icc("3,k")) == (icc("A,1"), icc("C,k"))
    assert icc("A,5") == close(2.5556 / (2.5556 + 6.2638 / 5), 1e-4)
    found = ska.analytic_ci("icc", SHROUT_FLEISS, form="3,k")
    assert "ICC(C,k)" in repr(found)
    assert found.interpret() == "moderate"
    assert "nominal" not in repr(ska.agreement_report(SHROUT_FLEISS, metrics=["icc"]))
    with pytest.raises(ValueError, match="No conventional bands"):
        ska.analytic_ci("percent_agreement", SHROUT_FLEISS).interpret()


@needs_shared
def test_convabuse():
    report = ska.icc_report(shared_ratings("convabuse"), method="analytic")
    assert report["A,1"].score == close(0.739, 0.005)  # lme4


@pytest.mark.parametrize(
    ("form", "noise"), [("A,1", 0.49 + BIASES.var(ddof=1)), ("C,1", 0.49)]
)
def test_with_gaps_it_is_unbiased_and_covers(form, noise, rng):
    options = {
        "form": form,
        "rater_effects": "fixed",
        "n_resamples": 400,
        "random_state": rng,
    }
    score, lower, upper = np.array(
        [
            limits(ska.bootstrap_ci("icc", measured(rng, 60, 0.4), **options))
            for _ in range(150)
        ]
    ).T
    truth = 1 / (1 + noise)
    assert abs(score.mean() - truth) < 0.02
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.91


def test_a_large_table_of_measurements_gives_the_same_report(rng):
    table = 1e6 + 40 * measured(rng, 300)
    quick, listed = (
        ska.icc_report(t, method="analytic") for t in (table, table.tolist())
    )
    for name in set(quick.columns) - {"form", "method"}:
        assert quick.column(name) == close(listed.column(name))
    assert quick.variances == close(listed.variances)


def test_a_constant_bias_leaves_no_error(rng):
    values = rng.integers(100, size=60)
    assert ska.icc_report(np.c_[values, values + 1])["C,1"]["f"] == np.inf


def test_the_error_of_consistency_allows_for_fitting_the_raters(rng):
    # Fitting 40 raters takes about half of what 80 pairs say of the error.
    who = np.array([rng.choice(40, 2, replace=False) for _ in range(80)])
    found = []
    for _ in range(200):
        table = np.full((80, 40), np.nan)
        values = rng.normal(size=(80, 1)) + rng.normal(0, 0.6, who.shape)
        np.put_along_axis(table, who, values, axis=1)
        each = ska.analytic_ci("icc", ska.RaterMatrix(table), form="C,1")
        found.append((each.score, each.standard_error))
    scores, errors = np.transpose(found)
    assert 0.9 < np.sqrt(np.mean(errors**2)) / scores.std() < 1.3


def test_the_k_rows_share_one_k_and_print_it(rng):
    table = rng.normal(50, 10, (100, 1)) + rng.normal(0, 4, (100, 3))
    table[15:, 1:] = np.nan
    report = ska.icc_report(table, method="analytic")
    assert report.column("k") == [1, 1, 1, 3, 3, 3]
    for model in "1AC":
        one = report[f"{model},1"].score
        assert report[f"{model},k"].score == close(3 * one / (1 + 2 * one))


@pytest.mark.parametrize("form", ["1,1", "A,1", "C,1", "C,k"])
def test_the_default_is_never_narrower_than_f_and_says_so(form, rng):
    table = measured(rng, 6)
    f, default = (ska.icc_report(table, method=x)[form] for x in ("analytic", "auto"))
    assert default.ci_lower <= f.ci_lower + 1e-12
    assert default.ci_upper >= f.ci_upper - 1e-12
    assert (f.method, default.method) == ("analytic", "bayesian+F")
    nearly_equal = 1 + 1e-6 * rng.random(6)
    weighted = ska.bootstrap_ci("icc", table, form=form, sample_weight=nearly_equal)
    assert weighted.ci_lower <= f.ci_lower + 1e-4


def test_fixed_raters_have_patnaiks_degrees_of_freedom(rng):
    n, k = 300, 3
    table = rng.normal(size=(n, 1)) + np.array([-1, 0, 1]) + rng.normal(size=(n, k))
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    raters = table.mean(0).var(ddof=1)  # their mean square, over n
    ratio = n * (raters - error / n) / error
    of_raters = (k - 1) * (1 + ratio) ** 2 / (1 + 2 * ratio)
    parts = np.array([raters, error * (1 - 1 / n)])
    freedom = parts.sum() ** 2 / (parts**2 / [of_raters, (n - 1) * (k - 1)]).sum()
    expected = np.sqrt(parts.sum() * freedom / stats.chi2.ppf([0.975, 0.025], freedom))
    row = ska.icc_report(table, method="analytic", rater_effects="fixed")["A,1"]
    assert (row.sem_lower, row.sem_upper) == close(tuple(expected))
