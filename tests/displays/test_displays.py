import numpy as np
import pytest

import sk_agreement as ska
from tests.support import close, simulate, undefined_allowed

AWKWARD = [r"$\nonsense{$", "<b>bold</b>", "_hidden", "very " * 30 + "long"]


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_forest_plot_draws_each_interval_on_its_row(rng):
    report = ska.agreement_report(simulate(rng, 40, 2))
    display = ska.AgreementDisplay.from_table(report)
    names = report.to_dataframe(formatted=True)["Metric"].tolist()
    assert texts(display.ax_.get_yticklabels()) == names
    assert display.figure_ is display.ax_.figure
    assert display.ax_.lines[0].get_xydata() == close(
        np.c_[report.column("score"), range(5)]
    )
    drawn = np.array(display.ax_.collections[0].get_segments())[:, :, 0]
    assert drawn == close(np.c_[report.column("ci_lower"), report.column("ci_upper")])


def test_groups_share_a_row_and_undefined_scores_say_so():
    table, by = [[0, 1], [1, 0], [0, 1], [1, 1], [1, 1]], list("aaabb")
    with undefined_allowed():
        display = ska.AgreementDisplay.from_predictions(
            table, by=by, metrics=["percent_agreement", "cohen"]
        )
    assert texts(display.ax_.get_yticklabels()) == ["a", "b"]
    assert texts(display.ax_.get_legend().get_texts()) == [
        "Percent agreement",
        "Cohen's kappa",
    ]
    assert texts(display.ax_.texts) == ["undefined"]
    assert display.ax_.get_xlim()[0] < -0.8


def test_models_stand_beside_the_human_baseline(rng):
    table = simulate(rng, 40, 4)
    result = ska.compare_to_annotators(table[:, :3], table[:, 3])
    line = ska.AgreementDisplay.from_table(result).ax_.lines[1]
    assert line.get_xdata()[0] == result["model"]["human_score"]


def test_pairs_without_overlap_are_empty_and_undefined_ones_crossed():
    ratings = {"A": [0, 1, None], "B": [1, 0, 1], "C": [None, None, 1], "D": [None] * 3}
    with undefined_allowed():
        display = ska.PairwiseAgreementDisplay.from_ratings("cohen", ratings)
    assert texts(display.ax_.get_xticklabels()) == list("ABCD")
    assert np.argwhere(~display.im_.get_array().mask).tolist() == [[0, 1], [1, 0]]
    assert display.im_.get_clim() == (-1, 1)
    assert sorted(display.ax_.lines[0].get_xydata().tolist()) == [[1, 2], [2, 1]]


def test_a_distribution_with_its_score_and_limits():
    estimate = ska.bootstrap_ci("cohen", [[0, 0], [1, 1]] * 10, n_resamples=500)
    ax = ska.ResamplingDisplay.from_result(estimate).ax_
    assert [line.get_xdata()[0] for line in ax.lines] == [1, estimate.ci_lower, 1]
    assert sum(bar.get_height() for bar in ax.patches) == 500
    test = ska.permutation_test("cohen", [[0, 0], [1, 1]] * 20, n_resamples=99)
    assert "p<=0.01" in ska.ResamplingDisplay.from_result(test, ax=ax).ax_.get_xlabel()


def test_names_stay_text(rng):
    ratings = ska.RaterMatrix(simulate(rng, 40, 4), raters=AWKWARD)
    report = ska.agreement_report(
        ratings, metrics=dict.fromkeys(AWKWARD, "fleiss"), by=AWKWARD * 10
    )
    forest = ska.AgreementDisplay.from_table(report)
    for display in (
        forest,
        ska.PairwiseAgreementDisplay.from_ratings("cohen", ratings),
    ):
        display.figure_.canvas.draw()  # As mathematics, the first name would raise.
        assert texts(display.ax_.get_yticklabels())[:3] == AWKWARD[:3]
        assert display.ax_.get_position().width > 0.3
    assert texts(forest.ax_.get_legend().get_texts())[:3] == AWKWARD[:3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ska.AgreementDisplay.from_table(ska.item_agreement([[1, 1]])),
            "with intervals",
        ),
        (lambda: ska.PairwiseAgreementDisplay.from_table([[1, 1]]), "from_ratings"),
        (
            lambda: ska.PairwiseAgreementDisplay.from_ratings(
                "cohen", np.tile([[0], [1]], 501)
            ),
            "500 raters",
        ),
        (
            lambda: ska.ResamplingDisplay.from_result(
                ska.analytic_ci("ac1", np.eye(2))
            ),
            "bootstrap_ci",
        ),
    ],
)
def test_what_cannot_be_drawn(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_series_may_be_an_array():
    display = ska.AgreementDisplay(
        ["A", "A"], [0.8, 0.5], [0.7, 0.2], [0.9, 0.7], series=np.array(["x", "y"])
    )
    assert [
        text.get_text() for text in display.plot().ax_.get_legend().get_texts()
    ] == ["x", "y"]


def test_a_leaderboard_is_in_order_of_rank_and_grouped_by_aspect(rng):
    truth = rng.integers(2, size=80)
    models = {"coin": rng.integers(2, size=80), "oracle": truth}
    plain = ska.AgreementDisplay.from_table(ska.compare_models(truth, models))
    assert texts(plain.ax_.get_yticklabels()) == ["oracle", "coin"]
    table = ska.compare_models(truth, models, by=["style", "facts"] * 40)
    ax = ska.AgreementDisplay.from_table(table).ax_
    assert set(texts(ax.get_yticklabels())) == {"style", "facts"}
    assert texts(ax.get_legend().get_texts()) == list(models)


@pytest.mark.parametrize(
    ("metric", "options"),
    [("precision", {}), ("cohen", {"weights": [[1, 0.8], [0, 1]]})],
)
def test_the_heat_map_does_not_mirror_a_score_that_has_a_direction(metric, options):
    table = {"A": [0, 1, 1, 1, 0, 1], "B": [0, 1, 0, 0, 0, 1]}
    display = ska.PairwiseAgreementDisplay.from_ratings(metric, table, **options)
    assert display.scores.mask.tolist() == [[True, False], [True, True]]


def test_a_long_label_stays_clear_of_the_legend():
    title = "Scores against these annotators with 95% intervals; " + "a note " * 12
    display = ska.AgreementDisplay(
        ["A"], [0.8], [0.7], [0.9], human_score=0.75, title=title
    ).plot()
    display.figure_.draw_without_rendering()
    label = display.ax_.xaxis.label.get_window_extent()
    assert not label.overlaps(display.ax_.get_legend().get_window_extent())
    assert 0 <= label.x0 < label.x1 <= display.figure_.bbox.x1


@pytest.mark.parametrize("length", [3, 18, 60])
@pytest.mark.parametrize("n_series", [3, 7])
def test_a_legend_fits_inside_the_figure(length, n_series):
    series = [f"{at}".ljust(length, "e") for at in range(n_series)]
    points = np.linspace(0, 1, n_series)
    display = ska.AgreementDisplay(
        ["a row with a long name"] * n_series, points, points, points, series=series
    ).plot()
    display.figure_.canvas.draw()
    corners = display.ax_.get_legend().get_window_extent().corners()
    assert all(display.figure_.bbox.contains(*corner) for corner in corners)


def test_a_group_and_a_metric_s_name_are_not_cut():
    name = "consistency", "Krippendorff's alpha (ordinal)"
    display = ska.AgreementDisplay([name], [0.5], [0.4], [0.6]).plot()
    assert display.ax_.get_yticklabels()[0].get_text() == " / ".join(name)
