"""Seeded random jobs: task x metric x items x raters x labels x gaps x container.

This runs inside a process that has imported some commit's `sk_agreement`, so it uses
only public names.
"""

import time
import warnings
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import samples
from benchmarks.timing import peak_megabytes

# A metric's name and options, and whether it takes only two raters.
NOMINAL = [
    *((name, {}, False) for name in ("fleiss", "ac1", "krippendorff", "conger")),
    *((name, {}, False) for name in ("light", "percent_agreement")),
    *((name, {}, True) for name in ("cohen", "accuracy", "matthews")),
    *(("f1", {"average": average}, True) for average in ("macro", "weighted")),
]
ORDERED = [
    *(("krippendorff", {"level": x}, False) for x in ("ordinal", "interval")),
    *((name, {}, False) for name in ("icc", "kendall", "ac2")),
    *((name, {}, True) for name in ("pearson", "spearman", "concordance")),
    ("cohen", {"weights": "quadratic"}, True),
]
OF_A_TABLE = (
    *("score", "score", "bootstrap_ci", "bootstrap_ci", "analytic_ci", "clusters"),
    *("report by", "permutation_test", "label_agreement", "compare_agreement"),
)
OF_RATERS = "rater_agreement", "pairwise_agreement", "gold"
OF_MODELS = (
    *("prediction", "bootstrap_difference", "compare_models", "worst"),
    "compare_to_annotators",
)
OF_MEASUREMENTS = "icc_report", "limits_of_agreement"
# Keeps a run of a few hundred jobs to minutes.
MOST_RATINGS, MOST_PAIRS = 300_000, 1_000_000


class Job(NamedTuple):
    task: str
    metric: str
    options: dict
    n_items: int
    n_raters: int
    # 0 stands for continuous measurements.
    n_labels: int
    gaps: float
    container: str
    seed: int

    def __str__(self):
        metric = " ".join([self.metric, *self.options.values()])
        labels = f"{self.n_labels} labels" if self.n_labels else "measurements"
        shape = f"{self.n_items:,} x {self.n_raters}, {labels}, {self.gaps:.0%} gaps"
        return f"{self.task}, {metric}, {shape}, {self.container}"


def random_job(rng):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    task = pick(OF_A_TABLE + OF_RATERS + OF_MODELS + OF_MEASUREMENTS)
    entry = pick(NOMINAL + ORDERED)
    if task in OF_MEASUREMENTS:
        entry = "icc", {}, task == "limits_of_agreement"
    metric, options, takes_two = entry
    is_ordered = entry not in NOMINAL
    n_raters = pick((2, 3, 3, 5, 8, 20, 60, 200))
    if task in OF_MODELS:
        n_raters = pick((3, 5, 8) if task == "compare_to_annotators" else (1, 1, 3, 8))
    elif task in OF_RATERS:
        n_raters = pick((3, 5, 12, 40))
    elif takes_two:
        n_raters = 2
    n_labels = pick((2, 5, 7, 20, 0) if is_ordered else (2, 3, 6, 20, 100))
    if not n_labels and (task == "label_agreement" or metric == "ac2"):
        n_labels = 5
    gaps = 0 if metric == "kendall" or n_raters == 1 else pick((0, 0, 0.1, 0.4))
    most = min(MOST_RATINGS // n_raters, MOST_PAIRS // n_raters**2, 50_000)
    n_items = int(np.exp(rng.uniform(np.log(20), np.log(max(most, 60)))))
    containers = ["floats", "floats", "dataframe", "long frame", "lists"]
    if n_labels and not gaps:
        containers += ["integers"] * 2
    if not is_ordered and n_labels <= len(samples.WORDS):
        containers += ["pandas text", "categorical"]
    shape = n_items, n_raters, n_labels, gaps
    return Job(
        task, metric, options, *shape, pick(containers), int(rng.integers(2**31))
    )


def _watched():
    """Shapes that have been slow before, each with the most time over a release's."""
    ordinal = {"level": "ordinal"}
    for n_items in (150, 375):
        yield 1.5, ("bootstrap_ci", "conger", {}, n_items, 3000, 4, 0, "crowd")
        for task in ("prediction", "compare_models"):
            yield 1.5, (task, "spearman", {}, n_items, 1, 0, 0, "floats")
        yield 1.5, ("report by", "spearman", {}, 4 * n_items, 2, 0, 0, "floats")
    for metric in ("fleiss", "ac1", "krippendorff"):
        yield 1.5, ("score", metric, {}, 20_000, 8, 5, 0.2, "floats")
        yield 1.5, ("score", metric, {}, 3000, 200, 5, 0, "integers")
    for options in ({}, ordinal):
        yield 1.5, ("score", "krippendorff", options, 20, 2000, 5, 0.3, "floats")
        yield 1.5, ("score", "krippendorff", options, 100, 300, 5, 0, "integers")
    for n_items in (60, 600):
        yield 8, ("permutation_test", "icc", {}, n_items, 4, 0, 0.1, "floats")


WATCHED = [(Job(*shape, seed=0), target) for target, shape in _watched()]


def _contain(table, container, ska):
    """A function that hands the table over, which for a long frame has to read it."""
    if container == "long frame":
        is_rated = table == table
        is_rated[:, 0] = True  # so that every item has a row, in order
        item, rater = np.nonzero(is_rated)
        rows = pd.DataFrame({"item": item, "rater": rater, "rating": table[is_rated]})
        return partial(ska.RaterMatrix.from_long, rows)
    if container == "dataframe":
        data = pd.DataFrame(table)
    elif container == "lists":
        data = [[None if x != x else x for x in row] for row in table.tolist()]
    else:
        data = samples.CONTAINERS[container](table)
    return lambda: data


def _call(job, ska):
    rng, n_items = np.random.default_rng(job.seed), job.n_items
    if job.container == "crowd":
        crowd = samples.crowd(rng, 5 * n_items, job.n_raters, job.n_labels)
        matrix = ska.RaterMatrix.from_long(crowd)
        return lambda: ska.bootstrap_ci(job.metric, matrix, random_state=0)
    if job.n_labels:
        table = samples.ratings(rng, n_items, job.n_raters + 3, job.n_labels)
    else:
        table = samples.measurements(rng, n_items, job.n_raters + 3)
    models, table = list(table.T[:3].copy()), table[:, 3:]
    if job.gaps:
        table = np.where(rng.random(table.shape) < job.gaps, np.nan, table)
    refusing = np.where(rng.random(n_items) < 0.05, np.nan, models[0])
    if job.container in ("pandas text", "categorical"):
        models = [samples.WORDS[own] for own in models]
        refusing = np.where(refusing == refusing, models[0].astype(object), None)
    data = _contain(table, job.container, ska)
    other = _contain(np.roll(table, 1, axis=1), job.container, ska)

    metric, options, named = job.metric, job.options, dict(enumerate(models))
    quick = {"random_state": 0, "progress": False}
    how, part = options | quick, np.arange(n_items) % 4
    calls = {
        "score": lambda: ska.agreement_report(
            data(), metrics=[metric], method=None, **options
        ),
        "bootstrap_ci": lambda: ska.bootstrap_ci(metric, data(), **how),
        "analytic_ci": lambda: ska.analytic_ci(metric, data(), **options),
        "clusters": lambda: ska.bootstrap_ci(
            metric, data(), groups=np.arange(n_items) // 4, **how
        ),
        "report by": lambda: ska.agreement_report(
            data(), metrics=[metric], by=part, **how
        ),
        "permutation_test": lambda: ska.permutation_test(
            metric, data(), n_resamples=199, **how
        ),
        "label_agreement": lambda: ska.label_agreement(metric, data(), **quick),
        "compare_agreement": lambda: ska.compare_agreement(
            metric, data(), other(), paired=True, **how
        ),
        "rater_agreement": lambda: ska.rater_agreement(metric, data(), **how),
        "gold": lambda: ska.rater_agreement(metric, data(), gold=refusing, **how),
        "pairwise_agreement": lambda: ska.pairwise_agreement(metric, data(), **options),
        "prediction": lambda: ska.bootstrap_ci(metric, data(), models[0], **how),
        "bootstrap_difference": lambda: ska.bootstrap_difference(
            metric, data(), *models[:2], **how
        ),
        "compare_models": lambda: ska.compare_models(
            data(), named, metric=metric, **how
        ),
        "worst": lambda: ska.compare_models(
            data(), {"m": refusing}, metric=metric, missing="worst", **how
        ),
        "compare_to_annotators": lambda: ska.compare_to_annotators(
            data(), named, metric=metric, **how
        ),
        "icc_report": lambda: ska.icc_report(data(), **quick),
        "limits_of_agreement": lambda: ska.limits_of_agreement(data()),
    }
    functions = {
        "fleiss": ska.fleiss_kappa_score,
        "ac1": ska.gwet_ac1_score,
        "krippendorff": ska.krippendorff_alpha_score,
        "cohen": ska.cohen_kappa_score,
        "icc": ska.intraclass_correlation_score,
    }
    if job.task == "score" and metric in functions:
        return lambda: functions[metric](data(), **options)
    return calls[job.task]


def _numbers(result):
    """By each row's key: its score, and its limits or NaN."""
    if isinstance(result, float):
        return {None: (result, np.nan, np.nan)}
    if not isinstance(result, Mapping):
        limits = (getattr(result, name, np.nan) for name in ("ci_lower", "ci_upper"))
        return {None: (result.score, *limits)}
    columns = [
        result.column(name) if name in result.columns else [np.nan] * len(result)
        for name in ("score", "ci_lower", "ci_upper")
    ]
    return dict(zip(result, zip(*columns, strict=True), strict=True))


def measure(job, patience):
    """The job's best time within about `patience` seconds, and its numbers or None."""
    import sk_agreement as ska  # Only now is it known which commit's this is.

    call, best = _call(job, ska), np.inf
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        while (start := time.perf_counter()) < began + patience or best == np.inf:
            try:
                result = call()
            except (ValueError, TypeError):
                return np.nan, None
            best = min(best, time.perf_counter() - start)
    return best, _numbers(result)


def megabytes(job):
    import sk_agreement as ska

    with warnings.catch_warnings(action="ignore"):
        return peak_megabytes(_call(job, ska))
