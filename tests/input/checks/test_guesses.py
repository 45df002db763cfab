"""Valid input is never refused and seldom warns; what resembles it is still caught."""

import warnings
import zlib
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import sk_agreement as ska
from sk_agreement import RaterMatrix
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import intraclass_correlation_score as icc
from sk_agreement import krippendorff_alpha_score as alpha
from tests import naive
from tests.support import close, one_warning, simulate

ordinal = partial(alpha, level="ordinal")
ratio_limits = partial(ska.limits_of_agreement, scale="ratio")
board = partial(ska.compare_models, metric="accuracy", method=None)


def normal(rng, n_items, n_raters=2, bias=0.1, noise=0.3):
    habits = rng.normal(0, bias, n_raters) + rng.normal(0, noise, (n_items, n_raters))
    return rng.normal(size=(n_items, 1)) + habits


def on_scale(values, scale):
    cuts = np.linspace(-1.2, 1.2, len(scale) - 1)
    return np.array(scale)[np.digitize(values, cuts)]


def skewed(rng, sigma, n_items=40):
    return (
        np.exp(3 + sigma * normal(rng, n_items, bias=0.02, noise=0.05)).round(2) + 0.01
    )


# Each kind: a function with its data, and the share of such calls that may warn.
VALID = {
    "skewed": (lambda r: (icc, skewed(r, 1.5)), 0.02),
    "very skewed": (lambda r: (icc, skewed(r, 2.2)), 0.02),
    "skewed, as ratios": (lambda r: (ratio_limits, skewed(r, 2.2)), 0.01),
    "counts with many zeros": (lambda r: (icc, r.poisson(skewed(r, 1) / 30)), 0.03),
    "diastolic pressure": (lambda r: (icc, np.rint(82 + 9 * normal(r, 25))), 0.02),
    "changes": (lambda r: (icc, np.rint(45 * normal(r, 20, 3))), 0.01),
    "a tasting panel": (lambda r: (icc, normal(r, 7, 18, bias=2, noise=1)), 0.01),
    "wide": (lambda r: (ordinal, on_scale(normal(r, 12, 70), range(7))), 0.01),
    "biased": (lambda r: (ordinal, on_scale(normal(r, 50, 4, 1), range(5))), 0.01),
    "tiny, two raters": (lambda r: (alpha, simulate(r, 3, 2)), 0.08),
    "tiny, three raters": (lambda r: (alpha, simulate(r, 3, 3)), 0.08),
    "0, 1, 3, 9": (lambda r: (ordinal, on_scale(normal(r, 60), [0, 1, 3, 9])), 0),
    "-100, 0, 100": (lambda r: (alpha, on_scale(normal(r, 40), [-100, 0, 100])), 0),
    "classes up to 120": (lambda r: (alpha, simulate(r, 40, 2, n_labels=120)), 0),
}


@pytest.mark.parametrize("kind", VALID)
def test_valid_tables_are_scored_and_seldom_warn(kind):
    rng, (draw, most) = np.random.default_rng(zlib.crc32(kind.encode())), VALID[kind]
    n_warned = 0
    for _ in range(200):
        function, data = draw(rng)
        with warnings.catch_warnings(record=True, action="always") as caught:
            function(data)
        n_warned += any(each.category is UserWarning for each in caught)
    assert n_warned <= most * 200


@pytest.mark.parametrize("shape", [(3, 30), (4, 12), (8, 40), (10, 50), (20, 100)])
def test_a_transposed_table_warns(shape, rng):
    with one_warning(UserWarning, "transpose"):
        icc(normal(rng, *shape[::-1]).T)


@pytest.mark.parametrize("code", [99, 999, -99, -100])
def test_a_code_on_a_five_point_scale_raises(code, rng):
    table = simulate(rng, 30, 2)
    table[0, 0] = code
    for call in (ordinal, icc, lambda x: RaterMatrix(x).consensus("mean")):
        with pytest.raises(ValueError, match=rf"missing_values=\[{code}\]"):
            call(table)


def test_a_heart_rate_of_99_only_warns():
    first = np.array([62, 65, 70, 58, 66, 72, 61, 99, 64, 68])
    second = np.array([63, 65, 71, 57, 66, 70, 62, 99, 65, 68])
    with one_warning(UserWarning, "99"):
        assert ska.limits_of_agreement(first, second)["bias"].score == close(-0.1)


@pytest.mark.parametrize("metric", ["accuracy", "cohen"])
def test_an_ignored_label_in_the_truth_warns(metric):
    with one_warning(UserWarning, "-100"):
        ska.bootstrap_ci(metric, [0, 1, 2, -100] * 9, [0, 1, 2, 0] * 9)


def test_under_ratio_limits_a_value_is_far_only_in_logarithms():
    first, second = np.tile([[1.0, 2, 3, 4, 5, 6, 7], [1, 2, 3, 5, 5, 7, 7]], 4)
    first, second = np.append(first, 140), np.append(second, 147)
    expected = np.exp(np.log(first / second).mean())
    assert ratio_limits(first, second)["bias"].score == close(expected)
    with one_warning(UserWarning, "far from the others"):
        ska.limits_of_agreement(first, second)


@pytest.mark.parametrize("n_items", [15, 150])
def test_a_row_of_totals_among_skewed_values_is_found_by_its_sums(n_items, rng):
    table = skewed(rng, 2.2, n_items)
    table = np.vstack([table, table.sum(axis=0).round(1)])
    for call in (lambda: icc(table), lambda: ska.limits_of_agreement(*table.T)):
        with one_warning(UserWarning, "row of totals"):
            call()


@pytest.mark.parametrize(
    "scale",
    [
        ["I", "i", "IV", "iv", "V"],
        ["zho", "yue", "nan", "hak"],
        ["None", "Mild", "Severe"],
        [0, "trace", 1, "1+", 2],
    ],
)
def test_ordered_categories_settle_doubts_about_text(scale, rng):
    codes = simulate(rng, 40, 2, n_labels=len(scale)).astype(int) - 1
    expected = close(metrics.cohen_kappa_score(*codes.T, weights="linear"))
    columns = [pd.Categorical.from_codes(x, scale, ordered=True) for x in codes.T]
    assert cohen(*columns, weights="linear") == expected
    if 0 not in scale:
        enums = [pl.Series(list(x), dtype=pl.Enum(scale)) for x in columns]
        assert cohen(*enums, weights="linear") == expected


@pytest.mark.parametrize("ordered", [False, True])
def test_categories_that_pandas_found_settle_nothing(ordered):
    dirty = pd.Categorical(["no", "yes", "Yes", "nan"] * 3, ordered=ordered)
    with one_warning(UserWarning, "count as one label"):
        assert cohen(dirty, ["no", "yes", "yes", "no"] * 3) == 1


def test_a_listed_marker_leaves_codes_as_text():
    rows = [["1.1", "1.10"], ["1.2", "1.2"], ["1.10", "1.10"], ["1.1", "1.1"]]
    marked = RaterMatrix([*rows, ["N/A", "1.2"]], missing_values=["N/A"])
    assert cohen(marked) == close(metrics.cohen_kappa_score(*np.transpose(rows)))


def test_raters_without_a_common_label_raise_from_ten_items():
    first, second = ["yes", "no"] * 5, ["Y", "N"] * 5
    with pytest.raises(ValueError, match="shares no label"):
        cohen(first, second)
    with one_warning(UserWarning, "shares no label"):
        assert cohen(first[:9], second[:9]) == 0


def test_an_off_topic_model_is_scored_only_beside_others():
    truth, chatter = ["cat", "dog"] * 10, ["Sure!", "I think"] * 10
    with one_warning(UserWarning, r"\['base'\] gives .* shares no label"):
        assert board(truth, {"tuned": truth, "base": chatter}).column("score") == [1, 0]
    for models, metric in [
        ({"base": chatter}, "accuracy"),
        ({"base": chatter, "other": chatter}, "accuracy"),
        ({"tuned": truth, "base": chatter}, "ac1"),
    ]:
        with pytest.raises(ValueError, match="shares no label"):
            board(truth, models, metric=metric)


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_a_model_may_be_named_for_indonesian(container):
    truth = np.arange(30) % 2
    models = container({"xlmr_en": truth, "xlmr_id": 1 - truth})
    assert board(truth, models).to_dict() == {"xlmr_en": 1, "xlmr_id": 0}


def test_a_rater_may_be_named_gold_id(rng):
    entities = simulate(rng, 40, 3, n_labels=5000, accuracy=0.85)
    frame = pd.DataFrame(entities, columns=["gold_id", "A", "B"])
    assert alpha(frame) == close(naive.score("krippendorff", entities.tolist()))


def test_votes_may_be_named_case_and_control():
    counts = pd.DataFrame({"case": [1, 9, 4, 7], "control": [9, 1, 6, 3]})
    assert RaterMatrix.from_counts(counts).labels == ("case", "control")
    with pytest.raises(ValueError, match="looks like an item id"):
        RaterMatrix.from_counts(counts.rename(columns={"case": "yes"}).reset_index())


def test_naming_the_raters_says_that_a_square_is_no_cross_tabulation():
    marks, names = [[9, 8, 9], [4, 5, 4], [7, 6, 6]], ["A", "B", "C"]
    peers = pd.DataFrame(marks, names, names)
    with pytest.raises(ValueError, match=r"from_confusion_matrix.*raters="):
        icc(peers)
    assert icc(RaterMatrix(peers, raters=names)) == close(naive.score("icc", marks))
    with pytest.raises(ValueError, match="from_confusion_matrix"):
        cohen([[40, 9], [6, 45]])


def test_mean_ratings_under_a_nominal_metric_warn(rng):
    table = simulate(rng, 100, 4)
    with one_warning(UserWarning, "no prediction gives.*mean ratings"):
        board(table[:, 1:].mean(axis=1), {"m": table[:, 0]})


def test_lists_of_an_items_ratings_are_told_to_be_exploded():
    frame = pd.DataFrame({"item": [1, 2], "rating": [[4, 5, 4], [2, 2]]})
    with pytest.raises(ValueError, match="explode"):
        RaterMatrix.from_long(frame, rater=None)


def test_a_multiindex_pairs_with_a_fresh_series():
    truth = pd.Series([0, 1, 1, 0], pd.MultiIndex.from_product([["a", "b"], [0, 1]]))
    assert cohen(truth, pd.Series([0, 1, 1, 1])) == close(0.5)


def test_items_and_frequency_may_come_from_the_tables_own_frame():
    frame = pd.DataFrame({"id": ["b", "a"], "x": [1, 2], "y": [1, 2], "n": [3, 4]})
    matrix = RaterMatrix(frame[["x", "y"]], items=frame["id"], frequency=frame["n"])
    assert (matrix.items, matrix.frequency.tolist()) == (("b", "a"), [3, 4])


@pytest.mark.parametrize("top", [5, 9, 10])
@pytest.mark.parametrize("codes", [[99, 999], [98, 99, 9999]])
def test_several_codes_do_not_hide_each_other(top, codes, rng):
    table = rng.choice([*range(1, top + 1), *codes], (200, 3))
    with pytest.raises(ValueError, match=f"hold {codes[0]}, {codes[1]}"):
        ska.krippendorff_alpha_score(table, level="interval")


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_a_row_of_totals_is_named_at_every_level(level, rng):
    table = rng.integers(1, 6, (14, 3))
    with one_warning(UserWarning, "row of totals"):
        ska.krippendorff_alpha_score([*table, table.sum(axis=0)], level=level)
