"""Python 2.7 to 3.14 as fissix trees, and the typed view of them that the analysis and the rules read."""

from fixers.syntax.errors import SourceError
from fixers.syntax.lowering import parse_module
from fixers.syntax.parser import parse, unparse

__all__ = ["SourceError", "parse", "parse_module", "unparse"]
