"""Settings for the coverage study: limits of agreement, replicates and the SEM."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import stats

import sk_agreement as ska

Z = stats.norm.ppf(0.975)


def _errors(rng, shape, size):
    """Of variance 1."""
    if shape == "t5":
        return rng.standard_t(5, size) * 0.6**0.5
    if shape == "Laplace":
        return rng.laplace(0, 0.5**0.5, size)
    return rng.normal(size=size)


def _limits(row):
    return [row.score, row.ci_lower, row.ci_upper]


@dataclass(frozen=True)
class Limit:
    """One row of the limits of agreement, for differences of variance 1."""

    family: str
    design: str
    shape: str
    n_subjects: int
    row: str = "upper"
    models, against_humans = (), False

    def __str__(self):
        return f"{self.row}, {self.design}, {self.n_subjects} {self.shape} subjects"

    def draw(self, rng):
        n, shape = self.n_subjects, self.shape
        level = rng.normal(100, 10, (n, 1))
        if self.design == "unpaired":
            own = _errors(rng, shape, (2, n, 1)) + _errors(rng, shape, (2, n, 3))
            return level + own / 2, {}
        if self.design.endswith("repeats"):
            sizes = rng.integers(2, 7, n)
            if self.design == "unbalanced repeats":
                sizes = np.resize([1, 1, 2, 2, 3, 3, 4, 5, 8, 12, 20, 35], n)
            subject = np.arange(n).repeat(sizes)
            gap = _errors(rng, shape, n)[subject] + _errors(rng, shape, len(subject))
            level, gap, options = level[subject, 0], gap / 2**0.5, {"groups": subject}
        else:
            level, gap, options = level[:, 0], _errors(rng, shape, n), {}
        if self.design == "weighted":
            options = {"sample_weight": rng.lognormal(0, 0.5, n)}
        if self.design == "ratio":
            if self.row == "slope":  # One method reads four times as high.
                pair = 4 * level * np.exp(gap / 20), level * np.exp(-gap / 20)
                return pair, {"scale": "ratio"}
            return (level * np.exp(gap / 10), level), {"scale": "ratio"}
        return (level + gap / 2, level - gap / 2), options

    def estimate(self, sample, **how):
        pair, options = sample
        table = ska.limits_of_agreement(
            *pair, proportional_bias=self.row == "slope", **options, **how
        )
        return _limits(table[self.row])

    def truth(self):
        if self.row in ("slope", "bias"):
            return 0
        if self.row != "upper":
            return 1 if self.row == "sd" else Z * 2**0.5 / 2
        return np.exp(Z / 10) if self.design == "ratio" else Z


@dataclass(frozen=True)
class Replicates:
    """Variances of 1 for items, 0.1 for raters, 0.1 for both, and 0.2 for error."""

    family: str
    row: str
    n_items: int
    n_raters: int
    gaps: float
    fixed: bool = True
    shape: str = "normal"
    # Whether the call says that the raters are fixed.
    asked: bool = False
    models, against_humans = (), False

    def __str__(self):
        raters = "fixed" if self.fixed else "random"
        design = f"{self.n_items} x {self.n_raters} {raters} x 2"
        more = f", {self.shape}, asked for" if self.asked else ""
        return f"{self.row}, {design}, {self.gaps} gaps{more}"

    def draw(self, rng):
        n, k = self.n_items, self.n_raters
        biases = np.linspace(-1, 1, k) if self.fixed else rng.normal(size=k)
        biases *= 0.1**0.5 / (biases.std(ddof=1) if self.fixed else 1)
        level, both, error = (_errors(rng, self.shape, (n, x)) for x in (1, k, 2 * k))
        cells = level + biases + 0.1**0.5 * both
        values = cells.repeat(2, axis=1) + 0.2**0.5 * error
        values[rng.random(values.shape) < self.gaps] = np.nan
        return values

    def estimate(self, values, **how):
        form, _, is_sem = self.row.partition(" ")
        effects = "fixed" if self.asked else "auto"
        if form in ("A,1", "C,1"):
            how |= {"n_resamples": 20, "rater_effects": effects}
            row = ska.icc_report(values[:, ::2], **how)[form]
        else:
            matrix = ska.RaterMatrix(values, raters=list(np.ndindex(self.n_raters, 2)))
            row = ska.icc_report(matrix, replicates=True, rater_effects=effects)[form]
        return (
            [row["sem"], row["sem_lower"], row["sem_upper"]] if is_sem else _limits(row)
        )

    def truth(self):
        sems = {"inter SEM": 0.4**0.5, "intra SEM": 0.2**0.5, "C,1 SEM": 0.3**0.5}
        sems["A,1 SEM"] = sems["inter SEM"]
        return (sems | {"inter": 1 / 1.4, "intra": 1.1 / 1.3})[self.row]


def settings():
    designs = "pairs", "repeats", "unpaired", "ratio", "weighted"
    studies = list(product((15, 60), (2, 5), (0, 0.15)))
    return [
        *(
            Limit(f"limits of agreement, {shape}", design, shape, n)
            for shape, design, n in product(("normal", "Laplace"), designs, (30, 100))
        ),
        *(
            Limit("limits of agreement, normal", design, "normal", 5)
            for design in designs[:3]
        ),
        *(
            Limit("proportional bias", design, "normal", n, "slope")
            for design, n in product(designs[:4], (20, 100))
        ),
        *(
            Limit(f"unbalanced repeats, {row}", "unbalanced repeats", shape, n, row)
            for row, shape, n in product(("bias", "upper"), ("normal", "t5"), (12, 60))
        ),
        *(
            Limit(f"SD and repeatability, {shape}", design, shape, n, row)
            for shape, (design, row), n in product(
                ("normal", "t5"),
                [("pairs", "sd"), ("repeats", "sd"), ("unpaired", "repeatability_1")],
                (30, 100),
            )
        ),
        *(
            Replicates("replicates", row, *study)
            for row, study in product(("inter", "intra"), studies)
        ),
        *(
            Replicates("replicates, random raters", "inter", *study, False)
            for study in studies
        ),
        *(
            Replicates("these raters, asked for", row, n, 3, 0, shape=shape, asked=True)
            for row, n, shape in product(
                ("inter", "intra", "inter SEM", "A,1 SEM"), (15, 200), ("normal", "t5")
            )
        ),
        *(
            Replicates("SEM", f"{row} SEM", *study)
            for row, study in product(("inter", "intra", "C,1"), studies)
        ),
    ]
