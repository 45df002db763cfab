"""What the displays share: axes, colours, and text that stays text."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, TypedDict, cast

from sk_agreement._common import require
from sk_agreement._results.formatting import as_text
from sk_agreement._types import Id

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# More names than this cannot be read on one figure.
ROW_LIMIT = 500
# In points: the axes of a new figure are no wider, once its labels have their room.
_WIDEST_LEGEND = 380
# Okabe and Ito's palette, which survives the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"


class TextOptions(TypedDict):
    parse_math: bool
    usetex: bool


PLAIN_TEXT = TextOptions(parse_math=False, usetex=False)


def axes(ax: "Axes | None", display: str, width: float, height: float) -> "Axes":
    """The user's axes, or new ones in a figure of this many inches."""
    pyplot = require("matplotlib.pyplot", display)
    if ax is not None:
        return ax
    return cast(
        "Axes", pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    )


def figure_of(ax: "Axes") -> "Figure":
    """The whole figure, which can be saved, also of axes in a subfigure."""
    return ax.figure.figure


def refuse_crowding(count: int, noun: str) -> None:
    if not 0 < count <= ROW_LIMIT:
        raise ValueError(
            f"A plot shows from 1 to {ROW_LIMIT} {noun}, but got {count:,}. Select "
            "some, or use the table's to_dataframe()."
        )


def tick_labels(names: Sequence[Id]) -> tuple[list[str], float, float]:
    """The names as text, a font size for that many, and their width in inches."""
    # Each part of a row's key has its own room, so that a metric's name stays whole.
    texts = [
        " / ".join(map(as_text, name)) if isinstance(name, tuple) else as_text(name)
        for name in names
    ]
    points = 10 if len(texts) <= 30 else 7
    return texts, points, max(map(len, texts)) * points * 0.6 / 72


def set_ticks(
    axis: "Axis", texts: Sequence[str], points: float, rotation: float = 0
) -> None:
    axis.set_ticks(range(len(texts)))
    axis.set_tick_params(labelsize=points, labelrotation=rotation)
    axis.set_major_formatter(partial(_plain_tick, axis, texts))


def _plain_tick(axis: "Axis", texts: Sequence[str], value: float, _: int | None) -> str:
    """Matplotlib makes new ticks when an axis moves, and those would parse maths."""
    if not 0 <= (at := round(value)) < len(texts):
        return ""
    tick = axis.get_major_ticks(len(texts))[at]
    for label in (tick.label1, tick.label2):
        label.set(**PLAIN_TEXT)
    return texts[at]


def set_plain_logarithmic_ticks(axis: "Axis") -> None:
    """Round numbers as people write them, also where the axis spans under a decade."""
    ticker = require("matplotlib.ticker", "A logarithmic axis")
    low, high = axis.get_view_interval()
    locator = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    if high > 10 * low:
        locator = ticker.LogLocator(subs=(1,) if high > 1000 * low else (1, 2, 5))
    axis.set_major_locator(locator)
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def legend_below(ax: "Axes", entries: Sequence[tuple["Artist", str]]) -> None:
    """A legend that covers no data."""
    transforms = require("matplotlib.transforms", "A legend")
    # The ticks take 22 points, and each line of the axis's label 12.
    drop = 22 + 12 * (ax.get_xlabel().count("\n") + 1)
    under_the_label = transforms.offset_copy(
        ax.transAxes, ax.figure, y=-drop, units="points"
    )
    # In points. A letter takes up to 6.5, and an entry's mark and padding 48.
    room = min(ax.bbox.width * 72 / ax.figure.dpi, _WIDEST_LEGEND)
    widest = 48 + 6.5 * max(len(name) for _, name in entries)
    legend = ax.legend(
        [handle for handle, _ in entries],
        ["entry"] * len(entries),  # Matplotlib would hide a name like "_x".
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=under_the_label,
        ncols=max(int(room / widest), 1),
        frameon=False,
    )
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **PLAIN_TEXT)
