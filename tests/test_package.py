import re
import subprocess
import sys

import pytest

import sk_agreement as ska
from tests.support import ROOT

LAYERS = ["_common", "_ratings", "_coefficients", "_inference", "_tasks", "_displays"]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_one_way(layer):
    source = "".join(
        path.read_text("utf-8") for path in ROOT.glob(f"sk_agreement/{layer}/*.py")
    )
    imported = set(re.findall(r"^from sk_agreement\.(\w+)", source, re.M))
    assert {"_common"} <= imported <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_a_report_imports_no_optional_package():
    script = """
import sys, sklearn.metrics
before = set(sys.modules)
import sk_agreement
repr(sk_agreement.agreement_report([0, 1, 1], [0, 1, 0]))
print(*{name.split(".")[0] for name in set(sys.modules) - before})
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    new = set(done.stdout.split())
    assert "sk_agreement" in new
    assert not new & {"pandas", "polars", "pyarrow", "matplotlib", "dask", "duckdb"}


def test_a_missing_package_is_named(monkeypatch):
    report = ska.agreement_report([0, 1, 1], [0, 1, 0])
    monkeypatch.setitem(sys.modules, "polars", None)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install polars"):
        report.to_dataframe("polars")
    with pytest.raises(ImportError, match="pip install matplotlib"):
        ska.AgreementDisplay.from_table(report)
