"""A reliability study on simulated angles: its size, its table and its figure.

Give a folder to save the figure there, which needs Matplotlib.
"""

import sys
from pathlib import Path

import numpy as np

from sk_agreement import (
    BlandAltmanDisplay,
    icc_report,
    limits_of_agreement,
    required_items,
)

n = required_items("icc", width=0.15, expected=0.85, n_raters=3, random_state=0)
print(f"Three raters need {n} subjects for an interval 0.15 wide.\n")

rng = np.random.default_rng(0)
angles = rng.normal(90, 12, (n, 1)) + np.array([-1, 0, 2]) + rng.normal(0, 5, (n, 3))
angles[rng.random(angles.shape) < 0.05] = np.nan

report = icc_report(angles, random_state=0)
print(report.to_markdown(), end="\n\n")
print(
    "The absolute agreement of one rating is at least "
    f"{report['A,1']['ci_lower']:.2f}.\n"
)
print(limits_of_agreement(angles[:, 0], angles[:, 2], random_state=0))

if len(sys.argv) > 1:
    display = BlandAltmanDisplay.from_predictions(
        angles[:, 0], angles[:, 2], names=("rater A", "rater C"), random_state=0
    )
    display.figure_.savefig(Path(sys.argv[1]) / "limits.png", dpi=90)
