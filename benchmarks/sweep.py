"""Random calls of every function at every size: python -m benchmarks.sweep

Items, raters and labels are drawn on a log scale, so that every threshold between two
paths is crossed. A call may be refused, but any other exception is a fault, and so is
a warning from NumPy's arithmetic. Call n is the same on every machine.
"""

import argparse
import dis
import inspect
import sys
import time
import traceback
import warnings
from collections import Counter
from functools import cached_property, partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sklearn
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

import sk_agreement as ska
from sk_agreement._coefficients.base import Needs
from sk_agreement._data.scale import Beside
from sk_agreement._tasks import registry

PACKAGE = str(Path(ska.__file__).parent)
MOST_ITEMS, MOST_RATERS, MOST_LABELS = 40_000, 150, 400
# These keep the mean call to about 30 ms.
MOST_RATINGS, MOST_PAIRS, MOST_ROWS, MOST_IN_PAIRS = 100_000, 150_000, 60, 40
_WEIGHTS = "linear", "quadratic", "ordinal", "radical", "ratio", "circular", "bipolar"
OPTIONS = {
    "weights": (
        None,
        None,
        None,
        "linear",
        "quadratic",
        "quadratic",
        *_WEIGHTS,
        "masi",
    ),
    "level": ("nominal", "ordinal", "ordinal", "interval", "ratio", "jaccard", "masi"),
    "form": ("A,1", "C,1", "1,1", "A,k", "C,k", "1,k"),
    "average": ("binary", "micro", "macro", "macro", "weighted", "samples"),
    "chance_from": ("overlap", "overlap", "all"),
}
METHODS = (*["auto"] * 6, "percentile", "bca", "studentized", "analytic")
COEFFICIENTS = {k: x for k, x in registry._COEFFICIENTS.items() if isinstance(k, str)}


def share_alike(y_true, y_pred, sample_weight=None):
    return np.average(y_true == y_pred, weights=sample_weight)


class Echo(BaseEstimator):
    """A fitted model whose predictions are its input."""

    def predict(self, X):
        return X

    predict_proba = predict


class Study:
    """Simulated ratings and models, in a random design that suits the metric."""

    def __init__(self, rng, task):
        self.rng, self.task = rng, task
        self._choose_metric()
        self.gaps = self.pick((0, 0, 0.1, 0.5, "crowd"))
        if self.coefficient.needs is Needs.COMPLETE and self.sometimes(0.9):
            self.gaps = 0
        self._choose_sizes()
        self.container = self.pick(("array", "array", "frame", "long", "counted"))

    def __str__(self):
        shape = f"{self.n_items} x {self.n_raters}, {self.n_labels} {self.kind}"
        design = f"gaps {self.gaps}, {self.container}"
        return f"{self.task}, {self.name} {self.options}, {shape}, {design}"

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def sometimes(self, chance):
        return self.rng.random() < chance

    def on_log_scale(self, low, high):
        return int(np.exp(self.rng.uniform(np.log(low), np.log(max(high, low) + 1))))

    def _choose_metric(self):
        own = registry._COEFFICIENTS.get(getattr(ska, self.task))
        self.name = own.name if own else FIXED_METRIC.get(self.task)
        self.name = self.name or self.pick(list(COEFFICIENTS))
        parameters = inspect.signature(COEFFICIENTS[self.name]).parameters
        self.options = {x: self.pick(OPTIONS[x]) for x in OPTIONS if x in parameters}
        if self.task in ("optimal_cutpoints", "TunedCutpointsClassifierCV"):
            self.options = {"weights": self.pick(_WEIGHTS)}
        self.coefficient = COEFFICIENTS[self.name](**self.options)
        use = self.coefficient.use(None)
        self.takes_probabilities = use.beside is Beside.PROBABILITIES
        kinds = ["numbers", "numbers", "text"] + ["sets"] * use.sets
        if use.order and not (self.takes_probabilities or use.whole_scale):
            kinds += ["measurements"] * (self.task not in OF_LABELS)
        is_on_sets = {"jaccard", "masi", "samples"} & set(self.options.values())
        self.kind = "sets" if is_on_sets else self.pick(kinds)

    def _choose_sizes(self):
        self.has_model = self.task in OF_MODELS or (
            self.task in MAY_HAVE_A_MODEL
            and (self.takes_probabilities or self.sometimes(0.4))
        )
        fewest = 1 if self.has_model and self.task not in OF_PAIRS else 2
        most_raters = MOST_RATERS
        if self.task in OF_PAIRS and self.gaps != "crowd":
            most_raters = MOST_IN_PAIRS
        if self.task == "pairwise_agreement":  # Each pair gets an interval.
            most_raters = 12
        self.n_raters = self.on_log_scale(fewest, most_raters)
        takes_two = self.coefficient.needs is Needs.PAIR and not self.has_model
        if takes_two and self.task not in OF_PAIRS:
            self.n_raters = 2
        if self.task in ("optimal_cutpoints", "TunedCutpointsClassifierCV"):
            self.n_raters = 1
        most_labels = MOST_ROWS if self.task in OF_LABELS else MOST_LABELS
        self.n_labels = self.on_log_scale(1 if self.sometimes(0.05) else 2, most_labels)
        is_binary = self.options.get("average", "binary") == "binary"
        if hasattr(self.coefficient, "pos_label") and is_binary:
            self.n_labels = 2
        most = min(MOST_ITEMS, MOST_RATINGS // self.n_raters)
        if self.task in OF_PAIRS or self.name == "light":
            per_item = min(self.n_raters, 3) if self.gaps == "crowd" else self.n_raters
            most = min(most, MOST_PAIRS // per_item**2)
        if self.takes_probabilities or self.task in OF_LABELS:
            most = min(most, 3 * MOST_RATINGS // self.n_labels // self.n_raters)
        # A table of all pairs of measurements or of sets is slow.
        if self.kind == "sets" or (
            self.kind == "measurements"
            and self.coefficient.weights not in ("linear", "quadratic")
        ):
            most = min(most, 1500 // self.n_raters)
        # Many thresholds lie at the large end, which a log scale seldom reaches.
        least = self.pick((1, *[8] * 6, *[most // 3 + 1] * 3))
        self.n_items = self.on_log_scale(least, most)

    @cached_property
    def _truth(self):
        shares = 1 / np.arange(1, self.n_labels + 1) ** self.pick((0, 0, 1, 3))
        return self.rng.choice(
            self.n_labels, (self.n_items, 1), p=shares / shares.sum()
        )

    def rate(self, n_columns):
        shape = self.n_items, n_columns
        if self.kind == "measurements":
            noise = self.rng.normal(0, self.pick((1e-3, 0.3, 3)), shape)
            return 50 + self._truth + np.sin(np.arange(self.n_items))[:, None] + noise
        guess = self.rng.integers(self.n_labels, size=shape)
        is_right = self.rng.random(shape) < self.pick((0, 0.7, 0.7, 0.7, 0.95, 1))
        codes = np.where(is_right, self._truth, guess)
        if self.kind == "numbers":
            return codes + 1.0
        if self.kind == "text":
            return np.array(self.words, object)[codes]
        bits = (
            frozenset(b for b in range(9) if x >> b & 1) for x in range(self.n_labels)
        )
        return np.fromiter(bits, object)[codes]

    @property
    def words(self):
        return [f"grade {x}" for x in range(self.n_labels)]

    def table(self):
        table, luck = self.rate(self.n_raters), self.rng.random
        if self.gaps == "crowd":
            table[luck(table.shape).argsort(axis=1) >= 3] = np.nan
        elif self.gaps:
            table[luck(table.shape) < self.gaps] = np.nan
        if self.container == "long":
            item, rater = np.divmod(np.arange(table.size), self.n_raters)
            rows = {"item": item, "rater": rater, "rating": table.ravel()}
            return ska.RaterMatrix.from_long(rows)
        if self.container == "counted":
            return ska.RaterMatrix(table, frequency=1 + np.arange(self.n_items) % 3)
        return pd.DataFrame(table) if self.container == "frame" else table

    def model(self, refusing=False):
        if self.takes_probabilities:
            answers = self.rng.dirichlet(np.ones(self.n_labels), self.n_items)
        else:
            answers = self.rate(1)[:, 0]
        if refusing:
            answers[self.rng.random(self.n_items) < 0.1] = np.nan
        if self.takes_probabilities:
            return pd.DataFrame(answers, columns=self.scale)
        return answers

    @property
    def scale(self):
        return self.words if self.kind == "text" else range(1, self.n_labels + 1)

    @cached_property
    def metric_options(self):
        options, coefficient = dict(self.options), self.coefficient
        has_scale = self.kind in ("text", "numbers")
        needs_order = self.kind == "text" and coefficient.weights is not None
        if has_scale and (needs_order or self.sometimes(0.2)):
            options["labels"] = self.scale
        is_binary = options.get("average", "binary") == "binary"
        if hasattr(coefficient, "pos_label") and is_binary and self.kind == "text":
            options["pos_label"] = self.words[0]
        return options

    def keywords(self, function):
        """Random values for the options that this function has."""
        rng, n_items = self.rng, self.n_items
        clusters = rng.integers(self.on_log_scale(2, n_items), size=n_items)
        crossed = np.column_stack([clusters, rng.integers(4, size=n_items)])
        chances = {
            "groups": (0.3, crossed if self.sometimes(0.2) else clusters),
            "by": (0.3, rng.integers(3, size=n_items)),
            "sample_weight": (
                0.3,
                rng.lognormal(0, 1, n_items).round(self.pick((0, 6))),
            ),
            "method": (1, self.pick(METHODS)),
            "rater_effects": (0.06, self.pick(("random", "fixed"))),
            "missing": (0.3 * self.has_model, self.pick(("drop", "worst"))),
            "n_resamples": (1, self.pick((9, 40))),
            "random_state": (1, 0),
            "progress": (1, False),
        }
        parameters = inspect.signature(function).parameters
        return {
            name: value
            for name, (chance, value) in chances.items()
            if name in parameters and self.sometimes(chance)
        }


def _by_signature(study, function=None, **given):
    """Call a function with a random value for each of its parameters."""
    function = function or getattr(ska, study.task)
    parameters, keywords = (
        inspect.signature(function).parameters,
        study.keywords(function),
    )
    model = partial(study.model, "missing" in keywords)
    makers = {
        **dict.fromkeys(("y1", "y_true", "annotations", "ratings"), study.table),
        **dict.fromkeys(("ratings_a", "ratings_b", "pilot"), study.table),
        **dict.fromkeys(("y_pred", "y_pred_a", "y_pred_b", "y_proba"), model),
        "y2": lambda: model() if study.has_model else None,
        "predictions": lambda: {"a": model(), "b": model()},
        "gold": lambda: study.model(True) if study.sometimes(0.4) else None,
        "y_score": lambda: study.rng.normal(size=study.n_items).round(2),
        "metric": lambda: study.name,
        "metrics": lambda: [study.name],
        "paired": lambda: "groups" in keywords or study.sometimes(0.7),
        "width": lambda: 0.2,
        "epsilon": lambda: 0.2,
    }
    data = {name: make() for name, make in makers.items() if name in parameters}
    options = study.metric_options
    if "options" not in parameters:
        options = {name: x for name, x in options.items() if name in parameters}
    is_quick = study.n_items * study.n_raters**2 < 3000 and study.n_raters < 8
    takes_a_function = study.task in WITH_A_FUNCTION and not study.takes_probabilities
    if takes_a_function and is_quick and study.sometimes(0.2):
        options = {"greater_is_better": True} if "predictions" in parameters else {}
        data |= (
            {"metrics": [share_alike]} if "metrics" in data else {"metric": share_alike}
        )
    return function(**data | keywords | options | given)


def _report(study):
    if study.name != "krippendorff":
        return _by_signature(study)
    return _by_signature(study, metrics=None)


def _plan(study):
    if study.sometimes(0.9):
        return _by_signature(study)
    shares = study.rng.dirichlet(np.ones(min(max(study.n_labels, 2), 7)))
    how = {"width": 0.3, "expected": 0.6, "prevalence": shares, "n_resamples": 9}
    return ska.required_items(study.name, random_state=0, **how, **study.options)


def _scorer(study):
    with sklearn.config_context(enable_metadata_routing=True):
        metric = [study.name] if study.task == "agreement_scorers" else study.name
        scorer = getattr(ska, study.task)(metric, **study.metric_options)
        scorer = scorer[study.name] if isinstance(scorer, dict) else scorer
        answers, truth = study.model(), study.table()
        if study.task == "annotator_scorer":
            return scorer(Echo(), answers, None, annotations=truth)
        return scorer(Echo(), answers, truth)


def _icc_report(study):
    if study.sometimes(0.7) or study.kind == "text":
        return _by_signature(study)
    runs = [divmod(at, 2) for at in range(study.n_raters)]
    return ska.icc_report(ska.RaterMatrix(study.table(), raters=runs), replicates=True)


def _limits(study):
    scale = study.pick(("difference", "ratio", "percent"))
    return _by_signature(study, scale=scale, proportional_bias=study.sometimes(0.3))


def _classifier(study):
    model = ska.TunedCutpointsClassifierCV(Ridge(), cv=2, **study.metric_options)
    X = study.rng.normal(size=(study.n_items, 2))
    halves = [np.arange(at, study.n_items, 2) for at in (0, 1)]
    model.set_params(cv=[halves, halves[::-1]] if study.n_items > 3 else [])
    return model.fit(X, study.rate(1)[:, 0]).predict(X)


def _matrix(study):
    matrix = ska.RaterMatrix(study.table())
    part = matrix.select(raters=matrix.raters[::2])[::2]
    return repr(part), part.to_dataframe(), part.consensus()


def _stream(study):
    stream = ska.OnlineAgreement()
    stream.update_many(study.table())
    stream = ska.OnlineAgreement.from_dataframe((stream + stream).to_dataframe())
    return ska.bootstrap_ci(study.name, stream, n_resamples=9, **study.metric_options)


def _display(study):
    how = {"n_resamples": 9, **study.metric_options}
    try:
        if study.task == "AgreementDisplay":
            ska.AgreementDisplay.from_predictions(
                study.table(), metrics=[study.name], **how
            )
        elif study.task == "BlandAltmanDisplay":
            ska.BlandAltmanDisplay.from_predictions(study.table())
        elif study.task == "ResamplingDisplay":
            ska.ResamplingDisplay.from_result(
                ska.bootstrap_ci(study.name, study.table(), **how)
            )
        else:
            draw = ska.PairwiseAgreementDisplay.from_ratings
            draw(study.name, study.table(), **study.metric_options)
    finally:
        plt.close("all")


OF_PAIRS = (
    *("compare_to_annotators", "alt_test", "rater_agreement", "pairwise_agreement"),
    "PairwiseAgreementDisplay",
)
OF_LABELS = "label_agreement", "optimal_cutpoints", "TunedCutpointsClassifierCV"
OF_MODELS = (
    *("compare_to_annotators", "alt_test", "compare_models", "bootstrap_difference"),
    *("agreement_scorer", "agreement_scorers", "annotator_scorer", "soft_label_score"),
)
WITH_A_FUNCTION = (
    *("bootstrap_ci", "bootstrap_difference", "agreement_report"),
    *("compare_models", "compare_to_annotators"),
)
FUNCTIONS = [name for name in ska.__all__ if name.islower()]
MAY_HAVE_A_MODEL = {
    name
    for name in FUNCTIONS
    if "y2" in inspect.signature(getattr(ska, name)).parameters
} - {"limits_of_agreement"}
FIXED_METRIC = {
    **dict.fromkeys(("limits_of_agreement", "BlandAltmanDisplay"), "concordance"),
    **dict.fromkeys(("optimal_cutpoints", "TunedCutpointsClassifierCV"), "cohen"),
    "icc_report": "icc",
    "alt_test": "krippendorff",
    "item_agreement": "percent_agreement",
}
CALLS = dict.fromkeys(FUNCTIONS, _by_signature) | {
    **dict.fromkeys((name for name in FUNCTIONS if "scorer" in name), _scorer),
    **dict.fromkeys((name for name in ska.__all__ if "Display" in name), _display),
    "agreement_report": _report,
    "required_items": _plan,
    "icc_report": _icc_report,
    "limits_of_agreement": _limits,
    "TunedCutpointsClassifierCV": _classifier,
    "RaterMatrix": _matrix,
    "OnlineAgreement": _stream,
}
# The tasks that take any metric have the most paths, so they are drawn most often.
TASKS = [
    *CALLS,
    *(name for name in FUNCTIONS if not name.endswith("_score")),
    *WITH_A_FUNCTION * 5,
    *["compare_to_annotators"] * 5,
]


def _is_a_refusal(error):
    """Whether a `raise` statement of the library threw it."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    was_raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    is_ours = was_raised and code.co_filename.startswith(PACKAGE)
    return is_ours and isinstance(error, ValueError | TypeError)


def outcome(number):
    """Call `number`'s task; "ran", "refused" or what went wrong; and its seconds."""
    rng = np.random.default_rng(number)
    study = Study(rng, TASKS[rng.integers(len(TASKS))])
    began, result = time.perf_counter(), "ran"
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", RuntimeWarning)
        try:
            repr(CALLS[study.task](study))
        except Exception as error:
            result = "refused"
            if not _is_a_refusal(error):
                frames = traceback.extract_tb(error.__traceback__)
                ours = [x for x in frames if x.filename.startswith(PACKAGE)] or frames
                where = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}"
                result = f"{where}: {error!r} in call {number} ({study})"
    return study.task, result, time.perf_counter() - began


def _outcomes(numbers):
    plt.switch_backend("agg")
    return list(map(outcome, numbers))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first call's number")
    parser.add_argument("--calls", type=int, default=50_000)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.calls)
    parts = (
        delayed(_outcomes)(numbers[at : at + 100]) for at in range(0, len(numbers), 100)
    )
    counts, seconds = Counter(), Counter()
    for part in Parallel(arguments.jobs, return_as="generator")(parts):
        for task, result, taken in part:
            is_a_fault = result not in ("ran", "refused")
            if is_a_fault:
                print(result, flush=True)
            counts.update([(task, "failed" if is_a_fault else result)])
            seconds[task] += taken
    results = "ran", "refused", "failed"
    for task in CALLS:
        own = ", ".join(f"{counts[task, each]:,} {each}" for each in results)
        print(f"{task}: {own}, {seconds[task]:.0f} s")
    totals = {each: sum(counts[task, each] for task in CALLS) for each in results}
    print("In all:", ", ".join(f"{total:,} {each}" for each, total in totals.items()))
    sys.exit(bool(totals["failed"]))


if __name__ == "__main__":
    # Workers must import Study by name: Python 3.11 cannot pickle a cached_property.
    from benchmarks import sweep

    sweep.main()
