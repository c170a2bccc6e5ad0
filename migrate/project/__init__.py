"""The user's files: sources, pins, settings, the record of earlier runs, and writing to them."""

import os

# Without git, GitPython fails at import with a page of advice. We say it in one line, when git is needed.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
