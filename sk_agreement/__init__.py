"""Inter-rater agreement for scikit-learn."""

from sk_agreement._containers.matrix import RaterMatrix
from sk_agreement._containers.online import OnlineAgreement
from sk_agreement._displays.bland_altman import BlandAltmanDisplay
from sk_agreement._displays.forest import AgreementDisplay
from sk_agreement._displays.heatmap import PairwiseAgreementDisplay
from sk_agreement._displays.histogram import ResamplingDisplay
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.significance import AltTestResult, PermutationResult
from sk_agreement._results.table import AgreementTable, IccReport, ModelComparison
from sk_agreement._tasks.alt_test import alt_test
from sk_agreement._tasks.annotators import compare_to_annotators
from sk_agreement._tasks.bland_altman import limits_of_agreement
from sk_agreement._tasks.cutpoints import optimal_cutpoints
from sk_agreement._tasks.diagnostics import item_agreement, label_agreement
from sk_agreement._tasks.icc import icc_report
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
    soft_label_score,
    specific_agreement_score,
)
from sk_agreement._tasks.models import compare_models
from sk_agreement._tasks.pairwise import pairwise_agreement
from sk_agreement._tasks.planning import required_items
from sk_agreement._tasks.raters import rater_agreement
from sk_agreement._tasks.report import agreement_report
from sk_agreement._tasks.scorers import (
    AgreementScorer,
    agreement_scorer,
    agreement_scorers,
    annotator_scorer,
)
from sk_agreement._tasks.tuned_cutpoints import TunedCutpointsClassifierCV
from sk_agreement._tasks.two_tables import compare_agreement
from sk_agreement._tasks.uncertainty import (
    analytic_ci,
    bootstrap_ci,
    bootstrap_difference,
    permutation_test,
)

__version__ = "0.2.0"

__all__ = [
    "AgreementDisplay",
    "AgreementScorer",
    "AgreementTable",
    "AltTestResult",
    "BlandAltmanDisplay",
    "Estimate",
    "IccReport",
    "ModelComparison",
    "OnlineAgreement",
    "PairwiseAgreementDisplay",
    "PermutationResult",
    "RaterMatrix",
    "ResamplingDisplay",
    "TunedCutpointsClassifierCV",
    "agreement_report",
    "agreement_scorer",
    "agreement_scorers",
    "alt_test",
    "analytic_ci",
    "annotator_scorer",
    "bootstrap_ci",
    "bootstrap_difference",
    "brennan_prediger_score",
    "cohen_kappa_score",
    "compare_agreement",
    "compare_models",
    "compare_to_annotators",
    "concordance_correlation_score",
    "conger_kappa_score",
    "fleiss_kappa_score",
    "gwet_ac1_score",
    "gwet_ac2_score",
    "icc_report",
    "intraclass_correlation_score",
    "item_agreement",
    "kendall_w_score",
    "krippendorff_alpha_score",
    "label_agreement",
    "light_kappa_score",
    "limits_of_agreement",
    "optimal_cutpoints",
    "pairwise_agreement",
    "percent_agreement_score",
    "permutation_test",
    "rater_agreement",
    "required_items",
    "scott_pi_score",
    "soft_label_score",
    "specific_agreement_score",
]
