"""Each coefficient against its naive formula, on both sides of every threshold."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sk_agreement as ska
from sk_agreement._coefficients import distances, tabulated
from tests import naive
from tests.support import (
    METRICS,
    as_lists,
    as_long,
    close,
    each_metric,
    labels_if_in_doubt,
    simulate,
    undefined_allowed,
)

SCALE = [0, 1, 2, 4, 7]
FAMILIES = ["linear", "quadratic", "ordinal", "radical", "ratio", "circular", "bipolar"]
TAKES_WEIGHTS = {c.name: c for c in METRICS if "weights" in c.options}


@st.composite
def tables(draw, case, labels=SCALE):
    n_raters = 2 if case.two_raters else draw(st.integers(2, 6))
    cell = st.sampled_from(
        labels if case.complete and n_raters > 2 else [*labels, None]
    )
    row = st.lists(cell, min_size=n_raters, max_size=n_raters)
    return draw(st.lists(row, min_size=1, max_size=5))


def has_weighted_formula(case):
    return case.name not in ("icc", "kendall")


@each_metric(lambda case: case.any_labels)
@given(data=st.data(), labels=st.sampled_from([None, SCALE]))
def test_ragged_tables(case, data, labels):
    table = data.draw(tables(case))
    labels = labels or labels_if_in_doubt(table)
    with undefined_allowed():
        try:
            expected = naive.score(case.name, table, labels, **case.options)
        except naive.NoErrorLeft:
            with pytest.raises(ValueError, match="cannot be estimated"):
                case(table, labels=labels)
        else:
            assert case(table, labels=labels) == close(expected)


@each_metric(lambda case: case.any_labels and has_weighted_formula(case))
@given(data=st.data())
def test_weighted_items(case, data):
    table = data.draw(tables(case))
    mass = [data.draw(st.sampled_from([0.25, 1, 7])) for _ in table]
    expected = naive.score(case.name, table, None, mass, **case.options)
    with undefined_allowed():
        assert case(
            table, sample_weight=mass, labels=labels_if_in_doubt(table)
        ) == close(expected)


@each_metric(has_weighted_formula)
@pytest.mark.parametrize("n_items", [12, 3000])
def test_panel_and_prediction(case, rng, n_items):
    table, mass = as_lists(simulate(rng, n_items, 4, 0.3, 3)), rng.random(n_items)
    panel, prediction = [row[:3] for row in table], [row[3] or 1 for row in table]
    expected = naive.panel_score(
        case.name, panel, prediction, [1, 2, 3], mass, **case.options
    )
    assert case(panel, prediction, sample_weight=mass) == close(expected)


@each_metric(lambda case: case.takes_panel)
def test_panel_of_copies_is_one_rater(case, rng):
    first, second = simulate(rng, 30, 2).T
    assert case(np.column_stack([first] * 3), second) == close(case(first, second))


@pytest.mark.parametrize(("name", "weights"), list(product(TAKES_WEIGHTS, FAMILIES)))
def test_weight_families_as_names_matrices_and_functions(name, weights, rng):
    case = TAKES_WEIGHTS[name]
    table = as_lists(case.table(rng, 15), lambda x: SCALE[int(x) - 1])
    expected = naive.score(name, table, SCALE, weights=weights)
    w = naive.agreement_weights(weights, SCALE)
    matrix = [[w[x, y] for y in SCALE] for x in SCALE]
    for spelling in (weights, matrix, naive.distance(weights, SCALE)):
        assert case.function(table, labels=SCALE, weights=spelling) == close(expected)


@pytest.mark.parametrize("name", [*TAKES_WEIGHTS, "krippendorff"])
@pytest.mark.parametrize("kind", ["jaccard", "masi"])
@given(data=st.data())
def test_sets(name, kind, data):
    case = next(case for case in METRICS if case.name == name)
    sets = [frozenset(letters) for letters in ("", "a", "b", "ab", "bc", "abc")]
    table = data.draw(tables(case, sets))
    options = {"level" if name == "krippendorff" else "weights": kind}
    with undefined_allowed():
        found = case.function(table, labels=sets, **options)
    assert found == close(naive.score(name, table, sets, **options))


def test_many_different_sets(rng):
    table = [
        [frozenset(rng.integers(300, size=2).tolist()) | {at % 7} for _ in "ab"]
        for at in range(60)
    ]
    labels = list({label for row in table for label in row})
    expected = naive.score("krippendorff", table, labels, level="masi")
    assert ska.krippendorff_alpha_score(table, level="masi") == close(expected)
    assert ska.percent_agreement_score([[set(), set()]], weights="jaccard") == 1


# (items, raters, labels): rows are tallied from 500 items if few patterns are possible;
# columns are compared up to 4 raters; cells are compacted past 64 labels.
@each_metric(lambda case: case.options.get("weights") != "radical")
@pytest.mark.parametrize(
    "shape",
    [(499, 2, 3), (500, 2, 3), (500, 4, 6), (12, 5, 3), (6, 12, 2), (14, 3, 70)],
    ids=str,
)
def test_strategies(case, shape, rng, monkeypatch):
    n_items, n_raters, n_labels = shape
    table = case.table(rng, n_items, n_raters, n_labels=n_labels)
    labels = list(range(1, n_labels + 1))
    expected = naive.score(case.name, as_lists(table), labels, **case.options)
    assert case(table, labels=labels) == close(expected)
    monkeypatch.setattr(distances, "_FEW_LABELS", 0)  # No dense table of counts.
    assert case(table, labels=labels) == close(expected)


@each_metric(lambda case: not case.complete and not case.two_raters)
@pytest.mark.parametrize("few_labels", [0, 64])
def test_sparse_crowd(case, few_labels, rng, monkeypatch):
    monkeypatch.setattr(distances, "_FEW_LABELS", few_labels)
    table = simulate(rng, 25, 14, gaps=0.8)
    expected = naive.score(case.name, as_lists(table), **case.options)
    with undefined_allowed():
        assert case(ska.RaterMatrix.from_long(as_long(table))) == close(expected)


@each_metric(lambda case: not case.nominal)
def test_continuous_values(case, rng):
    table = case.table(rng, 8, 3)
    table += rng.random(table.shape)
    expected = naive.score(case.name, as_lists(table, float), **case.options)
    assert case(table) == close(expected)


@each_metric(
    lambda case: (
        case.name in ("icc", "concordance")
        or {"quadratic", "interval"} & set(case.options.values())
    )
)
@pytest.mark.parametrize("n_items", [99, 100])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e160])
def test_measurements_with_and_without_their_scale(case, n_items, unit, rng):
    table = case.table(rng, n_items, 3, gaps=0)
    table += rng.integers(2, size=table.shape) / 2
    expected = close(naive.score(case.name, table.tolist(), **case.options))
    assert case(table * unit) == expected
    assert case(pd.DataFrame(table + 1e12)) == expected
    table = table[:, :2].copy()
    table[-1, 0] = np.nan
    expected = naive.score(case.name, as_lists(table, float), **case.options)
    assert case(*table.T) == close(expected)


@each_metric(lambda case: {"radical", "ratio"} & set(case.options.values()))
@pytest.mark.parametrize("kept_pairs", [10, 10**6])
def test_distances_in_blocks(case, kept_pairs, rng, monkeypatch):
    table = case.table(rng, 20, n_labels=9)
    in_one_piece = ska.analytic_ci(case.function, table, **case.options)
    for name, value in {
        "_KEPT_LABELS": 4,
        "_BLOCK": 20,
        "_KEPT_PAIRS": kept_pairs,
    }.items():
        monkeypatch.setattr(tabulated, name, value)
    monkeypatch.setattr(distances, "_FEW_LABELS", 0)
    assert case(table) == close(naive.score(case.name, as_lists(table), **case.options))
    in_blocks = ska.analytic_ci(case.function, table, **case.options)
    assert in_blocks.standard_error == close(in_one_piece.standard_error)


@pytest.mark.parametrize("n_items", [512, 513, 1024, 1025, 33_000, 140_000])
@pytest.mark.parametrize(
    "rename",
    [
        lambda x: x + 250,
        lambda x: x - 2,
        lambda x: x - 50.0,
        lambda x: x.astype(object),
        lambda x: x * 10**15,
        lambda x: (x * 10**4).astype(float),
        lambda x: np.char.add("label number ", x.astype(str)),
        lambda x: x.astype("S3"),
        lambda x: x.astype(np.uint64) + np.uint64(2**63),
    ],
    ids=[
        "past 255",
        "negative",
        "whole floats",
        "objects",
        "scattered",
        "floats",
        "text",
        "bytes",
        "uint64",
    ],
)
@pytest.mark.parametrize("n_labels", [7, 126, 127, 900])
def test_ways_of_encoding(n_items, rename, n_labels, rng):
    table = simulate(rng, n_items, 2, n_labels=n_labels).astype(int)
    first, second = (np.bincount(c, minlength=n_labels + 1) / n_items for c in table.T)
    observed, chance = np.mean(table[:, 0] == table[:, 1]), first @ second
    expected = (observed - chance) / (1 - chance)
    assert ska.cohen_kappa_score(rename(table)) == close(expected)
    assert ska.cohen_kappa_score(*rename(table).T) == close(expected)


@pytest.mark.parametrize("shape", [(2, 3), (2, 15), (5, 5), (7, 4)], ids=str)
def test_long_tables_with_gaps(shape, rng):
    n_raters, n_labels = shape
    table = simulate(rng, 50, n_raters, 0.2, n_labels)
    expected = naive.score("conger", as_lists(table))
    assert ska.conger_kappa_score(np.tile(table, (2800, 1))) == close(expected)


def test_asymmetric_matrix_has_the_first_rater_in_rows():
    weights = [[1, 0.5], [0, 1]]
    # Observed agreement is 3.5 / 4, and chance 1/2 * 1/4 + 1/2 * 3/4 * (1 + 0.5).
    expected = (3.5 / 4 - 11 / 16) / (1 - 11 / 16)
    assert ska.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1], weights=weights) == close(
        expected
    )
