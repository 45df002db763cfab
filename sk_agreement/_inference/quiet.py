"""Silence a user's function on resamples, without touching other threads' warnings.

Unless Python keeps filters by context, `warnings.catch_warnings` saves and restores
those of the whole process, so two threads that overlap can leave each other's in place
for good. Then all threads share one such block, which the last to leave closes.
"""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_is_quiet = ContextVar("is_quiet", default=False)


class _OnlyWhileQuiet(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _is_quiet.get()


class _Silenced(Warning, metaclass=_OnlyWhileQuiet):
    """A filter's category that every warning is of, but only in a quiet thread."""


class _SharedFilters:
    def __init__(self) -> None:
        self._lock, self._block, self._n_users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_users:
                self._block.enter_context(warnings.catch_warnings())
            self._n_users += 1
            warnings.simplefilter("ignore", _Silenced)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if not self._n_users:
                self._block.close()


_shared_filters = _SharedFilters()


@contextmanager
def keeping_the_filters(quiet: bool) -> Iterator[None]:
    """Around calls of a user's function, which may open such blocks of its own."""
    if getattr(sys.flags, "context_aware_warnings", False):
        with warnings.catch_warnings(action="ignore" if quiet else None):
            yield
        return
    before = _is_quiet.set(quiet)
    try:
        with _shared_filters:
            yield
    finally:
        _is_quiet.reset(before)
