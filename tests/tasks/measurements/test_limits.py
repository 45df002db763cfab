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
    assert list(table) == ["bias", "lower", "upper"]
    assert np.divide(table.column("score"), unit) == close(
        [-2.1176, -78.096, 73.861], 3e-5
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
        ) == close([-0.1] * 3)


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
    assert both_limits(repeated) == close((-1.3395, 2.5438), 2e-4)
    pressure = by_method("sbp", ["item", "run"]).unstack()
    unpaired = ska.limits_of_agreement(pressure["J"], pressure["S"])
    assert both_limits(unpaired) == pytest.approx((-56.68, 25.44), abs=0.01)
    plasma = by_method("plvol")
    ratios = ska.limits_of_agreement(plasma.Nadler, plasma.Hurley, scale="ratio")
    assert both_limits(ratios) == close((1.058, 1.152), 0.001)
    milk = by_method("milk")
    line = ska.limits_of_agreement(milk.Trig, milk.Gerber, proportional_bias=True)
    assert (line["intercept"].score, line["slope"].score) == close(
        (0.079, -0.0283), 0.0005
    )


def test_repeats_take_the_variance_from_a_one_way_analysis(rng):
    sizes = rng.integers(2, 7, 12)
    subject = np.arange(12).repeat(sizes)
    gap = pd.Series(rng.normal(size=12)[subject] + rng.normal(size=len(subject)))
    means, n = gap.groupby(subject).transform("mean"), len(gap)
    between = ((means - gap.mean()) ** 2).sum() / 11
    within = ((gap - means) ** 2).sum() / (n - 12)
    m = (n - sizes @ sizes / n) / 11
    reach = Z * np.sqrt(between / m + (1 - 1 / m) * within)
    level = rng.normal(50, 5, n)
    found = ska.limits_of_agreement(level + gap, level, groups=subject)
    assert both_limits(found) == close(gap.mean() + np.array([-reach, reach]))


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
