"""From a pilot to a sample size and a sentence for a paper."""

from sk_agreement import RaterMatrix, bootstrap_ci, permutation_test, required_items

# Feinstein and Cicchetti (1990): two observers, 100 subjects.
pilot = RaterMatrix.from_confusion_matrix([[40, 9], [6, 45]], labels=["yes", "no"])

kappa = bootstrap_ci("cohen", pilot, random_state=0)
test = permutation_test("cohen", pilot, random_state=0)
print(
    f"Agreement was at least {kappa.interpret()} (Cohen's kappa {kappa.score:.2f}, "
    f"95% CI {kappa.ci_lower:.2f} to {kappa.ci_upper:.2f}, {kappa.n_items} items, "
    f"p <= {test.pvalue:.2g})."
)
needed = required_items("cohen", pilot, width=0.1, random_state=0)
print(f"An interval 0.1 wide would take about {needed} items.")
