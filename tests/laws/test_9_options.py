"""An option is used or refused, never ignored. Every remedy is accepted."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import sk_agreement as ska
from tests.laws.calls import (
    CALLS,
    DATA,
    N_ITEMS,
    OPTIONAL,
    PER_ITEM,
    each_call,
    takes_data,
)
from tests.laws.cases import REGISTRY, each_case
from tests.support import close

# For each option of any public function, a value that is not its default.
OTHER_VALUES = {
    **{name: DATA[name] for name in OPTIONAL},
    "adjust": None,
    "average": "macro",
    "chance_from": "all",
    "confidence_level": 0.8,
    "coverage": 0.8,
    "epsilon": 0.05,
    "expected": 0.5,
    "form": "C,1",
    "greater_is_better": False,
    "key": lambda label: 1 if label == 2 else None,
    "labels": [1, 2, 3],
    "level": "interval",
    "method": "percentile",
    "metric": "percent_agreement",
    "metrics": ["scott"],
    "min_items": 100,
    "missing": "worst",
    "n_raters": 3,
    "n_resamples": 70,
    "paired": False,
    "pos_label": 2,
    "prevalence": 0.3,
    "proportional_bias": True,
    "q_fdr": 1e-9,
    "random_state": 1,
    "rater_effects": "random",
    "replicates": True,
    "round_predictions": True,
    "scale": "ratio",
    "scoring": "neg_rmse",
    "weights": [[1, 0.9, 0, 0], [0.9, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]],
    "width": 0.2,
}
EXCEPTIONS = {
    "progress": "It only draws a bar.",
    "replace_undefined_by": "It needs an undefined score; law 4 has those.",
}
# What else a function needs before an option has anything to act on.
_THREE_MODELS = {
    "predictions": {
        "a": DATA["y2"],
        "b": DATA["y_pred_b"],
        "c": np.append(DATA["y1"][:55], [1] * 5),
    }
}
SETTINGS = {
    ("compare_models", "adjust"): _THREE_MODELS,
    ("compare_models", "greater_is_better"): _THREE_MODELS,
    **{
        (f"{name}_score", "chance_from"): {"y2": DATA["gold"]}
        for name in ("conger_kappa", "fleiss_kappa", "gwet_ac1", "gwet_ac2")
    },
    # Their default methods draw nothing.
    **{
        (name, option): {"method": "percentile"}
        for name in ("limits_of_agreement", "pairwise_agreement")
        for option in ("n_resamples", "random_state")
    },
    ("required_items", "rater_effects"): {"width": 0.9},
    ("icc_report", "replicates"): {
        "ratings": ska.RaterMatrix(DATA["ratings"], raters=list(np.ndindex(2, 2)))
    },
    **{
        (name, "round_predictions"): {"level": "interval"}
        for name in ("agreement_scorer", "agreement_scorers", "annotator_scorer")
    },
}


# The options that a call refuses, with words from the message. Every other must work.
REFUSED = {
    ("pairwise_agreement", "groups"): "method='auto'",
    ("pairwise_agreement", "confidence_level"): "method='auto'",
    ("pairwise_agreement", "rater_effects"): "a pair has two",
    ("rater_agreement-gold", "rater_effects"): "beside gold",
    ("alt_test", "labels"): "off the scale",
    ("soft_label_score", "labels"): "4 columns of probabilities",
    ("alt_test", "min_items"): "No annotator can be tested",
    **{
        ("required_items", option): "stand in for a pilot"
        for option in ("expected", "prevalence", "n_raters")
    },
    # Their truth is one rater.
    **{
        (name, "rater_effects"): "at least 3 raters"
        for name in (
            *("agreement_report", "analytic_ci", "bootstrap_ci"),
            *("bootstrap_difference", "compare_models"),
        )
    },
    **{
        (str(call), option): "function of your own|one of the library's|means nothing"
        for call in CALLS
        if call.own.keys() & {"metric", "metrics"}
        for option in ("rater_effects", "missing", "level")
    },
    ("agreement_report-metrics", "labels"): "has the option 'labels'",
}


def quietly(function, *data, **options):
    with warnings.catch_warnings(action="ignore"):
        return function(*data, **options)


def options_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [
        p.name
        for p in parameters
        if p.kind is not p.VAR_KEYWORD
        and p.name not in EXCEPTIONS
        and (p.name in OTHER_VALUES or p.name not in PER_ITEM)
    ]


@pytest.mark.parametrize(
    ("call", "option"),
    [(call, option) for call in CALLS for option in options_of(call.function)],
    ids=str,
)
def test_each_functions_options(call, option):
    setting = SETTINGS.get((call.name, option), {})
    if "scorer" in call.name and option != "round_predictions":
        setting = {"round_predictions": True}
    usual = call(**setting)
    if option == "missing":
        name = min(call.arguments.keys() & {"y2", "y_pred", "y_pred_a", "predictions"})
        setting = {name: np.append(np.nan, call.arguments[name][1:])}
        usual = call(**setting, missing="drop")
        with pytest.raises(ValueError, match="missing"):
            call(**setting, missing="raise")
    changed = setting | {option: OTHER_VALUES[option]}
    if (str(call), option) in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[str(call), option]):
            quietly(call, **changed)
    else:
        assert quietly(call, **changed) != close(usual)


@each_call("options")
def test_an_unknown_option_is_refused(call):
    with pytest.raises((TypeError, ValueError), match="averge"):
        call(averge="macro")


@each_case(lambda case: not case.is_black_box and not case.takes_probabilities)
@pytest.mark.parametrize("task", [ska.bootstrap_ci, ska.label_agreement])
def test_each_metrics_options(case, task, rng):
    truth, model, _ = case.sample(rng, N_ITEMS)
    if "chance_from" in options_of(REGISTRY[case.metric]):
        model = np.where(np.arange(N_ITEMS) < 50, model, np.nan)

    def score(**more):
        found = quietly(case.call, task, truth, model, **more)
        return found.score if task is ska.bootstrap_ci else found.to_dict()

    def is_refused(options):
        """Each label has a row of its own, and an average no positive label."""
        if task is ska.label_agreement:
            return bool(options.keys() & {"average", "pos_label"})
        return "average" in options and "pos_label" in options

    if is_refused(case.options):
        with pytest.raises(ValueError, match="takes no average"):
            score()
        return
    usual = score()
    for option in set(options_of(REGISTRY[case.metric])) - case.options.keys():
        other = {option: [2] if option == "labels" else OTHER_VALUES[option]}
        # On one label against the rest, all weights and levels are the same.
        has_no_part = task is ska.label_agreement and option in ("weights", "level")
        # As in scikit-learn, labels mean nothing to one positive label.
        has_no_part |= option == "labels" and case.singles_out_a_label
        if is_refused(case.options | other):
            with pytest.raises(ValueError, match=option):
                score(**other)
        elif not has_no_part:
            assert score(**other) != close(usual), option


def spoiled(call):
    """Inputs that each draw a message."""
    data = {name: x for name, x in call.arguments.items() if name in PER_ITEM}
    first, *others = data
    coded, fractions = data[first].copy(), data[first] + np.pi
    coded[:3] = -99
    yield {first: coded}
    yield {first: (fractions.T + np.linspace(0, 0.5, N_ITEMS)).T}
    frame = pd.DataFrame({"id": range(101, 101 + N_ITEMS), "a": DATA["y_score"]})
    yield {first: frame, **({"y2": None} if "y2" in data else {})}
    for name in others:
        yield {name: np.where((np.arange(N_ITEMS) == 0), np.nan, data[name].T).T}


@each_call(keep=takes_data)
def test_each_remedy_is_an_option_of_the_function(call):
    for changes in spoiled(call):
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                call(**changes)
            except ValueError as error:
                warnings.warn(str(error), stacklevel=1)
        said = " ".join(str(each.message) for each in caught)
        # Options inside brackets belong to the function named before them.
        said = re.sub(r"\w\([^)]*\)", "", said)
        for option in set(re.findall(r"\b(labels|missing|groups)=", said)):
            has_a_scale = not call.own or call.name.endswith(
                ("annotators", "rater_agreement")
            )
            takes_labels = "options" in call.parameters and has_a_scale
            assert option in call.parameters or (option == "labels" and takes_labels)
        for choice in re.findall(r"missing='(worst|drop)'", said):
            assert call(**changes, missing=choice)
