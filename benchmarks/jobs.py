"""Each job's time and memory, and how its time grows with each of its dimensions"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    peak_megabytes,
    print_header,
    print_row,
    timed,
    verdict,
)

MOST_MEGABYTES = 600


class Shape(NamedTuple):
    items: int = 7000
    raters: int = 6
    labels: int = 7
    clusters: int = 90
    by: int = 4
    models: int = 4


class Study:
    """Simulated input of one shape, made when a job first asks for it."""

    def __init__(self, seed, shape):
        self.rng, self.shape = np.random.default_rng(seed), shape
        self.groups = self.rng.integers(shape.clusters, size=shape.items)
        self.by = self.rng.integers(shape.by, size=shape.items)

    @cached_property
    def _table(self):
        n_items, n_raters, n_labels, *_, n_models = self.shape
        return samples.ratings(self.rng, n_items, n_raters + n_models, n_labels)

    @cached_property
    def full(self):
        return self._table[:, : self.shape.raters].copy()

    @cached_property
    def models(self):
        return dict(enumerate(self._table.T[self.shape.raters :].copy()))

    @cached_property
    def pair(self):
        return self.full[:, 0].copy(), self.models[0]

    @cached_property
    def panel(self):
        return np.where(self.rng.random(self.full.shape) < 0.2, np.nan, self.full)

    @cached_property
    def values(self):
        return 50 + self.panel + self.rng.normal(size=self.panel.shape)

    @cached_property
    def runs(self):
        raters = [divmod(at, 2) for at in range(self.shape.raters)]
        return ska.RaterMatrix(self.values, raters=raters)

    @cached_property
    def scores(self):
        return self.models[0] + self.rng.normal(size=self.shape.items)

    @cached_property
    def refusing(self):
        return np.where(self.rng.random(self.shape.items) < 0.1, np.nan, self.models[0])

    @cached_property
    def proba(self):
        return self.rng.dirichlet([1] * self.shape.labels, self.shape.items)

    @cached_property
    def tags(self):
        size = 2, self.shape.items, self.shape.labels
        return self.rng.random(size) < 2 / self.shape.labels

    @cached_property
    def crowd(self):
        return samples.crowd(self.rng, 5 * self.shape.items, self.shape.raters)

    @cached_property
    def spans(self):
        return samples.spans(self.rng, 10 * self.shape.items)


def _spans(study):
    options = {"rating": ["start", "end", "tag"], "duplicates": "set"}
    return ska.RaterMatrix.from_long(study.spans, **options)


def _crowd(study):
    return ska.RaterMatrix.from_long(study.crowd)


USUAL, CROWD = Shape(), Shape(items=20_000, raters=5000)
PER_CLASS = ["precision", "recall", "f1"]
interval, alpha = ska.bootstrap_ci, ska.krippendorff_alpha_score

# Each job's name, its shape, the dimensions that it has besides the items, and itself.
JOBS = [
    (
        "Cohen, many labels",
        Shape(20_000, 2, 5000),
        "labels",
        lambda s: ska.cohen_kappa_score(*s.pair),
    ),
    (
        "Ordinal alpha of measurements",
        Shape(30_000, 3),
        "raters",
        lambda s: alpha(s.values, level="ordinal"),
    ),
    (
        "Conger's interval, clustered",
        USUAL,
        "raters labels clusters",
        lambda s: interval("conger", s.panel, groups=s.groups),
    ),
    (
        "Alpha's interval, new raters",
        USUAL,
        "raters labels",
        lambda s: interval("krippendorff", s.panel, rater_effects="random"),
    ),
    (
        "Alpha's interval, weighted",
        USUAL,
        "raters labels",
        lambda s: interval(
            "krippendorff", s.panel, sample_weight=np.exp(s.scores / s.shape.labels)
        ),
    ),
    (
        "Light's interval",
        Shape(3000, 8),
        "raters labels",
        lambda s: interval("light", s.panel),
    ),
    (
        "Macro F1's interval",
        USUAL,
        "labels",
        lambda s: interval("f1", *s.pair, average="macro"),
    ),
    (
        "Spearman's interval",
        USUAL,
        "raters",
        lambda s: interval("spearman", s.panel, s.scores),
    ),
    (
        "A function's interval",
        USUAL,
        "",
        lambda s: interval(lambda x, y: np.abs(x - y).mean(), s.pair[0], s.scores),
    ),
    (
        "A function of scikit-learn's, its interval",
        USUAL,
        "",
        lambda s: interval(mean_squared_error, s.pair[0], s.scores),
    ),
    (
        "Soft labels' interval",
        USUAL,
        "raters labels",
        lambda s: interval("soft_label", s.panel, s.proba, weights="linear"),
    ),
    (
        "F1's interval, tags",
        USUAL,
        "labels",
        lambda s: interval("f1", *s.tags, average="micro"),
    ),
    (
        "Ordinal alpha's interval, refusals",
        USUAL,
        "raters labels",
        lambda s: interval(
            "krippendorff", s.full, s.refusing, level="ordinal", missing="worst"
        ),
    ),
    (
        "permutation_test",
        USUAL,
        "raters labels",
        lambda s: ska.permutation_test("fleiss", s.panel),
    ),
    (
        "agreement_report",
        USUAL,
        "raters labels clusters by",
        lambda s: ska.agreement_report(
            s.panel, level="ordinal", by=s.by, groups=s.groups
        ),
    ),
    (
        "compare_models",
        USUAL,
        "raters labels clusters by models",
        lambda s: ska.compare_models(s.panel, s.models, by=s.by, groups=s.groups),
    ),
    (
        "compare_models, four metrics",
        USUAL,
        "labels models",
        lambda s: ska.compare_models(
            s.pair[0], s.models, metric=["cohen", *PER_CLASS], average="macro"
        ),
    ),
    (
        "compare_to_annotators",
        USUAL,
        "raters labels clusters by models",
        lambda s: ska.compare_to_annotators(
            s.panel, s.models, by=s.by, groups=s.groups
        ),
    ),
    (
        "compare_agreement",
        USUAL,
        "raters labels clusters",
        lambda s: ska.compare_agreement(
            "fleiss", s.panel, s.full, paired=True, groups=s.groups
        ),
    ),
    (
        "alt_test",
        USUAL,
        "raters labels clusters by models",
        lambda s: ska.alt_test(
            s.panel, s.models, epsilon=0.1, by=s.by, groups=s.groups
        ),
    ),
    (
        "label_agreement",
        USUAL,
        "labels by",
        lambda s: ska.label_agreement(PER_CLASS, *s.pair, by=s.by),
    ),
    (
        "label_agreement, spans by tag",
        Shape(1000),
        "",
        lambda s: ska.label_agreement(
            "specific_agreement", _spans(s), key=lambda span: span[2]
        ),
    ),
    (
        "rater_agreement",
        USUAL,
        "raters labels clusters",
        lambda s: ska.rater_agreement("cohen", s.panel, groups=s.groups),
    ),
    (
        "pairwise_agreement, intervals",
        USUAL,
        "raters labels",
        lambda s: ska.pairwise_agreement("cohen", s.panel, method="auto"),
    ),
    (
        "optimal_cutpoints",
        USUAL,
        "labels",
        lambda s: ska.optimal_cutpoints(s.pair[0], s.scores),
    ),
    (
        "TunedCutpointsClassifierCV",
        USUAL,
        "labels",
        lambda s: ska.TunedCutpointsClassifierCV(Ridge()).fit(
            s.scores[:, None], s.pair[0]
        ),
    ),
    (
        "icc_report",
        USUAL,
        "raters clusters",
        lambda s: ska.icc_report(s.values, groups=s.groups),
    ),
    (
        "icc_report, replicates",
        USUAL,
        "raters",
        lambda s: ska.icc_report(s.runs, replicates=True),
    ),
    (
        "limits_of_agreement, repeats",
        USUAL,
        "clusters",
        lambda s: ska.limits_of_agreement(
            s.values[:, :2], groups=s.groups, scale="ratio", proportional_bias=True
        ),
    ),
    (
        "required_items",
        USUAL,
        "raters labels",
        lambda s: ska.required_items("fleiss", s.panel, width=0.1),
    ),
    ("A crowd's report", CROWD, "raters", lambda s: ska.agreement_report(_crowd(s))),
    (
        "A crowd's ICC(A,1), with its interval",
        CROWD,
        "",
        lambda s: interval("icc", _crowd(s)),
    ),
    (
        "A crowd's ICC(C,1), with its interval",
        CROWD,
        "",
        lambda s: interval("icc", _crowd(s), form="C,1"),
    ),
    (
        "Specific agreement of spans",
        Shape(10_000),
        "",
        lambda s: ska.specific_agreement_score(_spans(s)),
    ),
]


def seconds(job, study):
    job(study)  # This makes its input.
    return timed(lambda: job(study))[1]


def run(seed, only):
    print(f"Most jobs have {USUAL}.")
    print("Memory is at ten times the items. The rest are multiples of the time.\n")
    print_header("Work", "Time", "Peak MB", *(f"10x {x}" for x in Shape._fields), "")
    for work, shape, dimensions, job in JOBS:
        if only not in work:
            continue
        unit, growth = seconds(job, Study(seed, shape)), {}
        for name in (*dimensions.split(), "items"):
            study = Study(seed, shape._replace(**{name: 10 * getattr(shape, name)}))
            growth[name] = f"{seconds(job, study) / unit:.1f}x"
        peak = peak_megabytes(lambda: job(study))  # noqa: B023
        cells = (growth.get(name, "") for name in Shape._fields)
        print_row(
            work, duration(unit), f"{peak:.0f}", *cells, verdict(peak < MOST_MEGABYTES)
        )
