"""Values from papers and from R and Python peers."""

import inspect
import json

import numpy as np
import pytest
from sklearn import metrics

import sk_agreement as ska
from tests.support import ROOT, SHARED, close, needs_shared

FUNCTIONS = {
    "gwet_ac": ska.gwet_ac2_score,
    "icc": ska.intraclass_correlation_score,
}


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))["cases"]


def check(case, expected):
    name, extra = expected["coefficient"], expected.get("extra", {})
    function = FUNCTIONS.get(name) or getattr(ska, f"{name}_score")
    given = expected | extra
    options = {key: given[key] for key in ("weights", "level", "form") if key in given}
    options["labels"] = case["categories"]
    if "chance_from" in inspect.signature(function).parameters:
        options["chance_from"] = "all"  # as in irrCAC
    assert function(case["ratings"], **options) == close(expected["estimate"])

    found = ska.analytic_ci(function, case["ratings"], **options)
    assert found.score == close(expected["estimate"])
    if name == "icc":
        assert [found.ci_lower, found.ci_upper] == close(
            [extra["ci_low"], extra["ci_high"]], 1e-7
        )
    elif name == "concordance_correlation":
        assert [found.ci_lower, found.ci_upper] == close(extra["ci"])
    elif "standard_error" in expected:
        error = extra.get("standard_error_delta", expected["standard_error"])
        assert found.standard_error == close(error * convention(name, case["ratings"]))


def convention(name, ratings):
    """Our standard error over irrCAC's, where the two count differently."""
    sizes = np.array([sum(x is not None for x in row) for row in ratings])
    n_rated, n_paired = (sizes > 0).sum(), (sizes > 1).sum()
    if name == "krippendorff_alpha":
        return 1 - 1 / sizes[sizes > 1].sum()
    if name in ("percent_agreement", "brennan_prediger"):
        return np.sqrt(n_paired / (n_paired - 1) * (n_rated - 1) / n_rated)
    return 1


@pytest.mark.parametrize(
    "case", load(ROOT / "tests/data/synthetic_cases.json"), ids=lambda c: c["name"]
)
def test_synthetic_cases(case):
    for expected in case["expected"]:
        check(case, expected)


@needs_shared
def test_all_reference_cases():
    cases = load(SHARED / "reference/cases.json")
    assert sum(len(case["expected"]) for case in cases) == 488
    for case in cases:
        for expected in case["expected"]:
            check(case, expected)


def test_two_raters_on_three_items():
    assert ska.cohen_kappa_score([2, 1, 1], [2, 2, 1]) == close(0.4)
    assert ska.cohen_kappa_score([2, 1], [1, 2]) == close(-1)


def test_three_nominal_models():
    table = np.array([list("aab"), list("cde"), list("fff"), list("ghi")])
    assert ska.cohen_kappa_score(table[:, :2]) == close(3 / 7)
    assert ska.percent_agreement_score(table) == close(1 / 3)
    assert ska.scott_pi_score(table) == close(0.2258064516129032)
    assert ska.fleiss_kappa_score(table) == close(0.2258064516129032)
    assert ska.gwet_ac1_score(table) == close(0.2529182879377431)
    assert ska.krippendorff_alpha_score(table) == close(0.29032258064516137)


def test_three_ordinal_models():
    table = np.array([[1, 2, 1], [2, 3, 2], [3, 1, 2], [4, 4, 4]])
    assert ska.gwet_ac2_score(table) == close(0.4801444043321304)
    assert ska.krippendorff_alpha_score(table, level="ordinal") == close(
        0.6360799001248439
    )
    assert ska.kendall_w_score(table) == close(0.7701149425287359)
    for weights, kappa in [(None, 2 / 3), ("linear", 0.8), ("quadratic", 0.9)]:
        assert ska.cohen_kappa_score(table[:, ::2], weights=weights) == close(kappa)


def test_three_interval_models():
    table = np.array([[10, 11, 10], [20, 22, 19], [15, 14, 15], [5, 8, 6]])
    alpha = ska.krippendorff_alpha_score
    assert ska.gwet_ac2_score(table, weights="quadratic") == close(0.9603014151810334)
    assert alpha(table, level="interval") == close(0.9562080119432694)
    assert alpha(table, level="ratio") == close(0.9147659367989517)
    # interrater-lm's figures, which use the values' ranks
    ranks = np.searchsorted(np.unique(table), table)
    assert ska.gwet_ac2_score(ranks) == close(0.7033, 1e-4)
    assert alpha(ranks, level="interval") == close(0.9157, 1e-4)


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
@pytest.mark.parametrize("n_items", [60, 499, 500, 40_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_cohen_equals_scikit_learn(rng, weights, n_items, weighted):
    first, second = rng.integers(0, 4, (2, n_items))
    second = np.where(rng.random(n_items) < 0.6, first, second)
    options = {
        "weights": weights,
        "sample_weight": rng.random(n_items) if weighted else None,
    }
    expected = metrics.cohen_kappa_score(first, second, **options)
    assert ska.cohen_kappa_score(first, second, **options) == close(expected)
    text, order = np.array(["low", "mid", "high", "top"]), ["top", "low", "high", "mid"]
    expected = metrics.cohen_kappa_score(
        text[first], text[second], labels=order, **options
    )
    assert ska.cohen_kappa_score(
        text[first], text[second], labels=order, **options
    ) == close(expected)
