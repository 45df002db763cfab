import copy
import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sk_agreement as ska
from sk_agreement import OnlineAgreement
from sk_agreement._data import patterns
from tests import naive
from tests.coefficients.test_against_naive import SCALE, tables
from tests.support import (
    as_lists,
    close,
    each_metric,
    labels_if_in_doubt,
    limits,
    simulate,
    undefined_allowed,
)

WORDS = dict(zip(SCALE, ["none", "few", "some", "many", "all"], strict=True))


def streamed(table, labels=None):
    stream = OnlineAgreement(labels)
    for row in table:
        stream.update(*row)
    return stream


def test_worked_example():
    assert ska.cohen_kappa_score(streamed([(2, 2), (1, 2), (1, 1)])) == close(0.4)


@each_metric(lambda case: case.any_labels)
@given(data=st.data(), text=st.booleans())
def test_any_history_equals_the_batch(case, data, text):
    table, labels = data.draw(tables(case))[:4] * 2, None
    if text:
        table = [[WORDS.get(x) for x in row] for row in table]
        labels = None if case.nominal else list(WORDS.values())
    streams, rest = [OnlineAgreement(labels), OnlineAgreement(labels)], table
    while rest:
        stream, size = data.draw(st.sampled_from(streams)), data.draw(st.integers(0, 3))
        passing = [
            data.draw(st.sampled_from(list(WORDS.values()) if text else [7, -3]))
        ] * len(rest[0])
        stream.update(*passing)
        with undefined_allowed():
            ska.percent_agreement_score(stream, weights=lambda a, b: a != b)
        if size:
            stream.update_many(rest[:size])
        else:
            stream.update(*rest[0])
        stream.revert(*passing)
        rest = rest[max(size, 1) :]
    meant = labels or labels_if_in_doubt(table)
    with undefined_allowed():
        assert case(streams[0] + streams[1], labels=meant) == close(
            case(table, labels=meant)
        )


def test_a_stream_goes_wherever_a_table_does(rng):
    table = simulate(rng, 3000, 3, 0.1)
    stream = OnlineAgreement()
    stream.update_many(table)
    assert ska.fleiss_kappa_score(stream) == close(
        naive.score("fleiss", as_lists(table))
    )
    seeded = {"random_state": 0, "n_resamples": 100}
    for job in (
        lambda t: limits(ska.bootstrap_ci("ac1", t, **seeded)),
        lambda t: limits(ska.analytic_ci("conger", t)),
        lambda t: ska.agreement_report(t, level="ordinal", **seeded).column("ci_lower"),
        lambda t: ska.permutation_test("fleiss", t, **seeded).null_distribution,
        lambda t: ska.required_items("fleiss", t, width=0.1, **seeded),
        lambda t: ska.pairwise_agreement("cohen", t).column("score"),
        lambda t: ska.rater_agreement("cohen", t, **seeded).column("ci_lower"),
        lambda t: ska.label_agreement("fleiss", t, **seeded).column("ci_lower"),
    ):
        assert job(stream) == close(job(table))


@pytest.mark.parametrize(
    "call",
    [
        lambda s: ska.cohen_kappa_score(s, [1, 2]),
        lambda s: ska.cohen_kappa_score(s, sample_weight=[1, 2]),
        lambda s: ska.bootstrap_ci("cohen", s, groups=[1, 2]),
        lambda s: ska.agreement_report(s, by=[1, 2]),
        lambda s: ska.compare_to_annotators(s, [1, 2]),
        ska.item_agreement,
    ],
)
def test_per_item_arguments_raise(call):
    with pytest.raises(ValueError, match="needs the items' order"):
        call(streamed([(1, 1), (2, 2)]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.update(1, 2, 2), "3 ratings per item.*2 raters"),
        (lambda s: s.update([1, 2]), r"update\(\*row\)"),
        (lambda s: s.update(1, 9), "holds 9, outside"),
        (lambda s: s.update(1, np.inf), "not a rating"),
        (lambda s: s.update_many([[1, 1], [2, 1], [9, 1]]), "holds 9, outside"),
        (lambda s: s.update_many([[1, 1, 1]]), "3 ratings per item"),
        (lambda s: s.revert(2, 1), "no such item"),
        (lambda s: s + OnlineAgreement([1, 2, 3]), "different labels"),
    ],
)
def test_a_rejected_call_changes_nothing(change, message):
    stream = streamed([(1, 1), (2, 2), (1, 2)], [1, 2])
    before = stream.to_dataframe()
    with pytest.raises(ValueError, match=message):
        change(stream)
    assert stream.to_dataframe().equals(before)


def test_numbers_and_text_do_not_mix():
    stream = streamed([(1, 1)])
    with pytest.raises(ValueError, match="numbers and text"):
        stream.update("1", "1")
    assert len(stream) == 1


def test_memory_follows_the_patterns():
    stream = streamed(
        [(1, float("nan")) for _ in range(50)] + [(1.0, None), (True, "")]
    )
    assert repr(stream) == "OnlineAgreement(52 items, 2 raters, 1 pattern)"


def test_copies_and_sums_are_independent():
    stream = streamed([(1, 1)])
    others = [copy.copy(stream), sum([stream]), pickle.loads(pickle.dumps(stream))]
    stream.update(1, 1)
    assert [len(other) for other in others] == [1, 1, 1]


def test_pattern_limit(monkeypatch, rng):
    monkeypatch.setattr(patterns, "PATTERN_LIMIT", 10)
    stream = streamed(rng.random((10, 2)))
    for change in (
        lambda: stream.update(0.5, 0.5),
        lambda: stream.update_many(rng.random((3, 2))),
    ):
        with pytest.raises(ValueError, match=r"more than 10 distinct.*Round"):
            change()
    assert len(stream) == 10


def test_batches_are_aligned_by_their_columns():
    batch = pd.DataFrame({"human": [1, 1, 1, 0], "model": [0, 0, 1, 0]})
    first, second = OnlineAgreement(), OnlineAgreement()
    first.update_many(batch)
    second.update_many(batch[["model", "human"]])
    restored = OnlineAgreement.from_dataframe(first.to_dataframe())
    restored.update_many(batch[["model", "human"]])
    for stream in (first + second, restored):
        assert ska.pairwise_agreement("cohen", stream).to_dict() == close(
            {("human", "model"): 0.2}
        )
    with pytest.raises(ValueError, match="raters 'judge', 'human'"):
        first.update_many(batch.set_axis(["judge", "human"], axis=1))


@pytest.mark.parametrize("ordered", [False, True])
def test_a_batchs_categories_join_the_scale(ordered, tmp_path):
    dtype = pd.CategoricalDtype(["lo", "mid", "hi"], ordered)
    batch = pd.DataFrame(
        [["lo", "lo"], ["mid", "mid"], ["lo", "mid"], ["lo", "lo"]], dtype=dtype
    )
    stream = OnlineAgreement()
    stream.update_many(batch)
    stream.to_dataframe().to_parquet(tmp_path / "counts")
    restored = OnlineAgreement.from_dataframe(pd.read_parquet(tmp_path / "counts"))
    for each in (stream, copy.copy(stream), restored):
        assert ska.gwet_ac1_score(each) == close(33 / 49)
        if ordered:
            assert ska.gwet_ac2_score(each) == close(ska.gwet_ac2_score(batch))
        else:
            with pytest.raises(ValueError, match="needs an order"):
                ska.gwet_ac2_score(each)
        each.update("new", "lo")
        assert len(ska.RaterMatrix(each).labels) == 4
        each.revert("new", "lo")


def test_a_set_of_labels_never_gains_an_order():
    stream = streamed([("lo", "mid"), ("hi", "hi")], {"lo", "mid", "hi"})
    for each in (
        copy.copy(stream),
        OnlineAgreement.from_dataframe(stream.to_dataframe()),
    ):
        with pytest.raises(ValueError, match="needs an order"):
            ska.gwet_ac2_score(each)


@pytest.mark.parametrize(
    "names", [[101, 102], [0, 1], [("m", 1), ("m", 2)], ["a", "count"]]
)
def test_raters_are_aligned_by_any_name(names):
    batch = ska.RaterMatrix([[0, 0]] * 25 + [[0, 1]] * 50 + [[1, 1]] * 25, raters=names)
    stream = OnlineAgreement()
    stream.update_many(batch)
    stream.update_many(batch.select(raters=names[::-1]))
    assert ska.cohen_kappa_score(stream) == close(0.2)


def test_an_interrupted_batch_is_all_or_nothing():
    batch = pd.DataFrame({"a": list("xyzz"), "b": list("xzzy")}, dtype="category")

    def state_after(n_lines):
        stream, lines = streamed([("x", "x"), ("y", "y")]), itertools.count()
        ska.cohen_kappa_score(stream)

        def interrupt(frame, event, _):
            if not frame.f_code.co_filename.endswith("online.py"):
                return None
            if event == "line" and next(lines) == n_lines:
                raise KeyboardInterrupt
            return interrupt

        tracer = sys.gettrace()
        sys.settrace(interrupt)
        try:
            stream.update_many(batch)
        except KeyboardInterrupt:
            finished = False
        else:
            finished = True
        finally:
            sys.settrace(tracer)
        return finished, stream.to_dataframe().to_csv(), ska.cohen_kappa_score(stream)

    untouched = state_after(0)
    for n_lines in itertools.count(1):
        if (state := state_after(n_lines))[0]:
            break
        assert state == untouched
    assert n_lines > 30
