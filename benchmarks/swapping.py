"""The permutation test that the power of a difference's interval is held to."""

import numpy as np

from sk_agreement._coefficients.formulas.mean_of_pairs import against_the_panel
from sk_agreement._inference.statistic import score_samples
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._tasks.registry import resolve

N_SWAPS = 199


def can_swap(setting):
    is_named = len(setting.models) == 2 and isinstance(setting.metric, str)
    return is_named and "missing" not in setting.options


def _one_after_another(first, second):
    return (
        first + second if isinstance(first, list) else np.concatenate([first, second])
    )


def tells_apart(setting, sample, rng):
    """At 5%, by swapping the two models' answers on items, or on whole clusters."""
    truth, models, arguments = sample
    metric = resolve(
        setting.metric, getattr(setting, "metric_options", setting.options)
    )
    answers = Predictions({"answers": _one_after_another(*models)})
    rows = prepare(_one_after_another(truth, truth), metric.use, predictions=answers)
    coefficient = against_the_panel(metric, rows).coefficient
    unit = arguments.get("groups", np.arange(len(truth)))
    swapped = (rng.random((unit.max() + 1, 1 + N_SWAPS)) < 0.5)[unit]
    swapped[:, 0] = False
    weights = np.block([[~swapped, swapped], [swapped, ~swapped]]).astype(float)
    n_items = np.full(weights.shape[1], float(len(truth)))
    scores = score_samples(
        coefficient, coefficient.distance(rows.scale), rows, weights, n_items
    )
    gaps = np.abs(np.subtract(*np.split(scores, 2)))
    return np.mean(gaps >= gaps[0] - 1e-12) <= 0.05
