import dataclasses
import io
import warnings
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from benchmarks.timing import peak_megabytes
from sk_agreement._coefficients.base import Inestimable
from sk_agreement._inference import bootstrap, settings
from tests import naive
from tests.coefficients.test_against_naive import has_weighted_formula, tables
from tests.support import (
    as_lists,
    close,
    each_metric,
    labels_if_in_doubt,
    limits,
    one_warning,
    simulate,
    undefined_allowed,
)

METHODS = ["bayesian", "studentized", "percentile", "bca"]


def measurements(rng, n_items, n_raters=2):
    return 10 + rng.normal(size=(n_items, 1)) + rng.normal(0, 0.6, (n_items, n_raters))


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_fixes_the_result(method, rng):
    table = simulate(rng, 80, 3, 0.1)

    def run(seed, data=table):
        return ska.bootstrap_ci("fleiss", data, method=method, random_state=seed)

    assert run(1) == run(1) == run(1, rng.permutation(table)) != run(2)
    assert np.array_equal(run(1).distribution, run(1).distribution)
    assert run(np.random.default_rng(1)) == run(1)
    assert run(np.random.RandomState(1)) == run(np.random.RandomState(1))


def test_the_estimate(rng):
    table = np.pad(simulate(rng, 50, 3), 1, constant_values=np.nan)
    estimate = ska.bootstrap_ci("fleiss", table, confidence_level=0.9, n_resamples=300)
    assert (estimate.n_items, estimate.n_raters, estimate.pvalue) == (50, 3, None)
    assert (estimate.method, estimate.confidence_level) == ("bayesian", 0.9)
    assert estimate.distribution.shape == (300,)
    assert estimate.standard_error == close(estimate.distribution.std(ddof=1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        estimate.score = 1
    with pytest.raises(ValueError, match="read-only"):
        estimate.distribution[0] = 1


@each_metric(lambda case: case.any_labels)
@given(data=st.data(), clustered=st.booleans(), panel=st.booleans())
def test_the_default_is_never_degenerate(case, data, clustered, panel):
    table = data.draw(tables(case))
    second = (
        [data.draw(st.sampled_from([0, 7])) for _ in table]
        if panel and case.takes_panel
        else None
    )
    groups = [at % 2 for at in range(len(table))] if clustered else None
    with undefined_allowed():
        seen = sorted({x for row in table for x in row} - {None} | set(second or ()))
        meant = (
            {"labels": seen} if seen and (second or labels_if_in_doubt(table)) else {}
        )
        try:
            score = case(table, second, **meant)
        except Inestimable:
            with pytest.raises(naive.NoErrorLeft):
                naive.score(case.name, table, **case.options)
            return
        try:
            estimate = ska.bootstrap_ci(
                case.name,
                table,
                second,
                groups=groups,
                n_resamples=200,
                random_state=0,
                **case.options | meant,
            )
        except ValueError as error:
            if case.name == "light" and "No interval would cover" in str(error):
                return
            rated = {
                at % 2 if clustered else at
                for at, row in enumerate(table)
                if sum(x is not None for x in row) > (second is None)
            }
            assert len(rated) == 1, error  # noqa: PT017
            return
    assert estimate.score == close(score)
    if not np.isnan(score):
        floor = 0 if case.name in ("percent_agreement", "kendall") else -1e300
        assert floor <= estimate.ci_lower <= estimate.score <= estimate.ci_upper <= 1
        assert estimate.ci_upper - estimate.ci_lower > 1e-6


@each_metric()
def test_one_label_is_undefined_or_uncertain(case):
    with undefined_allowed():
        estimate = ska.bootstrap_ci(case.name, [[3, 3]] * 20, **case.options)
    if case.name == "percent_agreement":
        assert 0.8 < estimate.ci_lower < 0.95
    else:
        assert np.isnan(limits(estimate)).all()


def test_an_undefined_score_gives_nan_and_one_warning():
    with one_warning(
        UndefinedMetricWarning, "Cohen's kappa is undefined: every rating"
    ):
        assert np.isnan(limits(ska.bootstrap_ci("cohen", [[1, 1]] * 5))).all()


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize("n_items", [40, 700])
def test_agreement_with_scipy(method, n_items, rng):
    def concordance(x, y, axis):
        dx, dy = (v - v.mean(axis, keepdims=True) for v in (x, y))
        shift = (x - y).mean(axis) ** 2
        return 2 * (dx * dy).mean(axis) / ((dx**2 + dy**2).mean(axis) + shift)

    table = np.exp(measurements(rng, n_items) / 2)
    theirs = stats.bootstrap(
        table.T,
        concordance,
        paired=True,
        method=method,
        n_resamples=10_000,
        random_state=rng,
    )
    ours = ska.bootstrap_ci(
        "concordance", table, method=method, n_resamples=10_000, random_state=0
    )
    error = theirs.standard_error
    assert limits(ours)[1:] == pytest.approx(
        theirs.confidence_interval, abs=0.2 * error
    )
    assert ours.standard_error == pytest.approx(error, rel=0.04)


@each_metric(has_weighted_formula)
@pytest.mark.parametrize("panel", [False, True])
def test_analytic_error_is_the_numerical_delta_method(case, panel, rng):
    table = as_lists(case.table(rng, 12, 3, 0, n_labels=3))
    second = rng.integers(1, 4, 12).tolist() if panel else None
    mass, groups = rng.random(12) + 0.5, np.arange(12) // 3

    def score(weights):
        if panel:
            return naive.panel_score(
                case.name, table, second, [1, 2, 3], weights, **case.options
            )
        return naive.score(case.name, table, None, weights, **case.options)

    steps = [1e-5 * mass * (groups == g) for g in range(4)]
    influence = np.array([(score(mass + s) - score(mass - s)) / 2e-5 for s in steps])
    error = np.sqrt(4 / 3 * influence @ influence)
    found = ska.analytic_ci(
        case.name, table, second, groups=groups, sample_weight=mass, **case.options
    )
    assert found.standard_error == close(error, 1e-6)
    assert found.ci_upper == close(
        min(found.score + stats.t.ppf(0.975, 3) * error, 1), 1e-6
    )


@each_metric()
@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_about_the_analytic_error(case, method, rng):
    table = case.table(rng, 250, 3)
    options = case.options | {
        "sample_weight": rng.random(250) + 0.5,
        "rater_effects": "fixed",
    }
    analytic = ska.analytic_ci(case.name, table, **options)
    found = ska.bootstrap_ci(
        case.name, table, method=method, n_resamples=600, random_state=0, **options
    )
    has_f = case.name == "icc" and method == "bayesian"
    assert found.method == ("bayesian+F" if has_f else method)
    assert found.standard_error == pytest.approx(analytic.standard_error, rel=0.12)
    assert limits(found) == pytest.approx(
        limits(analytic), abs=0.9 * analytic.standard_error
    )


@each_metric(
    lambda case: case.name in ("kendall", "icc", "conger") or "level" in case.options
)
def test_condensing_many_units_keeps_the_interval(case, rng, monkeypatch):
    table = case.table(rng, 600, 3, n_labels=12)

    def run():
        return ska.bootstrap_ci(
            case.name,
            table,
            method="bayesian",
            sample_weight=np.linspace(1, 2, 600),
            random_state=0,
            **case.options,
        )

    condensed = run()
    monkeypatch.setattr(bootstrap, "condense", lambda statistic, *_, **__: statistic)
    exact = run()
    assert limits(condensed) == pytest.approx(
        limits(exact), abs=0.35 * exact.standard_error
    )


def test_copies_within_a_cluster_add_no_information(rng):
    table = simulate(rng, 60, 2)
    once = ska.analytic_ci("cohen", table)
    copied = {"y1": table.repeat(5, 0), "groups": np.arange(60).repeat(5)}
    assert ska.analytic_ci("cohen", **copied).standard_error == close(
        once.standard_error
    )
    for method in METHODS:
        found = ska.bootstrap_ci("cohen", **copied, method=method, random_state=0)
        assert found.standard_error == pytest.approx(once.standard_error, rel=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_memory_does_not_grow_with_resamples_times_items(method, rng):
    table = measurements(rng, 100)

    def job():
        ska.bootstrap_ci("icc", table, method=method, n_resamples=60_000)

    assert peak_megabytes(job) < 20  # The weights alone would take 48 MB.


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "seen"),
    [(Terminal, True, True), (Terminal, False, False), (io.StringIO, True, False)],
)
def test_progress_bar(stream, progress, seen, monkeypatch, rng):
    monkeypatch.setattr(settings, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr("sys.stderr", output := stream())
    ska.bootstrap_ci("icc", measurements(rng, 300), progress=progress)
    assert ("block" in output.getvalue()) == seen


@pytest.mark.parametrize(
    ("lower", "bands"),
    [
        (-0.1, ("poor", "unreliable", "poor")),
        (0.2, ("slight", "unreliable", "poor")),
        (0.6, ("moderate", "unreliable", "moderate")),
        (0.7, ("substantial", "tentative", "moderate")),
        (0.8, ("substantial", "reliable", "good")),
        (0.91, ("almost perfect", "reliable", "excellent")),
        (np.nan, ("undefined",) * 3),
    ],
)
def test_interpret_reads_the_lower_limit(lower, bands):
    estimate = ska.Estimate(0.95, 0.1, lower, 1, 0.95, "bayesian", 10, 2)
    scales = ("landis_koch", "krippendorff", "koo_li")
    assert tuple(estimate.interpret(scale=scale) for scale in scales) == bands


@pytest.mark.parametrize("metric", ["concordance", "icc"])
@pytest.mark.parametrize("n_items", [30, 100, 600])
def test_one_gross_error_does_not_blow_up_the_interval(metric, n_items, rng):
    table = measurements(rng, n_items)
    table[0, 0] += np.sqrt(n_items)
    default, plain = (
        ska.bootstrap_ci(metric, table, method=method, random_state=0)
        for method in ("auto", "percentile")
    )
    assert default.ci_lower >= -1
    assert default.ci_upper - default.ci_lower < 2.5 * (plain.ci_upper - plain.ci_lower)


@pytest.mark.parametrize("n_items", [600, 6000])
def test_few_pairs_among_many_single_ratings(n_items, rng):
    table = simulate(rng, n_items, 2, n_labels=n_items // 8)
    table[8:, 1] = np.nan
    alone = ska.bootstrap_ci("percent_agreement", table, random_state=0)
    found = ska.bootstrap_ci("fleiss", table, chance_from="all", random_state=0)
    # With so many labels chance is near zero, so the two are nearly the same.
    assert limits(found) == pytest.approx(limits(alone), abs=0.05)
    assert found.distribution.max() <= 1


def test_lights_interval_on_a_sparse_crowd_is_refused(rng):
    with pytest.raises(ValueError, match=r"share fewer than 10 items.*alpha"):
        ska.bootstrap_ci("light", simulate(rng, 200, 25, gaps=0.88), n_resamples=50)


def _as_stream(rows, times):
    stream = ska.OnlineAgreement()
    stream.update_many(rows.repeat(times, axis=0))
    return stream


@pytest.mark.parametrize(
    "held_as",
    [
        lambda rows, times: rows.repeat(times, axis=0),
        lambda rows, times: ska.RaterMatrix(rows, frequency=np.full(len(rows), times)),
        _as_stream,
    ],
    ids=["rows", "frequencies", "stream"],
)
def test_overlap_of_raters_is_counted_in_items_however_they_are_held(held_as):
    # Each pair of 12 raters shares three patterns, so 9 items and then 12.
    rows = np.full((66, 3, 12), np.nan)
    for own, pair in zip(rows, combinations(range(12), 2), strict=True):
        own[:, pair] = [[0, 0], [1, 1], [0, 1]]
    rows = rows.reshape(-1, 12)
    with pytest.raises(ValueError, match="share fewer than 10 items"):
        ska.analytic_ci("light", held_as(rows, 3))
    with warnings.catch_warnings(action="error"):
        found = ska.analytic_ci("light", held_as(rows, 4))
    assert found.score == close((2 / 3 - 4 / 9) / (1 - 4 / 9))


def test_an_infinite_f_limit_gives_a_mean_a_finite_one():
    found = ska.bootstrap_ci(
        "icc", [[0, 0, 4, 7], [0, 0, 7, 4]], form="A,k", random_state=0
    )
    assert -np.inf < found.ci_lower < found.score
