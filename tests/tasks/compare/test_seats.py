"""A model in each annotator's seat, against a loop over SciPy and scikit-learn."""

import tracemalloc
from contextlib import nullcontext
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.support import (
    close,
    needs_shared,
    one_warning,
    shared_csv,
    shared_items,
    shared_ratings,
    simulate,
)

# A metric, its options, and the peer's function.
PEERS = [
    ("pearson", {}, stats.pearsonr),
    ("spearman", {}, stats.spearmanr),
    ("kendall_tau", {}, stats.kendalltau),
    ("cohen", {}, metrics.cohen_kappa_score),
    ("conger", {}, metrics.cohen_kappa_score),
    ("light", {}, metrics.cohen_kappa_score),
    (
        "cohen",
        {"weights": "quadratic"},
        partial(metrics.cohen_kappa_score, weights="quadratic", labels=range(1, 6)),
    ),
    ("f1", {"average": "macro"}, partial(metrics.f1_score, average="macro")),
    ("f1", {"average": "weighted"}, partial(metrics.f1_score, average="weighted")),
    ("matthews", {}, metrics.matthews_corrcoef),
    (stats.kendalltau, {}, stats.kendalltau),
    (metrics.mean_squared_error, {}, metrics.mean_squared_error),
]
each_peer = pytest.mark.parametrize(
    ("metric", "options", "peer"),
    PEERS,
    ids=[f"{getattr(m, '__name__', m)}{own or ''}" for m, own, _ in PEERS],
)


def in_each_seat(peer, table, model, weights=None):
    """The model's score and the annotators', straight from the rule."""
    scores, sizes = [], []
    for a, b in permutations(table.T, 2):
        both = ~np.isnan(a + b)
        more = {} if weights is None else {"sample_weight": weights[both]}
        found = [peer(a[both], second[both], **more) for second in (model, b)]
        scores.append([getattr(each, "statistic", each) for each in found])
        sizes.append(both.sum() if weights is None else weights[both].sum())
    return np.average(scores, axis=0, weights=sizes).tolist()


def scores_of(table, model, metric, **options):
    row = ska.compare_to_annotators(table, model, metric=metric, method=None, **options)
    return [row["model"].score, row["model"].human_score]


def crowd(rng, n_items=300, n_workers=40):
    """Three of many workers rate each item."""
    table = simulate(rng, n_items, n_workers + 1)
    rated = rng.random((n_items, n_workers)).argsort(axis=1) < 3
    return np.where(rated, table[:, 1:], np.nan), table[:, 0]


@each_peer
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_scores_are_means_over_ordered_pairs(metric, options, peer, gaps, rng):
    table = simulate(rng, 150, 5)
    model, table = table[:, 0], table[:, 1:]
    table[rng.random(table.shape) < gaps] = np.nan
    expected = in_each_seat(peer, table, model)
    assert scores_of(table, model, metric, **options) == close(expected)


@pytest.mark.parametrize(
    "peer", [metrics.cohen_kappa_score, metrics.mean_squared_error]
)
def test_pairs_weigh_their_items_total_weight(peer, rng):
    table, weights = simulate(rng, 150, 4, gaps=0.2), rng.uniform(0.1, 3, 150)
    model = np.nan_to_num(table[:, 0], nan=3)
    assert scores_of(table[:, 1:], model, peer, sample_weight=weights) == close(
        in_each_seat(peer, table[:, 1:], model, weights)
    )


@needs_shared
@each_peer
def test_summeval(metric, options, peer):
    items = shared_items("summeval").query("aspect == 'relevance'").index
    table = shared_ratings("summeval").select(items=items).to_numpy().astype(float)
    models = shared_csv("summeval_models").query("rater == 'gpt-4o'")
    model = models.set_index("item")["rating"][items].to_numpy()
    found = scores_of(table, model, metric, **options)
    assert found == close(in_each_seat(peer, table, model))
    if metric == "pearson":
        assert found == pytest.approx([0.373736, 0.514260], abs=1e-6)


@pytest.mark.parametrize("metric", ["pearson", "spearman", "kendall"])
def test_annotators_leniency_does_not_let_a_noisier_model_win(metric, rng):
    quality = rng.normal(size=(1000, 1))
    humans = quality + np.array([-1, 0, 1]) + rng.normal(0, 0.5, (1000, 3))
    model = quality[:, 0] + rng.normal(0, 0.8, 1000)
    table = ska.compare_to_annotators(humans, model, metric=metric, random_state=0)
    assert table["model"].difference_ci_upper < 0


@pytest.mark.parametrize("n_items", [200, 5000])
@pytest.mark.parametrize("metric", ["pearson", "spearman"])
def test_the_interval_is_that_of_a_bootstrap_over_the_loop(metric, n_items, rng):
    table = simulate(rng, n_items, 4)
    model, table = table[:, 0], table[:, 1:]
    table[rng.random(table.shape) < 0.2] = np.nan

    def correlation(x, y):
        sides = [x, y] if metric == "pearson" else stats.rankdata([x, y], axis=1)
        return np.corrcoef(sides)[0, 1]

    def difference(rows):
        return np.subtract(*in_each_seat(correlation, table[rows], model[rows]))

    how = {"n_resamples": 400, "method": "percentile", "vectorized": False}
    theirs = stats.bootstrap([np.arange(n_items)], difference, random_state=rng, **how)
    row = ska.compare_to_annotators(table, model, metric=metric, random_state=0)
    ours = row["model"].difference_ci_lower, row["model"].difference_ci_upper
    expected = theirs.confidence_interval
    assert ours == pytest.approx(tuple(expected), abs=0.12 * np.ptp(expected))


@pytest.mark.parametrize("metric", ["matthews", "pearson", stats.pearsonr])
@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
def test_silence_earns_nothing(metric):
    """The model is perfect beside one pair, and constant beside the other."""
    labels, gap = np.tile([0.0, 1], 20), np.full(40, np.nan)
    first, second = np.append(labels, gap), np.append(gap, labels)
    table, model = np.c_[first, first, second, second], np.append(labels, 0 * labels)
    assert scores_of(table, model, metric) == close([0.5, 1])


def test_a_pair_whose_truth_is_constant_is_left_out():
    labels, gap = np.tile([0.0, 1], 20), np.full(10, np.nan)
    varied, constant = np.append(labels, gap[:2]), np.append(labels * np.nan, [1, 1])
    table = np.c_[varied, varied, constant, constant]
    assert scores_of(table, np.append(labels, [0, 1]), "pearson") == close([1, 1])


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *((name, {}) for name in ("pearson", "spearman", "kendall")),
        *((name, {}) for name in ("cohen", "conger", "light")),
        ("icc", {"form": "C,1"}),
        (metrics.mean_squared_error, {}),
    ],
)
def test_a_thin_crowd_refuses_what_pooling_would_mislead(metric, options, rng):
    table, model = crowd(rng)
    counts = ska.RaterMatrix.from_counts(
        (table[:, :, None] == np.arange(1, 6)).sum(axis=1), labels=range(1, 6)
    )
    for thin in (table, counts):
        with pytest.raises(ValueError, match=r"pair of.*'krippendorff'") as said:
            scores_of(thin, model, metric, **options)
        assert "accuracy" not in str(said.value)
        for remedy, own in [
            ("krippendorff", {"level": "ordinal"}),
            ("krippendorff", {"level": "interval"}),
            ("fleiss", {}),
        ]:
            assert np.isfinite(scores_of(thin, model, remedy, **own)).all()


@pytest.mark.parametrize(
    ("metric", "options"),
    [("f1", {"average": "macro"}), ("matthews", {}), ("icc", {}), ("concordance", {})],
)
def test_a_thin_crowd_pools_the_rest_and_says_so(metric, options, rng):
    table, model = crowd(rng)
    with one_warning(UserWarning, "pooled.*can then favour the model"):
        found = ska.compare_to_annotators(table, model, metric=metric, **options)
    assert "the annotators are pooled" in found.title
    pooled = ska.analytic_ci(metric, table, model, **options)
    assert found["model"].score == close(pooled.score)


def test_pairs_who_seldom_meet_a_rare_label(rng):
    """Pairs share 25 items each, but hardly one positive."""
    table = (rng.random((1000, 1)) < 0.05) ^ (rng.random((1000, 16)) < 0.01)
    table = np.where(rng.random((1000, 16)).argsort(axis=1) < 3, table, np.nan)
    model = np.nanmax(table, axis=1)
    with one_warning(UserWarning, "outside the commonest label. That biases"):
        assert np.isfinite(scores_of(table, model, "cohen")).all()
    with one_warning(UserWarning, "so they are pooled"):
        scores_of(table, model, "f1", average="macro")
    with pytest.raises(ValueError, match="outside the commonest label"):
        scores_of(table, model, metrics.jaccard_score)


@pytest.mark.parametrize("metric", ["pearson", stats.pearsonr])
@pytest.mark.parametrize(("n_light", "kept"), [(1, None), (12, "74%")])
def test_thin_pairs_are_left_out_on_both_sides(metric, n_light, kept, rng):
    """Each light annotator shares 7 items with A, which nobody else rated."""
    busy = simulate(rng, 80 + 7 * n_light, 5)
    model, light = busy[:, 0], np.full((len(busy), n_light), np.nan)
    light[80 + np.arange(7 * n_light), np.arange(n_light).repeat(7)] = busy[80:, 4]
    busy[80:, 2:] = np.nan
    with one_warning(UserWarning, f"rests on {kept}") if kept else nullcontext():
        (row,) = ska.compare_to_annotators(
            np.c_[busy[:, 1:4], light], model, metric=metric, method=None
        ).values()
    expected = in_each_seat(stats.pearsonr, busy[:80, 1:4], model[:80])
    assert [row.score, row.human_score, row.n_items] == close([*expected, 80])


def test_rare_classes_are_counted_at_the_size_of_a_pair(rng):
    shares = [0.3, 0.3, 0.3, 0.07, 0.03]
    table = np.where(
        rng.random((1200, 16)) < 0.8,
        rng.choice(5, (1200, 1), p=shares),
        rng.choice(5, (1200, 16), p=shares),
    )
    model, table = table[:, 0], table[:, 1:]
    options = {"metric": "f1", "average": "macro"}
    assert "test sets" not in ska.compare_to_annotators(table, model, **options).title
    table = np.where(rng.random(table.shape).argsort(axis=1) < 3, table, np.nan)
    with one_warning(UserWarning, "typical pair"):
        assert "test sets" in ska.compare_to_annotators(table, model, **options).title


@pytest.mark.parametrize(("metric", "answer"), [("precision", 0), ("npv", 1)])
def test_a_model_that_never_gives_the_label(metric, answer, rng):
    table = simulate(rng, 200, 3, n_labels=2) - 1
    with one_warning(UserWarning, "'quiet' never gives the label"):
        (row,) = ska.compare_to_annotators(
            table, {"quiet": np.full(200, answer)}, metric=metric
        ).values()
    assert row.ci_lower == row.score == 0 < row.ci_upper


def test_a_thin_group_loses_only_its_own_rows(rng):
    table, model = crowd(rng)
    table[:100] = np.nan
    table[:100, :3] = simulate(rng, 100, 3)
    by = np.where(np.arange(300) < 100, "experts", "crowd")
    with one_warning(UndefinedMetricWarning, "'crowd'.*share too little"):
        found = ska.compare_to_annotators(table, model, metric="cohen", by=by)
    assert np.isnan(found["crowd", "model"].difference)
    assert found["experts", "model"].human_score == close(
        ska.light_kappa_score(table[:100, :3])
    )


def test_several_metrics_pivot_print_and_draw(rng):
    table = simulate(rng, 80, 5)
    humans, judges = table[:, :3], {"a": table[:, 3], "b": table[:, 4]}
    error, how = metrics.mean_squared_error, {"n_resamples": 50, "random_state": 0}
    found = ska.compare_to_annotators(
        humans, judges, metric=["cohen", error], weights="linear", **how
    )
    alone = ska.compare_to_annotators(humans, judges, metric=error, **how)
    assert found["mean_squared_error", "b"].pvalue == alone["b"].pvalue
    assert "lower is better" in alone.title
    assert "Score ↓" in alone.to_markdown()
    pivot = found.to_dataframe(index="model", formatted=True)
    assert list(pivot) == [
        "Model",
        "Cohen's kappa (linear weights)",
        "mean_squared_error ↓",
    ]
    assert list(pivot["Model"]) == ["a", "b", "Human score"]
    assert r"\ensuremath{\downarrow}" in found.to_latex(index="model")
    display = ska.AgreementDisplay.from_table(found)
    assert list(display.series) == ["a", "b", "a", "b"]
    assert list(display.human_score) == found.column("human_score")


@pytest.mark.parametrize("metric", ["cohen", "spearman"])
def test_refusals_get_the_labels_that_are_worst_in_the_seats(metric, rng):
    table = simulate(rng, 30, 4, n_labels=3)
    model, table = table[:, 0], table[:, 1:]
    filled = [
        scores_of(table, np.r_[a, b, model[2:]], metric)[0]
        for a in (1, 2, 3)
        for b in (1, 2, 3)
    ]
    model[:2] = np.nan
    assert scores_of(table, model, metric, missing="worst")[0] == close(min(filled))


def test_a_correlation_with_a_panel_is_the_mean_over_annotators(rng):
    table = rng.normal(size=(200, 1)) + np.array([0, -1, 0, 1])
    table += rng.normal(0, 0.5, table.shape)
    model, panel = table[:, 0], table[:, 1:]
    panel[:60, 0] = np.nan
    each = [stats.pearsonr(own[own == own], model[own == own])[0] for own in panel.T]
    expected = np.average(each, weights=[140, 200, 200])
    assert ska.bootstrap_ci("pearson", panel, model).score == close(expected)
    test = ska.permutation_test("pearson", panel, model, random_state=0)
    assert test.score == close(expected)
    assert abs(test.null_distribution.mean()) < 0.01


def test_a_correlation_with_a_thin_crowd_pools_it(rng):
    table, model = crowd(rng, 60)
    item, worker = np.nonzero(table == table)
    expected = stats.pearsonr(table[item, worker], model[item])[0]
    with one_warning(UserWarning, "pools them"):
        assert ska.bootstrap_ci("pearson", table, model).score == close(expected)
    with one_warning(UserWarning, "pools them"):
        ska.intraclass_correlation_score(table, model, form="C,1")


@pytest.mark.parametrize("others", [[], ["cohen"]])
def test_labels_are_the_annotators_scale_for_a_function_too(others, rng):
    table, error = simulate(rng, 40, 4), metrics.mean_squared_error
    model, table = table[:, 0], table[:, 1:]
    table[0, 0] = np.nan
    with one_warning(UserWarning, "Left out 1 rating outside labels"):
        found = ska.compare_to_annotators(
            np.nan_to_num(table, nan=-99),
            model,
            metric=[error, *others],
            labels=range(1, 6),
            method=None,
        )
    assert found.column("human_score")[0] == close(in_each_seat(error, table, model)[1])


def test_a_functions_error_on_some_pairs_is_not_hidden(rng):
    table = simulate(rng, 60, 4) + 1
    table[0, 2], table[0, 3] = (
        np.nan,
        0,
    )  # Poisson's deviance refuses a prediction of 0.
    with pytest.raises(ValueError, match="strictly positive"):
        scores_of(table[:, :3], table[:, 3], metrics.mean_poisson_deviance)


@pytest.mark.parametrize(("perfect", "direction"), [(1e-16, "auto"), (1, False)])
def test_silence_is_no_perfect_loss(perfect, direction, rng):
    def loss(first, second):
        return perfect + np.mean(first != second) if np.ptp(second) else np.nan

    with one_warning(UndefinedMetricWarning, "loss"):
        (row,) = ska.compare_to_annotators(
            simulate(rng, 60, 3),
            np.ones(60),
            metric=loss,
            greater_is_better=direction,
            method=None,
        ).values()
    assert np.isnan(row.score)


def test_a_score_replaced_beside_every_annotator_has_no_test(rng):
    table = simulate(rng, 60, 4)
    models = {"constant": np.ones(60), "other": table[:, 3]}
    with one_warning(UndefinedMetricWarning, "constant"):
        row = ska.compare_models(
            table[:, :3], models, metric="pearson", replace_undefined_by=0.5
        )["constant"]
    assert [row.score, row.ci_lower, row.best_rank] == close([0.5, np.nan, np.nan])


def test_labels_stay_the_scale_beside_an_option_of_scikit_learns(rng):
    table, peer = simulate(rng, 60, 4), metrics.balanced_accuracy_score
    how = {"adjusted": True, "labels": np.unique(table)}
    found = scores_of(table[:, :3], table[:, 3], peer, **how)
    expected = np.mean([peer(x, table[:, 3], adjusted=True) for x in table.T[:3]])
    assert found[0] == close(expected)


@pytest.mark.parametrize("metric", ["pearson", "matthews"])
def test_memory_does_not_grow_with_the_pairs_of_annotators(metric, rng):
    """Held at once, these 750,000 seats take 400 MB or more."""
    table = simulate(rng, 3000, 21, n_labels=40)
    model, table = table[:, 0], table[:, 1:]
    table[rng.random(table.shape) < 0.2] = np.nan
    tracemalloc.start()
    try:
        ska.compare_to_annotators(table, model, metric=metric, method=None)
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("job", "options"),
    [
        ("missing='worst'", {"metric": "cohen", "missing": "worst"}),
        ("A function of your own", {"metric": metrics.r2_score, "missing": "drop"}),
    ],
)
def test_what_cannot_go_block_by_block_has_a_limit(job, options, rng):
    table = simulate(rng, 1000, 100, gaps=0.2)
    with pytest.raises(ValueError, match=f"{job} has to hold .* past the limit"):
        ska.compare_to_annotators(table[:, 1:], table[:, 0], **options)


@pytest.mark.parametrize(
    "labels",
    [[("a", "x"), ("a", "y"), ("b", "x")], [["a", "b"], ["a"], ["b", "c", "d"]]],
    ids=["tuples", "lists"],
)
def test_a_function_of_tuples_or_lists_of_tags(labels, rng):
    def jaccard(first, second):
        pairs = zip(first, second, strict=True)
        return np.mean([len({*x} & {*y}) / len({*x, *y}) for x, y in pairs])

    table = pd.DataFrame(
        [[labels[at] for at in row] for row in rng.integers(3, size=(30, 4))]
    )
    model = table.pop(3)
    human = np.mean([jaccard(table[a], table[b]) for a, b in permutations(range(3), 2)])
    expected = np.mean([jaccard(table[a], model) for a in range(3)]), human
    assert scores_of(table, model, jaccard) == close(list(expected))


def test_a_function_gets_the_model_s_labels_as_the_annotators_spell_them(rng):
    labels = rng.choice(["yes", "no"], 40)
    panel = {
        "A": np.char.capitalize(labels),
        "B": np.char.capitalize(labels),
        "C": labels,
    }
    with one_warning(UserWarning, "'yes'"):
        assert scores_of(panel, labels, lambda a, b: np.mean(a == b)) == [1, 1]


def test_a_function_s_error_on_a_constant_model_is_no_score(rng):
    """As a score of 0, it would beat any valid model whose score is negative."""
    tweedie = partial(metrics.d2_tweedie_score, power=1)
    with pytest.raises(ValueError, match="strictly positive"):
        scores_of(simulate(rng, 60, 3), np.zeros(60), tweedie)

    def precision(first, second):
        return int(((first == 1) & (second == 1)).sum()) / int((second == 1).sum())

    with one_warning(UndefinedMetricWarning, "precision"):
        assert np.isnan(scores_of(simulate(rng, 60, 3), np.zeros(60), precision)[0])


def test_the_verdict_can_be_drawn_and_pivoted(rng):
    table, by = simulate(rng, 80, 5), np.repeat(["tone", "style"], 40)
    found = ska.compare_to_annotators(
        table[:, :3], {"a": table[:, 3], "b": table[:, 4]}, by=by, random_state=0
    )
    drawn = ska.AgreementDisplay.from_table(found, values="difference")
    assert [list(x) for x in (drawn.score, drawn.ci_lower, drawn.ci_upper)] == [
        found.column(f"difference{end}") for end in ("", "_ci_lower", "_ci_upper")
    ]
    assert drawn.human_score == 0
    row, pivot = found["style", "b"], {"index": "model", "values": "difference"}
    frame = found.to_dataframe(**pivot).set_index("model")
    assert list(frame.index) == ["a", "b"]
    assert frame.loc["b", "style"] == row.difference
    low, high = row.difference_ci_lower, row.difference_ci_upper
    cell = f"{row.difference:z.2f} [{low:z.2f}, {high:z.2f}]"
    assert cell in found.to_markdown(**pivot)
    assert "Human" not in found.to_latex(**pivot)
    with pytest.raises(ValueError, match="Use compare_to_annotators"):
        ska.agreement_report(table).to_markdown(index="metric", values="difference")
