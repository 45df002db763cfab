"""Designs that real studies have, for the coverage study."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np

import sk_agreement as ska
from benchmarks import model_populations
from benchmarks.model_populations import Classes
from benchmarks.panel_populations import Panel
from benchmarks.populations import SCORE_ONLY, estimate


def _limits(row):
    return [row["score"], row["ci_lower"], row["ci_upper"]]


def _grades(rng, shape, agreement, middle, spread, ends):
    errors = np.sqrt(1 - agreement) * rng.normal(size=shape)
    latent = np.sqrt(agreement) * rng.normal(size=(shape[0], 1)) + errors
    return np.rint(middle + spread * latent).clip(*ends)


@dataclass(frozen=True)
class PartOfAScale:
    """Grades from 6 to 9, but for `slips` that land anywhere from 1 to 10.

    The scale is declared, or else another `by` group uses all of it.
    """

    family: str
    metric: str
    options: dict
    n_raters: int
    agreement: float
    n_items: int
    slips: float = 0.0
    in_a_group: bool = False
    models, against_humans = (), False

    def __str__(self):
        parts = [self.metric, *self.options.values(), "6-9 of 1-10", self.agreement]
        parts.append(f"{self.n_items} x {self.n_raters}")
        parts += [f"{self.slips:.0%} slips"] * bool(self.slips)
        return ", ".join(map(str, parts + ["in a group"] * self.in_a_group))

    def draw(self, rng, n_items=None):
        shape = n_items or self.n_items, self.n_raters
        table = _grades(rng, shape, self.agreement, 7.5, 0.8, (6, 9))
        table = np.where(
            rng.random(shape) < self.slips, rng.integers(1, 11, shape), table
        )
        return table, _grades(rng, (100, self.n_raters), 0.7, 5.5, 2.5, (1, 10))

    def estimate(self, sample, **how):
        if not self.in_a_group:
            options = self.options | {"labels": range(1, 11)} | how
            return estimate(self.metric, sample[0], [], False, options)
        report = ska.agreement_report(
            np.vstack(sample),
            metrics={"it": self.metric},
            by=np.repeat([0, 1], list(map(len, sample))),
            **self.options | {"rater_effects": "fixed"} | how,
        )
        return _limits(report[0, "it"])

    def truth(self):
        sample = self.draw(np.random.default_rng(0), 1_000_000)
        return self.estimate(sample, **SCORE_ONLY)[0]


@dataclass(frozen=True)
class Overlapping(Classes):
    """Two models that give the same answer on a share of the items."""

    shared: float = 0.0

    def __call__(self, rng, n_items, skills):
        truth, (first, second) = super().__call__(rng, n_items, skills)
        return truth, [
            first,
            np.where(rng.random(n_items) < self.shared, first, second),
        ]


@dataclass(frozen=True)
class Uneven:
    """Items of variance 1, errors of variance 0.16, and raters who share out the work.

    The raters are the same in every sample, unless they are `new`.
    """

    family: str
    design: str
    n_items: int
    n_raters: int
    # Which raters are biased, and so that their variance is 0.3.
    biased: str = "all"
    of_the_sem: bool = False
    new: bool = False
    models, against_humans = (), False

    def __str__(self):
        parts = ["SEM" if self.of_the_sem else "icc", self.design]
        parts += [f"{self.n_items} x {self.n_raters}", f"{self.biased} biased"]
        return ", ".join(parts + ["new raters"] * self.new)

    def _biases(self, rng):
        if self.new:
            return rng.normal(0, 0.3**0.5, self.n_raters)
        turn = np.arange(self.n_raters)
        biases = {
            "all": turn,
            "the first": turn == 0,
            "the others": (turn > 0) * (-1) ** turn,
            "each centre's": turn % 3,
        }[self.biased]
        return biases * 0.3**0.5 / np.std(biases, ddof=1)

    def _rated(self, rng, values):
        item, rater = np.indices(values.shape)
        n_items, n_raters = values.shape
        if self.design == "complete":
            return True
        if self.design == "centres":  # Each has three raters, of whom two see an item.
            resting = rng.integers(3, size=(n_items, 1))
            return (rater // 3 == item % (n_raters // 3)) & (rater % 3 != resting)
        others = {
            "others on a subsample": item < n_items // 10,
            "one other for each item": rater == 1 + item % (n_raters - 1),
            "top quarter retested": values[:, :1] > np.quantile(values[:, 0], 0.75),
        }
        return (rater == 0) | others[self.design]

    def draw(self, rng):
        errors = rng.normal(0, 0.4, (self.n_items, self.n_raters))
        values = rng.normal(size=(self.n_items, 1)) + self._biases(rng) + errors
        return np.where(self._rated(rng, values), values, np.nan)

    def estimate(self, table, **how):
        how |= {"rater_effects": "random" if self.new else "fixed"}
        if not self.of_the_sem:
            return estimate("icc", table, [], False, how)
        row = ska.icc_report(table, **how | {"n_resamples": 20})["A,1"]
        return [row["sem"], row["sem_lower"], row["sem_upper"]]

    def truth(self):
        of_raters = 0.3
        if self.design == "centres":  # Raters are compared only within their centre.
            of_raters = np.var(self._biases(None)[:3], ddof=1)
        noise = of_raters + 0.16
        return noise**0.5 if self.of_the_sem else 1 / (1 + noise)


@dataclass(frozen=True)
class Crowd(Panel):
    """Three workers rate each item. Their workloads fall as rank ** -skew."""

    skew: float = 0.0
    continuous_model: bool = False

    def __str__(self):
        row = "difference" if self.against_humans else "score"
        parts = [super().__str__(), f"skew {self.skew}", row]
        return ", ".join(parts + ["continuous"] * self.continuous_model)

    def draw(self, rng, n_items=None):
        ratings, model, arguments = super().draw(rng, n_items)
        # Only the busier workers are scored, so they must not be the more lenient ones.
        rank = 1 + np.random.default_rng(0).permutation(self.n_raters)
        workloads = rank**-self.skew
        keys = rng.exponential(size=ratings.shape) / workloads
        ratings[keys > np.sort(keys, axis=1)[:, 2:3]] = np.nan
        jitter = self.continuous_model * rng.uniform(-0.5, 0.5, len(model))
        return ratings, model + jitter, arguments

    def estimate(self, sample, **how):
        if self.against_humans:
            return super().estimate(sample, **how)
        table = ska.compare_to_annotators(
            *sample[:2], metric=self.metric, **self.options, **how
        )
        return _limits(table["model"])


_ON_GRADES = [
    ("cohen", {"weights": "quadratic"}, 2),
    ("krippendorff", {"level": "interval"}, 3),
    ("cohen", {"weights": "linear"}, 2),
    ("krippendorff", {"level": "ordinal"}, 3),
    ("icc", {}, 4),
]
_IN_CROWDS = [("cohen", {"weights": "quadratic"}), ("cohen", {}), ("spearman", {})]
_OF_CLASSIFIERS = [
    ("accuracy", {}, Overlapping(5, 1.0, 0.6)),
    ("cohen", {}, Overlapping(2, 3.0)),
    ("cohen", {}, Overlapping(5, 1.0, 0.3)),
    ("f1", {}, Overlapping(2, 2.0, 0.3)),
    ("f1", {"average": "macro"}, Overlapping(4, 0.5, 0.5)),
]


def _parts_of_a_scale(family, **more):
    designs = product((0.0, 0.4, 0.7, 0.9), (40, 100, 400))
    return [
        PartOfAScale(family, *metric, *design, **more)
        for design, metric in zip(designs, cycle(_ON_GRADES))
    ]


def _clustered(family, skills):
    return [
        model_populations.Setting(family, metric, source, n, skills, own, n_clusters=20)
        for (metric, own, source), n in product(_OF_CLASSIFIERS, (400, 1000))
    ]


def _crowds(family, designs):
    return [
        Crowd(family, *metric, n, k, noise, skew=skew, against_humans=is_difference)
        for (metric, (n, k, skew), is_difference), noise in zip(
            product(_IN_CROWDS, designs, (False, True)), cycle((0.6, 0.3, 0.9))
        )
    ]


def settings():
    return [
        *_parts_of_a_scale("part of a declared scale"),
        *_parts_of_a_scale("part of a declared scale, slips", slips=0.02),
        *_parts_of_a_scale("by groups with different ranges", in_a_group=True),
        *_clustered("clustered differences", (0.85, 0.73)),
        *_clustered("clustered differences, equal models", (0.8, 0.8)),
        *(
            Uneven(f"ICC, a main rater among {k}", design, n, k, biased)
            for (k, n), design, biased in product(
                [(3, 200), (10, 300), (60, 400)],
                ("others on a subsample", "one other for each item"),
                ("the first", "the others", "all"),
            )
        ),
        *(
            Uneven("ICC, high scorers retested", "top quarter retested", n, k)
            for n, k in product((120, 400), (2, 3))
        ),
        *(
            Uneven(
                "ICC, centres with their own raters", "centres", n, k, "each centre's"
            )
            for n, k in product((90, 300), (6, 15, 45))
        ),
        *(
            Uneven("SEM, new raters", "complete", n, k, of_the_sem=True, new=True)
            for n, k in product((20, 80), (3, 5, 10))
        ),
        *_crowds("large crowds", [(1800, 25, 0.0), (1000, 15, 0.0)]),
        *(
            Crowd(
                "large crowds, a continuous model",
                metric,
                {},
                *design,
                against_humans=False,
                continuous_model=True,
            )
            for metric, design in product(
                ("spearman", "pearson"), [(400, 10), (700, 14)]
            )
        ),
        *_crowds("heavy-tailed crowds", [(1000, 40, 1.0), (600, 60, 1.3)]),
    ]
