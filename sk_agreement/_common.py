"""The wording of messages, and checks of options, shared by every layer."""

import importlib
import inspect
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType

import numpy as np

_PACKAGE = str(Path(__file__).parent / "_")


_said: ContextVar[set[str] | None] = ContextVar("said", default=None)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """For a task that reads the same input for several metrics."""
    before = _said.set(set())
    try:
        yield
    finally:
        _said.reset(before)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the caller's line, however deep in the package we are."""
    if (said := _said.get()) is not None:
        if message in said:
            return
        said.add(message)
    frame, depth = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)


def shown(value: object) -> str:
    """A short repr, without NumPy's type wrappers."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(values: Collection[object], limit: int = 6) -> str:
    """The first few values, and how many more there are."""
    text = ", ".join(map(shown, islice(values, limit)))
    more = len(values) - limit
    return f"{text} and {more:,} more" if more > 0 else text


def plural(count: float, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def check_choice(
    name: str, value: object, choices: Iterable[object], also: str = ""
) -> None:
    """Raise unless the option `name` is one of `choices`."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(
            f"{name} must be one of {', '.join(map(repr, choices))}{also}, "
            f"but got {shown(value)}."
        )


def check_between(
    name: str, value: object, low: float, high: float, example: float
) -> None:
    """Raise unless the option `name` is a number strictly between the bounds."""
    if not isinstance(value, Real) or not low < float(value) < high:
        raise ValueError(
            f"{name} must be a number between {low:g} and {high:g}, such as "
            f"{example}, but got {shown(value)}."
        )


def check_count(name: str, value: object, least: int) -> None:
    """Raise unless the option `name` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be a whole number of at least {least}, but got "
            f"{shown(value)}."
        )


def require(module: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}. Install it with `pip install {package}`."
        ) from error


def checked_seed(random_state: object) -> int | np.random.Generator | None:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return random_state
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    raise ValueError(
        "random_state must be a whole number that is not negative, a NumPy Generator "
        f"or RandomState, or None, but got {shown(random_state)}."
    )


def check_flag(name: str, value: object) -> None:
    """Raise unless the option `name` is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, but got {shown(value)}.")


def check_key(key: object) -> None:
    if not (key is None or callable(key)):
        raise ValueError(
            "key must be a function, such as lambda span: span[2], but got "
            f"{shown(key)}."
        )
