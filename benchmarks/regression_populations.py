"""A regressor's or a judge's errors, for the coverage study of tau, MAE and RMSE."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np

from benchmarks.model_populations import Setting
from benchmarks.panel_populations import Panel
from benchmarks.populations import FIVE_POINT_CUTS

METRICS = "kendall_tau", "mae", "rmse"


@dataclass(frozen=True)
class Errors:
    shape: str

    def __call__(self, rng, n_items, skills):
        truth, noise = rng.normal(size=n_items), rng.normal(size=skills.shape)
        if self.shape == "heavy-tailed":
            noise *= np.sqrt(3 / rng.chisquare(5, noise.shape))
        both = np.array([truth, *(skills * truth + np.sqrt(1 - skills**2) * noise)])
        if self.shape == "grades":
            both = np.searchsorted(FIVE_POINT_CUTS["five-point"], both)
        truth, *models = np.exp(both) if self.shape == "skewed" else both
        return truth, models


@dataclass(frozen=True)
class Weighted(Setting):
    def __str__(self):
        return f"{super().__str__()}, log-normal weights"

    def draw(self, rng, n_items=None):
        truth, models, _ = super().draw(rng, n_items)
        return truth, models, {"sample_weight": rng.lognormal(0, 0.7, len(truth))}


def _of_one(metric):
    plain, tailed = ("grades", "normal"), ("skewed", "heavy-tailed")
    skills = cycle([(0.8,), (0.95,), (0.6,)])
    for name, shapes in ((metric, plain), (f"{metric}, long-tailed errors", tailed)):
        for shape, n_items in product(shapes, (30, 100, 1000)):
            yield Setting(name, metric, Errors(shape), n_items, next(skills))
    for shape, (n_items, n_clusters) in product(plain, [(100, 10), (400, 20)]):
        source = Errors(shape)
        yield Setting(
            f"{metric}, clusters", metric, source, n_items, next(skills), {}, n_clusters
        )
        yield Weighted(f"{metric}, weights", metric, source, n_items, next(skills))
    for shape, (n_items, models) in product(
        plain, [(60, (0.85, 0.7)), (300, (0.8, 0.8))]
    ):
        yield Setting(f"{metric}, differences", metric, Errors(shape), n_items, models)
    name = f"{metric}, against annotators"
    yield Panel(name, metric, n_items=50)
    yield Panel(name, metric, n_items=400, n_clusters=40, noise=1.0)
    yield Panel(name, metric, n_items=120, n_raters=4, gaps=0.3, leniency=0.5)
    yield Panel(name, metric, n_items=600, n_raters=12, per_item=3)


def settings():
    return [setting for metric in METRICS for setting in _of_one(metric)]
