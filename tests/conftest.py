import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data that tests compare with. It is not part of the repository."""
    folder = os.environ.get("HF_DYNPL_TEST_DATA")
    if not folder:
        pytest.skip("HF_DYNPL_TEST_DATA is unset: it names the folder of real data (docs/development.md)")
    return Path(folder).resolve()
