"""A regressor as a classifier of ordered labels."""

from collections.abc import Mapping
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

from sk_agreement._coefficients.rater_kappas import Cohen
from sk_agreement._common import plural, warn
from sk_agreement._data.ratings import Ratings
from sk_agreement._input.shapes import dimensions, native
from sk_agreement._tasks.cutpoints import cut, read_classes
from sk_agreement._types import Array, PerItem, Raw, Values, Weights


class TunedCutpointsClassifierCV(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor whose output is cut into ordered classes, for the highest kappa.

    The cut points are fitted on out-of-fold predictions, and the regressor then on
    all the items. It learns numeric labels as they are, and text as 1, 2, 3, ...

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

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X, y = [[at] for at in range(30)], ["low"] * 10 + ["mid"] * 10 + ["high"] * 10
    >>> model = TunedCutpointsClassifierCV(Ridge(), labels=["low", "mid", "high"])
    >>> model.fit(X, y).predict([[2], [15], [28]]).tolist()
    ['low', 'mid', 'high']
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": True}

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
        # This module of scikit-learn is too slow to import for a plain score.
        from sklearn.model_selection import check_cv

        kappa = Cohen(self.weights)
        if sample_weight is not None:  # It pairs with X by position.
            sample_weight = np.asarray(sample_weight)
        for_fit, for_split = self._route(sample_weight, params)
        truth = self._read(y, kappa, sample_weight)
        codes = truth.codes.grid().matrix[0]
        X, target = indexable(X, truth.scale.values("y").astype(float)[codes])
        splits = list(
            check_cv(self.cv, codes, classifier=True).split(X, codes, **for_split)
        )
        scores = Parallel(n_jobs=self.n_jobs)(
            delayed(_out_of_fold)(clone(self.estimator), X, target, for_fit, *split)
            for split in splits
        )
        tested = truth.take(
            np.concatenate([np.arange(len(codes))[test] for _, test in splits])
        )
        cutpoints = cut(tested, np.concatenate(scores), kappa, "The regressor's output")
        self.estimator_ = clone(self.estimator).fit(X, target, **for_fit)
        self.classes_, self.cutpoints_ = truth.scale.labels.copy(), cutpoints
        return self

    def _read(self, y: Raw, kappa: Cohen, sample_weight: Raw) -> Ratings:
        """The labels by position, on a scale that rises."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is "
                "None."
            )
        if dimensions(native(y)) != 1:
            y = column_or_1d(y, warn=True)
        if self.labels is None and np.asarray(y).dtype.kind == "f":
            assert_all_finite(np.asarray(y), input_name="y")
            check_classification_targets(y)
        truth = read_classes(y, kappa, self.labels, sample_weight, "y")._replace(
            items=None
        )
        if lacking := int(np.count_nonzero(truth.codes.sizes == 0)):
            raise ValueError(
                f"y is missing, or outside labels, for {plural(lacking, 'item')}. Give "
                "every item a label, or leave those rows out of X and y."
            )
        values, scale = truth.scale.values("y"), truth.scale
        if values[0] > values[-1]:
            return truth.recode(
                np.arange(scale.size)[::-1], scale._replace(labels=scale.labels[::-1])
            )
        return truth

    def _route(
        self, sample_weight: object, params: dict[str, object]
    ) -> tuple[Mapping[str, object], Mapping[str, object]]:
        """The arguments of the regressor's fit, and of the splitter."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        if sklearn.get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **weights, **params)
            return routed.estimator.fit, routed.splitter.split
        for_split = {"groups": params.pop("groups")} if "groups" in params else {}
        if has_fit_parameter(self.estimator, "sample_weight"):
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


def _out_of_fold(
    regressor: BaseEstimator,
    X: Raw,
    target: Array,
    params: Mapping[str, Raw],
    train: Array,
    test: Array,
) -> Array:
    def of_training_items(value: Raw) -> Raw:
        per_item = (
            dimensions(value)
            and not isinstance(value, Mapping)
            and len(native(value)) == len(target)
        )
        return _safe_indexing(value, train) if per_item else value

    seen, unseen = _safe_indexing(X, train), _safe_indexing(X, test)
    if get_tags(regressor).input_tags.pairwise:
        seen, unseen = (_safe_indexing(part, train, axis=1) for part in (seen, unseen))
    own = {name: of_training_items(value) for name, value in params.items()}
    return np.ravel(regressor.fit(seen, target[train], **own).predict(unseen))
