"""From the `weights` and `level` options to a distance on a scale."""

from collections.abc import Callable

import numpy as np

from sk_agreement._coefficients.distances import Distance, Linear, Nominal, Quadratic
from sk_agreement._coefficients.sums import Sums, as_dense
from sk_agreement._coefficients.tabulated import Rows, Tabulated, refuse_many_labels
from sk_agreement._common import check_choice, listed, shown
from sk_agreement._data.ids import index_of, is_default_index, positions
from sk_agreement._data.indexing import object_array
from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, DistanceFunction, Label, Matrix, Raw, Weights


def _ratio_of(top: Array, bottom: Array) -> Array:
    """A ratio whose denominator vanishes only between equal labels."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def _ordinal(scale: Scale, option: str) -> Rows:
    rank = np.arange(len(scale.values(option)), dtype=float)

    def rows(part: slice) -> Array:
        steps = np.abs(rank[part, None] - rank)
        return np.asarray(steps * (steps + 1) / 2)

    return rows


def _radical(scale: Scale, option: str) -> Rows:
    x = Linear(scale.values(option)).positions
    return lambda part: np.sqrt(np.abs(x[part, None] - x))


def _ratio(scale: Scale, option: str) -> Rows:
    x = scale.values(option).astype(float)
    if x.min() < 0:
        raise ValueError(
            f"{option} needs amounts measured from zero, but got the negative value "
            f"{listed(scale.labels[x < 0], 3)}. Use the interval level or quadratic "
            "weights."
        )
    return lambda part: _ratio_of(x[part, None] - x, x[part, None] + x) ** 2


def _circular(scale: Scale, option: str) -> Rows:
    values = scale.values(option)
    x = (values - values.min()).astype(float)
    # The circle closes with one more of the smallest steps, as 270 degrees do with 90.
    step = np.abs(np.diff(x)).min() if len(x) > 1 else 1.0
    angle = np.pi * x / (x.max() + step)
    return lambda part: np.sin(angle[part, None] - angle) ** 2


def _bipolar(scale: Scale, option: str) -> Rows:
    x = Linear(scale.values(option)).positions
    low, high = x - x.min(), x.max() - x
    return lambda part: _ratio_of(
        (x[part, None] - x) ** 2, (low[part, None] + low) * (high[part, None] + high)
    )


def membership(scale: Scale) -> tuple[list[Label], Matrix]:
    """The elements of a scale of sets, and a sets x elements matrix of ones."""
    owner, element, elements = scale.elements()
    return elements, Sums(owner, element, None, (scale.size, len(elements))).matrix


def _overlaps(scale: Scale, option: str, monotonic: bool) -> Rows:
    if scale.kind != "set":
        raise ValueError(
            f"{option} compares sets of labels, but got {listed(scale.labels, 3)}. "
            "Give each rating as a set, such as set(text.split('|'))."
        )
    _, member = membership(scale)
    sizes = member.sum(axis=1)

    def rows(part: slice) -> Array:
        shared = as_dense(member @ member[part].T).T
        own = sizes[part, None]
        union = own + sizes - shared
        similarity = _ratio_of(shared, union) + (union == 0)
        if monotonic:
            # Equal sets keep it all, a subset two thirds, an overlap one third.
            similarity *= (1.0 + (shared == own) + (shared == sizes)) / 3
        return np.asarray(1 - similarity)

    return rows


_FAMILIES: dict[str, Callable[[Scale, str], Rows]] = {
    "ordinal": _ordinal,
    "radical": _radical,
    "ratio": _ratio,
    "circular": _circular,
    "bipolar": _bipolar,
    "jaccard": lambda scale, option: _overlaps(scale, option, monotonic=False),
    "masi": lambda scale, option: _overlaps(scale, option, monotonic=True),
}
SET_DISTANCES = ("jaccard", "masi")
_WEIGHTS = (None, "linear", "quadratic", *_FAMILIES)


def check_weights(weights: Weights) -> Weights:
    """Validate the option as far as is possible without the ratings."""
    if weights is None or callable(weights):
        return weights
    if isinstance(weights, str) or not hasattr(weights, "__len__"):
        also = ", a matrix of agreement weights or a distance function"
        check_choice("weights", weights, _WEIGHTS, also)
        return weights
    try:
        matrix = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            "weights must be a square matrix of numbers, one row and column per "
            f"label, but got {shown(weights)}. To weight items, use sample_weight."
        )
    _axis_labels(weights)
    if not (np.allclose(matrix.diagonal(), 1) and np.isfinite(matrix).all()) or (
        matrix.max(initial=1) > 1 + 1e-8
    ):
        raise ValueError(
            "weights must be agreement weights, with ones on the diagonal and nothing "
            f"larger, but its diagonal is {listed(matrix.diagonal())} and its largest "
            f"entry {matrix.max()}. For distances d, pass 1 - d / d.max()."
        )
    return weights


def _axis_labels(weights: Raw) -> list[Label] | None:
    """The labels on both axes of a dataframe; None if it only numbers them."""
    index = index_of(weights)
    if index is None or (is_default_index(index) and is_default_index(weights.columns)):
        return None
    labels: list[Label] = index.tolist()
    if labels != weights.columns.tolist():
        raise ValueError(
            f"weights has the rows {listed(labels)} but the columns "
            f"{listed(weights.columns)}. Give both axes the same labels, of one type "
            "and in one order."
        )
    return labels


def make_distance(
    weights: Weights, scale: Scale, option: str | None = None
) -> Distance:
    """The distance that checked `weights` stand for; errors speak of `option`."""
    if weights is None:
        return Nominal(scale.size)
    if isinstance(weights, str):
        option = option or f"weights={weights!r}"
        if weights in ("linear", "quadratic"):
            on_line = Linear if weights == "linear" else Quadratic
            return on_line(scale.values(option))
        refuse_many_labels(scale.size, option)
        largest = 1.0 if weights in SET_DISTANCES else None
        return Tabulated(scale.size, _FAMILIES[weights](scale, option), largest)
    if callable(weights):
        refuse_many_labels(scale.size, "A distance function")
        return Tabulated(scale.size, _from_function(weights, scale))
    table = 1 - _ordered_matrix(weights, scale)
    np.fill_diagonal(table, 0)
    return Tabulated(scale.size, table.__getitem__, 1.0)


def _ordered_matrix(weights: Raw, scale: Scale) -> Array:
    matrix = np.asarray(weights, dtype=float)
    if (labels := _axis_labels(weights)) is not None:
        rows = positions(labels, scale.labels.tolist())
        if (rows < 0).any():
            raise ValueError(
                f"weights has no row for {listed(scale.labels[rows < 0])}; its rows "
                f"are {listed(labels)}. Give it every label, as the ratings write it."
            )
        return matrix[np.ix_(rows, rows)]
    unordered = scale.kind != "number" and not scale.is_declared
    if len(matrix) != scale.size or (unordered and not scale.ordered):
        raise ValueError(
            f"weights is a {len(matrix)} x {len(matrix)} matrix, and the ratings have "
            f"the {scale.size} labels {listed(scale.labels)}. Pass labels=[...] in "
            "the order of its rows and columns."
        )
    return matrix


def _from_function(function: DistanceFunction, scale: Scale) -> Rows:
    labels = object_array(scale.labels.tolist())
    elementwise = np.frompyfunc(function, 2, 1)

    def rows(part: slice) -> Array:
        own = labels[part]
        block: Array = np.asarray(elementwise(own[:, None], labels), dtype=float)
        wrong = ~((block >= 0) & (block < np.inf))
        diagonal = np.arange(len(own)), np.arange(scale.size)[part]
        wrong[diagonal] |= block[diagonal] > 1e-9 * block.max()
        for row, column in np.argwhere(wrong)[:1]:
            raise ValueError(
                f"The distance function gave {block[row, column]} for "
                f"{shown(own[row])} and {shown(labels[column])}. It must return 0 for "
                "equal labels, and a finite number, not negative, for others."
            )
        block[diagonal] = 0
        return block

    return rows


def option_name(option: object) -> str | None:
    """What to call `weights` or `level` in a table."""
    if option is None or isinstance(option, str):
        return option
    return str(getattr(option, "__name__", "custom")).replace("<lambda>", "custom")
