"""Turn a regressor's scores into ordered classes."""

from sk_agreement._coefficients.cutpoints import best_cutpoints
from sk_agreement._coefficients.rater_kappas import Cohen
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._input.encoding import declare
from sk_agreement._input.scores import prepare_classes, with_scores
from sk_agreement._types import Array, PerItem, Values, Weights


def optimal_cutpoints(
    y_true: Table,
    y_score: PerItem,
    *,
    weights: Weights = "quadratic",
    labels: Values | None = None,
    sample_weight: PerItem | None = None,
) -> Array:
    """The thresholds on a score that give the highest Cohen's kappa. They are exact.

    ``np.digitize(y_score, cutpoints)`` is each item's position among the labels. A
    class that is best never predicted gets no room between its thresholds. Fit them
    on predictions that the model was not trained on, and score on yet other items.

    Parameters
    ----------
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    y_score : array-like of shape (n_items,)
        Scores that rise along the scale, in any unit.
    weights : str, array-like of shape (n_labels, n_labels) or callable, optional
        Partial credit for near misses: a name such as "linear" or "quadratic", a
        matrix of agreement weights, or a function for the distance of two labels.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    sample_weight : array-like of shape (n_items,), optional
        The relative importance of each item. Only the ratios matter.

    Returns
    -------
    ndarray of shape (n_labels - 1,)

    Examples
    --------
    >>> optimal_cutpoints([1, 1, 2, 2, 3], [1.5, 1.75, 2.25, 2.5, 3.0])
    array([2.  , 2.75])
    """
    kappa = Cohen(weights)
    truth = read_classes(y_true, kappa, labels, sample_weight, "y_true")
    return cut(truth, y_score, kappa, "y_score")


def read_classes(
    y: Table,
    kappa: Cohen,
    labels: Values | None,
    sample_weight: PerItem | None,
    name: str,
) -> Ratings:
    return prepare_classes(y, kappa.use(declare(labels)), name, sample_weight)


def cut(truth: Ratings, y_score: PerItem, kappa: Cohen, name: str) -> Array:
    return best_cutpoints(
        *with_scores(truth, y_score, name), kappa.distance(truth.scale)
    )
