import os

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sklearn
from hypothesis import HealthCheck, settings

# Workers inherit this, so that they do not fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield
