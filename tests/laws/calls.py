"""A call of every public function, so that laws can run over their signatures."""

import inspect
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from numbers import Real

import numpy as np
import pytest
import sklearn

import sk_agreement as ska
from tests.laws.cases import QUICK, share_right
from tests.support import Echo, simulate

N_ITEMS = 60
PER_ITEM = {
    *("y1", "y2", "y_true", "y_pred", "y_pred_a", "y_pred_b", "y_score", "y_proba"),
    *("annotations", "predictions", "ratings", "ratings_a", "ratings_b", "pilot"),
    *("sample_weight", "groups", "by", "gold"),
}
OPTIONAL = ("sample_weight", "groups", "by", "gold")
FUNCTIONS = {name: getattr(ska, name) for name in ska.__all__ if name.islower()}
# These also run with a function of the user's own as the metric.
WITH_BLACK_BOX = ("agreement_report", "bootstrap_ci", "bootstrap_difference")
WITH_BLACK_BOX += ("compare_models", "compare_to_annotators")


def _data():
    rng = np.random.default_rng(7)
    table = simulate(rng, N_ITEMS, 9, n_labels=4, accuracy=0.6)
    table[:, 3] = np.where(np.arange(N_ITEMS) % 2, table[:, 3], 1)  # A careless rater.
    panel, first, second = table[:, :4], table[:, 4], table[:, 5]
    return {
        **dict.fromkeys(("annotations", "ratings", "ratings_a", "pilot"), panel),
        **dict.fromkeys(("y1", "y_true"), panel[:, 0]),
        **dict.fromkeys(("y2", "y_pred", "y_pred_a", "predictions"), first),
        "y_pred_b": second,
        "gold": np.where(np.arange(N_ITEMS) % 5, second, np.nan),
        "ratings_b": table[:, 6:],
        "y_score": first + rng.normal(0, 0.5, N_ITEMS),
        "y_proba": 0.6 * np.eye(4)[first.astype(int) - 1] + 0.1,
        "sample_weight": rng.uniform(0.1, 3, N_ITEMS),
        "groups": np.arange(N_ITEMS) // 4,
        "by": np.arange(N_ITEMS) // 30,
    }


DATA = _data()
_OTHERS = {
    **QUICK,
    "metric": "krippendorff",
    "epsilon": 0.2,
    "min_items": 10,
    "paired": True,
    "width": 0.1,
}


class Call:
    def __init__(self, name, **own):
        self.name, self.own, self.function = name, own, FUNCTIONS[name]
        self.parameters = inspect.signature(self.function).parameters

    def __str__(self):
        return "-".join([self.name, *self.own])

    @property
    def arguments(self):
        """The data and options that it needs."""
        given = {
            name: value
            for name, value in (DATA | _OTHERS).items()
            if name in self.parameters and name not in OPTIONAL
        }
        if self.name == "label_agreement":
            given["y2"] = DATA["y_pred_b"]
        if "metrics" in self.parameters:
            given["metrics"] = ["krippendorff"]
        return given | self.own

    def __call__(self, **changes):
        """The numbers in its result."""
        with sklearn.config_context(enable_metadata_routing=True):
            result = self.function(**self.arguments | changes)
            if "scorer" in self.name:
                (scorer,) = result.values() if isinstance(result, dict) else [result]
                beside = {"annotations": DATA["annotations"]}
                beside = beside if self.name == "annotator_scorer" else {}
                result = scorer(Echo(), DATA["y2"] + 0.25, DATA["y1"], **beside)
        return list(numbers_in(result))


def numbers_in(result):
    if isinstance(result, ska.PermutationResult):
        yield from (result.score, result.pvalue, *result.null_distribution[:5])
    elif isinstance(result, ska.AgreementTable):
        results = set(result.columns) - {*result.key_columns, "raters"}
        yield from numbers_in([result.column(name) for name in sorted(results)])
        yield from numbers_in(getattr(result, "pairs", ()))
        yield float("lower is better" in result.title)
    elif is_dataclass(result):
        yield from numbers_in(
            [getattr(result, f.name) for f in fields(result) if f.compare]
        )
    elif isinstance(result, list | tuple | np.ndarray | Mapping):
        for part in result.values() if isinstance(result, Mapping) else result:
            yield from numbers_in(part)
    elif isinstance(result, Real):
        yield float(result)


def _with_black_box(name):
    if name == "agreement_report":
        return Call(name, metrics=[share_right])
    direction = {"greater_is_better": True} if name == "compare_models" else {}
    return Call(name, metric=share_right, **direction)


CALLS = [
    *map(Call, FUNCTIONS),
    *map(_with_black_box, WITH_BLACK_BOX),
    Call("rater_agreement", gold=np.roll(DATA["gold"], 1)),
]


def each_call(*having, keep=lambda call: True):
    """The public functions that take all of these arguments."""
    calls = [c for c in CALLS if set(having) <= c.parameters.keys() and keep(c)]
    return pytest.mark.parametrize("call", calls, ids=str)


def takes_data(call):
    return not PER_ITEM.isdisjoint(call.parameters)
