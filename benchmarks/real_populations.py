"""Published annotations as populations, from which the coverage study draws samples."""

from dataclasses import dataclass
from functools import cache
from itertools import cycle, product

import numpy as np
import pandas as pd

import sk_agreement as ska
from benchmarks.populations import SCORE_ONLY, estimate
from benchmarks.samples import SHARED_DATA


@cache
def _read(name):
    return pd.read_csv(SHARED_DATA / f"{name}.csv")


@cache
def _population(name, aspect):
    """Items x raters as numbers, the items' descriptions, and any models' labels."""
    items, long = _read(f"{name}_items").set_index("item"), _read(name)
    items = items[items["aspect"] == aspect] if aspect else items
    labels = sorted(long["rating"].unique())
    number = {x: x if isinstance(x, np.integer) else at for at, x in enumerate(labels)}

    def wide(frame):
        frame = frame.assign(rating=frame["rating"].map(number))
        return (
            frame.pivot(index="item", columns="rater", values="rating")
            .loc[items.index]
            .to_numpy(float)
        )

    has_models = (SHARED_DATA / f"{name}_models.csv").exists()
    return wide(long), items, wide(_read(f"{name}_models")) if has_models else None


@dataclass(frozen=True)
class Setting:
    """`size` items, or clusters of the column `cluster`, drawn with replacement."""

    family: str
    name: str
    aspect: str | None
    metric: str
    options: dict
    size: int
    cluster: str | None = None
    models: tuple = ()
    against_humans = False

    def __str__(self):
        parts = [
            self.name,
            self.aspect,
            self.metric,
            *self.options.values(),
            self.size,
            self.cluster,
        ]
        parts += [f"models {self.models}"] * bool(self.models)
        return ", ".join(str(part) for part in parts if part)

    def _sample(self, rows, **arguments):
        table, _, models = _population(self.name, self.aspect)
        return table[rows], [models[rows, at] for at in self.models], arguments

    def draw(self, rng):
        table, items, _ = _population(self.name, self.aspect)
        if self.cluster is None:
            return self._sample(rng.integers(len(table), size=self.size))
        clusters = list(items.groupby(self.cluster).indices.values())
        drawn = [clusters[at] for at in rng.integers(len(clusters), size=self.size)]
        groups = np.arange(self.size).repeat(list(map(len, drawn)))
        return self._sample(np.concatenate(drawn), groups=groups)

    def estimate(self, sample, **how):
        ratings, models, arguments = sample
        return estimate(
            self.metric, ratings, models, False, self.options | arguments | how
        )

    def truth(self):
        """The value on the whole data set, repeated until its size has no effect."""
        ratings, models, _ = self._sample(slice(None))
        counted = ska.RaterMatrix(ratings, frequency=np.full(len(ratings), 10_000))
        return self.estimate((counted, models, {}), **SCORE_ONLY)[0]


@dataclass(frozen=True)
class Crossed(Setting):
    """`size` documents by `n_systems` summarisers of SummEval."""

    n_systems: int = 8

    def __str__(self):
        return f"{super().__str__()} x {self.n_systems} systems"

    def draw(self, rng):
        items = _population(self.name, self.aspect)[1]
        grid = (
            items.assign(row=range(len(items)))
            .pivot(index="document", columns="system", values="row")
            .to_numpy()
        )
        documents, systems = (
            rng.integers(n, size=size)
            for n, size in zip(grid.shape, (self.size, self.n_systems), strict=True)
        )
        groups = np.argwhere(np.ones((self.size, self.n_systems)))
        return self._sample(grid[np.ix_(documents, systems)].ravel(), groups=groups)


def settings():
    if not SHARED_DATA.is_dir():
        return []
    aspects = ["coherence", "consistency", "fluency", "relevance"]
    ordered = [*(("summeval", aspect) for aspect in aspects), ("convabuse", None)]
    metrics = [
        ("krippendorff", {"level": "ordinal"}),
        ("krippendorff", {"level": "interval"}),
        ("fleiss", {"weights": "linear"}),
        ("icc", {"form": "1,1"}),
    ]
    alphas, sizes = metrics[:2], (15, 40, 200)
    nominal = [("cebab_aspects", None), ("dogs", None), ("convabuse", None)]
    return [
        *(
            Setting("real ratings", *data, *metric, size)
            for data, metric, size in product(ordered, metrics, sizes)
        ),
        *(
            Setting("real ratings", *data, metric, {}, size)
            for data, metric, size in product(
                nominal, ["krippendorff", "fleiss"], sizes
            )
        ),
        *(
            Setting("real clusters", "summeval", aspect, *metric, size, "document")
            for aspect, (metric, size) in product(
                aspects, zip(cycle(alphas), (3, 6, 12, 30))
            )
        ),
        *(
            Setting("real clusters", *nominal[0], "krippendorff", {}, size, "original")
            for size in (3, 6, 12, 30)
        ),
        *(
            Setting("real differences", "summeval", aspect, *metric, size, models=pair)
            for aspect, (metric, size, pair) in product(
                aspects,
                zip(
                    cycle(alphas), (30, 60, 100, 150), [(0, 1), (2, 3), (4, 5), (1, 4)]
                ),
            )
        ),
        *(
            Crossed(
                "real crossed clusters",
                "summeval",
                aspect,
                *alphas[0],
                *sizes[:1],
                n_systems=sizes[1],
            )
            for aspect, sizes in product(aspects, [(20, 5), (30, 16), (50, 8)])
        ),
    ]
