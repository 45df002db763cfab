"""Is a judge as good as an annotator? All the raters here are simulated.

The ratings start as a long frame, with a row for each. Give a folder to save the figure
there. This needs pandas, and Matplotlib for the figure.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sk_agreement as ska

rng = np.random.default_rng(0)
items = np.array([f"summary {at}" for at in range(300)])
quality = rng.normal(3, 1, 300)


def mean_error(y_true, y_pred):
    return np.abs(y_true - y_pred).mean()


def rate(rater, leniency, noise, share=1.0):
    """One rater's grades from 1 to 5, for a share of the items."""
    grades = np.rint(quality + leniency + rng.normal(0, noise, 300)).clip(1, 5)
    rows = pd.DataFrame({"item": items, "rater": rater, "rating": grades.astype(int)})
    return rows[rng.random(300) < share]


annotators = {"A": -0.4, "B": 0.0, "C": 0.1, "D": 0.5}  # how lenient each is
judges = {"careful": (0, 0.6), "generous": (1, 0.6), "hasty": (0, 1.2)}
log = pd.concat(
    [rate(name, leniency, 0.6, share=0.8) for name, leniency in annotators.items()]
    + [rate(name, *habits) for name, habits in judges.items()]
)
# Three summaries come from each document, so they are not independent.
document = pd.Series(np.arange(300) // 3, index=items)

ratings = ska.RaterMatrix.from_long(log, labels=[1, 2, 3, 4, 5])
humans, models = ratings.select(raters=annotators), ratings.select(raters=judges)
table = ska.compare_to_annotators(
    humans,
    models,
    metric=["cohen", "spearman", mean_error],
    greater_is_better={"mean_error": False},
    weights="quadratic",
    groups=document,
    n_resamples=500,
    random_state=0,
)
print(table, end="\n\n")
print(table.to_markdown(index="model"), end="\n\n")
careful = ratings.select(raters=["careful"])
print(ska.alt_test(humans, careful, epsilon=0.15, scoring="neg_rmse", groups=document))

if len(sys.argv) > 1:
    display = ska.AgreementDisplay.from_table(table)
    display.figure_.savefig(Path(sys.argv[1]) / "judges.png", dpi=90)
