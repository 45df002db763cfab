"""Which coefficients a report holds, and with which options."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import NamedTuple

from sk_agreement._coefficients.base import Metric
from sk_agreement._coefficients.formulas.alpha import check_level
from sk_agreement._coefficients.formulas.intraclass import Intraclass
from sk_agreement._coefficients.scoring import check_design, distortion, usable
from sk_agreement._common import listed, shown
from sk_agreement._data.ratings import Ratings, count_raters
from sk_agreement._data.scale import LONGEST_SCALE, ScaleUse
from sk_agreement._inference.black_box import BlackBox
from sk_agreement._inference.parts import AnyMetric
from sk_agreement._input.checks.numbers import fractions_among
from sk_agreement._tasks.registry import by_name, options_of_each, resolve, resolve_any
from sk_agreement._tasks.scores import percent_agreement_score
from sk_agreement._types import Level, Metrics, Raw, Weights

_WEIGHTS_AT_LEVEL: dict[Level, Weights] = {
    "nominal": None,
    "ordinal": "linear",
    "interval": "quadratic",
    "ratio": "quadratic",
}
_MEASURED = ("interval", "ratio")
_PERCENT = ("percent_agreement", percent_agreement_score)


class Choice(NamedTuple):
    """The user's `level` and other options, for one target."""

    level: Level
    options: Mapping[str, object]

    def default_use(self) -> ScaleUse:
        """What the default rows need of the scale, before the ratings say which."""
        # Exact agreement is left out where it does not apply, so it asks for nothing.
        uses = [metric.use for metric in self._defaults(self._usual_rows()).values()]
        # A regressor need not hit the raters' values; `defaults_for` allows for it.
        use = reduce(ScaleUse.with_checks_of, uses)
        return use._replace(whole_scale=self.level not in _MEASURED)

    def defaults_for(self, ratings: Ratings) -> dict[str, Metric]:
        agreement, *others = self._usual_rows()
        names = [agreement]
        if self._weights is not None and not _are_measurements(ratings, self.level):
            names = ["percent_agreement", agreement]
        if ratings.predictions or ratings.raters is not None:
            two = ratings.predictions or count_raters(ratings) <= 2
            names.append("cohen" if two else "conger")
        names += others
        if self.level == "ordinal" and _is_complete_table(ratings):
            names.append("kendall")
        if self.level in _MEASURED:
            names.append("icc")
        elif "form" in self.options:
            raise ValueError(
                "form is an option of the ICC, which only the interval and ratio "
                "levels report. Leave it out, or list 'icc' in metrics."
            )
        chosen = self._defaults(names)
        if ratings.scale.model_only is not None:
            chosen = {name: m for name, m in chosen.items() if not m.use.whole_scale}
        if (
            (icc := chosen.get("icc"))
            and "form" not in self.options
            and not ratings.predictions
        ):
            try:
                check_design(icc.coefficient, usable(icc.coefficient, ratings))
            except ValueError:  # The raters are unknown, or each rated too little.
                chosen["icc"] = icc._replace(coefficient=Intraclass("1,1"))
        if conger := chosen.get("conger"):
            coefficient = conger.coefficient
            if distortion(coefficient, usable(coefficient, ratings)):
                del chosen["conger"]
        return chosen

    def resolve(self, metrics: Metrics, y2: Raw) -> dict[str, AnyMetric]:
        each = self._with_options(metrics, self.options)
        chosen = {
            name: resolve_any(metric, own, y2) for name, (metric, own) in each.items()
        }
        if self.level != "nominal" and all(
            isinstance(m, BlackBox) for m in chosen.values()
        ):
            raise ValueError(
                f"level is {shown(self.level)}, but it means nothing to "
                f"{listed(chosen)}. Leave it out."
            )
        return chosen

    @property
    def _weights(self) -> object:
        check_level(self.level)
        return self.options.get(
            "weights", _WEIGHTS_AT_LEVEL.get(self.level, self.level)
        )

    def _usual_rows(self) -> list[str]:
        """The default rows that any ratings get."""
        if self._weights is None:
            return ["percent_agreement", "fleiss", "ac1", "krippendorff"]
        return ["weighted_agreement", "fleiss", "ac2", "krippendorff"]

    def _defaults(self, names: list[str]) -> dict[str, Metric]:
        options = {
            k: x for k, x in self.options.items() if k != "form" or "icc" in names
        }
        each = self._with_options(names, options)
        return {name: resolve(metric, own) for name, (metric, own) in each.items()}

    def _with_options(
        self, metrics: Metrics, options: Mapping[str, object]
    ) -> dict[str, tuple[object, dict[str, object]]]:
        defaults: dict[str, object] = {"level": self.level}
        if self._weights is not None:
            defaults["weights"] = self._weights
        given, named = by_name(metrics), {}
        for name, metric in given.items():
            is_exact = name == "percent_agreement" and len(given) > 1
            if metric in _PERCENT and (is_exact or options.get("weights") is None):
                # The level's weights go to the row weighted_agreement.
                metric = partial(percent_agreement_score, weights=None)
            elif name == "percent_agreement" and not isinstance(metrics, Mapping):
                weights = getattr(metric, "keywords", options).get("weights")
                name = name if weights is None else "weighted_agreement"
            named[name] = metric
        return options_of_each(named, options, defaults)


def _are_measurements(ratings: Ratings, level: Level) -> bool:
    scale = ratings.scale
    if scale.kind != "number" or scale.is_fixed:
        return False
    fine = level in _MEASURED and scale.size > LONGEST_SCALE
    return fine or len(fractions_among(scale.labels)) > 0


def _is_complete_table(ratings: Ratings) -> bool:
    if ratings.predictions or ratings.raters is None:
        return False
    sizes = ratings.codes.sizes
    return bool(((sizes == 0) | (sizes == count_raters(ratings))).all())
