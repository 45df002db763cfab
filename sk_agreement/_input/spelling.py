"""Text labels that look like slips."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

from sk_agreement._common import listed

_SPELLED_NUMBER = re.compile(r"([+-]?\d+)[.,]0*")


_GAP_MARKERS = {"nan", "na", "n/a", "#n/a", "<na>", "null", "-", "--", "?", "."}


def _spelling(text: str) -> str:
    text = text.strip().casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\ufeff", "")
    number = text[-1:] in "0.," and _SPELLED_NUMBER.fullmatch(text)
    return number[1] if number else text


def lookalikes(texts: Collection[str]) -> list[str]:
    """The texts that differ from another only in case, spaces or spelling."""
    spellings = list(map(_spelling, texts))
    if len(set(spellings)) == len(spellings):
        return []
    groups = defaultdict(list)
    for spelling, text in zip(spellings, texts, strict=True):
        groups[spelling].append(text)
    return [text for group in groups.values() if len(group) > 1 for text in group]


def doubts_about(texts: Collection[str]) -> str:
    """A message about text labels that look like slips, or an empty string."""
    doubts = []
    if alike := lookalikes(texts):
        doubts.append(
            f"The labels {listed(alike)} differ only in case, surrounding spaces or "
            "spelling, and count as different labels."
        )
    markers = [text for text in texts if text.strip().lower() in _GAP_MARKERS]
    # Beside "+", a minus sign is a real label.
    if markers and "+" not in texts:
        doubts.append(
            f"{listed(markers)} counts as a label, though it often marks a missing "
            "rating (use None for that)."
        )
    remedy = " Clean the ratings, or list these in labels=[...] if they are meant."
    return " ".join(doubts) + remedy if doubts else ""
