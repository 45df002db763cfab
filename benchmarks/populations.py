"""Simulated items for fixed raters, and their settings in the coverage study."""

from dataclasses import dataclass, field, replace
from itertools import cycle, product

import numpy as np
from scipy import special
from sklearn.utils.class_weight import compute_sample_weight

import sk_agreement as ska

POPULATION = 1_000_000
SCORE_ONLY = {"method": "percentile", "n_resamples": 1, "rater_effects": "fixed"}
PREVALENCE = {
    "balanced": (0.5, 0.5),
    "rare": (0.9, 0.1),
    "three classes": (0.6, 0.3, 0.1),
}
FIVE_POINT_CUTS = {
    "five-point": (-1.3, -0.5, 0.5, 1.3),
    "top-heavy": (-2, -1.5, -1, -0.3),
}


def estimate(metric, ratings, models, against_humans, options):
    """The score and its limits, by the public call that users would make."""
    options = {"rater_effects": "fixed", "progress": False} | options
    if against_humans:
        row = ska.compare_to_annotators(ratings, models[0], metric=metric, **options)[
            "model"
        ]
        return [row[f"difference{part}"] for part in ("", "_ci_lower", "_ci_upper")]
    if len(models) == 2:
        found = ska.bootstrap_difference(metric, ratings, *models, **options)
    elif options.get("method") == "analytic":
        del options["method"], options["progress"], options["random_state"]
        found = ska.analytic_ci(metric, ratings, *models, **options)
    else:
        found = ska.bootstrap_ci(metric, ratings, *models, **options)
    return [found.score, found.ci_lower, found.ci_upper]


@dataclass(frozen=True)
class Setting:
    """A population of items, a sample size, and what is estimated from the sample.

    `agreement` is the correlation between two raters' latent judgements.
    """

    family: str
    metric: str
    scale: str
    agreement: float
    n_items: int
    n_raters: int = 2
    options: dict = field(default_factory=dict)
    gaps: float = 0.0
    gross_errors: float = 0.0
    # The `agreement` of each model with a rater.
    models: tuple = ()
    against_humans: bool = False
    weighting: str | None = None
    n_clusters: int | None = None
    declared: bool = True

    def __str__(self):
        parts = [self.metric, *self.options.values(), self.scale, self.agreement]
        parts.append(f"{self.n_items} x {self.n_raters}")
        parts += [f"{self.gaps:.0%} gaps"] * bool(self.gaps)
        parts += [f"{self.gross_errors:.0%} gross errors"] * bool(self.gross_errors)
        parts += [f"models {self.models}"] * bool(self.models)
        parts += [f"{self.weighting} weights"] * bool(self.weighting)
        parts += [f"{self.n_clusters} clusters"] * bool(self.n_clusters)
        parts += ["no labels"] * (not self.declared)
        return ", ".join(map(str, parts))

    def draw(self, rng, n_items=None):
        """A sample: its ratings, one column per model, and per-item arguments."""
        n_items, arguments = n_items or self.n_items, {}
        with_rater = np.array([self.agreement] * self.n_raters + list(self.models))
        accuracy = np.tile(with_rater / np.sqrt(self.agreement), (n_items, 1))
        latent = rng.normal(size=n_items)
        if self.n_clusters:
            # Clusters differ in size, in their labels and in how hard they are.
            n_clusters = self.n_clusters * n_items // self.n_items
            sizes = rng.gamma(4, size=n_clusters)
            extra = rng.multinomial(n_items - n_clusters, sizes / sizes.sum())
            arguments["groups"] = group = np.arange(n_clusters).repeat(1 + extra)
            latent = (
                np.sqrt(0.7) * latent
                + np.sqrt(0.3) * rng.normal(size=n_clusters)[group]
            )
            accuracy **= rng.gamma(2, 0.5, n_clusters)[group, None]
        table = self._rate(latent[:, None], accuracy, rng)
        ratings, models = table[:, : self.n_raters], table[:, self.n_raters :]
        if self.weighting == "class-balanced":
            arguments["sample_weight"] = compute_sample_weight(
                "balanced", ratings[:, 0]
            )
        elif self.weighting:
            arguments["sample_weight"] = rng.lognormal(0, 0.7, n_items)
        ratings[rng.random(ratings.shape) < self.gaps] = np.nan
        return ratings, list(models.T), arguments

    def _rate(self, latent, accuracy, rng):
        if self.scale in PREVALENCE:
            # A rater sees the item's class, or else guesses at the base rates.
            guess = rng.normal(size=accuracy.shape)
            seen = np.where(rng.random(accuracy.shape) < accuracy, latent, guess)
            cuts = special.ndtri(np.cumsum(PREVALENCE[self.scale])[:-1])
            return np.searchsorted(cuts, seen).astype(float)
        noise = np.sqrt(1 - accuracy**2) * rng.normal(size=accuracy.shape)
        if self.scale == "heavy-tailed":
            noise *= np.sqrt(3 / rng.chisquare(5, noise.shape))
        values = accuracy * latent + noise
        slipped = rng.random(len(values)) < self.gross_errors
        culprit = rng.integers(values.shape[1], size=slipped.sum())
        values[slipped, culprit] = rng.normal(size=slipped.sum())
        if self.scale in FIVE_POINT_CUTS:
            return np.searchsorted(FIVE_POINT_CUTS[self.scale], values) + 1.0
        return np.exp(values / 2) if self.scale == "skewed" else values

    @property
    def metric_options(self):
        if not self.declared:
            return self.options
        if self.scale in PREVALENCE:
            return self.options | {"labels": range(len(PREVALENCE[self.scale]))}
        labels = {"labels": range(1, 6)} if self.scale in FIVE_POINT_CUTS else {}
        return self.options | labels

    def estimate(self, sample, **how):
        ratings, models, arguments = sample
        options = self.metric_options | arguments | how
        return estimate(self.metric, ratings, models, self.against_humans, options)

    def truth(self):
        """The value on a million items of the population."""
        ratings, models, arguments = self.draw(np.random.default_rng(0), POPULATION)
        arguments.pop("groups", None)
        sample = ratings, models, arguments
        return self.estimate(sample, **SCORE_ONLY)[0]


def _crossed(family, metrics, designs, **fixed):
    """Each design (scale, agreement, items) once, taking the metrics in turn."""
    return [
        Setting(family, metric, *design, n_raters, options, **(fixed | own))
        for design, (metric, n_raters, options, own) in zip(designs, cycle(metrics))
    ]


def _metric(name, n_raters=2, gaps=0.0, **options):
    return name, n_raters, options, {"gaps": gaps}


_NOMINAL = [
    _metric("cohen"),
    _metric("fleiss", 3),
    _metric("krippendorff", 4, 0.3),
    _metric("ac1"),
    _metric("conger", 6, 0.2),
    _metric("percent_agreement", 3),
    _metric("light", 3),
]
_ORDINAL = [
    _metric("cohen", weights="quadratic"),
    _metric("krippendorff", 3, 0.2, level="ordinal"),
    _metric("ac2", 4, 0.2),
    _metric("cohen", weights="linear"),
    _metric("kendall", 3),
    _metric("krippendorff", 5, level="interval"),
    _metric("brennan_prediger", weights="quadratic"),
]
_CONTINUOUS = [
    _metric("icc", 3),
    _metric("concordance"),
    _metric("krippendorff", 4, 0.2, level="interval"),
    _metric("icc", 5, form="C,k"),
    _metric("kendall", 3),
    _metric("icc", 3, 0.2, form="1,1"),
    _metric("krippendorff", level="ordinal"),
]
_PANEL = [
    _metric("krippendorff", 3),
    _metric("scott", 5, 0.3),
    _metric("ac1", 2),
    _metric("krippendorff", 4, 0.2),
]
_TWO_MODELS = [_metric("cohen", 1), _metric("krippendorff", 3), _metric("ac1", 1)]
_LEVELS, _SIZES = (0.3, 0.6, 0.8, 0.95), (25, 100, 400)


def _with_models(settings, *shortfalls):
    """Add models that agree with a rater a little less than another rater does."""
    return [
        replace(s, models=tuple(round(s.agreement - less, 2) for less in gaps))
        for s, gaps in zip(settings, cycle(shortfalls))
    ]


def settings():
    few = list(product(("balanced", "rare"), (0.5, 0.9), (25, 100)))
    graded = list(product(("five-point", "continuous"), (0.6, 0.9), (25, 100)))
    interval = [_metric("krippendorff", 3, level="interval")]
    small_and_mid = product(("continuous",), (0.7, 0.95), _SIZES)
    clustered = [
        Setting(
            "clusters",
            metric,
            scale,
            agreement,
            10 * count,
            n_raters,
            options,
            n_clusters=count,
            **own,
        )
        for count, agreement, (scale, (metric, n_raters, options, own)) in product(
            (10, 30),
            (0.5, 0.9),
            [
                ("balanced", _NOMINAL[0]),
                ("rare", _NOMINAL[2]),
                ("five-point", _ORDINAL[1]),
                ("continuous", _CONTINUOUS[0]),
            ],
        )
    ]
    few_clusters = [
        Setting(
            f"3 to 6 clusters, {kind}",
            metric,
            scale,
            agreement,
            size * count,
            n_raters,
            options,
            n_clusters=count,
            **own,
        )
        for count, (agreement, size), (
            kind,
            scale,
            (metric, n_raters, options, own),
        ) in product(
            (3, 4, 6),
            ((0.5, 40), (0.7, 10), (0.9, 25)),
            [
                ("nominal", "balanced", _NOMINAL[0]),
                ("nominal", "three classes", _NOMINAL[1]),
                ("nominal", "rare", _NOMINAL[2]),
                ("with distances", "five-point", _ORDINAL[0]),
                ("with distances", "continuous", _CONTINUOUS[2]),
            ],
        )
    ]
    return [
        *_crossed("nominal", _NOMINAL, product(PREVALENCE, _LEVELS, _SIZES)),
        *_crossed(
            "five-point", _ORDINAL, product(FIVE_POINT_CUTS, _LEVELS[1:], _SIZES)
        ),
        *_crossed(
            "continuous",
            _CONTINUOUS,
            product(("continuous", "skewed"), (0.3, 0.7, 0.95), _SIZES),
        ),
        *_with_models(
            _crossed("panel", _PANEL[:3], few)
            + _crossed("panel", interval, graded[::2]),
            (0,),
            (0.15,),
            (0.1,),
        ),
        *_with_models(
            _crossed("difference", _TWO_MODELS, few)
            + _crossed("difference", interval, graded[::2]),
            (0, 0),
            (0, 0.15),
            (0.05, 0),
        ),
        *_with_models(
            _crossed("model minus humans", _PANEL[1:], few, against_humans=True)
            + _crossed(
                "model minus humans", interval, graded[1::2], against_humans=True
            ),
            (0,),
            (0.15,),
        ),
        *_crossed("uneven weights", _NOMINAL[:3], few, weighting="log-normal"),
        *_crossed(
            "class-balanced weights",
            [_NOMINAL[0], _NOMINAL[0], _NOMINAL[1], _NOMINAL[3]],
            product(("rare", "three classes"), (0.5, 0.9), (25, 100)),
            weighting="class-balanced",
        ),
        *clustered,
        *few_clusters,
        *(
            replace(s, family="scale not declared", declared=False)
            for s in _crossed(
                "",
                _ORDINAL[:2] + _ORDINAL[3:6],
                product(FIVE_POINT_CUTS, (0.6, 0.9), (15, 40, 150)),
            )
        ),
        *_crossed(
            "heavy tails",
            _CONTINUOUS[:3],
            product(("heavy-tailed",), (0.6, 0.8, 0.95), (20, 60, 200, 600)),
        ),
        *_with_models(
            _crossed(
                "difference, with distances",
                [
                    _metric("cohen", 1, weights="quadratic"),
                    _metric("concordance", 1),
                    *interval,
                ],
                product(("five-point", "continuous"), (0.7, 0.9), (30, 60, 150)),
            ),
            (0, 0.2),
            (0, 0.1),
            (0, 0),
            (0.05, 0.3),
        ),
        *_crossed(
            "gross errors",
            _ORDINAL[::6],
            product(("five-point",), (0.8, 0.95), _SIZES[:2]),
            gross_errors=0.05,
        ),
        *_crossed("gross errors", _CONTINUOUS[:2], small_and_mid, gross_errors=0.05),
        *_crossed(
            "large samples",
            [_NOMINAL[4]],
            [("rare", 0.95, 2000)],
            weighting="log-normal",
        ),
        *_crossed(
            "large samples",
            _CONTINUOUS[4::2],
            [("skewed", 0.7, 2000), ("continuous", 0.95, 2000)],
        ),
    ]
