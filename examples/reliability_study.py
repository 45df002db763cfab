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

n = required_items("icc", width=0.15, expected=0.8, n_raters=3, random_state=0)
print(f"Three raters need {n} subjects for an interval 0.15 wide.\n")

rng = np.random.default_rng(0)
angles = rng.normal(90, 12, (n, 1)) + rng.normal(0, 5, (n, 3))

report = icc_report(angles, random_state=0)
print(report.to_markdown(), end="\n\n")
single = report["A,1"]
print(f"The interval of ICC(A,1) is {single.ci_upper - single.ci_lower:.2f} wide.\n")

device = 1.1 * angles[:, 2] - 6
print(limits_of_agreement(angles[:, 0], device, proportional_bias=True))

if len(sys.argv) > 1:
    display = BlandAltmanDisplay.from_predictions(
        angles[:, 0], device, names=("rater", "device"), proportional_bias=True
    )
    display.figure_.savefig(Path(sys.argv[1]) / "limits.png", dpi=90)
