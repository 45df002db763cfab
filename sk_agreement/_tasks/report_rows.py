"""One target's rows in a report."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from sk_agreement._coefficients.alpha import Krippendorff
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import usable
from sk_agreement._coefficients.weights import option_name
from sk_agreement._data.ids import row_key
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._inference.black_box import BlackBox, Calls
from sk_agreement._inference.estimates import check_rater_effects, estimate_ratings
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.as_given import AsGiven, prepare_as_given
from sk_agreement._input.encoding import declare
from sk_agreement._input.predictions import Predictions
from sk_agreement._input.prepare import prepare
from sk_agreement._tasks.registry import as_black_box, by_name
from sk_agreement._tasks.report_metrics import Choice
from sk_agreement._types import Cell, Id, Level, MetricName, Metrics, Missing, Raw


def rows_of_target(
    target: Id,
    table: Table,
    given: Mapping[str, Raw],
    metrics: Metrics | None,
    missing: Missing,
    options: Mapping[str, object],
    settings: Settings,
    log: WarningLog,
) -> list[dict[str, Cell]]:
    """One target's estimate of each metric in each group, with what describes it."""
    per_item = {name: given[name] for name in ("by", "groups", "sample_weight")}
    boxes = {}
    if metrics is not None:
        named = by_name(metrics)
        boxes = {
            name: box
            for name, m in named.items()
            if (box := as_black_box(m, {}, given["y2"]))
        }
    rows: list[dict[str, Cell]] = []
    if boxes:
        answers = Predictions({"y2": given["y2"]}, missing)
        rows += _rows_of_functions(
            boxes,
            prepare_as_given(table, answers, "y1", **per_item),
            target,
            settings,
            log,
        )
    if metrics is None or len(boxes) < len(named):

        def read(use: ScaleUse) -> Ratings:
            return prepare(
                table,
                use,
                y2=given["y2"],
                missing=missing,
                merge="for an interval",
                **per_item,
            )

        choice = Choice(metrics, given["level"], options, skipped=boxes.keys())
        rows += _rows_of_coefficients(
            choice, read, declare(given["labels"]), target, settings, log
        )
    if boxes:
        groups, order = dict.fromkeys(row["group"] for row in rows), list(named)
        place = {group: at for at, group in enumerate(groups)}
        rows.sort(
            key=lambda row: (
                place[row["group"]],
                order.index(row["metric"]) if row["metric"] in order else 0,
            )
        )
    return rows


def _key(target: Id, group: Id) -> Id:
    return row_key(*(part for part in (target, group) if part is not None))


def _rows_of_coefficients(
    choice: Choice,
    read: Callable[[ScaleUse], Ratings],
    labels: Scale | None,
    target: Id,
    settings: Settings,
    log: WarningLog,
) -> Iterator[dict[str, Cell]]:
    ratings = read(choice.use(labels))
    check_rater_effects(ratings, settings)
    chosen, parts = choice.for_ratings(ratings), ratings.by_group()
    # A partial may have declared labels for its own metric.
    own_parts = {name: read(m.use).by_group() for name, m in chosen.items() if m.labels}
    distances: dict[str, Distance] = {}
    for group, _, drawing in settings.for_groups(parts):
        key = _key(target, group)
        for name, metric in chosen.items():
            used = usable(metric.coefficient, own_parts.get(name, parts)[group])
            if used.n_rows and name not in distances:
                distances[name] = metric.coefficient.distance(used.scale)
            estimate = estimate_ratings(
                metric, used, drawing, log, key, distance=distances.get(name)
            )
            described = {
                "target": target,
                "group": group,
                "level": option_name(choice.level),
            }
            yield (
                described
                | _describe(name, metric, choice.level, used)
                | {"estimate": estimate}
            )


def _rows_of_functions(
    boxes: Mapping[str, BlackBox],
    given: AsGiven,
    target: Id,
    settings: Settings,
    log: WarningLog,
) -> Iterator[dict[str, Cell]]:
    for group, part, drawing in settings.for_groups(given.by_group()):
        key = _key(target, group)
        for name, box in boxes.items():
            estimate = Calls(box, *part, drawing).estimate(0, None, log, key)
            described = dict.fromkeys(("level", "weights", "raters"))
            yield described | {
                "target": target,
                "group": group,
                "metric": name,
                "names": (name, name),
                "estimate": estimate,
            }


def _describe(
    name: str, metric: Metric, level: Level, used: Ratings
) -> dict[str, Cell]:
    coefficient, raters = metric.coefficient, used.raters
    if raters is not None and not used.codes.complete:
        raters = [raters[at] for at in used.codes.active_raters().tolist()]
    # A name that the user chose stays as it is.
    names = (
        (coefficient.title, coefficient.full_name)
        if name in get_args(MetricName)
        else (name, name)
    )
    own: dict[str, Cell] = {
        "metric": name,
        "names": names,
        "weights": None,
        "raters": raters and tuple(raters),
    }
    if isinstance(coefficient, Krippendorff):
        own["level"] = option_name(coefficient.level)
    elif coefficient.weights_name is None:
        own["weights"] = option_name(coefficient.weights)
    elif level == "nominal":  # It has a level of its own, whatever the default.
        own["level"] = "ordinal" if coefficient.on_ranks else "interval"
    return own
