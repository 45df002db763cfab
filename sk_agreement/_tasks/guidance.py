"""Messages that lead from a natural wrong guess to the right call."""

import difflib
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import wraps
from itertools import islice
from typing import ParamSpec, TypeVar

from sk_agreement._common import listed, shown
from sk_agreement._tasks.registry import (
    UnknownOption,
    every_option,
    is_a_metric,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def guided(task: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a public function that takes a metric, and passes unknown keywords to it."""
    name, parameters = task.__name__, inspect.signature(task).parameters
    own = [each for each in parameters if each != "options"]

    @wraps(task)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        _check_the_metrics_place(name, own, arguments, keywords)
        try:
            return task(*arguments, **keywords)
        except UnknownOption as error:
            if every_option().issuperset(error.names):
                raise
            raise _unknown_argument(name, own, error) from None

    return call


def _check_the_metrics_place(
    name: str, own: list[str], arguments: tuple[object, ...], keywords: Collection[str]
) -> None:
    keyword, other = ("metric", "metrics") if "metric" in own else ("metrics", "metric")
    if other in keywords:
        raise ValueError(f"{name} has no argument {other!r}. Pass it as {keyword}=...")
    if not arguments:
        return
    first = arguments[0]
    if own[0] == "metric" and not _may_be_metrics(first):
        data = "" if name.endswith("scorer") else f", {own[1]}"
        raise ValueError(
            f"The metric comes first, as in {name}('cohen'{data}), but the first "
            f"argument is {shown(first)}."
        )
    if own[0] != keyword and is_a_metric(first):
        raise ValueError(
            f"{name} takes {own[0]} first, but got the metric {shown(first)}. Pass it "
            f"after the data, as {keyword}=..."
        )


def _may_be_metrics(first: object) -> bool:
    if isinstance(first, str | Iterator) or callable(first):
        return True
    if not isinstance(first, Collection) or getattr(first, "ndim", 1) != 1:
        return False
    values = first.values() if isinstance(first, Mapping) else first
    return not len(first) or any(map(is_a_metric, islice(values, 20)))


def _unknown_argument(name: str, own: list[str], error: UnknownOption) -> ValueError:
    unknown = next(each for each in error.names if each not in every_option())
    near = difflib.get_close_matches(unknown, [*own, *error.known], n=1)
    guess = f" Did you mean {near[0]!r}?" if near else ""
    more = f", and for the metric {listed(error.known, 20)}" if error.known else ""
    return ValueError(
        f"{name} has no argument {unknown!r}.{guess} It takes {listed(own, 20)}{more}."
    )
