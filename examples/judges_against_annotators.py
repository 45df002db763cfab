"""Is a judge as good as an annotator? All the raters here are simulated.

Give a folder to save the figure there, which needs Matplotlib.
"""

import sys
from pathlib import Path

import numpy as np

import sk_agreement as ska

rng = np.random.default_rng(0)
truth = rng.integers(3, size=400)
document = np.arange(400) // 4  # four items from each document


def rater(accuracy):
    return np.where(rng.random(400) < accuracy, truth, rng.integers(3, size=400))


annotators = np.column_stack([rater(0.8) for _ in range(5)]).astype(float)
annotators[rng.random(annotators.shape) < 0.3] = np.nan
judges = {"careful": rater(0.85), "ordinary": rater(0.72), "hasty": rater(0.55)}
options = {"groups": document, "random_state": 0}

table = ska.compare_to_annotators(annotators, judges, **options)
print(table, end="\n\n")
board = ska.compare_models(
    annotators, judges, metric=["krippendorff", "accuracy"], **options
)
print(board.to_markdown(index="model", bold_best=True), end="\n\n")
print(ska.alt_test(annotators, judges["careful"], epsilon=0.15, groups=document))

if len(sys.argv) > 1:
    display = ska.AgreementDisplay.from_table(table)
    display.figure_.savefig(Path(sys.argv[1]) / "judges.png", dpi=90)
