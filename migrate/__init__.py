"""The torch-migrate application: files, verification, git, reports and the command line."""

import gc

__version__ = "0.1.0"

gc.set_threshold(100_000)  # before anything is imported, which leaves no garbage to look for
