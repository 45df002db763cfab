import pytest

from sk_agreement._tasks import registry
from tests.laws.cases import REGISTRY


@pytest.fixture(autouse=True)
def _the_manuals_example_is_registered(monkeypatch):
    monkeypatch.setattr(registry, "_COEFFICIENTS", REGISTRY)
