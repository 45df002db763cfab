"""Weight zero is deleting the row, `frequency` is repeating it, a `by` group is that
group alone, and a model's row ignores the other models."""

import numpy as np
import pytest

import sk_agreement as ska
from tests.laws.calls import DATA, N_ITEMS, PER_ITEM, each_call, takes_data
from tests.laws.cases import each_case
from tests.support import close, limits, undefined_allowed


def data_of(call):
    return {name: x for name, x in call.arguments.items() if name in PER_ITEM}


def interval(case, *data, **more):
    found = case.call(ska.bootstrap_ci, *data, **more)
    return *limits(found), found.n_items


@each_case()
@pytest.mark.parametrize("n_items", [40, 900])
def test_weight_zero_for_each_metric(case, n_items, rng):
    truth, model, _ = case.sample(rng, n_items)
    weights = rng.uniform(0.5, 2, n_items) * (np.arange(n_items) < 30)
    truth[-1] = 7  # A label that only an item without weight has.
    assert interval(case, truth, model, sample_weight=weights) == close(
        interval(case, truth[:30], model[:30], sample_weight=weights[:30])
    )


@each_call("sample_weight")
def test_weight_zero_in_each_function(call):
    data, weights = data_of(call), DATA["sample_weight"].copy()
    first = next(iter(data))
    data[first] = data[first].copy()
    data[first][-1], weights[-5:] = 6, 0
    kept = {name: value[:-5] for name, value in data.items()}
    assert call(**data, sample_weight=weights) == close(
        call(**kept, sample_weight=weights[:-5])
    )


@each_case()
def test_only_the_ratios_of_weights_matter(case, rng):
    data = [case.table(rng)] if case.takes_table else case.sample(rng)[:2]
    weights = rng.random(40)
    expected = interval(case, *data, sample_weight=weights)
    assert expected[0] != close(interval(case, *data)[0])
    for factor in (1e-200, 30, 1e200):
        assert interval(case, *data, sample_weight=factor * weights) == close(expected)
    assert interval(case, *data, sample_weight=[3] * 40) == close(interval(case, *data))


@each_case()
def test_frequency_for_each_metric(case, rng):
    table, *beside = [case.table(rng)] if case.takes_table else case.sample(rng)[:2]
    counts = rng.integers(0, 4, 40)
    counted = ska.RaterMatrix(table.reshape(40, -1), frequency=counts)
    repeated = [x.repeat(counts, axis=0) for x in (table, *beside)]
    expected = interval(case, *repeated)
    assert interval(case, counted, *beside) == close(expected)
    # Alpha and the ICC allow for the number of items, which weights do not change.
    if case.metric not in ("krippendorff", "icc"):
        weighted = interval(case, table, *beside, sample_weight=counts)
        assert weighted[0] == close(expected[0])


@each_case(lambda case: not (case.is_black_box or case.takes_probabilities))
@pytest.mark.parametrize("n_items", [8, 600])
def test_frequency_of_refused_items(case, n_items, rng):
    truth, model, _ = case.sample(rng, n_items)
    model = np.where(np.arange(n_items) % 4 == 3, np.nan, model)
    counts = rng.integers(2, 6, n_items)
    counted = ska.RaterMatrix(truth[:, None], frequency=counts)
    how = {"missing": "worst", "labels": range(1, case.n_labels + 1)}
    if "key" in case.options:
        del how["labels"]
    with undefined_allowed():
        assert interval(case, counted, model, **how) == close(
            interval(case, truth.repeat(counts), model.repeat(counts), **how)
        )


# item_agreement has a row for each row of its input.
@each_call(keep=lambda call: takes_data(call) and call.name != "item_agreement")
def test_frequency_in_each_function(call, rng):
    data, counts = data_of(call), rng.integers(0, 4, N_ITEMS)
    tables = {next(iter(data)), "ratings_b"} & data.keys()
    counted = {
        name: ska.RaterMatrix(data[name].reshape(N_ITEMS, -1), frequency=counts)
        for name in tables
    }
    repeated = {name: value.repeat(counts, axis=0) for name, value in data.items()}
    assert call(**counted) == close(call(**repeated))


@each_case()
def test_a_group_for_each_metric(case, rng):
    truth, a, b = case.sample(rng, 80)
    by = np.arange(80) // 40
    both = case.call(ska.compare_models, truth, {"a": a, "b": b}, by=by)
    alone = case.call(ska.compare_models, truth[:40], {"a": a[:40], "b": b[:40]})
    assert both[0, "a"]["score"] == close(alone["a"]["score"])
    assert both.pairs[0, "a", "b"]["difference"] == close(
        alone.pairs["a", "b"]["difference"]
    )


@each_case(lambda case: case.takes_table and not case.coefficient.depends_on_scale)
@pytest.mark.parametrize("beside_a_panel", [False, True])
def test_a_group_with_few_of_the_labels_gets_its_own_interval(
    case, beside_a_panel, rng
):
    few, many = (case.sample(rng, 40, case.n_raters, size) for size in (3, 9))
    n_arguments = 2 if beside_a_panel and case.takes_panel else 1
    both = list(map(np.concatenate, zip(few, many, strict=True)))[:n_arguments]
    options = {"metrics": {"it": case.metric}, "n_resamples": 20_000, "random_state": 0}
    table = ska.agreement_report(
        *both, by=np.arange(80) // 40, **options | case.options
    )
    alone = ska.agreement_report(*few[:n_arguments], **options | case.options)["it"]
    monte_carlo_error = 0.025 * (alone.ci_upper - alone.ci_lower)
    assert limits(table[0, "it"]) == pytest.approx(limits(alone), abs=monte_carlo_error)


@each_call("by")
def test_a_group_in_each_function(call):
    def scores(rows, **more):
        data = {name: value[rows] for name, value in data_of(call).items()}
        result = call.function(**call.arguments | data | more)
        if call.name == "alt_test":  # Its wins are corrected over all the groups.
            rows = result.values() if more else [result]
            return [row.advantage_probability for row in rows]
        return list(result.to_dict().values())

    assert scores(slice(None), by=DATA["by"]) == close(
        scores(slice(30)) + scores(slice(30, None))
    )


@each_case()
def test_a_models_row_ignores_the_others(case, rng):
    truth, model, other = case.sample(rng)
    closed = case.coefficient.depends_on_scale or case.singles_out_a_label
    if not (closed or case.takes_probabilities):
        other[5] = 6  # A label of its own.

    def row(**models):
        found = case.call(ska.compare_models, truth, models)["model"]
        return [found[name] for name in ("score", "ci_lower", "ci_upper", "n_items")]

    assert row(other=other, model=model) == close(row(model=model))
