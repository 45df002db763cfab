"""Limits of agreement."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sk_agreement as ska
from tests.support import (
    SHROUT_FLEISS,
    close,
    limits,
    needs_shared,
    one_warning,
    shared_measurements,
)

Z = stats.norm.ppf(0.975)
# Peak flows by two meters, from Bland and Altman (1986).
WRIGHT = [
    494,
    395,
    516,
    434,
    476,
    557,
    413,
    442,
    650,
    433,
    417,
    656,
    267,
    478,
    178,
    423,
    427,
]
MINI = [
    512,
    430,
    520,
    428,
    500,
    600,
    364,
    380,
    658,
    445,
    432,
    626,
    260,
    477,
    259,
    350,
    451,
]


@pytest.mark.parametrize(
    "method", ["auto", "analytic", "bayesian", "studentized", "percentile", "bca"]
)
@pytest.mark.parametrize("unit", [1, 1e-12, 1e9])
def test_peak_flows(method, unit):
    table = ska.limits_of_agreement(
        np.multiply(WRIGHT, unit),
        np.multiply(MINI, unit),
        method=method,
        random_state=0,
    )
    assert list(table) == ["bias", "lower", "upper", "sd"]
    assert np.divide(table.column("score"), unit) == close(
        [-2.1176, -78.096, 73.861, 38.765], 3e-5
    )
    assert all(row.ci_lower < row.score < row.ci_upper for row in table.values())
    if method == "analytic":  # The paper's interval for the bias.
        assert np.divide(limits(table["bias"])[1:], unit) == pytest.approx(
            [-22.0, 17.8], abs=0.06
        )


def test_coverage_gaps_and_tables():
    gaps = np.subtract(WRIGHT, MINI)
    table = ska.limits_of_agreement(
        pd.DataFrame({"wright": [*WRIGHT, 300], "mini": [*MINI, None]}), coverage=0.8
    )
    assert table["upper"].score == close(
        gaps.mean() + stats.norm.ppf(0.9) * gaps.std(ddof=1)
    )
    assert "80% limits of agreement of wright - mini" in table.title
    with pytest.raises(ValueError, match="compares two raters"):
        ska.limits_of_agreement(SHROUT_FLEISS)
    with pytest.raises(ValueError, match="to_numeric"):
        ska.limits_of_agreement(["1.2", "3.1"], ["1.1", "3"])
    with pytest.raises(ValueError, match="coverage"):
        ska.limits_of_agreement(WRIGHT, MINI, coverage=95)
    with one_warning(UserWarning, "Every difference is the same"):
        assert ska.limits_of_agreement(WRIGHT, np.add(WRIGHT, 0.1)).column(
            "score"
        ) == close([-0.1, -0.1, -0.1, 0])


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize("shape", ["normal", "laplace"])
def test_the_limits_are_covered(shape, repeats, rng):
    def draw(size):
        return (
            rng.normal(size=size)
            if shape == "normal"
            else rng.laplace(0, 0.5**0.5, size)
        )

    covered, groups = [], np.arange(30).repeat(repeats) if repeats > 1 else None
    for _ in range(150):
        gaps = draw(30) if groups is None else 0.6 * draw(30)[groups] + 0.8 * draw(120)
        y = rng.normal(100, 10, len(gaps))
        table = ska.limits_of_agreement(
            y + gaps, y, groups=groups, n_resamples=400, random_state=rng
        )
        covered += [
            table[row].ci_lower <= x <= table[row].ci_upper
            for row, x in (("lower", -Z), ("upper", Z))
        ]
    assert np.mean(covered) >= 0.92


def test_the_plot():
    first, second = pd.Series(WRIGHT, name="$wright$"), pd.Series(MINI, name="mini")
    display = ska.BlandAltmanDisplay.from_predictions(first, second)
    ax = display.ax_
    assert np.asarray(ax.collections[0].get_offsets()) == close(
        np.c_[(first + second) / 2, first - second]
    )
    assert [line.get_ydata()[0] for line in ax.lines] == close(
        [0, -78.096, -2.1176, 73.861], 3e-5
    )
    assert (ax.get_ylabel(), ax.yaxis.label.get_parse_math()) == (
        "$wright$ - mini",
        False,
    )


def test_copies_of_a_subject_do_not_narrow_the_limits(rng):
    first, second = rng.normal(size=(2, 15))
    alone = ska.limits_of_agreement(first, second, random_state=0)
    copies = ska.limits_of_agreement(
        first.repeat(8),
        second.repeat(8),
        groups=np.arange(15).repeat(8),
        random_state=0,
    )
    for row in ("bias", "lower", "upper"):
        assert np.ptp(limits(copies[row])) == pytest.approx(
            np.ptp(limits(alone[row])), rel=0.15
        )


def both_limits(table):
    return table["lower"].score, table["upper"].score


def by_method(name, index="item"):
    return shared_measurements(name).pivot(
        index=index, columns="rater", values="rating"
    )


@needs_shared
def test_bland_and_altmans_published_figures():
    cardiac = by_method("cardiac", ["item", "run"]).reset_index()
    repeated = ska.limits_of_agreement(cardiac.RV, cardiac.IC, groups=cardiac["item"])
    # Each subject counts once. lme4 gives 0.705, -1.30 and 2.71.
    assert repeated.column("score")[:3] == pytest.approx([0.705, -1.3, 2.71], abs=0.011)
    assert repeated["bias"].n_subjects == 12
    pressure = by_method("sbp", ["item", "run"]).unstack()
    unpaired = ska.limits_of_agreement(pressure["J"], pressure["S"])
    assert both_limits(unpaired) == pytest.approx((-56.68, 25.44), abs=0.01)
    assert unpaired.column("score")[4:] == pytest.approx([16.95, 25.27], abs=0.01)
    plasma = by_method("plvol")
    ratios = ska.limits_of_agreement(plasma.Nadler, plasma.Hurley, scale="ratio")
    assert both_limits(ratios) == close((1.058, 1.152), 0.001)
    milk = by_method("milk")
    line = ska.limits_of_agreement(milk.Trig, milk.Gerber, proportional_bias=True)
    assert (line["intercept"].score, line["slope"].score) == close(
        (0.079, -0.0283), 0.0005
    )


def test_each_subject_of_repeated_pairs_counts_once(rng):
    """Zou's (2013) formula."""
    sizes = rng.integers(1, 9, 12)
    subject = np.arange(12).repeat(sizes)
    gap = pd.Series(rng.normal(size=12)[subject] + rng.normal(size=len(subject)))
    means = gap.groupby(subject).mean().to_numpy()
    within = ((gap - means[subject]) ** 2).sum() / (len(gap) - 12)
    sd = np.sqrt(means.var(ddof=1) + (1 - 1 / stats.hmean(sizes)) * within)
    level = rng.normal(50, 5, len(gap))
    found = ska.limits_of_agreement(level + gap, level, groups=subject)
    assert both_limits(found) == close(means.mean() + Z * np.array([-sd, sd]))
    assert found["sd"].score == close(sd)
    of_bias = stats.ttest_1samp(means, 0).confidence_interval()
    assert limits(found["bias"])[1:] == close(tuple(of_bias))


def test_unpaired_replicates(rng):
    level = rng.normal(50, 9, (30, 1))
    a, b = level + rng.normal(1, 2, (30, 3)), level + rng.normal(0, 1, (30, 2))
    gap = a.mean(1) - b.mean(1)
    variance = (
        gap.var(ddof=1) + a.var(1, ddof=1).mean() * 2 / 3 + b.var(1, ddof=1).mean() / 2
    )
    expected = gap.mean() + Z * np.sqrt(variance) * np.array([-1, 1])
    assert both_limits(ska.limits_of_agreement(a, b)) == close(expected)


def test_ratios_percentages_and_a_slope(rng):
    a = rng.lognormal(3, 0.5, 50)
    b = a * rng.lognormal(0.1, 0.05, 50)
    logs = ska.limits_of_agreement(np.log(a), np.log(b))
    for name, row in ska.limits_of_agreement(a, b, scale="ratio").items():
        assert limits(row) == close(np.exp(limits(logs[name])))
    percent = ska.limits_of_agreement(a, b, scale="percent")
    assert percent["bias"].score == close(np.mean(200 * (a - b) / (a + b)))
    table = ska.limits_of_agreement(a, b, proportional_bias=True)
    line = stats.linregress((a + b) / 2, a - b)
    assert (table["intercept"].score, table["slope"].score) == close(
        (line.intercept, line.slope)
    )
    assert table["slope"].pvalue < 0.001
    with pytest.raises(ValueError, match=r"positive.*difference"):
        ska.limits_of_agreement(a - a.min(), b, scale="ratio")


@pytest.mark.parametrize("n_items", [30, 50_000])
def test_the_analytic_interval_is_zous(n_items, rng):
    level, gap = rng.normal(50, 9, n_items), rng.normal(1, 2, n_items)
    s, freedom = gap.std(ddof=1), n_items - 1
    of_mean = stats.t.ppf(0.975, freedom) * s / np.sqrt(n_items)
    of_s = s * np.sqrt(freedom / stats.chi2.ppf([0.975, 0.025], freedom)) - s
    expected = gap.mean() + Z * s + np.hypot(of_mean, Z * of_s) * [-1, 1]
    found = ska.limits_of_agreement(level + gap, level, method="analytic")["upper"]
    assert limits(found)[1:] == close(expected)


def test_five_subjects_give_an_interval_on_the_datas_scale(rng):
    subject, level = np.arange(5).repeat(4), rng.normal(50, 5, 20)
    gap = rng.normal(0, 0.7, 5)[subject] + rng.normal(0, 0.5, 20)
    assert (
        ska.limits_of_agreement(level + gap, level, groups=subject)["upper"].ci_upper
        < 10
    )


def test_timestamps_keep_their_last_digits(rng):
    clock, lag = 2**62 + np.arange(30) * 10**7, rng.integers(-500, 500, 30)
    found = ska.limits_of_agreement(clock + lag, clock)
    assert found["lower"].score == close(lag.mean() - Z * lag.std(ddof=1))


@pytest.mark.parametrize("n_items", [20, 50_000])
def test_the_sd_and_the_repeatability_have_chi_squared_intervals(n_items, rng):
    def interval(sd, freedom):
        return sd, *sd * np.sqrt(freedom / stats.chi2.ppf([0.975, 0.025], freedom))

    level = rng.normal(50, 9, (n_items, 1))
    a, b = (level + rng.normal(0, sd, (n_items, 3)) for sd in (1, 2))
    table = ska.limits_of_agreement(a[:, 0], b[:, 0], method="analytic")
    expected = interval(np.std(a[:, 0] - b[:, 0], ddof=1), n_items - 1)
    assert limits(table["sd"]) == close(expected)
    table = ska.limits_of_agreement(a, b, method="analytic")
    for row, own in (("repeatability_1", a), ("repeatability_2", b)):
        coefficient = Z * np.sqrt(2 * own.var(axis=1, ddof=1).mean())
        assert limits(table[row]) == close(interval(coefficient, 2 * n_items))


def test_uneven_weights_cost_degrees_of_freedom(rng):
    gap, weights = rng.normal(size=40), rng.lognormal(0, 1, 40)
    freedom = 39 * weights.sum() ** 2 / (weights @ weights) / 40
    row = ska.limits_of_agreement(
        50 + gap, np.full(40, 50.0), sample_weight=weights, method="analytic"
    )["sd"]
    assert row.ci_upper / row.score == close(
        np.sqrt(freedom / stats.chi2.ppf(0.025, freedom))
    )


@pytest.mark.parametrize("n_items", [6, 5000])
def test_the_slope_by_least_squares_and_by_the_jackknife(n_items, rng):
    a, b = rng.normal(50, 9, n_items) + rng.normal(0, 2, (2, n_items))
    x, d, t = (a + b) / 2, a - b, stats.t.ppf(0.975, n_items - 2)
    line = stats.linregress(x, d)
    table = ska.limits_of_agreement(a, b, proportional_bias=True, method="analytic")
    assert table["slope"].ci_upper == close(line.slope + t * line.stderr)
    assert table["slope"].pvalue == close(line.pvalue, 1e-5)
    assert table["intercept"].standard_error == close(line.intercept_stderr)
    default = ska.limits_of_agreement(a, b, proportional_bias=True)["slope"]
    leverage = 1 / n_items + (x - x.mean()) ** 2 / (n_items * x.var())
    residuals = d - line.intercept - line.slope * x
    moves = (x - x.mean()) * residuals / (1 - leverage) / (n_items * x.var())
    assert default.ci_upper == close(
        line.slope + t * np.sqrt((n_items - 1) * moves.var())
    )


def test_crossed_clusters_add_their_own_t_margin(rng):
    groups = np.argwhere(np.ones((30, 4)))
    gap = rng.normal(size=120) + np.array([-2, 0, 0.5, 2])[groups[:, 1]]
    level = rng.normal(50, 5, 120)
    by_subject, by_site = (
        stats.sem(pd.Series(gap).groupby(kind).mean()) for kind in groups.T
    )
    t = stats.t.ppf(0.975, [29, 3])
    squares = (t * [by_subject, by_site]) ** 2
    expected = gap.mean() + np.sqrt(squares.sum() - (Z * stats.sem(gap)) ** 2)
    found = ska.limits_of_agreement(level + gap, level, groups=groups)
    assert found["bias"].ci_upper == close(expected)


def test_a_constant_ratio_has_no_slope(rng):
    a, b = np.exp(rng.normal(3, 0.3, 500) + rng.normal(0, 0.2, (2, 500)))
    line = stats.linregress(np.log(4 * a * b) / 2, np.log(4 * a / b))
    table = ska.limits_of_agreement(4 * a, b, scale="ratio", proportional_bias=True)
    assert table["slope"].score == close(line.slope)
    assert table["slope"].pvalue > 0.05


@pytest.mark.parametrize("scale", ["ratio", "percent"])
def test_ratios_and_percentages_need_one_sign(scale):
    a, b = np.array([[18.2, 20.1, 15.3, 22.4, 17.5], [17.9, 21.0, 15.0, 21.1, 18.2]])
    positive, negative = (
        ska.limits_of_agreement(x * a, x * b, scale=scale) for x in (1, -1)
    )
    assert negative.column("ci_upper") == close(positive.column("ci_upper"))
    for odd in (0, -15.3):
        with pytest.raises(ValueError, match="all positive or all negative"):
            ska.limits_of_agreement(
                [*a, odd], [*b, odd], scale=scale, labels={*a, *b, odd}
            )


def test_a_limits_interval_stops_at_the_biass():
    level = np.arange(120, 140)
    gap = [1, -2, 0, 2, -1, 3, -3, 1, 0, 2, -2, 1, -1, 0, 2, -1, 1, -2, 0, 25]
    table = ska.limits_of_agreement(level + gap, level)
    assert table["upper"].ci_lower == close(table["bias"].ci_lower)


def test_an_intervals_ends_are_told_apart_in_print(rng):
    a, b = rng.normal(1050, 10, 400) + rng.normal(0, 0.3, (2, 400))
    table = ska.limits_of_agreement(a, b, scale="ratio")
    printed = repr(table).splitlines()[2].split()[2:4]
    paper = (
        table.to_dataframe(formatted=True)["Score"][0].split("[")[1][:-1].split(", ")
    )
    alone = repr(table["bias"]).split("[")[1].split("]")[0].split(", ")
    for low, high in (printed, paper, alone):
        assert float(low) < float(high)


@pytest.mark.parametrize(("bias", "outlier"), [(30, 0), (0, 40)])
def test_the_plots_labels_stay_apart(bias, outlier, rng):
    level, gap = rng.normal(50, 10, 2000), bias + rng.normal(0, 0.3, 2000)
    gap[0] += outlier
    display = ska.BlandAltmanDisplay.from_predictions(level + gap, level)
    display.figure_.canvas.draw()
    lower, middle, upper = (text.get_window_extent() for text in display.ax_.texts)
    assert not middle.overlaps(lower)
    assert not middle.overlaps(upper)
    assert np.ptp(display.ax_.get_ylim()) < 1.5 * np.ptp(gap)


def test_the_ratio_plot_is_on_logarithmic_axes(rng):
    a, b = np.exp(rng.normal(3, 1, 30) + rng.normal(0, 0.1, (2, 30)))
    ax = ska.BlandAltmanDisplay.from_predictions(a, b, scale="ratio").ax_
    points = np.asarray(ax.collections[0].get_offsets())
    assert points == close(np.c_[np.sqrt(a * b), a / b])
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert ax.get_xlabel().startswith("Geometric mean")


def test_methods_with_runs_and_unequal_tables_are_told_the_call(rng):
    values = rng.normal(50, 9, (12, 1)) + rng.normal(size=(12, 4))
    runs = [("old", 1), ("old", 2), ("new", 1), ("new", 2)]
    matrix = ska.RaterMatrix(values, raters=runs)
    with pytest.raises(ValueError, match=r"methods with runs.*select\(raters="):
        ska.limits_of_agreement(matrix)
    halves = matrix.select(raters=runs[:2]), matrix.select(raters=runs[2:])
    old, new = pd.DataFrame(values[:, :2]), pd.DataFrame(values[:, 2:])
    assert ska.limits_of_agreement(*halves) == ska.limits_of_agreement(old, new)
    with pytest.raises(ValueError, match=r"same items.*y2.reindex\(y1.index\)"):
        ska.limits_of_agreement(old, new[1:])
    assert (
        ska.limits_of_agreement(old, new[1:].reindex(old.index))["bias"].n_items == 11
    )
