import os
import tempfile

import numpy as np
import pytest


def pytest_configure(config):
    # Every run compiles afresh, and leaves the user's own cache alone.
    folder = tempfile.TemporaryDirectory(prefix="trencadis-tests-")
    config.add_cleanup(folder.cleanup)
    os.environ["TRENCADIS_CACHE_DIR"] = folder.name
    os.environ.pop("TRENCADIS_DEVICE", None)


@pytest.fixture(autouse=True)
def quiet_floats():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(20240)
