"""Every public function, in every container, against its fastest peer"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator

import sk_agreement as ska
from benchmarks import peers, samples
from benchmarks.timing import (
    duration,
    peak_megabytes,
    print_header,
    print_row,
    same,
    timed,
    times,
    verdict,
)

SIZES = (100, 12_000, 150_000)
OWN = "our integers"
# At 100 items the target is to be no slower than these.
_EVERYDAY_PEERS = ("scikit-learn", "statsmodels", "krippendorff")
# A peer this far behind the fastest, or this slow, is not run on the next size.
_OUT_OF_THE_RACE, _TOO_SLOW = 6, 1.5

AS_IN_IRRCAC = {"chance_from": "all"}


class Job(NamedTuple):
    """`ours` and the peers take a table, or with `split` one array per rater."""

    name: str
    ours: Callable
    peers: dict
    n_raters: int = 4
    gaps: float = 0.0
    split: bool = False
    numeric: bool = False


class Echo(BaseEstimator):
    """A fitted model whose predictions are its input."""

    def predict(self, X):
        return X


def scored(scorer):
    return lambda truth, guess: scorer(Echo(), guess, truth)


def streamed(*pair):
    stream = ska.OnlineAgreement()
    stream.update_many(*pair)
    return ska.cohen_kappa_score(stream)


def against_last(function, *extra, **options):
    """Call `function(panel, prediction)` with the last rater as the prediction."""

    def job(*columns):
        return function(*extra, dict(enumerate(columns[:-1])), columns[-1], **options)

    return job


def scores(table):
    return list(table.to_dict().values())


def score_of(function, *arguments, **options):
    return lambda *data: function(*arguments, *data, **options).score


def jobs():
    pair = {"n_raters": 2, "split": True}
    alpha, irrcac, seeded = (
        ska.krippendorff_alpha_score,
        peers.irrcac,
        {"random_state": 0},
    )
    quadratic = partial(metrics.cohen_kappa_score, weights="quadratic")
    their_scorer = metrics.make_scorer(metrics.cohen_kappa_score)
    return [
        Job("cohen_kappa_score", ska.cohen_kappa_score, peers.COHEN, **pair),
        Job(
            "cohen_kappa_score, quadratic",
            partial(ska.cohen_kappa_score, weights="quadratic"),
            {"scikit-learn": quadratic},
            numeric=True,
            **pair,
        ),
        Job(
            "percent_agreement_score",
            ska.percent_agreement_score,
            {"irrCAC": irrcac("fleiss", field="pa")},
            gaps=0.15,
        ),
        Job("fleiss_kappa_score", ska.fleiss_kappa_score, peers.FLEISS),
        Job("scott_pi_score", ska.scott_pi_score, peers.FLEISS, n_raters=2),
        Job(
            "conger_kappa_score",
            partial(ska.conger_kappa_score, **AS_IN_IRRCAC),
            {"irrCAC": irrcac("conger")},
            gaps=0.15,
        ),
        Job(
            "light_kappa_score",
            ska.light_kappa_score,
            {"scikit-learn": lambda d: np.mean(peers.pairwise_kappas(d))},
        ),
        Job(
            "gwet_ac1_score",
            partial(ska.gwet_ac1_score, **AS_IN_IRRCAC),
            {"irrCAC": irrcac("gwet")},
            gaps=0.15,
        ),
        Job(
            "gwet_ac2_score",
            partial(ska.gwet_ac2_score, **AS_IN_IRRCAC),
            {"irrCAC": irrcac("gwet", "linear")},
            gaps=0.15,
            numeric=True,
        ),
        Job(
            "brennan_prediger_score",
            ska.brennan_prediger_score,
            {"irrCAC": irrcac("bp")},
            gaps=0.15,
        ),
        Job("krippendorff_alpha_score", alpha, peers.NOMINAL_ALPHA, gaps=0.15),
        Job(
            "krippendorff_alpha_score, ordinal",
            partial(alpha, level="ordinal"),
            peers.alpha("ordinal"),
            gaps=0.15,
            numeric=True,
        ),
        Job("kendall_w_score", ska.kendall_w_score, peers.KENDALL, numeric=True),
        Job(
            "intraclass_correlation_score",
            ska.intraclass_correlation_score,
            peers.ICC,
            numeric=True,
        ),
        Job(
            "concordance_correlation_score",
            ska.concordance_correlation_score,
            {"scikit-learn": quadratic},
            numeric=True,
            **pair,
        ),
        Job(
            "agreement_scorer",
            scored(ska.agreement_scorer("cohen")),
            {"scikit-learn": scored(their_scorer)},
            **pair,
        ),
        Job(
            "bootstrap_ci",
            score_of(ska.bootstrap_ci, "krippendorff", **seeded),
            {"evalaudit": peers.evalaudit_interval},
            gaps=0.15,
        ),
        Job(
            "analytic_ci",
            score_of(ska.analytic_ci, "ac1", **AS_IN_IRRCAC),
            {"irrCAC": irrcac("gwet")},
            gaps=0.15,
        ),
        Job(
            "permutation_test",
            score_of(ska.permutation_test, "cohen", n_resamples=199),
            {"SciPy": peers.scipy_permutation},
            **pair,
        ),
        Job(
            "pairwise_agreement",
            lambda d: scores(ska.pairwise_agreement("cohen", d)),
            {"scikit-learn": peers.pairwise_kappas},
        ),
        Job(
            "OnlineAgreement.update_many",
            streamed,
            {"river": peers.river_kappa},
            **pair,
        ),
        Job("panel and prediction", against_last(alpha), {}, split=True),
        Job(
            "bootstrap_difference",
            score_of(ska.bootstrap_difference, "cohen"),
            {},
            n_raters=3,
            split=True,
        ),
        Job(
            "agreement_report", lambda d: scores(ska.agreement_report(d)), {}, gaps=0.15
        ),
        Job(
            "required_items",
            lambda d: ska.required_items("fleiss", d, width=0.05, **seeded),
            {},
        ),
        Job(
            "compare_to_annotators",
            lambda *c: scores(against_last(ska.compare_to_annotators)(*c)),
            {},
            split=True,
        ),
        Job(
            "alt_test",
            lambda *c: (
                against_last(ska.alt_test, epsilon=0.1)(*c).advantage_probability
            ),
            {},
            split=True,
        ),
        Job(
            "rater_agreement",
            lambda d: sorted(scores(ska.rater_agreement("cohen", d))),
            {},
            gaps=0.15,
        ),
        Job(
            "label_agreement",
            lambda d: scores(ska.label_agreement("fleiss", d)),
            {},
            gaps=0.15,
        ),
        Job(
            "item_agreement",
            lambda d: np.nanmean(ska.item_agreement(d).column("agreement")),
            {},
            gaps=0.15,
        ),
        Job(
            "specific_agreement_score",
            ska.specific_agreement_score,
            {
                "scikit-learn": lambda *c: metrics.f1_score(
                    *c, labels=[1], average="macro"
                )
            },
            numeric=True,
            **pair,
        ),
        Job(
            "macro F1",
            score_of(ska.analytic_ci, "f1", average="macro"),
            {"scikit-learn": partial(metrics.f1_score, average="macro")},
            **pair,
        ),
        Job(
            "soft_label_score",
            lambda d: ska.soft_label_score(d, np.full((len(d), 6), 1 / 6)),
            {},
            gaps=0.15,
        ),
        Job(
            "optimal_cutpoints",
            lambda *c: ska.optimal_cutpoints(*c),
            {},
            numeric=True,
            **pair,
        ),
        Job(
            "compare_models",
            lambda *c: scores(ska.compare_models(c[0], dict(enumerate(c[1:])))),
            {},
            split=True,
        ),
        Job(
            "compare_agreement",
            lambda d: ska.compare_agreement("fleiss", d, d, paired=False).score,
            {},
            gaps=0.15,
        ),
        Job(
            "icc_report",
            lambda d: scores(ska.icc_report(d, method="analytic")),
            {"pingouin": lambda d: peers.pingouin_table(peers.long(d))[::4]},
            numeric=True,
        ),
        Job(
            "limits_of_agreement",
            lambda *c: scores(ska.limits_of_agreement(*c)),
            {},
            numeric=True,
            **pair,
        ),
        Job("RaterMatrix", lambda d: ska.RaterMatrix(d).shape[1], {}, gaps=0.15),
    ]


def _containers(job):
    names = samples.NUMERIC if job.numeric else samples.CONTAINERS
    return [name for name in names if not (job.split and name == "long frame")]


def _ours(job, data):
    if peers.is_long(data[0]):
        return lambda: job.ours(ska.RaterMatrix.from_long(data[0]))
    return partial(job.ours, *data)


def _race(field, data, answer):
    """The times of the peers that take this container and give the same answer."""
    finished = {}
    for name, peer in field.items():
        try:
            theirs, seconds = timed(partial(peer, *data))
        except (TypeError, ValueError, AssertionError):
            continue
        if same(answer, theirs):
            finished[name] = seconds
    return finished


def _rows(job, container, rng):
    field = job.peers
    for n_items in SIZES:
        gaps = 0 if container in samples.NO_GAPS else job.gaps
        table = samples.ratings(rng, n_items, job.n_raters, 6, gaps)
        made = samples.CONTAINERS[container](table)
        data = samples.columns_of(made) if job.split else [made]
        ours = _ours(job, data)
        answer, seconds = timed(ours)
        finished = _race(field, data, answer)
        if not finished:
            plain = samples.columns_of(table) if job.split else [table]
            expected, finished[OWN] = timed(partial(job.ours, *plain))
            assert same(answer, expected), (job.name, container)
        peer = min(finished, key=finished.get)
        ratio = finished[peer] / seconds
        if n_items == SIZES[0]:
            met = all(finished.get(name, np.inf) >= seconds for name in _EVERYDAY_PEERS)
        else:
            met = peer == OWN or ratio >= 2
            limit = min(_OUT_OF_THE_RACE * finished[peer], _TOO_SLOW)
            field = {
                name: job.peers[name]
                for name in field
                if finished.get(name, np.inf) <= limit
            }
        yield n_items, seconds, peak_megabytes(ours), peer, ratio, met


def run(seed, only):
    rng, summary = np.random.default_rng(seed), defaultdict(lambda: defaultdict(list))
    print_header(
        "Function",
        "Container",
        "Items",
        "Time",
        "Peak MB",
        "Fastest peer",
        "Speed-up",
        "",
    )
    for job in jobs():
        for container in _containers(job):
            if only not in f"{job.name} {container}":
                continue
            for n_items, seconds, peak, peer, ratio, met in _rows(job, container, rng):
                print_row(
                    job.name,
                    container,
                    f"{n_items:,}",
                    duration(seconds),
                    f"{peak:.1f}",
                    peer,
                    times(ratio),
                    verdict(met),
                )
                if peer != OWN:
                    summary[job.name][n_items].append(ratio)

    print("\nSpeed-up over the fastest peer, from the worst container to the best\n")
    print_header("Function", *(f"{n_items:,} items" for n_items in SIZES))
    for name, ratios in summary.items():
        spans = (ratios.get(n_items) for n_items in SIZES)
        print_row(
            name, *(f"{times(min(r))} to {times(max(r))}" if r else "" for r in spans)
        )
