import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real aircraft, which belong to others and are not in the repository."""
    folder = os.environ.get("AEROGEN_TEST_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    reason = "AEROGEN_TEST_DATA does not name the folder of real data (see data/README.md)"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
