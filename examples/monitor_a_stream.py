"""Watch a simulated model drift away from a simulated reviewer, in a rolling window."""

from collections import deque

import numpy as np

from sk_agreement import OnlineAgreement, bootstrap_ci

rng = np.random.default_rng(0)
LABELS = ["keep", "flag", "remove"]
stream, window = OnlineAgreement(labels=LABELS), deque()

for seen in range(1, 3001):
    reviewer = rng.choice(LABELS)
    accuracy = 0.9 if seen < 1800 else 0.5
    model = reviewer if rng.random() < accuracy else rng.choice(LABELS)

    stream.update(reviewer, model)
    window.append((reviewer, model))
    if len(window) > 500:
        stream.revert(*window.popleft())
    if seen % 500 == 0:
        kappa = bootstrap_ci("cohen", stream, random_state=0)
        print(f"{seen:5} {kappa}", "ALERT" if kappa.ci_upper < 0.8 else "")
