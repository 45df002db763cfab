"""Scorers for cross-validation and model selection."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer

from sk_agreement._coefficients.metric import Metric
from sk_agreement._common import listed, plural, shown
from sk_agreement._data.ids import index_of
from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Origin
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.predictions import (
    Predictions,
)
from sk_agreement._input.prepare import prepare
from sk_agreement._input.reading import pair_if_single
from sk_agreement._tasks.evaluation import score_ratings
from sk_agreement._tasks.registry import resolve, resolve_all
from sk_agreement._types import Index, MetricLike, Metrics, PerItem, Raw


class _AgainstTruth:
    """The score function inside a scorer."""

    def __init__(self, metric: Metric) -> None:
        self.metric, self.__name__ = metric, metric.coefficient.name

    def __call__(
        self, y_true: Table, y_pred: Raw, sample_weight: PerItem | None = None
    ) -> float:
        return self.score(y_true, y_pred, sample_weight)

    def score(
        self,
        y_true: Table,
        y_pred: Raw,
        sample_weight: PerItem | None = None,
        estimator: BaseEstimator = None,
        X: object = None,
    ) -> float:
        return self._against(
            y_true, "y_true", y_pred, sample_weight, estimator, lambda panel: None
        )

    def _against(
        self,
        truth: Table,
        name: str,
        y_pred: Raw,
        sample_weight: PerItem | None,
        estimator: BaseEstimator,
        check: Callable[[Ratings], None],
    ) -> float:
        plain = y_pred if index_of(y_pred) is None else y_pred.to_numpy()
        predictions = Predictions(
            {"The prediction": plain}, classes=_classes(estimator), check_fold=check
        )
        ratings = prepare(
            truth,
            self.metric.use,
            name,
            predictions=predictions,
            sample_weight=sample_weight,
        )
        return score_ratings(self.metric, tally(pair_if_single(ratings)))


class _AgainstAnnotators(_AgainstTruth):
    def __call__(
        self,
        y_true: Table,
        y_pred: Raw,
        sample_weight: PerItem | None = None,
        annotations: Table | None = None,
    ) -> float:
        return self.score(y_true, y_pred, sample_weight, annotations=annotations)

    def score(
        self,
        y_true: Table,
        y_pred: Raw,
        sample_weight: PerItem | None = None,
        estimator: BaseEstimator = None,
        X: object = None,
        annotations: Table | None = None,
    ) -> float:
        if annotations is None:
            _require_routing()
            raise ValueError(
                "annotator_scorer got no annotations. Pass them as metadata: "
                "search.fit(X, y, annotations=ratings), or cross_validate(..., "
                "params={'annotations': ratings})."
            )

        def check(panel: Ratings) -> None:
            if panel.n_rows != len(y_pred):
                raise ValueError(
                    f"annotations has {plural(panel.n_rows, 'row')} for the "
                    f"{plural(len(y_pred), 'item')} being scored. Give it one row per "
                    "row of X, as an array, a dataframe or a RaterMatrix, so that "
                    "scikit-learn can cut it into the same folds. Is it transposed?"
                )
            _check_item_order(index_of(X), panel, "X")
            _check_item_order(index_of(y_true), panel, "y")

        return self._against(
            annotations, "annotations", y_pred, sample_weight, estimator, check
        )


class AgreementScorer:
    """A scorer that also shows the estimator's classes to its score function.

    Make one with `agreement_scorer` or `annotator_scorer`.

    Examples
    --------
    >>> isinstance(agreement_scorer("cohen"), AgreementScorer)
    True
    """

    def __init__(self, function: _AgainstTruth, **requests: bool) -> None:
        self._function, self._requests = function, requests
        self._scorer = make_scorer(function)
        if requests:
            self.set_score_request()

    def __call__(
        self,
        estimator: BaseEstimator,
        X: object,
        y_true: Raw = None,
        sample_weight: PerItem | None = None,
        **metadata: Table,
    ) -> float:
        y_pred = estimator.predict(X)
        return self._function.score(
            y_true, y_pred, sample_weight, estimator, X, **metadata
        )

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Ask for routed metadata, as in scikit-learn.

        Parameters
        ----------
        **requests
            Such as ``sample_weight=True``. The request for `annotations` stays.

        Returns
        -------
        AgreementScorer

        Examples
        --------
        >>> with sklearn.config_context(enable_metadata_routing=True):
        ...     agreement_scorer("cohen").set_score_request(sample_weight=True)
        agreement_scorer('cohen')
        """
        self._scorer.set_score_request(**(self._requests | requests))
        return self

    def __getattr__(self, name: str) -> Raw:
        if name.startswith("__") or name == "_scorer":
            raise AttributeError(name)
        return getattr(self._scorer, name)

    def __repr__(self) -> str:
        maker = "annotator_scorer" if self._requests else "agreement_scorer"
        options = self._function.metric.given_options
        given = "".join(f", {name}={shown(value)}" for name, value in options)
        return f"{maker}({self._function.__name__!r}{given})"


def _classes(estimator: BaseEstimator) -> Sequence[Factors]:
    classes = getattr(estimator, "classes_", None)
    if not isinstance(classes, np.ndarray) or classes.ndim != 1:
        return ()
    factors = factorize(classes.tolist(), "classes_")
    return [factors._replace(origin=Origin.KEPT)]


def _require_routing() -> None:
    if not sklearn.get_config()["enable_metadata_routing"]:
        raise ValueError(
            "annotator_scorer gets its annotations through metadata routing, which is "
            "off. First call sklearn.set_config(enable_metadata_routing=True)."
        )


def _check_item_order(index: Index, panel: Ratings, name: str) -> None:
    """Raise if this fold of X or y and of the annotations holds different items."""
    items = panel.items
    if index is None or items is None or (own := index.tolist()) == items.values:
        return
    if items.keyed or items.rows is not None:
        pool = set(items.pool.tolist())
        rows = range(len(own)) if items.rows is None else items.rows.tolist()
        only_positions = own == list(rows) and pool != set(range(len(pool)))
        pairs = zip(own, items.values, strict=True)
        mixed_up = not only_positions and any(a != b and a in pool for a, b in pairs)
    else:
        # Of a dataframe only this fold is known, so ids of one type have to match.
        mixed_up = type(own[0]) is type(items.values[0])
    if mixed_up:
        raise ValueError(
            f"{name} holds the items {listed(own, 3)} where annotations holds "
            f"{listed(items.values, 3)}, but rows are paired by position. Put them in "
            f"the same order, with annotations.select(items={name}.index) or "
            f".loc[{name}.index], or pass .to_numpy() if the positions are right."
        )


def agreement_scorer(metric: MetricLike, **options: object) -> AgreementScorer:
    """A scorer for `cross_val_score`, `GridSearchCV` and the like.

    Unlike `make_scorer`, it checks the options at once, refuses a missing
    prediction, and adds the classifier's `classes_` to the scale, so that a fold
    that lacks a class is scored like the others.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> scores = cross_val_score(GaussianNB(), X, y, scoring=agreement_scorer("ac1"))
    >>> print(scores.mean().round(2))
    0.93
    """
    return AgreementScorer(_AgainstTruth(resolve(metric, options)))


def agreement_scorers(
    metrics: Metrics, **options: object
) -> dict[str, AgreementScorer]:
    """A dict of scorers, for `cross_validate` and multi-metric searches.

    Parameters
    ----------
    metrics : list or dict
        The metrics, or ``{name: metric}``.
    **options
        Each option goes to the metrics that take it.

    Returns
    -------
    dict
        From each metric's short name to its `agreement_scorer`.

    Examples
    --------
    >>> scorers = agreement_scorers(["cohen", "ac1"], weights="linear")
    >>> list(scorers.values())
    [agreement_scorer('cohen', weights='linear'), agreement_scorer('ac1')]
    """
    return {
        name: AgreementScorer(_AgainstTruth(metric))
        for name, metric in resolve_all(metrics, options).items()
    }


def annotator_scorer(metric: MetricLike, **options: object) -> AgreementScorer:
    """A scorer that compares predictions to every annotator, not to their vote.

    It reads the routed metadata `annotations`, a table with one row per row of `X`,
    so metadata routing must be on. Search with ``error_score="raise"``: otherwise
    scikit-learn turns a scorer's error into NaN and lets the first candidate win.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, annotations=...)``.

    Examples
    --------
    >>> from sklearn import config_context
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, votes = [[0], [1], [2], [3]], [[0, 0], [0, 1], [1, 1], [1, 1]]
    >>> tree = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    >>> with config_context(enable_metadata_routing=True):
    ...     annotator_scorer("percent_agreement")(tree, X, annotations=votes)
    0.875
    """
    chosen = resolve(metric, options)
    chosen.coefficient.check_panel()
    _require_routing()
    return AgreementScorer(_AgainstAnnotators(chosen), annotations=True)
