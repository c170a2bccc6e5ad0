import signal

import pytest

from migrate.verify.running.forking.importers import IMPORTERS

# A shell starts a background job with Ctrl-C ignored, and the tests of interruptions would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _import_torch_once():
    with IMPORTERS.kept():
        yield
