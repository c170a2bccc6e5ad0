"""Branches and pull requests. Nothing here touches a checkout, its index, HEAD or stash."""

import os

# Without git, GitPython fails at import with a page of advice. We say it in one line, when git is needed.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
