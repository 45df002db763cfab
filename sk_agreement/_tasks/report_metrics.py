"""Which coefficients a report holds, and with which options."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple, cast

from sk_agreement._coefficients.alpha import Krippendorff
from sk_agreement._coefficients.intraclass import Intraclass
from sk_agreement._coefficients.kappa import PercentAgreement
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import check_design, distortion, usable
from sk_agreement._common import listed
from sk_agreement._data.ratings import Ratings, count_raters
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.scale_rules import fractions_among
from sk_agreement._tasks.metrics import percent_agreement_score
from sk_agreement._tasks.registry import by_name, resolve_all, unwrap
from sk_agreement._types import Level, MetricName, Metrics, Raw, Weights

_WEIGHTS_AT_LEVEL: dict[Level, Weights] = {
    "nominal": None,
    "ordinal": "linear",
    "interval": "quadratic",
    "ratio": "quadratic",
}
# Whole numbers with more distinct values than this are measurements, not a rating
# scale: the longest in common use run from 0 to 20.
_LONGEST_SCALE = 21
_MEASURED = ("interval", "ratio")


class Choice(NamedTuple):
    """The user's `metrics`, `level` and other options, for one target."""

    metrics: Metrics | None
    level: Level
    options: Mapping[str, object]
    # The names among `metrics` that are no coefficients.
    skipped: Collection[str] = ()

    def use(self, labels: Scale | None) -> ScaleUse:
        """What the metrics need of the scale, which is known before the ratings are."""
        # The default's exact agreement is left out where it does not apply.
        chosen = self._resolve(
            self._weighted_rows() if self.metrics is None else self.metrics
        )
        if len({metric.use.probabilities for metric in chosen.values()}) > 1:
            raise ValueError(
                f"metrics lists {listed(chosen)}, but the soft-label score takes "
                "probabilities and the others labels. Make a report for each kind."
            )
        uses = [metric.use for metric in chosen.values() if metric.labels is None]
        flags = {
            name: next(filter(None, (getattr(u, name) for u in uses)), default)
            for name, default in ScaleUse._field_defaults.items()
        }
        if self.metrics is None and self.level in _MEASURED:
            # A regressor need not hit the raters' values; `for_ratings` allows for it.
            flags["whole_scale"] = False
        return ScaleUse(**flags)._replace(labels=labels)

    def for_ratings(self, ratings: Ratings) -> dict[str, Metric]:
        if self.metrics is not None:
            return self._resolve(self.metrics)
        names = self._weighted_rows()
        if self._weights is not None and not _are_measurements(ratings, self.level):
            names.insert(0, "percent_agreement")
        if ratings.predictions or ratings.raters is not None:
            two = ratings.predictions or count_raters(ratings) <= 2
            names.insert(-3, "cohen" if two else "conger")
        if self.level == "ordinal" and _is_complete_table(ratings):
            names.append("kendall")
        if self.level in _MEASURED:
            names.append("icc")
        chosen = self._resolve(names)
        if ratings.scale.model_only is not None:
            chosen = {name: m for name, m in chosen.items() if not m.use.whole_scale}
        if (icc := chosen.get("icc")) and "form" not in self.options:
            try:
                check_design(icc.coefficient, usable(icc.coefficient, ratings))
            except ValueError:  # The raters are unknown, or each rated too little.
                chosen["icc"] = icc._replace(coefficient=Intraclass("1,1"))
        if conger := chosen.get("conger"):
            coefficient = conger.coefficient
            if distortion(coefficient, usable(coefficient, ratings)):
                del chosen["conger"]
        return chosen

    @property
    def _weights(self) -> object:
        Krippendorff(self.level)  # checks the level
        return self.options.get(
            "weights", _WEIGHTS_AT_LEVEL.get(self.level, self.level)
        )

    def _weighted_rows(self) -> list[MetricName]:
        """The default rows that any ratings get."""
        if self._weights is None:
            return ["percent_agreement", "fleiss", "ac1", "krippendorff"]
        return ["weighted_agreement", "fleiss", "ac2", "krippendorff"]

    def _resolve(self, metrics: Metrics) -> dict[str, Metric]:
        defaults: dict[str, object] = {"level": self.level}
        if self._weights is not None:
            defaults["weights"] = self._weights
        options = dict(self.options)
        if self.metrics is None and "icc" not in cast(list[str], metrics):
            options.pop("form", None)
        named: dict[str, Raw] = {}
        for name, metric in by_name(metrics).items():
            if name in self.skipped:
                continue
            coefficient, own = unwrap(metric)
            if coefficient is PercentAgreement and own.get("weights") is None:
                # The level's weights go to the row weighted_agreement.
                metric = partial(
                    cast(Raw, percent_agreement_score), **own | {"weights": None}
                )
            elif name == "percent_agreement" and not isinstance(metrics, Mapping):
                name = "weighted_agreement"
            named[name] = metric
        return resolve_all(named, options, defaults)


def _are_measurements(ratings: Ratings, level: Level) -> bool:
    scale = ratings.scale
    if scale.kind != "number" or scale.is_fixed:
        return False
    fine = level in _MEASURED and scale.size > _LONGEST_SCALE
    return fine or len(fractions_among(scale.labels)) > 0


def _is_complete_table(ratings: Ratings) -> bool:
    if ratings.predictions or ratings.raters is None:
        return False
    sizes = ratings.codes.sizes
    return bool(((sizes == 0) | (sizes == count_raters(ratings))).all())
