"""Nominal, ordinal and interval ratings by simulated models, in one long frame."""

import numpy as np
import pandas as pd

from sk_agreement import RaterMatrix, agreement_report, cohen_kappa_score

rng = np.random.default_rng(0)
QUALITY = ["poor", "fair", "good", "excellent"]
truth = rng.normal(size=(3, 80))


def simulate(model, noise):
    topic, quality, minutes = truth + rng.normal(0, noise, truth.shape)
    return pd.DataFrame(
        {
            "article": range(80),
            "model": model,
            "topic": np.array(["sport", "politics", "science"])[
                np.digitize(topic, [-0.5, 0.5])
            ],
            "quality": np.array(QUALITY)[np.digitize(quality, [-1, 0, 1])],
            "minutes": (10 + 2 * minutes).round(1),
        }
    )


frame = pd.concat(
    [simulate("large", 0.2), simulate("medium", 0.4), simulate("small", 0.8)]
)
print(frame.head(3), end="\n\n")

# One RaterMatrix per question. Only text with an order needs its labels listed.
targets = {
    name: RaterMatrix.from_long(
        frame, item="article", rater="model", rating=name, labels=labels
    )
    for name, labels in {"topic": None, "quality": QUALITY, "minutes": None}.items()
}

two = targets["quality"].select(raters=["large", "medium"])
print(two)
print(f"Quadratic kappa: {cohen_kappa_score(two, weights='quadratic'):.3f}\n")

levels = {"topic": "nominal", "quality": "ordinal", "minutes": "interval"}
report = agreement_report(targets, level=levels, random_state=0)
print(report, end="\n\n")

results = report.to_dataframe().query("metric == 'krippendorff'")
print(results[["target", "level", "score", "ci_lower", "ci_upper"]].round(3))
