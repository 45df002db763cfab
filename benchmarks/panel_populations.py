"""A model beside annotators of differing habits, for the coverage study."""

from dataclasses import dataclass, field
from itertools import cycle, product

import numpy as np
from scipy import special

from benchmarks.model_populations import mae
from benchmarks.populations import FIVE_POINT_CUTS, SCORE_ONLY, estimate

# The truth's own error is then under a tenth of a sample's.
POPULATION, TIMES_A_SAMPLE = 200_000, 200


@dataclass(frozen=True)
class Panel:
    """Each item gets `per_item` of the annotators, or else all but for `gaps`.

    With `positives` the ratings are 0 and 1, and else grades from 1 to 5. The model has
    its own `noise`, and a `leniency` below 0 makes it give a rare label seldom.
    """

    family: str
    metric: object
    options: dict = field(default_factory=dict)
    n_items: int = 100
    n_raters: int = 3
    noise: float = 0.6
    leniency: float = 0.0
    gaps: float = 0.0
    per_item: int | None = None
    positives: float | None = None
    n_clusters: int | None = None
    against_humans: bool = True
    models = (None,)

    def __str__(self):
        parts = [getattr(self.metric, "__name__", self.metric), *self.options.values()]
        parts.append(f"{self.n_items} x {self.n_raters}")
        parts.append(f"model's noise {self.noise} and leniency {self.leniency}")
        for name in ("gaps", "per_item", "positives", "n_clusters"):
            parts += [f"{name} {getattr(self, name)}"] * bool(getattr(self, name))
        return ", ".join(map(str, parts))

    def draw(self, rng, n_items=None):
        n_items, arguments = n_items or self.n_items, {}
        quality, hardness = rng.normal(size=(n_items, 1)), 1
        if self.n_clusters:
            group = np.arange(n_items) // (self.n_items // self.n_clusters)
            shared = rng.normal(size=(group.max() + 1, 1))[group]
            quality = np.sqrt(0.7) * quality + np.sqrt(0.3) * shared
            hardness = rng.gamma(8, 1 / 8, (group.max() + 1, 1))[group]
            arguments["groups"] = group
        leniency = np.append(np.linspace(-0.3, 0.3, self.n_raters), self.leniency)
        noise = np.append(np.resize([0.45, 0.7, 0.6], self.n_raters), self.noise)
        errors = hardness * noise * rng.normal(size=(n_items, len(noise)))
        latent = quality + leniency + errors
        if self.positives:
            table = 1.0 * (latent > 1.17 * special.ndtri(1 - self.positives))
        else:
            table = np.searchsorted(FIVE_POINT_CUTS["five-point"], latent) + 1.0
        ratings, luck = table[:, :-1], rng.random((n_items, self.n_raters))
        if self.per_item:
            ratings[luck.argsort(axis=1) >= self.per_item] = np.nan
        else:
            ratings[luck < self.gaps] = np.nan
        return ratings, table[:, -1], arguments

    def estimate(self, sample, **how):
        ratings, model, arguments = sample
        if callable(self.metric):
            how = {"n_resamples": 300} | how
        options = self.options | arguments | how
        return estimate(self.metric, ratings, [model], self.against_humans, options)

    def truth(self):
        """On many items. A thin sample, which is pooled, must cover it too."""
        size = max(POPULATION, TIMES_A_SAMPLE * self.n_items)
        ratings, model, _ = self.draw(np.random.default_rng(0), size)
        return self.estimate((ratings, model, {}), **SCORE_ONLY)[0]


_ON_GRADES = [
    ("cohen", {}),
    ("cohen", {"weights": "quadratic"}),
    ("spearman", {}),
    ("pearson", {}),
    ("f1", {"average": "macro"}),
    ("icc", {}),
    ("kendall", {}),
]
_OF_A_RARE_LABEL = ["f1", "recall", "precision", "matthews", "krippendorff"]


def _family(name, metrics, designs, **fixed):
    """Each metric on each design, taking three models in turn."""
    models = cycle([(0.6, 0.0), (1.0, 0.0), (0.6, 0.5)])
    return [
        Panel(name, *metric, noise=noise, leniency=leniency, **design, **fixed)
        for (metric, design), (noise, leniency) in zip(
            product(metrics, designs), models, strict=False
        )
    ]


def settings():
    complete = [{"n_items": 50}, {"n_items": 400}]
    with_gaps = [
        {"n_items": 120, "n_raters": 4, "gaps": 0.3},
        {"n_items": 400, "n_raters": 8, "per_item": 3},
    ]
    clustered = [
        {"n_items": 400, "n_clusters": 40},
        {"n_items": 200, "n_clusters": 20, "n_raters": 4, "gaps": 0.2},
    ]
    rare = {"n_raters": 16, "per_item": 3, "positives": 0.05}
    return [
        *_family("in an annotator's seat", _ON_GRADES, complete),
        *_family("in an annotator's seat", [(mae, {})], complete[:1] + clustered[:1]),
        *_family("in an annotator's seat, gaps", _ON_GRADES, with_gaps),
        *_family("in an annotator's seat, clusters", _ON_GRADES, clustered),
        *(
            Panel(
                "in an annotator's seat, rare label", metric, {}, n, leniency=x, **rare
            )
            for metric, n, x in product(_OF_A_RARE_LABEL, (1000, 10_000), (0.0, -0.8))
        ),
        *_family(
            "correlations with a panel",
            _ON_GRADES[2:4],
            complete + with_gaps,
            against_humans=False,
        ),
    ]
