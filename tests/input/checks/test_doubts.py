"""What real files do is noticed, and valid data that looks like it is not refused."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score as their_kappa

import sk_agreement as ska
from sk_agreement import OnlineAgreement, RaterMatrix
from sk_agreement import krippendorff_alpha_score as alpha
from tests import naive
from tests.support import as_lists, close, one_warning, simulate


def share_that_warn(tables):
    with warnings.catch_warnings(record=True, action="always") as caught:
        for table in tables:
            alpha(table)
    return len(caught) / len(tables)


def test_raters_in_rows_are_noticed_and_wide_tables_are_not(rng):
    def tables(n_items, n_raters):
        return [
            simulate(rng, n_items, n_raters, 0.1, accuracy=rng.uniform(0.65, 0.95))
            for _ in range(200)
        ]

    assert share_that_warn([table.T for table in tables(40, 4)]) >= 0.95
    assert share_that_warn(tables(8, 15)) <= 0.01


def test_only_naming_the_raters_says_that_a_wide_table_is_meant(rng):
    table = simulate(rng, 30, 3, accuracy=0.9).T
    expected = close(naive.score("krippendorff", as_lists(table)))
    with one_warning(UserWarning, "raters="):
        assert alpha(table, labels=[1, 2, 3, 4, 5]) == expected
    assert alpha(RaterMatrix(table, raters=range(30))) == expected


@pytest.mark.parametrize("code", [9, -1, -8, 77, 98, 888])
def test_a_missing_value_code_warns_until_it_is_settled(code, rng):
    table = simulate(rng, 60, 3)
    coded = table.copy()
    coded[:2, 0], table[:2, 0] = code, np.nan
    literal, clean = (
        close(naive.score("krippendorff", as_lists(x), level="interval"))
        for x in (coded, table)
    )
    with one_warning(UserWarning, rf"missing_values=\[{code}\]"):
        assert alpha(coded, level="interval") == literal
    assert alpha(RaterMatrix(coded, missing_values=[code]), level="interval") == clean
    meant = RaterMatrix(coded, missing_values=[])
    stream = OnlineAgreement()
    stream.update_many(meant)
    restored = OnlineAgreement.from_dataframe(stream.to_dataframe())
    for same in (meant, meant[:], stream, stream + OnlineAgreement(), restored):
        assert alpha(same, level="interval") == literal


def test_a_scale_of_numbers_and_text_is_spaced_by_position(rng):
    scale, codes = [0, "trace", 1, "1+", 2], simulate(rng, 50, 2).astype(int) - 1
    first, second = ([scale[at] for at in own] for own in codes.T)
    found = ska.cohen_kappa_score(first, second, labels=scale, weights="quadratic")
    assert found == close(their_kappa(*codes.T, weights="quadratic"))


def test_valid_tables_that_look_odd(rng):
    table = simulate(rng, 30, 3, n_labels=3)
    expected = close(naive.score("krippendorff", as_lists(table)))
    named = pd.DataFrame(table, columns=["patient", "rater", "score"])
    assert alpha(named, labels=[1, 2, 3]) == expected
    assert alpha(table / 2) == expected
    assert (
        alpha(pd.DataFrame(table, columns=["index", "reference", "other"])) == expected
    )
    assert ska.percent_agreement_score([[2, 2]] * 19 + [[1, 3]]) == close(0.95)


def test_a_predictions_fractions_are_no_categories():
    with pytest.raises(ValueError, match="continuous"):
        ska.bootstrap_ci("accuracy", [0, 1] * 10, [0.5, 1] * 10)
    with pytest.raises(ValueError, match="continuous"):
        alpha([1, 2, 3] * 5, np.linspace(1, 3, 15), level="ordinal")
    first, second = [1, 2, 3] * 5, [1.5, 2, 2.5] * 5
    expected = naive.score(
        "krippendorff", np.c_[first, second].tolist(), level="ordinal"
    )
    assert alpha(first, second, level="ordinal") == close(expected)


def test_variables_by_coders(rng):
    table = np.c_[simulate(rng, 30, 2), simulate(rng, 30, 2)]
    frame = pd.DataFrame(
        table, columns=pd.MultiIndex.from_product([["x", "y"], [1, 2]])
    )
    with one_warning(UserWarning, "agreement_report"):
        alpha(frame)
    assert alpha(RaterMatrix(frame, raters=frame.columns)) == close(alpha(table))
    with pytest.raises((TypeError, ValueError), match="agreement_report"):
        alpha({"x": table[:, :2], "y": table[:, 2:]})


def test_genotypes_are_not_merged_but_a_judges_capitals_are(rng):
    codes = simulate(rng, 60, 2, n_labels=4).astype(int) - 1
    genotypes = np.array(["BB", "Bb", "bb", "none"])
    with pytest.raises(ValueError, match="labels"):
        alpha(genotypes[codes])
    assert alpha(genotypes[codes], labels=genotypes) == close(alpha(codes))
    with one_warning(UserWarning, "one label"):
        assert alpha(["no", "ok"] * 9, ["no", "ok", "no", "Ok", "no", "OK"] * 3) == 1


def test_a_row_of_nulls_means_that_the_rater_marked_no_span():
    rows = [
        ("d", "A", 1, 5),
        ("d", "B", 1, 5),
        ("e", "A", None, None),
        ("e", "B", 2, 3),
        ("e", "B", 6, 8),
    ]
    frame = pd.DataFrame(rows, columns=["item", "rater", "start", "end"])
    spans = RaterMatrix.from_long(frame, rating=["start", "end"], duplicates="set")
    assert ska.specific_agreement_score(spans) == close(2 / 4)


@pytest.mark.parametrize(
    "write",
    [
        lambda n: [{"start": n, "end": 9, "label": "ORG"}],
        lambda n: f'[{{"start": {n}, "end": 9, "label": "ORG"}}]',
        lambda n: ["O"] * n + ["B-ORG", "I-ORG"],
    ],
)
def test_spans_in_other_forms_point_to_tuples(write):
    first, second = ([write(n) for n in own * 4] for own in ([2, 3, 4], [2, 3, 3]))
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((TypeError, ValueError, UserWarning), match="tuple"),
    ):
        ska.specific_agreement_score(first, second)


def test_an_export_with_other_headers_points_to_from_long():
    export = {
        "worker": ["w1", "w2"] * 12,
        "hit": np.arange(24) // 2,
        "answer": ["yes", "yes", "no"] * 8,
    }
    with pytest.raises(ValueError, match="from_long"):
        alpha(pd.DataFrame(export))
