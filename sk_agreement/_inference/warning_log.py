"""Gather what turned out undefined, so that a table of any length warns once."""

from collections import defaultdict
from typing import Self

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_agreement._common import listed, plural, warn
from sk_agreement._types import Array, Id


class WarningLog:
    """A context that warns as it ends. `noun` says what the table's rows are."""

    def __init__(self, noun: str = "") -> None:
        self._noun = noun
        self._rows: dict[tuple[str, str], dict[Id, None]] = defaultdict(dict)
        self._remedy = ""
        self._caveats: dict[str, None] = {}
        self._resamples = self._undefined_resamples = 0

    def undefined(self, title: str, cause: str, row: Id = None) -> None:
        self._rows[title, cause][row] = None

    def without_interval(self, title: str, cause: str, row: Id = None) -> None:
        self.undefined(f"The interval of {title}", cause, row)

    def caveat(self, text: str) -> None:
        self._caveats[text] = None

    def count_resamples(self, values: Array, has_default: bool = True) -> None:
        self._remedy = " The default method avoids this." if has_default else ""
        self._resamples += len(values)
        self._undefined_resamples += int(np.count_nonzero(~np.isfinite(values)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        titles = defaultdict(list)
        for (title, cause), rows in self._rows.items():
            where = (
                f" for {self._noun} {listed(rows, 10)}"
                if any(r is not None for r in rows)
                else ""
            )
            titles[f"undefined{where}: {cause}."].append(title)
        sentences = [
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {rest}"
            for rest, names in titles.items()
        ]
        if self._undefined_resamples:
            drawn = plural(self._resamples, "resample")
            sentences.append(
                f"{self._undefined_resamples:,} of {drawn} were undefined and left "
                f"out, which makes an interval too narrow.{self._remedy}"
            )
        if self._caveats and error is None:
            warn(" ".join(self._caveats))
        if sentences and error is None:
            warn(" ".join(sentences), UndefinedMetricWarning)
