"""Each job as a user of a peer would write it, from the container in hand."""

from itertools import combinations

import evalaudit
import evalica
import krippendorff
import numpy as np
import pandas as pd
import pingouin
import polars as pl
import rapidstats
import raters
from irrCAC.raw import CAC
from nltk.metrics import AnnotationTask
from river.metrics import CohenKappa
from scipy import optimize, stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from benchmarks.samples import long_frame

_EVALAUDIT_NAMES = {"item": "item_id", "rater": "rater_id"}


def is_long(data):
    return isinstance(data, pd.DataFrame) and "rating" in data.columns


def wide(data):
    if is_long(data):
        return data.pivot(index="item", columns="rater", values="rating")
    return data.to_pandas() if isinstance(data, pl.DataFrame) else data


def numbers(data):
    """Items x raters as numbers with NaN, by the quickest route that we know."""
    data = wide(data)
    if isinstance(data, np.ndarray) and data.dtype.kind in "if":
        return data
    if isinstance(data, list):
        return np.array(data, dtype=float)
    if isinstance(data, pd.DataFrame):
        if pd.api.types.is_numeric_dtype(data.dtypes.iloc[0]):
            return data.to_numpy(float, na_value=np.nan)
        codes = pd.concat([data[name] for name in data]).factorize(sort=True)[0]
        codes = codes.reshape(-1, len(data)).T
    else:
        codes = pd.factorize(data.ravel(), sort=True)[0].reshape(data.shape)
    return codes if codes.min() >= 0 else np.where(codes < 0, np.nan, codes)


def long(data):
    return data if is_long(data) else long_frame(numbers(data))


def for_evalaudit(data):
    return long(data).rename(columns=_EVALAUDIT_NAMES)


def irrcac(method, weights="identity", field="coefficient_value"):
    def job(data):
        values = numbers(data)
        # Left to itself, it would count NaN as a category.
        scale = list(range(int(np.nanmax(values)) + 1))
        table = CAC(pd.DataFrame(values), weights, scale, digits=10)
        return getattr(table, method)()["est"][field]

    return job


def nltk_task(data, **options):
    frame = long(data)
    triples = zip(
        *(frame[name].tolist() for name in ("rater", "item", "rating")), strict=True
    )
    return AnnotationTask(triples, **options)


def river_kappa(first, second):
    kappa = CohenKappa()
    for pair in zip(first, second, strict=True):
        kappa.update(*pair)
    return kappa.get()


def statsmodels_table(first, second):
    return inter_rater.to_table(numbers(np.column_stack([first, second])))[0]


def label_counts(data):
    return inter_rater.aggregate_raters(numbers(data))[0]


def rater_agreement_alpha(data, level="nominal"):
    table = numbers(data).T
    return raters.krippendorff_alpha(
        np.where(table == table, table, None).tolist(), level
    )


def alpha(level):
    return {
        "krippendorff": lambda d: krippendorff.alpha(
            numbers(d).T, level_of_measurement=level
        ),
        "evalaudit": lambda d: (
            evalaudit.rater_agreement(for_evalaudit(d), level, bootstrap_ci=False).alpha
        ),
    }


def pairwise_kappas(data):
    return [cohen_kappa_score(*pair) for pair in combinations(numbers(data).T, 2)]


def scipy_kendall(data):
    table = numbers(data)
    return stats.friedmanchisquare(*table).statistic / (
        table.shape[1] * (len(table) - 1)
    )


def pingouin_icc(data):
    table = pingouin.intraclass_corr(long(data), "item", "rater", "rating")
    return table["ICC"].iloc[1]


def scipy_bootstrap(first, second, metric=cohen_kappa_score, method="percentile"):
    options = {"paired": True, "vectorized": False, "n_resamples": 2000}
    stats.bootstrap((first, second), metric, method=method, **options)
    return metric(first, second)


def pingouin_table(frame):
    table = pingouin.intraclass_corr(frame, "item", "rater", "rating")
    return table[["ICC", "F", "df1", "df2"]].to_numpy().ravel()


def nelder_mead(grades, scores):
    def loss(cuts):
        return -cohen_kappa_score(
            grades, np.digitize(scores, np.sort(cuts)), weights="quadratic"
        )

    halfway = np.unique(grades)[1:] - 0.5
    return np.sort(optimize.minimize(loss, halfway, method="Nelder-Mead").x)


def scipy_permutation(first, second):
    return stats.permutation_test(
        (first,),
        lambda x: cohen_kappa_score(x, second),
        permutation_type="pairings",
        vectorized=False,
        n_resamples=199,
    ).statistic


def evalaudit_interval(data):
    return evalaudit.rater_agreement(for_evalaudit(data), n_boot=2000).alpha


def for_evalica(table):
    return pd.DataFrame(table.T)


def evalica_alpha(frame, level):
    return evalica.alpha(frame, level).alpha


def evalica_interval(frame, level):
    return evalica.alpha_bootstrap(frame, level, n_resamples=2000).alpha


def _rapid_bootstrap():
    # With its default of several threads, version 0.4.2 can crash the process.
    return rapidstats.Bootstrap(iterations=2000, n_jobs=1)


def rapidstats_f1(truth, guess):
    _rapid_bootstrap().confusion_matrix(truth, guess)
    return rapidstats.metrics.confusion_matrix(truth, guess).fbeta


def rapidstats_auc(truth, scores):
    _rapid_bootstrap().roc_auc(truth, scores)
    return rapidstats.metrics.roc_auc(truth, scores)


COHEN = {
    "scikit-learn": cohen_kappa_score,
    "statsmodels": lambda *pair: inter_rater.cohens_kappa(
        statsmodels_table(*pair), return_results=False
    ),
    "evalaudit": lambda *pair: evalaudit.cohens_kappa(*pair).kappa,
    "rater-agreement": lambda a, b: raters.cohen_kappa(a, b, sorted({*a, *b})),
    "river": river_kappa,
}
FLEISS = {
    "statsmodels": lambda d: inter_rater.fleiss_kappa(label_counts(d)),
    "rater-agreement": lambda d: raters.fleiss_kappa(label_counts(d)),
    "evalaudit": lambda d: evalaudit.fleiss_kappa(for_evalaudit(d)).kappa,
    "irrCAC": irrcac("fleiss"),
}
NOMINAL_ALPHA = alpha("nominal") | {
    "irrCAC": irrcac("krippendorff"),
    "NLTK": lambda d: nltk_task(d).alpha(),
    "rater-agreement": rater_agreement_alpha,
}
KENDALL = {
    "pingouin": lambda d: pingouin.friedman(pd.DataFrame(numbers(d).T))["W"].item(),
    "SciPy": scipy_kendall,
}
ICC = {"pingouin": pingouin_icc, "rater-agreement": lambda d: raters.icc(numbers(d))}
