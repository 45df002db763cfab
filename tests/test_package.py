import ast
import subprocess
import sys

import pytest

import sk_agreement as ska
from tests.support import ROOT

# What each layer may import, besides itself, _common and _types.
LAYERS = {
    "_data": set(),
    "_results": {"_data"},
    "_input": {"_data"},
    "_containers": {"_data", "_input", "_results"},
    "_coefficients": {"_data"},
    "_inference": {"_data", "_coefficients", "_results"},
    "_tasks": {"_data", "_input", "_coefficients", "_inference", "_results"},
    "_displays": {"_data", "_results", "_tasks"},
}


def imports_of(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {
        name.split(".", 1)[1] for name in modules if name.startswith("sk_agreement.")
    }


def test_every_package_is_a_layer():
    packages = {path.parent.name for path in ROOT.glob("sk_agreement/*/__init__.py")}
    assert packages == LAYERS.keys()


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    paths = ROOT.glob(f"sk_agreement/{layer}/**/*.py")
    imported = {name.split(".")[0] for path in paths for name in imports_of(path)}
    assert {"_types"} <= imported <= LAYERS[layer] | {layer, "_common", "_types"}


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
