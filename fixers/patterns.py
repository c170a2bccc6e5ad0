"""Regular expressions that are compiled when first used. A short run needs few of them, and compiling is slow."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(*self._source), name)
        return found


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Lazy(pattern, flags))
