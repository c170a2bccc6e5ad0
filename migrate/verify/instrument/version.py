"""Which spelling of its torch release a project tests for, as in `torch.__version__ == '0.3.1'`."""

import re
from collections import Counter
from collections.abc import Iterable

from fixers.releases.era import Version, show_version

_TESTS_FOR_EQUALITY = re.compile(r"==|!=|\bin\b|startswith")


def tested_version(texts: Iterable[str], release: Version) -> str | None:
    """None if the code names no patch release of `release`."""
    literal = re.compile(rf"""['"]({re.escape(show_version(release))}\.\d[\w.+]*)['"]""")
    lines = (line for text in texts if "__version__" in text for line in text.splitlines())
    tests = (line for line in lines if "version" in line.lower() and _TESTS_FOR_EQUALITY.search(line))
    counts = Counter(version for line in tests for version in literal.findall(line))
    return max(counts, key=lambda version: (counts[version], version), default=None)
