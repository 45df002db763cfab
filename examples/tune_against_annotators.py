"""Choose a model by its agreement with every one of four simulated annotators."""

import numpy as np
import sklearn
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from sk_agreement import RaterMatrix, annotator_scorer

sklearn.set_config(enable_metadata_routing=True)
rng = np.random.default_rng(0)
X, species = load_iris(return_X_y=True)
guesses = rng.integers(3, size=(len(X), 4))
ratings = RaterMatrix(
    np.where(rng.random(guesses.shape) < 0.7, species[:, None], guesses)
)

search = GridSearchCV(
    KNeighborsClassifier(),
    {"n_neighbors": [1, 5, 15]},
    scoring=annotator_scorer("krippendorff"),
    error_score="raise",
)
search.fit(X, ratings.consensus(), annotations=ratings)
print(f"Best: {search.best_params_}, with alpha {search.best_score_:.3f}")
