"""On a large table, a few shuffles and a fitted curve stand for thousands.

Under shuffling any coefficient is nearly a straight line in a control: alpha or
Conger's kappa with the same distances. The control's mean is zero. Its variance and
skewness are sums over items, which a few tables give precisely. Only the scatter about
the line is left to estimate, so the share of the shuffles still needed is 1 - R
squared.
"""

from collections.abc import Callable

import numpy as np
from scipy import stats

from sk_agreement._coefficients.alpha import Krippendorff
from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._coefficients.rater_kappas import Cohen, Conger
from sk_agreement._coefficients.scoring import score, usable
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import plain_contrast
from sk_agreement._inference.statistic import value_and_influence
from sk_agreement._types import Array

# The sums over items are off by about one over their number.
FEWEST_ITEMS = 300
FIRST_SHUFFLES = 100
# The null is smooth if one coincidence of ratings moves it by at most this many
# standard deviations. Rare labels and outliers make it lumpy, and are shuffled in full.
_LARGEST_JUMP = 1.0
# No shuffle of a smooth null gets this many standard deviations above its mean.
_OUT_OF_REACH = 10
# Tables scored one at a time, and twice, cost about this many in a batch.
_COST_OF_A_TABLE = 4


@np.errstate(divide="ignore", invalid="ignore")
def fitted_null(
    coefficient: Coefficient,
    ratings: Ratings,
    pooled: bool,
    shuffle: Callable[[], Ratings],
    size: int,
    generator: np.random.Generator,
) -> Array | None:
    """`size` null scores, or None if only real shuffles will do."""
    own_distance = distance = coefficient.distance(ratings.scale)
    totals = ratings.label_totals(ratings.frequency)
    if coefficient.on_ranks:
        distance = Quadratic(totals.cumsum() - totals / 2)
    control = Krippendorff() if pooled else Cohen() if ratings.predictions else Conger()

    def draw(count: int) -> Array:
        """Rows of the score, the control, and the control's two next cumulants."""
        rows = []
        for _ in range(count):
            table = shuffle()
            used = usable(control, table)
            value, pull = value_and_influence(
                control, distance, plain_contrast(used), used
            )
            squares = used.counts * pull * pull
            rows.append(
                (
                    score(coefficient, table, own_distance),
                    value,
                    squares.sum(),
                    squares @ pull,
                )
            )
        return np.reshape(rows, (count, 4)).T

    drawn, observed = draw(FIRST_SHUFFLES), score(coefficient, ratings, own_distance)
    scores, controls = drawn[:2]
    jump = _largest_jump(totals, distance, ratings.n_items)
    if not (jump <= _LARGEST_JUMP * controls.std() and scores.std() > 0):
        return None
    # With gaps, raters who keep their own labels give the control a mean of its own.
    centred = pooled or bool(ratings.predictions) or ratings.codes.complete
    needed = size * (1 - np.corrcoef(scores, controls)[0, 1] ** 2 * centred)
    if (
        needed > FIRST_SHUFFLES
        and observed > scores.mean() + _OUT_OF_REACH * scores.std()
    ):
        rest = generator.normal(scores.mean(), scores.std(ddof=1), size - len(scores))
        return np.append(scores, rest)
    if needed * _COST_OF_A_TABLE > size:
        return None
    drawn = np.hstack([drawn, draw(max(int(needed) - FIRST_SHUFFLES, 0))])
    rest = _along_the_line(drawn, size - drawn.shape[1], generator)
    return np.append(drawn[0], _on_lattice(rest, drawn[0], observed))


def _largest_jump(totals: Array, distance: Distance, n_items: int) -> float:
    """About what the control gains when two of the most unusual ratings meet."""
    labels, n_ratings = np.flatnonzero(totals), totals.sum()
    typical = totals.cumsum().searchsorted(np.linspace(0.05, 0.95, 10) * n_ratings)
    pairs = labels.repeat(len(typical)), np.tile(typical, len(labels))
    apart = distance.between(*pairs).reshape(len(labels), -1).mean(axis=1)
    partners = max(n_ratings / n_items - 1, 1)
    return float(4 * apart.max() / (apart @ totals[labels]) / partners)


def _along_the_line(drawn: Array, size: int, generator: np.random.Generator) -> Array:
    scores, controls = drawn[:2]
    variance, third = drawn[2:].mean(axis=1)
    line = stats.linregress(controls, scores)
    scatter = np.std(scores - line.slope * controls, ddof=2)
    fresh = stats.pearson3.rvs(
        third / variance**1.5, 0, np.sqrt(variance), size, random_state=generator
    )
    return np.asarray(generator.normal(line.intercept + line.slope * fresh, scatter))


def _on_lattice(fitted: Array, real: Array, observed: float) -> Array:
    """Counts move in steps, and a tie with the observed score counts against it."""
    gaps = np.diff(np.sort(real))
    step = gaps[gaps > 1e-9 * real.std()].min()
    return np.asarray(observed + step * np.rint((fitted - observed) / step))
