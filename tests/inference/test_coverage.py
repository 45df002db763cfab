"""A quick part of the coverage study: settings in which percentiles fail."""

from functools import partial

import pytest

from benchmarks import cases, coverage, populations
from sk_agreement._tasks import registry

HARD = [
    "cohen, rare, 0.95, 25 x 2",
    "krippendorff, balanced, 0.95, 25 x 4, 30% gaps",
    "krippendorff, rare, 0.9, 25 x 3, models (0.9,)",
    "ac1, balanced, 0.9, 25 x 1, models (0.85, 0.9)",
    "ac1, rare, 0.5, 25 x 2, models (0.5,)",
    "cohen, rare, 0.5, 25 x 2, class-balanced weights",
    "krippendorff, rare, 0.9, 100 x 4, 30% gaps, 10 clusters",
    "concordance, continuous, 0.95, 25 x 2, 5% gross errors",
]


@pytest.mark.parametrize("name", HARD)
def test_the_default_covers_where_percentiles_do_not(name, monkeypatch):
    monkeypatch.setattr(populations, "POPULATION", 100_000)
    (setting,) = (s for s in populations.settings() if str(s) == name)
    found = coverage.study(setting, ["auto", "percentile"], runs=150)
    assert found["auto"].coverage >= coverage.FLOOR > found["percentile"].coverage


def test_half_of_each_family_is_held_out():
    settings = coverage.all_settings()
    tuning, held_out = (
        {(s.family, str(s)) for s in half}
        for half in coverage.halves(settings).values()
    )
    assert not tuning & held_out
    assert len(tuning) + len(held_out) == len(settings)
    assert (
        {family for family, _ in held_out}
        == {s.family for s in settings}
        >= coverage.TARGETS.keys() - {"real ratings"}
    )


@pytest.mark.parametrize(
    "case",
    [
        cases.excellent,
        partial(cases.near_misses, 10),
        cases.unequal_noise,
        cases.ten_items,
    ],
)
def test_clear_cases_are_called_clearly(case):
    assert cases.mean_of(case, runs=100, seed=0) >= 0.93


def test_every_metric_and_average_is_held_out_somewhere():
    held_out = coverage.halves(coverage.all_settings())["held-out"]
    studied = {getattr(setting, "metric", "icc") for setting in held_out}
    assert {name for name in registry._COEFFICIENTS if isinstance(name, str)} <= studied
    averages = {getattr(setting, "options", {}).get("average") for setting in held_out}
    assert averages >= {None, "micro", "macro", "weighted"}
