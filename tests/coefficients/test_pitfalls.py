"""Small inputs that other libraries get wrong, with values from exact fractions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from benchmarks.timing import peak_megabytes
from sk_agreement import RaterMatrix
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import fleiss_kappa_score as fleiss
from sk_agreement import gwet_ac1_score as ac1
from sk_agreement import krippendorff_alpha_score as alpha
from tests import naive
from tests.support import close, each_metric, one_warning, simulate

PLAIN = [[1, 1], [2, 2], [1, 2], [3, 3], [2, 3]]


def with_order(case):
    return not case.nominal


def by_distance(case):
    return with_order(case) and not {"ratio", "ordinal"} & set(case.options.values())


@each_metric(lambda case: case.name != "percent_agreement")
@pytest.mark.parametrize("label", [2, 0.1])
def test_one_category(case, label):
    table = [[label if with_order(case) else 2] * 2] * 3
    with one_warning(UndefinedMetricWarning, "every rating is"):
        assert np.isnan(case(table))
    with one_warning(UndefinedMetricWarning, "undefined"):
        assert case(table, replace_undefined_by=0) == 0


def test_one_category_of_a_declared_two():
    assert ac1([[2, 2]] * 3, labels=[1, 2]) == 1
    assert ska.percent_agreement_score([[2, 2]] * 3) == 1


@each_metric()
def test_perfect_agreement(case):
    assert case([[0, 0], [1, 1], [1, 1]]) == 1


def test_rare_label():
    table = [[0, 0]] * 9 + [[0, 1]]
    assert cohen(table) == close(0)
    assert ac1(table) == close(161 / 181)


MARKERS = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "", "  ", np.ma.masked]


@pytest.mark.parametrize("marker", MARKERS, ids=repr)
def test_missing_markers(marker):
    table = [["a", "a"], ["b", "b"], ["a", "b"], ["b", marker]]
    assert cohen(table) == close(0.4)
    assert alpha(table) == close(4 / 9)


@each_metric()
def test_missing_markers_for_every_metric(case):
    expected = naive.score(case.name, [*PLAIN, [2, None]], **case.options)
    for marker in MARKERS:
        assert case([*PLAIN, [2, marker]]) == close(expected)
    assert case(np.ma.masked_equal([*PLAIN, [2, 9]], 9)) == close(expected)


def test_blank_that_labels_lists_is_a_label():
    table = [["a", "a"], ["b", "b"], ["a", "b"], ["b", ""]]
    assert cohen(table, labels=["a", "b", ""]) == close(0.2)


def test_masked_array():
    table = np.ma.masked_equal([[0, 0], [1, 1], [0, 1], [1, 9]], 9)
    assert (cohen(table), alpha(table)) == close((0.4, 4 / 9))


@each_metric()
def test_number_spellings(case):
    assert cohen([[1, 1.0], [2, 2.0], [True, 2]]) == close(0.4)
    assert case([[1, 1.0], [2, np.int8(2)], [True, 2]]) == close(
        case([[1, 1], [2, 2], [1, 2]])
    )


@each_metric()
def test_number_against_text(case):
    with pytest.raises(ValueError, match="numbers and text, such as 1 and '1'"):
        case([[1, "1"], [2, "2"], [1, "1"]])


@each_metric(with_order)
def test_ordered_categorical(case):
    table = pd.DataFrame([["lo", "lo"], ["lo", "mid"], ["mid", "hi"], ["hi", "hi"]])
    ordered = table.astype(pd.CategoricalDtype(["lo", "mid", "hi"], ordered=True))
    assert cohen(ordered, weights="quadratic") == close(9 / 13)
    assert case(ordered) == close(case([[1, 1], [1, 2], [2, 3], [3, 3]]))
    for unordered in (table, table.astype("category")):
        with pytest.raises(ValueError, match=r"needs an order.*labels="):
            case(unordered)


@each_metric(by_distance)
def test_scale_point_absent_from_a_fold(case):
    table = [[1, 2], [2, 2], [5, 5], [2, 5], [1, 1]]
    assert cohen(table, weights="quadratic") == close(9 / 14)
    assert case(table) == close(naive.score(case.name, table, **case.options))


@each_metric()
def test_unseen_category(case):
    table = [[0, 0], [1, 1], [0, 1], [0, 0]]
    assert (ac1(table), ac1(table, labels=[0, 1, 2])) == close((9 / 17, 33 / 49))
    expected = close(naive.score(case.name, table, [0, 1, 2], **case.options))
    assert case(table, labels=[0, 1, 2]) == expected
    assert case(pd.DataFrame(table).astype(pd.CategoricalDtype([0, 1, 2]))) == expected


@each_metric()
def test_rating_outside_labels(case):
    table = [[0, 0], [1, 1], [0, 2], [2, 1]]
    with one_warning(UserWarning, "2 ratings outside labels: 2"):
        assert case(table, labels=[0, 1]) == 1
    with pytest.raises(ValueError, match="holds 2, outside"):
        RaterMatrix(table, labels=[0, 1])


def test_transposed_matrix():
    table = np.array([[0, 0], [1, 1], [2, 2], [0, 1]])
    assert alpha(table) == close(2 / 3)
    assert "2 items, 4 raters" in repr(RaterMatrix(table.T))
    assert "2 items, 4 raters" in repr(
        ska.bootstrap_ci("krippendorff", table.T, labels=range(3))
    )


def test_counts_have_their_own_entry():
    assert fleiss(RaterMatrix.from_counts([[3, 0], [0, 3], [2, 1]])) == close(0.55)


@each_metric()
def test_crosstab_with_unlike_axes(case):
    first, second = [1, 2, 2, 1, 1], [2, 3, 3, 2, 1]
    assert cohen(
        RaterMatrix.from_confusion_matrix(
            pd.crosstab(np.array(first[:4]), np.array(second[:4]))
        )
    ) == close(-1 / 3)
    table = pd.crosstab(np.array(first), np.array(second))
    assert case(RaterMatrix.from_confusion_matrix(table)) == close(case(first, second))


def test_duplicate_rows():
    rows = [
        ("A", 0, 1),
        ("A", 0, 2),
        ("B", 0, 1),
        ("A", 1, 2),
        ("B", 1, 2),
        ("A", 2, 1),
        ("B", 2, 1),
    ]
    frame = pd.DataFrame(rows, columns=["rater", "item", "rating"])
    with pytest.raises(ValueError, match="item 0 by rater 'A'"):
        RaterMatrix.from_long(frame)
    assert cohen(RaterMatrix.from_long(frame, duplicates="first")) == 1
    assert cohen(RaterMatrix.from_long(frame, duplicates="last")) == close(0.4)


@each_metric(lambda case: not case.two_raters)
def test_unequal_raters(case):
    table = [[0, 0, 0], [1, 1, None], [0, 1, 1], [0, 0, None]]
    assert fleiss(table) == close(23 / 35)
    if case.name == "kendall":
        with pytest.raises(ValueError, match="Krippendorff's alpha"):
            case(table)
    else:
        assert case(table) == close(naive.score(case.name, table, **case.options))


@each_metric()
def test_single_rating_item(case):
    table = [[0, 0], [1, 1], [0, 1], [2, None]]
    assert (alpha(table), fleiss(table)) == close((4 / 9, 1 / 3))
    assert fleiss(table, chance_from="all") == close(31 / 63)
    with_it, without = (case(t, labels=[0, 1, 2]) for t in (table, table[:3]))
    is_two_way = case.name == "icc" and case.options.get("form", "A")[0] != "1"
    assert (with_it != close(without)) == (is_two_way or "chance_from" in case.options)


@each_metric()
@pytest.mark.parametrize("table", [[[0, None], [None, 1]], [[None] * 3]], ids=str)
def test_no_overlap(case, table):
    with one_warning(UndefinedMetricWarning, "no overlap"):
        assert np.isnan(case(table))


@each_metric(lambda case: case.any_labels)
def test_small_integer_labels(case):
    table = np.array([[0, 20], [100, 120], [50, 50]])
    for narrow in (np.uint8(table), np.int8(table), np.int32(1000 * table)):
        assert alpha(narrow, level="interval") == close(74 / 79)
        assert case(narrow) == close(
            naive.score(case.name, narrow.tolist(), **case.options)
        )


@each_metric(lambda case: not case.needs_raters)
@pytest.mark.parametrize("dtype", [np.int16, np.uint8])
def test_large_counts(case, dtype):
    counts = RaterMatrix.from_counts(np.array([[200, 0], [0, 200], [150, 50]], dtype))
    assert alpha(counts) == close(0.741996, 1e-6)
    assert fleiss(counts) == close(1033 / 1393)
    assert case(counts) == close(case([[0] * 200, [1] * 200, [0] * 150 + [1] * 50]))


@each_metric(lambda case: case.any_labels and case.nominal)
@pytest.mark.parametrize("big", [2**53, 2**70])
def test_huge_labels(case, big):
    table = [[big, big + 1], [big + 1, big + 1], [0, 0], [0, None]]
    assert alpha(table) == close(6 / 11)
    expected = close(case([[1, 2], [2, 2], [0, 0], [0, None]]))
    assert case(table) == expected
    if big < 2**63:
        assert case(pd.DataFrame(table, dtype=object).astype("Int64")) == expected


@each_metric(lambda case: case.nominal)
def test_many_labels(case, rng):
    table = simulate(rng, 100_000, 2, n_labels=10_000)
    assert peak_megabytes(lambda: case(table)) < 60


@each_metric(
    lambda case: (
        with_order(case)
        and not {"radical", "ratio"} & set(case.options.values())
        and case.options.get("weights") != "ordinal"
    )
)
def test_continuous_data(case, rng):
    assert alpha([[0.1, 0.2], [0.5, 0.4], [0.9, 0.95]], level="interval") == close(
        0.969859, 1e-6
    )
    table = rng.normal(size=(50_000, 1)) + rng.normal(size=(50_000, 2))
    assert peak_megabytes(lambda: case(table)) < 60


@each_metric(lambda case: with_order(case) and "ratio" not in case.options.values())
@pytest.mark.parametrize("offset", [1e9, 2**60])
def test_large_offset(case, offset):
    table = np.array([[1, 2], [3, 3], [5, 4]])
    assert alpha(offset + table, level="interval") == close(5 / 6)
    assert case(offset + table) == close(case(table))


@each_metric()
@pytest.mark.parametrize("weights", [[2, 1, 1, 0], [1, 0.5, 0.5, 0]], ids=str)
def test_zero_or_fractional_weights(case, weights):
    table = [[0, 0], [1, 1], [0, 1], [1, 0]]
    assert cohen(table, sample_weight=weights) == close(0.5)
    assert case(table, sample_weight=weights) == close(
        case(table[:3], sample_weight=[2, 1, 1])
    )


@each_metric()
def test_invalid_weights(case):
    for weights in (
        [2, 2, -1, 0],
        [1, 1, 1, np.nan],
        [0] * 4,
        [1, 1, 1, np.inf],
        [1, 1],
        list("abcd"),
    ):
        with pytest.raises(ValueError, match="sample_weight"):
            case([[0, 0], [1, 1], [0, 1], [1, 0]], sample_weight=weights)


@each_metric()
def test_index_order(case):
    first = pd.Series([0, 1, 2], [7, 8, 9])
    for call in (
        lambda: case(first, first[::-1]),
        lambda: case({"a": first, "b": first[::-1]}),
        lambda: case(pd.DataFrame({"a": first, "b": first}), first[::-1]),
        lambda: case(first, first, sample_weight=first[::-1]),
    ):
        with pytest.raises(ValueError, match="index"):
            call()
    assert case(first, first.reset_index(drop=True)) == 1


@each_metric(lambda case: case.any_labels and case.nominal)
def test_sets(case):
    table = [[set(), set()], [{"a"}, {"a", "b"}], [{"b"}, {"b"}]]
    assert alpha(table, level="masi") == close(13 / 18)
    assert case(table) == close(case([[0, 0], [1, 2], [3, 3]]))


@pytest.mark.parametrize("method", ["percentile", "bca", "studentized"])
def test_degenerate_bootstrap(method):
    table = [[0, 0]] * 3 + [[1, 1], [0, 1]]
    with one_warning(UndefinedMetricWarning, r"\d+ of 2,000 resamples"):
        estimate = ska.bootstrap_ci("cohen", table, method=method, random_state=0)
    assert estimate.score == close(6 / 11)
    assert -np.inf < estimate.ci_lower < estimate.ci_upper <= 1


@each_metric()
@pytest.mark.parametrize("n_items", [20, 2000])
def test_constant_bootstrap(case, n_items):
    table = [[0, 0], [1, 1]] * (n_items // 2)
    estimate = ska.bootstrap_ci(case.name, table, random_state=0, **case.options)
    assert estimate.score == estimate.ci_upper == 1
    assert estimate.ci_lower < 1 - 1 / n_items


@each_metric(lambda case: case.nominal)
def test_probabilities_as_labels(case):
    table = [[0, 0.2], [1, 0.9], [1, 0.6]]
    with pytest.raises(ValueError, match=r"continuous values.*probabilities"):
        case(table)
    declared = case(table, labels=[0, 0.2, 0.6, 0.9, 1])
    assert declared == close(case([[0, 1], [4, 3], [4, 2]], labels=range(5)))


def test_ratio_level():
    assert alpha([[0, 0], [1, 2], [4, 4]], level="ratio") == close(1912 / 2037)
    for score, option in ((alpha, "level"), (cohen, "weights"), (fleiss, "weights")):
        with pytest.raises(ValueError, match="negative value -2"):
            score([[-2, 1], [2, 2], [3, 3]], **{option: "ratio"})


def test_tied_ranks():
    assert ska.kendall_w_score([[1, 1, 2], [1, 2, 2], [3, 3, 2], [4, 3, 5]]) == close(
        5 / 6
    )


def test_two_meanings_of_ordinal():
    assert alpha([[1, 2], [2, 2], [3, 4], [4, 4], [1, 1]], level="ordinal") == close(
        72 / 85
    )


@pytest.mark.parametrize("step", [1, 90, 0.25])
def test_circular_weights_in_any_units(step):
    first, second = step * np.array([[0, 1, 2, 3] * 2, [3, 1, 2, 0] * 2])
    # Neighbours are 1/2 apart and opposites 1, so 1/4 is observed and 1/2 expected.
    assert ska.cohen_kappa_score(first, second, weights="circular") == close(0.5)
