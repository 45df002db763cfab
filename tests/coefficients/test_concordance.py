"""The concordant weight of each row, against every pair of rows."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement._coefficients.concordance import concordance
from tests.support import close


@pytest.mark.parametrize("n_rows", [512, 513])
@pytest.mark.parametrize("sizes", [(1, 9), (2, 2), (5, 4000), (33, 17), (4000, 4000)])
@pytest.mark.parametrize("columns", [(), (3,)])
def test_each_row(n_rows, sizes, columns, rng):
    x, y = (rng.integers(size, size=n_rows) for size in sizes)
    weights = rng.random((n_rows, *columns))
    signs = np.sign(x[:, None] - x) * np.sign(y[:, None] - y)
    assert concordance(x, y)(weights) == close(signs @ weights)


def test_the_standard_error_of_tau_is_the_jackknife_s(rng):
    x, y = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 600).round(2).T
    left_out = [stats.kendalltau(*np.delete([x, y], at, 1))[0] for at in range(600)]
    found = ska.analytic_ci("kendall_tau", x, y)
    assert found.score == close(stats.kendalltau(x, y)[0])
    assert found.standard_error == pytest.approx(np.std(left_out) * 599**0.5, rel=0.01)
