"""Is a judge as good as an annotator? All the raters here are simulated."""

import numpy as np

from sk_agreement import alt_test, bootstrap_difference, compare_to_annotators

rng = np.random.default_rng(0)
truth = rng.integers(3, size=400)
document = np.arange(400) // 4  # four items from each document


def rater(accuracy):
    return np.where(rng.random(400) < accuracy, truth, rng.integers(3, size=400))


annotators = np.column_stack([rater(0.8) for _ in range(5)]).astype(float)
annotators[rng.random(annotators.shape) < 0.3] = np.nan
judges = {"careful": rater(0.85), "hasty": rater(0.55)}
options = {"groups": document, "random_state": 0}

print(compare_to_annotators(annotators, judges, **options), end="\n\n")
gain = bootstrap_difference("krippendorff", annotators, *judges.values(), **options)
print("careful - hasty:", gain, end="\n\n")
print(alt_test(annotators, judges["careful"], epsilon=0.15, groups=document))
