"""How often each check on a table's layout or scale doubts valid ratings"""

import warnings
import zlib
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd

import sk_agreement as ska
from benchmarks.samples import SHARED_DATA
from benchmarks.timing import print_header, print_row, verdict

# Each check, by words of its message.
CHECKS = {
    "adjudication": "those with more never do",
    "long frame": "looks like a long table",
    "mean column": "the mean of the others",
    "stray grade": "stretches the scale",
    "other scale": "mostly outside the ratings' range",
    "rankings in rows": "for a ranking in each row",
}
MOST, TABLES_OF_A_KIND, SUBSAMPLES = 1 / 1000, 1000, 300


def _latent(rng, noise=None, most_raters=8):
    """Items x raters, with one more column for a model."""
    n_items = int(np.exp(rng.uniform(np.log(3), np.log(600))))
    shape = n_items, rng.integers(2, most_raters + 1) + 1
    noise = rng.choice([0.1, 0.4, 1]) if noise is None else noise
    errors = rng.normal(0, noise, shape) + rng.normal(0, noise / 3, shape[1])
    return (rng.normal(size=(n_items, 1)) + errors) / np.hypot(1, noise)


def _scale(rng, points, shift=0.0):
    return np.rint((points + 1) / 2 + points / 4 * (_latent(rng) + shift)).clip(
        1, points
    )


def _with_gaps(rng, table, share):
    table = table * 1.0
    table[:, :-1][rng.random(table[:, :-1].shape) < share] = np.nan
    return table


def _some_triple_coded(rng):
    """A random part of the items gets a third rating, whatever the first two were."""
    table = 1.0 * (_latent(rng, rng.choice([0.05, 0.3]), 2)[:, [0, 1, 0, 2]] > 0.5)
    table[:, 2] = np.abs(
        table[:, 2] - (rng.random(len(table)) < rng.choice([0.05, 0.3]))
    )
    table[rng.random(len(table)) < 0.85, 2] = np.nan
    return table


def _guessers(rng):
    """Raters who agree by chance alone, on so many labels that pairs rarely repeat."""
    shape = _latent(rng).shape
    return rng.integers(1, max(shape[0] // 4, 2) + rng.integers(1, 4), shape) * 1.0


def _one_careless_rater(rng):
    table = np.rint(50 + 15 * _latent(rng))
    table[:, 0] = rng.integers(1, 5, len(table)) * 20
    return table


def _rankings(rng):
    return _latent(rng).argsort(axis=0).argsort(axis=0) + 1.0


KINDS = {
    **{f"{points} points": partial(_scale, points=points) for points in (3, 4, 6, 9)},
    "ceiling": partial(_scale, points=5, shift=1.5),
    "floor": partial(_scale, points=10, shift=-1.5),
    "grades with gaps": lambda r: _with_gaps(
        r, _scale(r, 5), r.choice([0.1, 0.4, 0.6])
    ),
    "yes or no with gaps": lambda r: _with_gaps(r, _latent(r, 0.1) > 1, 0.4),
    "some triple-coded": _some_triple_coded,
    "guessers": _guessers,
    "one careless rater": _one_careless_rater,
    "rankings": _rankings,
    "percentages": lambda r: (5 * np.rint(10 + 5 * _latent(r))).clip(0, 100),
    "lesion counts": lambda r: r.poisson(np.exp(0.5 + 0.7 * _latent(r))) * 1.0,
    "overdispersed counts": lambda r: (
        r.negative_binomial(2, 1 / (1 + np.exp(_latent(r)))) * 1.0
    ),
    "precise scales": lambda r: (70 + 15 * _latent(r, 0.002)).round(2),
    "thermometers": lambda r: (37 + 0.6 * _latent(r, 0.08)).round(1),
    "ages": lambda r: np.rint(45 + 14 * _latent(r, 0.15)),
    "concentrations": lambda r: np.exp(1.2 * _latent(r, 0.1)).round(2),
    "z scores": lambda r: _latent(r).round(1),
}


def _alarms(table):
    """The checks that doubt it, alone and beside its last column as a model."""
    panel, model, said = table[:, :-1], table[:, -1], []
    for call in (
        partial(ska.gwet_ac2_score, panel),
        partial(ska.krippendorff_alpha_score, panel, model, level="interval"),
    ):
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                call()
            except ValueError as error:
                said.append(str(error))
        said += [str(each.message) for each in caught]
    return [name for name, words in CHECKS.items() if any(words in x for x in said)]


def _real_tables():
    """Each data set as numbers, with its first rating of each item as a model."""
    paths = [
        SHARED_DATA / f"{x}.csv"
        for x in ("cebab_aspects", "summeval", "convabuse", "dogs")
    ]
    for path in [*paths, *sorted(SHARED_DATA.glob("measurements/*.csv"))]:
        rows = pd.read_csv(path)
        if not pd.api.types.is_numeric_dtype(rows["rating"]):
            rows["rating"] = rows["rating"].factorize()[0]
        raters = ["rater", "run"] if "run" in rows else "rater"
        table = rows.pivot(index="item", columns=raters, values="rating")
        yield np.column_stack([table, table.bfill(axis=1).iloc[:, 0]]).astype(float)


def _subsamples(rng, table):
    yield table
    for _ in range(SUBSAMPLES):
        size = int(np.exp(rng.uniform(np.log(3), np.log(len(table)))))
        yield table[rng.choice(len(table), size, replace=False)]


def run(seed, only):
    simulated, real, n_real = Counter(), Counter(), 0
    for kind, make in KINDS.items():
        rng = np.random.default_rng([seed, zlib.crc32(kind.encode())])
        for _ in range(TABLES_OF_A_KIND):
            simulated.update((check, kind) for check in _alarms(make(rng)))
    for table in _real_tables() if SHARED_DATA.is_dir() else ():
        for part in _subsamples(np.random.default_rng(seed), table):
            real.update(_alarms(part))
            n_real += 1
    n_tables = len(KINDS) * TABLES_OF_A_KIND
    print_header(
        "Check", f"Of {n_tables:,} simulated", "Kinds", f"Of {n_real:,} real", ""
    )
    for check in CHECKS:
        kinds = {kind: n for (own, kind), n in simulated.items() if own == check}
        total = sum(kinds.values())
        met = total < MOST * n_tables and not real[check]
        print_row(check, total, kinds or "", real[check], verdict(met))
