"""A truth and models' predictions of it, for the coverage study."""

from dataclasses import dataclass, field
from itertools import cycle, product

import numpy as np
from scipy import special, stats
from sklearn import metrics

import sk_agreement as ska
from benchmarks.populations import SCORE_ONLY, estimate

POPULATION = 300_000


@dataclass(frozen=True)
class Classes:
    """A model knows the class or else guesses. Shares fall as rank ** -skew."""

    size: int
    skew: float = 0.0

    def __call__(self, rng, n_items, skills):
        shares = np.arange(1, self.size + 1) ** -self.skew
        truth, *guesses = rng.choice(
            self.size, (1 + len(skills), n_items), p=shares / shares.sum()
        )
        return truth, list(np.where(rng.random(skills.shape) < skills, truth, guesses))


@dataclass(frozen=True)
class Forecasts(Classes):
    def __call__(self, rng, n_items, skills):
        truth, models = super().__call__(rng, n_items, skills)
        return truth, [0.7 * np.eye(self.size)[x] + 0.3 / self.size for x in models]


@dataclass(frozen=True)
class Refusing(Classes):
    """The same, without an answer for a tenth of the items."""

    def __call__(self, rng, n_items, skills):
        truth, models = super().__call__(rng, n_items, skills)
        return truth, [np.where(rng.random(n_items) < 0.1, np.nan, x) for x in models]


@dataclass(frozen=True)
class Slips:
    """Grades that are right, or off by one, but for a few that are anything."""

    size: int
    near_misses: float

    def __call__(self, rng, n_items, skills):
        truth = rng.binomial(self.size - 1, 0.5, n_items)
        steps = rng.choice([-1, 1], skills.shape) * (
            rng.random(skills.shape) < self.near_misses
        )
        near = np.clip(truth + steps, 0, self.size - 1)
        anything = rng.integers(self.size, size=skills.shape)
        return truth, list(np.where(rng.random(skills.shape) < skills, near, anything))


@dataclass(frozen=True)
class Scores:
    """Normal scores that correlate with a truth of numbers, or of 0 and 1."""

    positives: float | None = None
    output: str = "score"

    def __call__(self, rng, n_items, skills):
        truth = rng.normal(size=n_items)
        scores = skills * truth + np.sqrt(1 - skills**2) * rng.normal(size=skills.shape)
        if self.positives:
            cut = special.ndtri(1 - self.positives)
            truth, scores = (truth > cut).astype(int), scores - cut
        outputs = {
            "score": scores,
            "other units": 500 + 40 * scores,
            "0 or 100": 100 * (scores > 0),
            "probability": special.expit(2 * scores),
        }
        return truth, list(outputs[self.output])


@dataclass(frozen=True)
class GrossErrors:
    """Judges from 0 to 100, each of which gives `instead` on 3% of the items."""

    instead: float

    def __call__(self, rng, n_items, skills):
        truth, scores = Scores()(rng, n_items, skills)
        truth, *scores = np.rint(60 + 15 * np.array([truth, *scores])).clip(0, 100)
        is_gross = rng.random(skills.shape) < 0.03
        return truth, list(np.where(is_gross, self.instead, scores))


@dataclass(frozen=True)
class Spans:
    """A document's spans are found, missed, or found with another end."""

    per_document: float

    def __call__(self, rng, n_items, skills):
        counts = rng.poisson(self.per_document, n_items)
        document = np.arange(n_items).repeat(counts)
        start, tag = rng.integers(200, size=len(document)), document % 4

        def as_sets(end, kept):
            sets = [set() for _ in range(n_items)]
            for at, *span in np.c_[document, start, end, tag][kept].tolist():
                sets[at].add(tuple(span))
            return sets

        models = []
        for skill in skills:
            luck = rng.random(len(document))
            wrong = luck > skill[document]
            models.append(as_sets(start + 2 + wrong, luck < (1 + skill[document]) / 2))
        return as_sets(start + 2, slice(None)), models


@dataclass(frozen=True)
class Setting:
    """`source` draws the truth and a prediction for each skill in `models`."""

    family: str
    metric: object
    source: object
    n_items: int
    models: tuple
    options: dict = field(default_factory=dict)
    n_clusters: int | None = None
    against_humans = False

    def __str__(self):
        name = getattr(self.metric, "__name__", self.metric)
        options = (getattr(x, "__name__", x) for x in self.options.values())
        parts = [name, *options, self.source, self.n_items, self.models]
        parts += [f"{self.n_clusters} clusters"] * bool(self.n_clusters)
        return ", ".join(map(str, parts))

    def draw(self, rng, n_items=None):
        n_items, arguments = n_items or self.n_items, {}
        skills = np.repeat(np.array(self.models)[:, None], n_items, axis=1)
        if self.n_clusters:  # Some clusters are harder than others.
            arguments["groups"] = group = np.arange(n_items) // (
                self.n_items // self.n_clusters
            )
            skills **= rng.gamma(2, 0.5, group.max() + 1)[group]
        return *self.source(rng, n_items, skills), arguments

    def estimate(self, sample, **how):
        truth, models, arguments = sample
        if callable(self.metric):
            how = {"n_resamples": 500} | how
        return estimate(
            self.metric, truth, models, False, self.options | arguments | how
        )

    def truth(self):
        size = POPULATION // 10 if isinstance(self.source, Spans) else POPULATION
        truth, models, _ = self.draw(np.random.default_rng(0), size)
        return self.estimate((truth, models, {}), **SCORE_ONLY)[0]


@dataclass(frozen=True)
class LongTail(Setting):
    """An interval is held to what it says that it describes."""

    def truth(self):
        rng = np.random.default_rng(0)
        samples = [self.draw(rng) for _ in range(1000)]
        truth, (model,), _ = samples[0]
        found = ska.bootstrap_ci(self.metric, truth, model, **self.options)
        assert "test sets of this size" in repr(found)
        return np.mean([self.estimate(each, **SCORE_ONLY)[0] for each in samples])


# scikit-learn's own functions check their input on every call, which is most of the
# time. These equal them.
def rmse(truth, guess):
    return np.sqrt(np.mean((truth - guess) ** 2))


def mae(truth, guess):
    return np.mean(np.abs(truth - guess))


def log_loss(truth, risk):
    return -np.mean(np.log(np.where(truth, risk, 1 - risk)))


def auc(truth, risk):
    risks = np.sort(risk[truth == 0])
    positive = risk[truth == 1]
    below = risks.searchsorted(positive) + risks.searchsorted(positive, "right")
    return below.sum() / np.float64(2 * len(risks) * len(positive))


def _check_functions():
    truth, (risk,) = Scores(0.3, "probability")(
        np.random.default_rng(0), 50, np.full((1, 50), 0.6)
    )
    for ours, theirs in [
        (rmse, metrics.root_mean_squared_error),
        (mae, metrics.mean_absolute_error),
        (log_loss, metrics.log_loss),
        (auc, metrics.roc_auc_score),
    ]:
        assert np.isclose(ours(truth, risk), theirs(truth, risk))


def tau(truth, guess):
    return stats.kendalltau(truth, guess, method="asymptotic").statistic


def tag(span):
    return span[2]


_AVERAGED = ("precision", "recall", "f1")
_MACRO = [("balanced_accuracy", {}), *((m, {"average": "macro"}) for m in _AVERAGED)]
_POOLED = [
    ("accuracy", {}),
    ("matthews", {}),
    *((m, {"average": a}) for a in ("micro", "weighted") for m in _AVERAGED),
]
_WEIGHTED = [(name, {"average": "weighted"}) for name in _AVERAGED]
# Classes and items.
_LONG_TAILS = [(200, 600), (1000, 3000)]
_BINARY = [(name, {}) for name in (*_AVERAGED, "specific_agreement")]
_CORRELATIONS = [("pearson", {}), ("spearman", {})]
_ON_A_LINE = [("cohen", {"weights": "quadratic"}), ("icc", {}), ("pearson", {})]
_SCORES, _DIFFERENCES = [(0.6,), (0.9,), (0.75,)], [(0.8, 0.8), (0.85, 0.7)]


def _family(name, metrics, sources, sizes, skills, **more):
    """Each metric on each source at each size, taking the skills in turn."""
    return [
        Setting(name, metric, source, n_items, models, options, **more)
        for ((metric, options), source, n_items), models in zip(
            product(metrics, sources, sizes), cycle(skills)
        )
    ]


def _with_differences(name, *design, **more):
    return [
        *_family(name, *design, _SCORES, **more),
        *_family(
            f"{name}, differences",
            *design,
            _DIFFERENCES[::-1] + _DIFFERENCES[1:],
            **more,
        ),
    ]


def settings():
    _check_functions()
    rare = [Classes(10, 1.5), Classes(50, 1.0)]
    on_spans = [*((m, {"average": "micro"}) for m in _AVERAGED), _BINARY[-1]]
    risks = [Scores(0.3, "probability")]
    functions = [
        ([(rmse, {}), (mae, {})], [Scores()]),
        ([(auc, {}), (log_loss, {})], risks),
    ]
    others = [
        ("weighted_agreement", {"labels": range(5)}),
        ("scott", {}),
        ("conger", {}),
    ]
    return [
        *_with_differences("classifiers", _POOLED, [Classes(10, 0.5)], (60, 2000)),
        *_with_differences(
            "one positive label", _BINARY, [Classes(2, 2.0)], (100, 900)
        ),
        *_with_differences(
            "one positive label", _BINARY, [Classes(2, 1.0)], (2100,), n_clusters=700
        ),
        *_family(
            "precision and recall, 20 items",
            _BINARY[:2],
            [Classes(2), Classes(2, 1.0)],
            (20,),
            _SCORES,
        ),
        *_with_differences("macro, rare classes", _MACRO, rare, (200, 1500)),
        *_family(
            "macro, rare classes",
            _MACRO[::3],
            [Classes(200, 1.0)],
            (1000, 3000),
            _SCORES,
        ),
        *(
            LongTail(
                "long tails, test sets", metric, Classes(size, 1.0), n, (0.7,), own
            )
            for (metric, own), (size, n) in product(_MACRO, _LONG_TAILS)
        ),
        *_family(
            "long tails, common classes",
            [(name, own | {"labels": range(40)}) for name, own in _MACRO[1:]],
            [Classes(1000, 1.0)],
            (3000, 10_000),
            _SCORES,
        ),
        *_family("weighted averages", _WEIGHTED, [Classes(20)], (100, 400), _SCORES),
        *_family("weighted averages", _WEIGHTED, [Classes(77)], (500,), _SCORES),
        *(
            (Setting if metric == "recall" else LongTail)(
                "weighted averages, long tails",
                metric,
                Classes(size, 1.0),
                n,
                (accuracy,),
                own,
            )
            for (metric, own), (size, n), accuracy in product(
                _WEIGHTED, _LONG_TAILS, (0.6, 0.9)
            )
        ),
        *_family(
            "gross errors, differences",
            [("pearson", {}), ("krippendorff", {"level": "interval"}), ("icc", {})],
            [GrossErrors(0)],
            (100, 400),
            [(0.85, 0.85)],
        ),
        *_family(
            "gross errors, differences",
            [("krippendorff", {"level": "interval", "missing": "worst"})],
            [GrossErrors(np.nan)],
            (100, 200),
            [(0.85, 0.85)],
        ),
        *_family(
            "macro, rare classes", _MACRO, rare[:1], (300,), _SCORES, n_clusters=30
        ),
        *_with_differences(
            "macro, well filled", _MACRO, [Classes(4), Classes(10)], (300, 2000)
        ),
        *_with_differences("spans", on_spans, [Spans(3)], (40, 800)),
        *_with_differences(
            "spans by tag",
            [("f1", {"average": each, "key": tag}) for each in ("macro", "weighted")],
            [Spans(3)],
            (30, 300),
        ),
        *_with_differences(
            "diagnostic tests",
            [(name, {}) for name in ("sensitivity", "specificity", "npv")],
            [Classes(2, 2.0), Classes(2, -2.0)],
            (60, 900),
        ),
        *_with_differences(
            "soft labels",
            [("soft_label", {"labels": range(3)})],
            [Forecasts(3), Forecasts(3, 1.5)],
            (40, 900),
        ),
        *_with_differences("other coefficients", others, [Classes(5, 0.5)], (50, 1500)),
        *_family(
            "slips",
            _ON_A_LINE,
            [Slips(4, 0.1), Slips(5, 0.0), Slips(5, 0.2), Slips(7, 0.2)],
            (40, 150),
            [(0.95,), (0.97,), (0.9,)],
        ),
        *_family(
            "correlations in any units",
            [*_CORRELATIONS, ("kendall", {})],
            [
                Scores(0.5, "0 or 100"),
                Scores(0.3, "other units"),
                Scores(None, "other units"),
            ],
            (30, 900),
            [(0.9,), (0.6,), (0.98,), (0.8,), (0.95,)],
        ),
        *_family(
            "correlations, differences",
            _CORRELATIONS,
            [Scores()],
            (40, 150, 900),
            _DIFFERENCES,
        ),
        *(
            setting
            for own, sources in functions
            for setting in [
                *_with_differences("functions", own, sources, (50, 300)),
                *_with_differences("functions", own, sources, (200,), n_clusters=20),
            ]
        ),
        *_family("functions", [(tau, {})], [Scores()], (40,), _SCORES),
        *_family(
            "missing='worst'",
            [
                (m, o | {"missing": "worst"})
                for m, o in [_POOLED[0], _MACRO[3], ("cohen", {}), _ON_A_LINE[0]]
            ],
            [Refusing(5, 0.5)],
            (50, 400),
            _SCORES,
        ),
    ]
