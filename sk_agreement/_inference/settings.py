"""The options that every interval takes, and the progress of long work."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from sk_agreement._common import check_between, check_choice, check_count, checked_seed
from sk_agreement._types import Id, Method, RaterEffects, Seed

Step = TypeVar("Step")

# Numbers held at once per array of resamples: about what a processor's cache takes.
BLOCK_SIZE = 1 << 18
# Shorter work is over before a bar could be read.
_SECONDS_BEFORE_BAR = 2


class Settings(NamedTuple):
    method: str | None
    confidence_level: float
    n_resamples: int
    seed: int | np.random.Generator | None
    progress: bool
    rater_effects: RaterEffects = "auto"

    @classmethod
    def checked(
        cls,
        method: str | None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        random_state: Seed = None,
        progress: bool = False,
        rater_effects: RaterEffects = "auto",
    ) -> "Settings":
        check_choice("method", method, (*get_args(Method), None))
        check_between("confidence_level", confidence_level, 0, 1, 0.95)
        check_count("n_resamples", n_resamples, 1)
        check_choice("rater_effects", rater_effects, get_args(RaterEffects))
        seed = checked_seed(random_state)
        return cls(
            method,
            float(confidence_level),
            int(n_resamples),
            seed,
            progress,
            rater_effects,
        )

    @property
    def tail(self) -> float:
        """The probability beyond each limit."""
        return (1 - self.confidence_level) / 2

    def with_interval(self) -> "Settings":
        """For a function that returns nothing but an interval."""
        check_choice("method", self.method, get_args(Method))
        return self

    @property
    def caption(self) -> str:
        """The end of a table's title."""
        level = f"{100 * self.confidence_level:g}%"
        return "" if self.method is None else f" with {level} intervals"

    @property
    def which(self) -> str:
        """The raters that the intervals describe."""
        return "new" if self.rater_effects == "random" else "these"

    def generator(self) -> np.random.Generator:
        """A whole-number seed starts afresh, so each row of a table is repeatable."""
        return np.random.default_rng(self.seed)

    def for_part(self, *numbers: int) -> "Settings":
        """Settings that draw independently of any other part's, under one seed."""
        if not isinstance(self.seed, int):
            return self
        sequence = np.random.SeedSequence(self.seed, spawn_key=numbers)
        return self._replace(seed=int(sequence.generate_state(1, np.uint64)[0]))

    def for_groups(
        self, parts: Mapping[Id, Step]
    ) -> Iterator[tuple[Id, Step, "Settings"]]:
        """Each `by` group with its part, and the settings that it draws with."""
        for number, group in enumerate(self.steps(parts, "group")):
            yield group, parts[group], self if group is None else self.for_part(number)

    def steps(self, steps: Collection[Step], unit: str) -> Iterable[Step]:
        """The steps, with a bar on a terminal if they turn out to be slow."""
        if not self.progress or len(steps) < 2:
            return steps
        from tqdm import tqdm  # Too slow to import for a plain score.

        return tqdm(
            steps, unit=unit, delay=_SECONDS_BEFORE_BAR, disable=None, leave=False
        )

    def blocks(self, numbers_each: int) -> Iterator[range]:
        """The resamples, in blocks of bounded memory."""
        resamples = range(self.n_resamples)
        step = max(1, BLOCK_SIZE // numbers_each)
        for start in self.steps(resamples[::step], "block"):
            yield resamples[start : start + step]
