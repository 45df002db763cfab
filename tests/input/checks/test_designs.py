"""Designs and sheets of real studies, which once gave a wrong number in silence."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

import sk_agreement as ska
from tests import naive
from tests.support import close, one_warning


def grades(n_items, n_raters, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.normal(3, 1, (n_items, 1)) + rng.normal(0, 0.7, (n_items, n_raters))
    return np.rint(latent).clip(1, 5)


@pytest.mark.parametrize(
    "call",
    [
        lambda table, _: ska.krippendorff_alpha_score(table),
        lambda table, model: ska.compare_to_annotators(table, model, method=None),
        lambda table, _: ska.compare_agreement(
            "fleiss", table[:, :2], table, paired=True
        ),
    ],
)
def test_a_third_opinion_only_after_a_disagreement(call):
    table = grades(200, 4)
    humans = table[:, :3].copy()
    humans[humans[:, 0] == humans[:, 1], 2] = np.nan
    with one_warning(UserWarning, "first two ratings"):
        call(humans, table[:, 3])
    # A third rating for items that were drawn at random is no such thing.
    humans[:, 2] = np.where(np.arange(200) % 3, np.nan, table[:, 2])
    call(humans, table[:, 3])


@pytest.mark.parametrize("shape", [(6, 4), (40, 3)])
@pytest.mark.parametrize("n_criteria", [1, 5])
def test_a_long_sheet_of_numbers(shape, n_criteria):
    wide = grades(*shape)
    item, rater = np.indices(shape).reshape(2, -1) + 1
    sheet = pd.DataFrame({"patient": item, "nurse": rater})
    for at in range(n_criteria):
        sheet[f"q{at}"] = grades(*shape, seed=at).ravel()
    with pytest.raises(ValueError, match="from_long"):
        ska.intraclass_correlation_score(sheet)
    ratings = ska.RaterMatrix.from_long(
        sheet, item="patient", rater="nurse", rating="q0"
    )
    assert ska.intraclass_correlation_score(ratings) == close(
        naive.score("icc", wide.tolist())
    )


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("summary", ["mean", "sum"])
def test_a_summary_column_anywhere(place, summary):
    sheet = pd.DataFrame(grades(40, 3), columns=[*"ABC"])
    sheet.insert(place, "overall", sheet.agg(summary, axis=1).round(2))
    with one_warning(UserWarning, "'overall'.*Drop it"):
        ska.intraclass_correlation_score(sheet)


@pytest.mark.parametrize("seed", range(10))
def test_precise_instruments_are_not_each_others_mean(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(70, 15, (50, 1)) + rng.normal(0, 0.02, (50, 3))
    assert ska.intraclass_correlation_score(table) == close(
        naive.score("icc", table.tolist())
    )


@pytest.mark.parametrize(("n_items", "slips"), [(60, [10]), (5000, [11, 22, 44])])
def test_slips_that_stretch_the_scale(n_items, slips):
    table = grades(n_items, 3)
    table[: len(slips), 0] = slips
    with one_warning(UserWarning, f"of {slips[0]}.*stretches the scale"):
        ska.gwet_ac2_score(table)
    with one_warning(UserWarning, "outside labels"):
        declared = ska.gwet_ac2_score(table, labels=[1, 2, 3, 4, 5])
    table[: len(slips), 0] = np.nan
    assert declared == close(ska.gwet_ac2_score(table))


@pytest.mark.parametrize("rescaled", [lambda x: 20 * x, lambda x: (x - 1) / 4])
def test_a_judge_on_another_scale(rescaled):
    table = grades(50, 3)

    def score(judge, **options):
        return ska.compare_to_annotators(
            table[:, :2], {"judge": judge}, method=None, **options
        )["judge"].score

    with one_warning(UserWarning, "judge.*outside the ratings' range"):
        score(rescaled(table[:, 2]), metric="cohen", weights="quadratic")
    right = np.mean([np.corrcoef(table[:, at], table[:, 2])[0, 1] for at in (0, 1)])
    assert score(rescaled(table[:, 2]), metric="pearson") == close(right)


def test_a_few_rankings_in_rows():
    rankings = np.array([[1, 2, 3, 4, 5], [2, 1, 3, 4, 5], [1, 2, 4, 3, 5]])
    with pytest.raises(ValueError, match="transpose"):
        ska.kendall_w_score(rankings)
    assert ska.kendall_w_score(rankings.T) == close(
        friedmanchisquare(*rankings.T).statistic / (3 * 4)
    )
