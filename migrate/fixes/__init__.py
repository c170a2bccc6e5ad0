"""The built-in rules for fissix's own `RefactoringTool`, which imports `fix_NAME` and looks for `FixName` in it."""

import sys
from types import ModuleType

from fixers.engine.catalogue import catalogue
from migrate.fixes.adapter import fixer

__all__ = ["fixer"]

for _selector in {name for rule in catalogue().values() for name in (rule.name, rule.family)}:
    _module = ModuleType(f"{__name__}.fix_{_selector.replace('-', '_')}")
    _class = fixer(_selector)
    setattr(_module, _class.__name__, _class)
    sys.modules[_module.__name__] = _module
