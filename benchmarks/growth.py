"""Every task at ten times the usual size along each dimension, within 4 GB"""

import resource
import time
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import duration, print_header, print_row

MEMORY_CAP = 4 * 2**30


class Shape(NamedTuple):
    items: int = 7000
    raters: int = 6
    labels: int = 7
    clusters: int = 90
    by: int = 4
    models: int = 4


class Study:
    def __init__(self, rng, shape):
        n_items = shape.items
        table = samples.ratings(rng, n_items, shape.raters + shape.models, shape.labels)
        self.full, self.models = (
            table[:, : shape.raters],
            dict(enumerate(table.T[shape.raters :])),
        )
        self.panel = np.where(rng.random(self.full.shape) < 0.2, np.nan, self.full)
        self.values = self.panel + rng.normal(size=self.panel.shape)
        self.truth, self.guess = self.full[:, 0], self.models[0]
        self.scores = self.guess + rng.normal(size=n_items)
        self.proba = rng.dirichlet([1] * shape.labels, n_items)
        self.tags = rng.random((2, n_items, shape.labels)) < 2 / shape.labels
        self.groups, self.by = (
            rng.integers(n, size=n_items) for n in (shape.clusters, shape.by)
        )


# Each job, and the dimensions besides the items that it has.
JOBS = {
    "bootstrap_ci, clustered": (
        "raters labels clusters",
        lambda s: ska.bootstrap_ci("conger", s.panel, groups=s.groups),
    ),
    "bootstrap_ci, new raters": (
        "raters labels",
        lambda s: ska.bootstrap_ci("krippendorff", s.panel, rater_effects="random"),
    ),
    "bootstrap_ci, Light": (
        "raters labels",
        lambda s: ska.bootstrap_ci("light", s.panel),
    ),
    "bootstrap_ci, macro F1": (
        "labels",
        lambda s: ska.bootstrap_ci("f1", s.truth, s.guess, average="macro"),
    ),
    "bootstrap_ci, Spearman": (
        "raters",
        lambda s: ska.bootstrap_ci("spearman", s.panel, s.scores),
    ),
    "permutation_test": (
        "raters labels",
        lambda s: ska.permutation_test("fleiss", s.panel),
    ),
    "agreement_report": (
        "raters labels clusters by",
        lambda s: ska.agreement_report(
            s.panel, level="ordinal", by=s.by, groups=s.groups
        ),
    ),
    "compare_models": (
        "raters labels clusters by models",
        lambda s: ska.compare_models(s.panel, s.models, by=s.by, groups=s.groups),
    ),
    "compare_to_annotators": (
        "raters labels clusters by models",
        lambda s: ska.compare_to_annotators(
            s.panel, s.models, by=s.by, groups=s.groups
        ),
    ),
    "compare_agreement": (
        "raters labels clusters",
        lambda s: ska.compare_agreement(
            "fleiss", s.panel, s.full, paired=True, groups=s.groups
        ),
    ),
    "alt_test": (
        "raters labels clusters models",
        lambda s: ska.alt_test(s.panel, s.models, epsilon=0.1, groups=s.groups),
    ),
    "soft_label, interval": (
        "raters labels",
        lambda s: ska.bootstrap_ci("soft_label", s.panel, s.proba, weights="linear"),
    ),
    "specific_agreement, tags": (
        "labels",
        lambda s: ska.bootstrap_ci("specific_agreement", *s.tags),
    ),
    "optimal_cutpoints": ("labels", lambda s: ska.optimal_cutpoints(s.truth, s.scores)),
    "TunedCutpointsClassifierCV": (
        "labels",
        lambda s: ska.TunedCutpointsClassifierCV(Ridge()).fit(
            s.scores[:, None], s.truth
        ),
    ),
    "icc_report": (
        "raters clusters",
        lambda s: ska.icc_report(s.values, groups=s.groups),
    ),
    "limits_of_agreement": (
        "clusters",
        lambda s: ska.limits_of_agreement(s.values[:, :2], groups=s.groups),
    ),
    "label_agreement": (
        "raters labels",
        lambda s: ska.label_agreement("fleiss", s.panel, s.guess),
    ),
    "rater_agreement": (
        "raters labels clusters",
        lambda s: ska.rater_agreement("cohen", s.panel, groups=s.groups),
    ),
    "pairwise_agreement": (
        "raters labels",
        lambda s: ska.pairwise_agreement("cohen", s.panel),
    ),
    "required_items": (
        "raters labels",
        lambda s: ska.required_items("fleiss", s.panel, width=0.1),
    ),
}


def seconds(job, study):
    start = time.perf_counter()
    job(study)
    return time.perf_counter() - start


def run(seed, only):
    rng, usual = np.random.default_rng(seed), Shape()
    base = Study(rng, usual)
    larger = {
        name: Study(rng, usual._replace(**{name: 10 * size}))
        for name, size in usual._asdict().items()
    }
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, before[1]))
    print(f"Usual: {usual}. The other columns are multiples of its time.\n")
    print_header("Work", "Usual", *larger)
    for work, (dimensions, job) in JOBS.items():
        if only in work:
            unit = min(seconds(job, base) for _ in range(2))
            grown = (
                f"{seconds(job, study) / unit:.1f}x"
                if name in f"items {dimensions}".split()
                else ""
                for name, study in larger.items()
            )
            print_row(work, duration(unit), *grown)
    resource.setrlimit(resource.RLIMIT_DATA, before)
