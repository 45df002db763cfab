"""Find the weak worker, label and items in a simulated crowd, and draw them.

Give a folder to save the figure in; otherwise it is shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import sk_agreement as ska

rng = np.random.default_rng(0)
ANIMALS = np.array(["cat", "dog", "wolf"], dtype=object)
truth = rng.integers(3, size=300)


def worker(accuracy, n_items):
    seen = np.where(rng.random(300) < accuracy, truth, rng.integers(3, size=300))
    seen = np.where((seen == 2) & (rng.random(300) < 0.25), 1, seen)  # wolves look tame
    return np.where(rng.permutation(300) < n_items, ANIMALS[seen], None)


workers = {f"worker {at}": worker(0.9, 180) for at in range(1, 6)}
ratings = ska.RaterMatrix(
    workers | {"guesser": worker(0.3, 180), "newcomer": worker(0.9, 6)}
)

raters = ska.rater_agreement("krippendorff", ratings, random_state=0)
print(raters, end="\n\n")
print(ska.label_agreement("krippendorff", ratings, random_state=0), end="\n\n")
print(ska.item_agreement(ratings).to_dataframe().nsmallest(3, "agreement"))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
ska.AgreementDisplay.from_table(raters, sort_by="ci_upper", ax=left)
ska.PairwiseAgreementDisplay.from_ratings(
    "percent_agreement", ratings, min_items=10, ax=right
)
if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "crowd.png", dpi=90)
else:
    plt.show()
