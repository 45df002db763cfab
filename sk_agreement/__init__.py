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
from sk_agreement._tasks.compare.alt_test import alt_test
from sk_agreement._tasks.compare.annotators import compare_to_annotators
from sk_agreement._tasks.compare.leaderboard import compare_models
from sk_agreement._tasks.compare.two_tables import compare_agreement
from sk_agreement._tasks.diagnose.each_item import item_agreement
from sk_agreement._tasks.diagnose.each_label import label_agreement
from sk_agreement._tasks.diagnose.rater_pairs import pairwise_agreement
from sk_agreement._tasks.diagnose.raters import rater_agreement
from sk_agreement._tasks.intervals import (
    analytic_ci,
    bootstrap_ci,
    bootstrap_difference,
)
from sk_agreement._tasks.measurements.icc_table import icc_report
from sk_agreement._tasks.measurements.limits import limits_of_agreement
from sk_agreement._tasks.model_selection.classifier import TunedCutpointsClassifierCV
from sk_agreement._tasks.model_selection.cutpoints import optimal_cutpoints
from sk_agreement._tasks.model_selection.scorers import (
    AgreementScorer,
    agreement_scorer,
    agreement_scorers,
    annotator_scorer,
)
from sk_agreement._tasks.permutation import permutation_test
from sk_agreement._tasks.planning import required_items
from sk_agreement._tasks.report import agreement_report
from sk_agreement._tasks.scores import (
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

__version__ = "0.5.0"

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
