import pandas as pd
import polars as pl
import pytest

import sk_agreement as ska


def test_long_tables_truncate():
    lines = repr(ska.item_agreement([[1, 1]] * 1000)).splitlines()
    assert len(lines) < 30
    assert lines[-2].split() == ["999", "1.000", "2", "1"]
    assert lines[-1].startswith("1,000 rows")


def test_text_stays_text():
    name = "<b>$x$</b>\n\x1b[31m"
    table = ska.pairwise_agreement("cohen", {name: [1, 2], "B": [1, 2]})
    page = table._repr_html_()
    assert "<b>" not in page
    assert "&lt;b&gt;$x$" in page
    assert len(repr(table).splitlines()) == 3
    assert "\x1b" not in repr(table)
    assert table[name, "B"]["score"] == 1
    with pytest.raises(KeyError, match="column"):
        table["score"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_list_of_results_makes_a_frame_without_private_columns(frame):
    table = [[0, 0], [1, 1], [0, 1]] * 5
    results = [ska.analytic_ci("cohen", table), ska.agreement_report(table)["cohen"]]
    columns = list(frame(results).columns)
    assert columns[:4] == ["score", "standard_error", "ci_lower", "ci_upper"]
    assert not [name for name in columns if name.startswith("_")]
