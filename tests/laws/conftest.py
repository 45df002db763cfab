from pathlib import Path

import pytest

from sk_agreement._tasks import registry
from tests.laws.cases import REGISTRY


@pytest.fixture(autouse=True)
def _the_manuals_example_is_registered(monkeypatch):
    monkeypatch.setattr(registry, "_COEFFICIENTS", REGISTRY)


def pytest_collection_modifyitems(items):
    known = set(Path(__file__).with_name("known_failures.txt").read_text().splitlines())
    for item in items:
        if item.nodeid.removeprefix("tests/laws/") in known:
            item.add_marker(pytest.mark.xfail(strict=True, reason="breaks this law"))
