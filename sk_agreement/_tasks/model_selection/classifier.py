"""A regressor as a classifier of ordered labels."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, _safe_indexing, assert_all_finite, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from sk_agreement._coefficients.formulas.rater_kappas import Cohen
from sk_agreement._common import plural, shown, warn
from sk_agreement._data.ids import index_of
from sk_agreement._data.ratings import HoldsRatings, Ratings
from sk_agreement._input.prepare.folds import beside_features
from sk_agreement._input.read.columns import Column
from sk_agreement._input.read.encode import Declared, declare
from sk_agreement._input.read.native import dimensions, native
from sk_agreement._input.read.pairing import check_rows_of_x
from sk_agreement._input.read.tables import read_panel
from sk_agreement._tasks.model_selection.cutpoints import (
    are_grades,
    finite_scores,
    read_classes,
)
from sk_agreement._tasks.model_selection.thresholds import (
    best_cutpoints,
    matching_quantiles,
)
from sk_agreement._types import Array, PerItem, Raw, Values, Weights


class TunedCutpointsClassifierCV(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor whose output is cut into ordered classes, for the highest kappa.

    Each cut point lies midway between the exact optimum on out-of-fold predictions,
    which overfits, and the quantile that keeps the classes' shares. The regressor is
    then fitted on all the items, to numeric labels as they are and text as 1, 2, 3, ...

    Read more in "Cross-validation" (docs/cross-validation.md).

    Parameters
    ----------
    estimator : regressor
        Any estimator or pipeline that predicts one number per item.
    weights : str, array-like of shape (n_labels, n_labels) or callable, optional
        Partial credit for near misses: a name such as "linear" or "quadratic", a
        matrix of agreement weights, or a function for the distance of two labels.
    labels : array-like, optional
        The classes, from lowest to highest. More than two text labels need it, unless
        `y` is an ordered categorical.
    cv : int, splitter or iterable
        As in scikit-learn. A number means stratified folds.
    n_jobs : int, optional
        The number of folds to fit at once.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        From lowest to highest.
    cutpoints_ : ndarray of shape (n_classes - 1,)
    estimator_ : regressor
        Fitted on all the items.

    See Also
    --------
    optimal_cutpoints : The thresholds for scores that you have.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X, y = [[at] for at in range(30)], ["low"] * 10 + ["mid"] * 10 + ["high"] * 10
    >>> model = TunedCutpointsClassifierCV(Ridge(), labels=["low", "mid", "high"])
    >>> model.fit(X, y).predict([[2], [15], [28]]).tolist()
    ['low', 'mid', 'high']
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": True}
    __metadata_request__score: ClassVar[dict[str, bool]] = {"sample_weight": True}

    def __init__(
        self,
        estimator: BaseEstimator,
        *,
        weights: Weights = "quadratic",
        labels: Values | None = None,
        cv: object = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator, self.weights, self.labels = estimator, weights, labels
        self.cv, self.n_jobs = cv, n_jobs

    def fit(
        self,
        X: object,
        y: Values,
        sample_weight: PerItem | None = None,
        **params: object,
    ) -> Self:
        """Fit the cut points and the regressor.

        Parameters
        ----------
        X : array-like of shape (n_items, n_features)
            Whatever the regressor takes.
        y : array-like of shape (n_items,)
            The labels.
        sample_weight : array-like of shape (n_items,), optional
            For the cut points and the regressor.
        **params
            `groups` for the splitter, and the rest for the regressor's `fit`. Under
            metadata routing, each goes to those that request it.

        Returns
        -------
        TunedCutpointsClassifierCV

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> model = TunedCutpointsClassifierCV(Ridge(), cv=2)
        >>> model.fit([[0], [1], [8], [9]], [3, 3, 7, 7]).classes_
        array([3, 7])
        """
        if sample_weight is not None:  # It pairs with X by position.
            sample_weight = np.asarray(sample_weight)
        for_fit, for_split = self._route(sample_weight, params)
        truth, rows, apart = self._read(X, y, sample_weight)
        # Rows of weight zero keep their places, but no fold holds them.
        codes = np.zeros(len(rows if sample_weight is None else sample_weight), np.intp)
        codes[rows] = truth.codes.grid().matrix[0]
        X, target = indexable(X, truth.scale.values("y").astype(float)[codes])
        splits = self._splits(X, codes, rows, for_split)
        outputs = Parallel(n_jobs=self.n_jobs)(
            delayed(_out_of_fold)(clone(self.estimator), X, target, for_fit, *split)
            for split in splits
        )
        tested = np.concatenate([test for _, test in splits])
        cutpoints = _cutpoints(truth.take(rows.searchsorted(tested)), outputs, apart)
        regressor = clone(self.estimator)
        if len(rows) == len(codes) or get_tags(regressor).input_tags.pairwise:
            self.estimator_ = regressor.fit(X, target, **for_fit)
        else:
            self.estimator_ = _fitted(regressor, X, target, for_fit, rows)
        self.classes_, self.cutpoints_ = truth.scale.labels.copy(), cutpoints
        return self

    def _read(
        self, X: object, y: Raw, sample_weight: Raw
    ) -> tuple[Ratings, Array, Array]:
        """The labels of some weight on a rising scale, their rows, and distances."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is "
                "None."
            )
        is_one_column = isinstance(y, HoldsRatings) and y._encoded().codes.n_raters == 1
        if dimensions(native(y)) != 1 and not is_one_column:
            y = column_or_1d(y, warn=True)
        if self.labels is None and np.asarray(y).dtype.kind == "f":
            assert_all_finite(np.asarray(y), input_name="y")
            if not are_grades(np.unique(y, return_counts=True)[1]):
                check_classification_targets(y)
        kappa = Cohen(self.weights)
        use, everyone = kappa.use(declare(self.labels)), np.arange(len(y))
        truth = beside_features(read_panel(y, Declared(use.labels), "y"), X)
        truth, column = read_classes(truth, "y", use, everyone, sample_weight)
        if lacking := int(np.count_nonzero(truth.codes.sizes == 0)):
            raise ValueError(
                f"y is missing, or outside labels, for {plural(lacking, 'item')}. Give "
                "every item a label, or leave those rows out of X and y."
            )
        scale, rows = truth.scale, column.numbers().astype(np.intp)
        values, apart = scale.values("y"), kappa.distance(scale).table()
        if values[0] <= values[-1]:
            return truth, rows, apart
        rising = truth.recode(
            np.arange(scale.size)[::-1], scale._replace(labels=scale.labels[::-1])
        )
        return rising, rows, apart[::-1, ::-1]

    def _splits(
        self, X: object, codes: Array, rows: Array, params: Mapping[str, object]
    ) -> list[tuple[Array, Array]]:
        # This module of scikit-learn is too slow to import for a plain score.
        from sklearn.model_selection import check_cv

        cv, everyone = check_cv(self.cv, codes, classifier=True), np.arange(len(codes))
        if isinstance(self.cv, Integral):
            if params.get("groups") is not None:
                warn(
                    f"groups is ignored, since cv={self.cv} means stratified folds. To "
                    "keep each group in one fold, pass cv=StratifiedGroupKFold()."
                )
            return [
                (rows[train], rows[test]) for train, test in cv.split(rows, codes[rows])
            ]
        splits = [
            [everyone[part][np.isin(everyone[part], rows)] for part in split]
            for split in cv.split(X, codes, **params)
        ]
        if tested := [(train, test) for train, test in splits if len(test)]:
            return tested
        raise ValueError(
            f"cv is {shown(self.cv)}, which holds out no item of any weight. Pass a "
            "number of folds or a splitter; a generator serves only one fit."
        )

    def _route(
        self, sample_weight: object, params: dict[str, object]
    ) -> tuple[Mapping[str, object], Mapping[str, object]]:
        """The arguments of the regressor's fit, and of the splitter."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        if sklearn.get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **weights, **params)
            return routed.estimator.fit, routed.splitter.split
        for_split = {"groups": params.pop("groups")} if "groups" in params else {}
        if _takes_weights(self.estimator):
            return weights | params, for_split
        if weights and not any(name.endswith("__sample_weight") for name in params):
            warn(
                f"{type(self.estimator).__name__} takes no sample_weight, so only the "
                "cut points use it. For a pipeline, also pass it as "
                "<step>__sample_weight."
            )
        return params, for_split

    def predict(self, X: object) -> Array:
        """The class into which the regressor's output falls.

        Parameters
        ----------
        X : array-like of shape (n_items, n_features)

        Returns
        -------
        ndarray of shape (n_items,)

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> model = TunedCutpointsClassifierCV(Ridge(), cv=2)
        >>> model.fit([[0], [1], [8], [9]], [3, 3, 7, 7]).predict([[10]])
        array([7])
        """
        check_is_fitted(self, "cutpoints_")
        scores = np.ravel(self.estimator_.predict(X))
        if np.isnan(scores).any():
            raise ValueError(
                "The regressor predicted NaN, which has no class. Check X for gaps."
            )
        return np.asarray(self.classes_[np.digitize(scores, self.cutpoints_)])

    def score(
        self, X: object, y: Values, sample_weight: PerItem | None = None
    ) -> float:
        """The accuracy, which scikit-learn's own refuses for half-point grades.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> X, y = [[0], [1], [8], [9]], [0.5, 0.5, 1.5, 1.5]
        >>> TunedCutpointsClassifierCV(Ridge(), cv=2).fit(X, y).score(X, y)
        1.0
        """
        check_rows_of_x(Column.of(y, "y").ids, index_of(X))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(self.predict(X) == column_or_1d(y), weights=weights))

    @property
    def n_features_in_(self) -> int:
        """As the fitted regressor has it."""
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        """As the fitted regressor has them."""
        return np.asarray(self.estimator_.feature_names_in_)

    def get_metadata_routing(self) -> MetadataRouter:
        """Where the arguments of `fit` go, as in scikit-learn.

        Returns
        -------
        MetadataRouter

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> routing = TunedCutpointsClassifierCV(Ridge()).get_metadata_routing()
        >>> routing.consumes("fit", ["sample_weight"])
        {'sample_weight'}
        """
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(
                estimator=self.estimator,
                method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            )
            .add(
                splitter=self.cv,
                method_mapping=MethodMapping().add(caller="fit", callee="split"),
            )
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        # Classes that have no order cannot be told apart along one line.
        tags.classifier_tags.poor_score = True
        return tags


def _cutpoints(truth: Ratings, outputs: list[Array], apart: Array) -> Array:
    """From the regressor's output in each fold."""
    scores = finite_scores(np.concatenate(outputs), "The regressor's output")
    if all(len(own) > 1 and not np.ptp(own) for own in outputs):
        # A constant tells no items apart, so there is nothing to tune: it is rounded.
        values = truth.scale.values("y").astype(float)
        return np.asarray((values[:-1] + values[1:]) / 2)
    exact = best_cutpoints(truth, scores, apart)
    return np.asarray((exact + matching_quantiles(truth, scores)) / 2)


def _takes_weights(estimator: BaseEstimator) -> bool:
    """A search, or a TransformedTargetRegressor, hands them on to what it wraps."""
    if has_fit_parameter(estimator, "sample_weight"):
        return True
    parameters = estimator.get_params(deep=False)
    kinds = {each.kind for each in inspect.signature(estimator.fit).parameters.values()}
    wrapped = [
        parameters[name] for name in ("estimator", "regressor") if name in parameters
    ]
    # In place of None, scikit-learn takes a linear regression.
    hands_on = inspect.Parameter.VAR_KEYWORD in kinds
    return hands_on and any(each is None or _takes_weights(each) for each in wrapped)


def _rows_of(X: Raw, rows: Array, regressor: BaseEstimator, train: Array) -> Raw:
    own = _safe_indexing(X, rows)
    # A precomputed kernel has a column for each training item.
    return (
        _safe_indexing(own, train, axis=1)
        if get_tags(regressor).input_tags.pairwise
        else own
    )


def _fitted(
    regressor: BaseEstimator,
    X: Raw,
    target: Array,
    params: Mapping[str, Raw],
    train: Array,
) -> BaseEstimator:
    def of_training_items(value: Raw) -> Raw:
        is_array = dimensions(value) and not isinstance(value, Mapping)
        return (
            _safe_indexing(value, train)
            if is_array and len(native(value)) == len(target)
            else value
        )

    own = {name: of_training_items(value) for name, value in params.items()}
    return regressor.fit(_rows_of(X, train, regressor, train), target[train], **own)


def _out_of_fold(
    regressor: BaseEstimator,
    X: Raw,
    target: Array,
    params: Mapping[str, Raw],
    train: Array,
    test: Array,
) -> Array:
    fitted = _fitted(regressor, X, target, params, train)
    return np.ravel(fitted.predict(_rows_of(X, test, regressor, train)))
