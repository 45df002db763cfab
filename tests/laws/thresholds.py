"""Every numeric constant of the package, by what it decides, and how to force it."""

import ast
import importlib
import sys
from contextlib import ExitStack, contextmanager
from numbers import Real
from unittest import mock

from tests.support import ROOT

# Above any size that the law's small samples reach.
HIGH = 10**6
OFF_AND_ON, ONE_AND_ALL = (0, HIGH), (1, HIGH)

# These choose between two ways to the same numbers, even under one seed.
EXACT = {
    "adjudication._FIRST_ROWS": ONE_AND_ALL,
    "alpha._FEW_LABELS": OFF_AND_ON,
    "alpha._FEW_ROWS": OFF_AND_ON,
    "anova_with_gaps._MOST_SOLVED_DIRECTLY": OFF_AND_ON,
    "codes.FEW_RATERS": OFF_AND_ON,
    "codes._CELLS_PER_RATING": OFF_AND_ON,
    "codes._SMALL_TABLE": OFF_AND_ON,
    "concordance._FEW_ROWS": OFF_AND_ON,
    "condensing.MANY_FEATURES": OFF_AND_ON,
    "continuous._FEWEST_ITEMS": OFF_AND_ON,
    "continuous._MOST_RATERS": OFF_AND_ON,
    "continuous._ROWS_FOR_FRACTIONS": (8, HIGH),
    "distances._FEW_LABELS": OFF_AND_ON,
    "encode._FEW_TEXTS": OFF_AND_ON,
    "factorize._SAMPLE": ONE_AND_ALL,
    "factorize._SMALL_RANGE": (0, 256),
    "indexing.CACHE_BLOCK": (7, HIGH),
    "indexing._ALWAYS_TABULATE": OFF_AND_ON,
    "indexing._SLOTS_PER_KEY": (0, 1000),
    "layout._ROWS_AT_A_GLANCE": ONE_AND_ALL,
    "layout._ROWS_FOR_REPEATS": ONE_AND_ALL,
    "pair_batches._FEW_TOTALS": OFF_AND_ON,
    "pair_batches._TOTALS_AT_ONCE": (200, HIGH),
    "pair_batches._TOTALS_PER_CELL": ONE_AND_ALL,
    "patterns._FEW_ITEMS": OFF_AND_ON,
    "patterns._KEYS_PER_PAIR": OFF_AND_ON,
    "patterns._LONG": OFF_AND_ON,
    "patterns._PATTERNS_PER_ITEM": (0, 1000),
    "patterns._ROWS_PER_PASS": (7, HIGH),
    "queries._FIRST_PROBE": ONE_AND_ALL,
    "rater_pairs._CELLS_PER_BATCH": (7, HIGH),
    "rater_pairs._MOST_LABELS_IN_ONE_TABLE": OFF_AND_ON,
    "rater_pairs._PAIRS_PER_BATCH": ONE_AND_ALL,
    "shared_labels._FIRST_ROWS": ONE_AND_ALL,
    "sums._CELLS_PER_ENTRY": OFF_AND_ON,
    "sums._DENSE_SIZE": OFF_AND_ON,
    "tabulated._BLOCK": (7, HIGH),
    "tabulated._KEPT_LABELS": OFF_AND_ON,
    "tabulated._KEPT_PAIRS": (50, HIGH),
    "totals._FIRST_RATERS": ONE_AND_ALL,
    "totals._FIRST_ROWS": ONE_AND_ALL,
    "wide._SHORT_COLUMN": OFF_AND_ON,
}
# These change which random numbers are drawn, but not their distribution.
DRAWS = {
    "dealing._MOST_DEALERS": OFF_AND_ON,
    "dealing._MOST_DEALT_ITEMS": OFF_AND_ON,
    "dealing._MOST_DEALT_PATTERNS": OFF_AND_ON,
    "draws._FEW_COPIES": OFF_AND_ON,
    "draws._MOST_KEPT": OFF_AND_ON,
    "draws._ROWS_PER_INTERVAL": (0, 100),
    "raters._MOST_SHARED_LABELS": (0, 16),
    "raters._MOST_SHARED_PATTERNS": OFF_AND_ON,
    "settings.BLOCK_SIZE": (1 << 15, HIGH),
    "shuffling._MOST_RANK_TOTALS": (1000, 100_000),
    "shuffling._MOST_STACKED": (8, 128),
}
# At their first value these resample a tangent, and at their second the exact formula.
CONDENSING = {
    "condensing._MANY_UNITS": OFF_AND_ON,
    "condensing._MOST_FEATURES": OFF_AND_ON,
    "condensing._MOST_UNITS": OFF_AND_ON,
    "condensing._SIZE_FOR_BINS": OFF_AND_ON,
    "condensing._SIZE_FOR_TANGENT": OFF_AND_ON,
    "pair_batches._MOST_TOTALS_LEFT_OUT": OFF_AND_ON,
    "pair_batches._MOST_WORK_LEFT_OUT": (0, HIGH**2),
    "rater_kappas._PAIRS_AT_ONCE": (200, HIGH),
    "seats._SEATS_AT_ONCE": (200, HIGH),
}
# The others choose no path, by module.
OTHERS = {
    "a limit on size, which `python -m benchmarks sizes` runs up to": {
        "canvas": "ROW_LIMIT",
        "indexing": "CELL_LIMIT PAIR_LIMIT RATING_LIMIT REPEAT_LIMIT",
        "lazy": "COLUMN_LIMIT",
        "patterns": "PATTERN_LIMIT",
        "seats": "SEAT_LIMIT",
        "tabulated": "LABEL_LIMIT",
    },
    "the size of rounding": {
        "base": "_NO_DISAGREEMENT",
        "bayesian": "_NEGLIGIBLE",
        "black_box": "_ROUNDING_OF_SCORES",
        "bootstrap": "_NO_ERROR",
        "checkpoints": "_LARGEST_STORED",
        "differences": "_NO_REPEATS",
        "icc_table": "_NO_ERROR_VARIANCE",
        "labels": "EXACT_INTEGERS",
        "limits": "_NO_SPREAD",
        "probabilities": "_ROUNDING_OF_A_ROW _ROUNDING_OF_EACH",
        "replacement": "_TIE",
        "seat_calls": "_NO_LOSS",
        "spelling": "_ROUNDING_STEPS",
        "sums": "_ROUNDING_OF_SUMS",
    },
    "part of a method, so that another value gives other numbers": {
        "added_items": "POOL_SIZE _MOST_DRAWS",
        "alt_test": "_MOST_CONSTANTS _PASS_MARK",
        "anova_with_gaps": """_HALF_WEIGHT _LAST_STEP _MOST_FOR_REML _MOST_STEPS
            _ROUNDING_OF_BIASES _SHARES_OF_A_MAIN_RATER _WELL_FITTED""",
        "base": "_COST_OF_RANKING",
        "bayesian": """_ADDED_SHAPE _ENOUGH_CLUSTERS _ITEMS_OF_THE_CAP _REACH _SLIP
            _LABELS_A_SLIP_SPANS _REACH_OF_A_DIFFERENCE""",
        "black_box": "_MOST_LEFT_OUT",
        "classification": "_FEW_TRUE_ITEMS",
        "condensing": "_FINE_BINS _SAFE_DEVIATIONS",
        "definitions": "_MANY_RARE_CLASSES",
        "interval": """SMALLEST_PVALUE _FEWEST_BEYOND _FURTHEST_QUANTILE
            _STEADY_QUANTILE""",
        "new_raters": "MOST_GROUPS _FEWEST_FREEDOM",
        "permutation": """_COST_OF_A_TABLE _COST_OF_FITTING _FEWEST_SHUFFLES
            _MOST_SHUFFLES _WORK""",
        "planning": """_FIRST_SIZE _GUESSES _LARGEST_STUDY _N_ANALYTIC_STUDIES
            _N_STUDIES _PRECISION""",
        "rater_kappas": """_COST_OF_A_PAIR _FEW_SHARED _MANY_THIN _SMALL_PART
            _UNEVEN_WORK _VISIBLE_SHIFT""",
        "ratings": "FEWEST_LEVELS",
        "refusals": """_LEAST_GAIN _MOST_CANDIDATES _MOST_ON_A_LINE _MOST_STEPS
            _STEPS_ON_SHORT_LISTS""",
        "scale": "LONGEST_SCALE",
        "seating": "_LEAST_KEPT",
        "seats": "SMALL_PART",
        "simulated": """_ENOUGH_ITEMS _ENOUGH_OF_A_LABEL _MOST_RATINGS
            _ROUNDING_OF_SHARES""",
        "thin": "FEW_SHARED FEW_UNCOMMON MOST_THIN",
    },
    "part of a check on input": {
        "adjudication": "_FEWEST_WITH_MORE _FEWEST_WITH_TWO",
        "answers": "_VALUES_SEARCHED",
        "layout": """_FEW_COLUMNS _FLATNESS _MANY_COLUMNS _MARGIN _MOSTLY _OFTEN
            _TRACKING _UNLIKELY""",
        "numbers": """_FAR _FAR_IN_LOGARITHMS _MINORITY _MOST_MARKS _NEAR
            _TOP_OF_A_RATING_SCALE""",
        "pairing": "_MOST_SHARED",
        "scales": "_FEWEST_GRADES _IN_USE _MOST_GRADES _OTHER_UNITS _SHARE_OF_SLIPS",
        "shared_labels": "_ENOUGH_ITEMS _LARGE_COUNT",
        "text": "_MANY_BLANKS _THROUGHOUT",
        "tied_columns": "ENOUGH_ITEMS ODDS_FOR_AN_ERROR _ROUNDED_SUM",
        "totals": "_ENOUGH_ROWS _ROUNDED_TOTAL",
    },
    "how results look": {
        "bland_altman": "_LABEL_GAP _MANY_POINTS",
        "canvas": "_WIDEST_LEGEND",
        "forest": "_LABEL_WIDTH",
        "formatting": "_MOST_ROWS _ROWS_AT_EACH_END _WIDEST_CELL",
        "heatmap": "_MOST_ANNOTATED",
        "histogram": "_BINS",
        "rounding": "_MOST_PLACES _NO_WIDTH _SIGNIFICANT",
        "settings": "_SECONDS_BEFORE_BAR",
    },
}


def _constants():
    """Each number that a module assigns at its top level, and that module."""
    found = {}
    for path in ROOT.glob("sk_agreement/**/*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        for statement in ast.parse(path.read_text("utf-8")).body:
            is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
            for node in ast.walk(statement) if is_assignment else ():
                is_stored = isinstance(node, ast.Name) and isinstance(
                    node.ctx, ast.Store
                )
                if is_stored and type(getattr(module, node.id, None)) in (int, float):
                    found[f"{path.stem}.{node.id}"] = module
    return found


CONSTANTS = _constants()
_MODULES = [x for name, x in sys.modules.items() if name.startswith("sk_agreement.")]


@contextmanager
def forced(values):
    """With these constants changed, also in the modules that import them."""
    with ExitStack() as stack:
        for constant, value in values.items():
            home, name = CONSTANTS[constant], constant.partition(".")[2]
            is_shared = not name.startswith("_")
            for module in _MODULES if is_shared else [home]:
                if isinstance(getattr(module, name, None), Real):
                    stack.enter_context(mock.patch.object(module, name, value))
        yield


def each_way(constants, rng):
    """All low, all high, and a random mix with its opposite, since paths nest."""
    mix = rng.integers(2, size=len(constants))
    for sides in (0 * mix, 0 * mix + 1, mix, 1 - mix):
        pairs = zip(constants.items(), sides, strict=True)
        yield {name: values[side] for (name, values), side in pairs}
