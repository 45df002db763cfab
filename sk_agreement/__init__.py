"""Inter-rater agreement for scikit-learn."""

from sk_agreement._ratings.matrix import RaterMatrix
from sk_agreement._ratings.online import OnlineAgreement
from sk_agreement._tasks.metrics import (
    brennan_prediger_score,
    cohen_kappa_score,
    concordance_correlation_score,
    conger_kappa_score,
    fleiss_kappa_score,
    gwet_ac1_score,
    gwet_ac2_score,
    intraclass_correlation_score,
    kendall_w_score,
    krippendorff_alpha_score,
    light_kappa_score,
    percent_agreement_score,
    scott_pi_score,
)

__version__ = "0.1.0"

__all__ = [
    "OnlineAgreement",
    "RaterMatrix",
    "brennan_prediger_score",
    "cohen_kappa_score",
    "concordance_correlation_score",
    "conger_kappa_score",
    "fleiss_kappa_score",
    "gwet_ac1_score",
    "gwet_ac2_score",
    "intraclass_correlation_score",
    "kendall_w_score",
    "krippendorff_alpha_score",
    "light_kappa_score",
    "percent_agreement_score",
    "scott_pi_score",
]
