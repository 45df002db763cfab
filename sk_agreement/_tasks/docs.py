"""The descriptions of parameters that many public functions share."""

import inspect

from sk_agreement._common import Function

_LABELS = """\
labels : array-like, optional
    The scale, from lowest to highest. Other ratings count as missing, with a
    warning. By default a categorical's categories, else the labels seen."""

_SAMPLE_WEIGHT = """\
sample_weight : array-like of shape (n_items,), optional
    The relative importance of each item. Only the ratios matter."""

_GROUPS = """\
groups : array-like of shape (n_items,), optional
    The cluster of each item, where items are not independent."""

_CONFIDENCE = """\
confidence_level : float
    The share of such intervals that should hold the true value."""

_PARTS = {
    "metric": """\
metric : str or callable
    A score function, a `functools.partial` of one, or a short name such as
    "cohen", "ac1" or "krippendorff".""",
    "ratings": """\
y1 : array-like of shape (n_items,) or (n_items, n_raters)
    One rater's labels, or a table: an array, nested lists, a dataframe, a lazy
    frame, a `RaterMatrix` or an `OnlineAgreement`. None, NaN, nulls and blank
    strings are missing.
y2 : array-like of shape (n_items,), optional
    The second rater's labels or, beside a table, a prediction to score against
    that panel.""",
    "table": """\
ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
    The ratings, with None or NaN for a gap.""",
    "labels": _LABELS,
    "score_options": f"""\
{_LABELS}
{_SAMPLE_WEIGHT}
replace_undefined_by : float
    Returned, with an `UndefinedMetricWarning`, when the score is 0/0.""",
    "weights": """\
weights : str, array-like of shape (n_labels, n_labels), callable or None
    Partial credit: "linear", "quadratic", "ordinal", "radical", "ratio",
    "circular", "bipolar", "jaccard" or "masi" (the last two for sets), a matrix
    of agreement weights in the order of `labels`, or a function that gives the
    distance of two labels. None counts only exact agreement.""",
    "sample_weight": _SAMPLE_WEIGHT,
    "annotations": """\
annotations : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
    The human ratings. Beside a `RaterMatrix` with item ids, anything per item may
    be a Series or a dict keyed by them.""",
    "missing": """\
missing : {"raise", "drop"}
    A prediction that is missing, or off a declared scale, raises, because skipping
    hard items flatters a model. "drop" uses the items that all models share.""",
    "ax": """\
ax : matplotlib Axes, optional
    Where to draw. By default a new figure, sized to fit.""",
    "groups": _GROUPS,
    "design": f"{_GROUPS}\n{_SAMPLE_WEIGHT}\n{_CONFIDENCE}",
    "method": """\
method : {"auto", "bayesian", "studentized", "percentile", "bca"}
    "auto" is studentized on fine scales and Bayesian elsewhere. Percentile and
    BCa intervals cover too rarely on small samples.""",
    "resampling": """\
n_resamples : int
    The number of resamples.
random_state : int, Generator or RandomState, optional
    The same seed gives the same result.
progress : bool
    Whether work that takes over two seconds shows a progress bar. It never
    appears when standard error is not a terminal.""",
    "options": """\
**options
    Options of the metric, such as `weights`, `level` or `labels`.""",
}


def shared(function: Function) -> Function:
    """Replace each `{name}` in the function's docstring by that description."""
    text = inspect.cleandoc(function.__doc__ or "")
    for name, part in _PARTS.items():
        text = text.replace(f"{{{name}}}", part)
    function.__doc__ = text
    return function
