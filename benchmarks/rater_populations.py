"""Populations of raters and of crossed clusters, for the coverage study."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np
from scipy import special

from benchmarks.populations import SCORE_ONLY, estimate

_CUTS = (-1.3, -0.5, 0.5, 1.3)


def _assign(rng, n_items, n_raters, per_item, workloads=None):
    """Who rates each item: everyone, or some by their workloads."""
    if per_item is None:
        return np.tile(np.arange(n_raters), (n_items, 1))
    keys = rng.exponential(size=(n_items, n_raters)) / (
        1 if workloads is None else workloads
    )
    return np.argpartition(keys, per_item - 1, axis=1)[:, :per_item]


def _as_table(who, values, n_raters):
    table = np.full((len(who), n_raters), np.nan)
    np.put_along_axis(table, who, values, axis=1)
    return table


@dataclass(frozen=True)
class NewRaters:
    """Raters differ in accuracy, or in bias and noise; each sample has new ones."""

    family: str
    metric: str
    options: dict
    n_items: int
    n_raters: int
    per_item: int | None = None
    # With a model, the estimate is its score minus the humans'.
    models: tuple = ()

    @property
    def against_humans(self):
        return bool(self.models)

    def __str__(self):
        parts = [
            self.metric,
            *self.options.values(),
            f"{self.n_items} x {self.n_raters}",
        ]
        parts += [f"{self.per_item} per item"] * bool(self.per_item)
        return ", ".join(
            [*parts, *["against a model"] * self.against_humans, "new raters"]
        )

    def _rate(self, rng, who, n_raters):
        """The ratings, and a model that is like an average rater."""
        truth = rng.normal(size=(len(who), 1))
        who = np.c_[who, np.full(len(who), n_raters)]
        if not self.options:
            accuracy = np.append(rng.uniform(0.55, 0.95, n_raters), 0.75)[who]
            seen = np.where(
                rng.random(who.shape) < accuracy, truth, rng.normal(size=who.shape)
            )
            values = np.searchsorted(special.ndtri([0.5, 0.8]), seen)
        else:
            bias = np.append(rng.normal(0, 0.3, n_raters), 0)[who]
            noise = np.append(rng.uniform(0.3, 0.8, n_raters), 0.55)[who]
            values = np.searchsorted(
                _CUTS, truth + bias + noise * rng.normal(size=who.shape)
            )
        return values[:, :-1], [values[:, -1]] * self.against_humans

    def draw(self, rng):
        workloads = rng.lognormal(0, 0.7, self.n_raters)
        who = _assign(rng, self.n_items, self.n_raters, self.per_item, workloads)
        values, models = self._rate(rng, who, self.n_raters)
        return _as_table(who, values, self.n_raters), models

    def estimate(self, sample, **how):
        options = self.options | {"rater_effects": "random"} | how
        return estimate(self.metric, *sample, self.against_humans, options)

    def truth(self):
        """Every rating by a rater of its own."""
        who = np.arange(1_200_000).reshape(-1, 3)
        return self.estimate(
            self._rate(np.random.default_rng(0), who, who.size), **SCORE_ONLY
        )[0]


@dataclass(frozen=True)
class TwoWay:
    """Normal items of variance 1, raters' biases and errors."""

    family: str
    form: str
    n_items: int
    n_raters: int
    bias: float
    error: float
    per_item: int | None = None
    # Whether the raters are the same in every sample.
    fixed: bool = False
    # Whether the call says that they are not.
    asked: bool = False
    models, against_humans = (), False

    def __str__(self):
        gaps = f", {self.per_item} per item" * bool(self.per_item)
        raters = "fixed" if self.fixed else "new" if self.asked else "random"
        design = f"{self.n_items} x {self.n_raters}{gaps}"
        return (
            f"icc {self.form}, {design}, {raters} bias {self.bias}, error {self.error}"
        )

    def draw(self, rng):
        biases = rng.normal(0, self.bias, self.n_raters)
        if self.fixed:
            biases = np.linspace(-1, 1, self.n_raters)
            biases *= self.bias / biases.std(ddof=1)
        who = _assign(rng, self.n_items, self.n_raters, self.per_item)
        values = (
            rng.normal(size=(self.n_items, 1))
            + biases[who]
            + rng.normal(0, self.error, who.shape)
        )
        return _as_table(who, values, self.n_raters)

    def estimate(self, sample, **how):
        effects = "fixed" if self.fixed else "random" if self.asked else "auto"
        options = {"form": self.form, "rater_effects": effects}
        return estimate("icc", sample, [], False, options | how)

    def truth(self):
        noise = self.error**2 + self.bias**2 * (self.form[0] == "A")
        size = (self.per_item or self.n_raters) if self.form[-1] == "k" else 1
        return 1 / (1 + noise / size)


@dataclass(frozen=True)
class Crossed:
    """Documents by systems. Both shift an item's level and how hard it is."""

    metric: str
    options: dict
    n_documents: int
    n_systems: int
    system_share: float
    family, models, against_humans = "crossed clusters", (), False

    def __str__(self):
        parts = [
            self.metric,
            *self.options.values(),
            f"{self.n_documents} x {self.n_systems} clusters",
            self.system_share,
        ]
        return ", ".join(map(str, parts))

    def _sample(self, rng, groups):
        def effect():
            by_document, by_system = (
                rng.normal(size=kind.max() + 1)[kind] for kind in groups.T
            )
            shares = np.sqrt([0.2, self.system_share, 0.8 - self.system_share])
            return (shares @ [by_document, by_system, rng.normal(size=len(groups))])[
                :, None
            ]

        values = effect() + 0.5 * np.exp(0.4 * effect()) * rng.normal(
            size=(len(groups), 3)
        )
        return np.searchsorted(_CUTS if self.options else [0], values)

    def draw(self, rng):
        groups = np.argwhere(np.ones((self.n_documents, self.n_systems)))
        return self._sample(rng, groups), {"groups": groups}

    def estimate(self, sample, **how):
        return estimate(
            self.metric, sample[0], [], False, self.options | sample[1] | how
        )

    def truth(self):
        apart = np.arange(500_000).repeat(2).reshape(-1, 2)
        return self.estimate(
            (self._sample(np.random.default_rng(0), apart), {}), **SCORE_ONLY
        )[0]


def settings():
    metrics = [
        ("krippendorff", {}),
        ("krippendorff", {"level": "ordinal"}),
        ("fleiss", {"weights": "quadratic"}),
    ]
    errors = (0.4, 0.8)
    gaps = [(60, 4, 3), (100, 8, 3), (150, 30, 2), (200, 60, 3), (40, 10, 4)]
    return [
        *(
            NewRaters(f"new raters, panel of {k}", *metric, n, k, models=models)
            for k, (metric, models), n in product(
                (3, 5, 10),
                [*((m, ()) for m in metrics), (metrics[0], (1,)), (metrics[1], (1,))],
                (50, 200),
            )
        ),
        *(
            NewRaters("new raters, crowd", *metric, n, k, per_item)
            for metric, (n, k, per_item) in product(
                metrics, [(100, 6, 3), (300, 15, 2), (500, 60, 3), (400, 200, 4)]
            )
        ),
        *(
            TwoWay(
                "ICC, 2 random raters" if k == 2 else "ICC, 3 to 6 random raters",
                form,
                n,
                k,
                bias,
                error,
            )
            for (k, bias, n), form, error in zip(
                product((2, 3, 4, 6), (0, 0.25, 0.5), (20, 50, 150)),
                cycle(["A,1", "A,1", "A,k", "A,1"]),
                cycle(errors),
            )
        ),
        *(
            TwoWay(
                "ICC, 3 to 6 random raters, asked for",
                "A,1",
                n,
                k,
                bias,
                0.4,
                asked=True,
            )
            for k, bias, n in product((3, 6), (0.25, 0.5), (20, 150))
        ),
        *(
            TwoWay(
                f"ICC({form[0]}) with gaps, {'fixed' if fixed else 'random'} raters",
                form,
                n,
                k,
                0.5,
                error,
                per_item,
                fixed,
            )
            for (form, fixed), (n, k, per_item), error in product(
                [("A,1", True), ("A,1", False), ("C,1", True)], gaps, errors
            )
        ),
        *(
            TwoWay("ICC, five or six subjects", form, n, k, bias, error, fixed=True)
            for (form, bias), n, k, error in product(
                [("C,1", 0.5), ("A,1", 0.25), ("C,k", 0)], (5, 6), (2, 4), (0.33, 0.8)
            )
        ),
        *(
            Crossed(*metric, *sizes, share)
            for metric, sizes, share in product(
                metrics[:2], [(20, 4), (30, 8), (50, 16), (12, 10)], (0.05, 0.25)
            )
        ),
    ]
