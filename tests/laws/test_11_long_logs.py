"""Shuffling the rows of a long log gives the same result, or an error.

Each remedy that the error names gives the right number.
"""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier

import sk_agreement as ska
from tests.laws.calls import DATA, N_ITEMS, OPTIONAL, PER_ITEM, each_call, takes_data
from tests.support import Echo, close

IDS = np.array([f"t{at:02}" for at in range(N_ITEMS)], object)
IN_DOUBT = r"by position.*'t\d\d' comes before 't\d\d'.*select\(items=ids\)"
# A log holds labels, so these can only stand beside one.
NOT_LABELS = "y_proba", "y_score", "sample_weight", "groups", "by"


def from_log(values, seed=0):
    """As from a log whose rows are shuffled. The raters keep their order."""
    table = values.reshape(N_ITEMS, -1)
    item, rater = np.divmod(np.arange(table.size), table.shape[1])
    log = pd.DataFrame({"item": IDS[item], "rater": rater, "rating": table.ravel()})
    matrix = ska.RaterMatrix.from_long(log.sample(frac=1, random_state=seed))
    return matrix.select(raters=range(table.shape[1]))


def keyed(values):
    if values.ndim == 1:
        return dict(zip(IDS, values, strict=True))
    return pd.DataFrame(values, IDS)


def given_to(call):
    return {name: x for name, x in call.arguments.items() if name in PER_ITEM}


def is_exact(call):
    """Whether a seed gives one result in any order of the items."""
    return not (call.own or call.name in ("permutation_test", "item_agreement"))


@each_call(keep=takes_data)
def test_an_array_beside_a_shuffled_log(call):
    data = given_to(call)
    optional = [name for name in OPTIONAL if name in call.parameters]
    how = {"method": "auto"} if call.name == "pairwise_agreement" else {}
    for logged in data.keys() - {*NOT_LABELS}:
        for extra in [{}, *({name: DATA[name]} for name in optional)]:
            given = data | extra
            if len(given) == 1:
                continue
            matrix = from_log(given[logged])
            with pytest.raises(ValueError, match=IN_DOUBT):
                call(**given | {logged: matrix}, **how)
            if (
                logged != "gold"
            ):  # Its gaps would be integers' in one and not the other.
                found = call(**given | {logged: matrix.select(items=IDS)}, **how)
                assert found == close(call(**given, **how))


@each_call(keep=lambda call: takes_data(call) and is_exact(call))
def test_arguments_that_name_their_items(call):
    data = given_to(call)
    first, *others = (name for name in call.parameters if name in data)
    how = {"method": "analytic"} if "method" in call.parameters else {}
    for extra in [{}, *({x: DATA[x]} for x in OPTIONAL if x in call.parameters)]:
        beside = {name: data[name] for name in others} | extra
        if "y_proba" in beside:
            beside["y_proba"] = pd.DataFrame(beside["y_proba"], IDS, range(1, 5))
        named = {k: x if k == "y_proba" else keyed(x) for k, x in beside.items()}
        expected = call(**extra, **how)
        found = call(**{first: from_log(data[first])}, **named, **how)
        # Groups come in the order of their first items.
        if "by" in extra:
            found, expected = (np.sort(x).tolist() for x in (found, expected))
        assert found == close(expected, 1e-6)


PANEL, MODEL = DATA["annotations"], DATA["y_pred"]
RIGHT = ska.krippendorff_alpha_score(PANEL, MODEL)


def test_a_sorted_log_takes_an_array():
    rows = {
        "item": IDS.repeat(4),
        "rater": [*"ABCD"] * N_ITEMS,
        "rating": PANEL.ravel(),
    }
    assert ska.krippendorff_alpha_score(ska.RaterMatrix.from_long(rows), MODEL) == RIGHT


def test_a_nested_dict_is_a_log_too():
    nested = {
        at: dict(zip(IDS[::-1], x[::-1], strict=True)) for at, x in enumerate(PANEL.T)
    }
    with pytest.raises(ValueError, match=IN_DOUBT):
        ska.krippendorff_alpha_score(nested, MODEL)
    assert ska.krippendorff_alpha_score(nested, keyed(MODEL)) == close(RIGHT)
    ordered = ska.RaterMatrix(nested).select(items=IDS)
    assert ska.krippendorff_alpha_score(ordered, MODEL) == close(RIGHT)


@pytest.mark.parametrize(
    "call",
    [
        lambda log: ska.fleiss_kappa_score(log[:], MODEL),
        lambda log: ska.fleiss_kappa_score(log[:30], MODEL[:30]),
        lambda log: ska.fleiss_kappa_score(log, MODEL[:-1]),
        lambda log: ska.cohen_kappa_score(log.consensus(), MODEL),
        lambda log: ska.cohen_kappa_score(MODEL, log.consensus()),
        lambda log: ska.cohen_kappa_score({"a": log.consensus(), "b": MODEL}),
        lambda log: ska.cohen_kappa_score(
            {"a": log.consensus(), "b": log.consensus()}, sample_weight=MODEL
        ),
        lambda log: ska.RaterMatrix(log, frequency=MODEL),
        lambda log: ska.RaterMatrix(log, items=IDS),
        lambda log: ska.OnlineAgreement().update_many(log.consensus(), MODEL),
        lambda log: ska.compare_agreement(
            "fleiss", log, PANEL, paired=False, groups=[DATA["groups"]] * 2
        ),
        lambda log: ska.agreement_scorer("cohen")(Echo(), MODEL, log),
        lambda log: ska.agreement_scorer("cohen")(Echo(), MODEL, log.consensus()),
    ],
)
def test_what_comes_from_a_log_keeps_its_doubt(call):
    with pytest.raises(ValueError, match=IN_DOUBT):
        call(from_log(PANEL))


@pytest.mark.parametrize("index", [None, IDS + "x"], ids=["row numbers", "other ids"])
def test_no_message_sends_a_series_round_in_a_loop(index):
    log, series = from_log(PANEL), pd.Series(MODEL, index)
    with pytest.raises(ValueError, match=r"by position, fix the order with .*select"):
        ska.krippendorff_alpha_score(log, series)
    found = ska.krippendorff_alpha_score(log.select(items=IDS), series.to_numpy())
    assert found == close(RIGHT)


def test_cross_validation():
    def scores(X, y, ratings):
        with sklearn.config_context(enable_metadata_routing=True):
            return cross_validate(
                *(KNeighborsClassifier(1), X, y),
                scoring=ska.annotator_scorer("krippendorff"),
                params={"annotations": ratings},
                cv=3,
                error_score="raise",
            )["test_score"].tolist()

    log, X, y = from_log(PANEL), DATA["y_score"][:, None], DATA["y1"]
    with pytest.raises(ValueError, match=f"X would be paired {IN_DOUBT}"):
        scores(X, y, log)
    assert scores(X, y, log.select(items=IDS)) == close(scores(X, y, PANEL))
    # An equal index on X or on y vouches for the order.
    order = IDS.searchsorted(log.items)
    expected = close(scores(X[order], y[order], PANEL[order]))
    assert scores(pd.DataFrame(X[order], log.items), y[order], log) == expected
    assert scores(X[order], pd.Series(y[order], log.items), log) == expected


def test_a_classifier_s_features():
    log, X = from_log(DATA["y1"]), DATA["y_score"][:, None]
    model = ska.TunedCutpointsClassifierCV(Ridge(), cv=3)
    expected = model.fit(X, DATA["y1"]).cutpoints_.tolist()
    for step in (model.fit, model.score):
        with pytest.raises(ValueError, match=f"X would be paired {IN_DOUBT}"):
            step(X, log.consensus())
    ordered = log.select(items=IDS).consensus()
    assert model.fit(X, ordered).cutpoints_.tolist() == close(expected)
    order, weights = IDS.searchsorted(log.items), DATA["sample_weight"]
    expected = model.fit(X[order], DATA["y1"][order], weights).cutpoints_.tolist()
    model.fit(pd.DataFrame(X[order], log.items), log.consensus(), weights)
    assert model.cutpoints_.tolist() == close(expected)
