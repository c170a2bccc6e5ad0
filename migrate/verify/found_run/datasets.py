"""A first guess at the items of one of the project's Datasets, from the names in what `__getitem__` returns."""

import json
import re

from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from migrate.verify.modules.project import ModuleIndex

# By a pattern for the expression that is returned. `S` is the side of an image.
GUESSES = [
    (r"path|name|^f?id$", "'item'"),
    (r"len(gth)?s?\b", "integers([1], 8) * 0 + 5"),
    (r"flow", "floats([2, S, S])"),
    (r"valid|mask|seg", "weights([S, S])"),
    (r"disp|depth", "positive([S, S])"),
    (r"cap|token|word|seq|sent|text|src|tgt", "integers([8], 4)"),
    (r"im(g|age)?|left|right|frame", "floats([3, S, S])"),
    (r"point|cloud", "floats([32, 3])"),
    (r"label|target|cls|class|index|idx|^y\b", "integers([], 2)"),
    (r"", "floats([3, S, S])"),
]


def first_item(index: ModuleIndex, files: frozenset[str], name: str, side: int) -> str | None:
    """None unless the project defines a Dataset of this name in these files."""
    classes = [each for each in index.definitions.get(name, []) if isinstance(each, n.ClassDef)]
    lineage = (known for each in classes if each.file.path in files for known in index.lineage(each))
    method = next((known.methods["__getitem__"] for known in lineage if "__getitem__" in known.methods), None)
    if not method:
        return None
    returned = [each.value for each in method.find(n.Return) if each.value]
    plain = [each for each in returned if isinstance(each, n.Tuple | n.Dict)]
    early = plain[:1] and re.search(r"if [^\n]*\btrain", method.text[: plain[0].start - method.start], re.IGNORECASE)
    value = plain[0 if early else -1] if plain else returned[-1] if returned else None
    return re.sub(r"\bS(?=[],])", str(side), _item(value)) if value else None


def _item(value: Node) -> str:
    if isinstance(value, n.Tuple):
        return ", ".join(map(_guess, value.children))
    if isinstance(value, n.Dict):
        keys = [each.key for each in value.children if isinstance(each, n.Pair) and isinstance(each.key, n.String)]
        return "{" + ", ".join(f"{json.dumps(str(key.value))}: {_guess(key)}" for key in keys) + "}"
    return _guess(value)


def _guess(value: Node) -> str:
    text = re.sub(r"\[.*\]|self\.|['\"]", "", value.text.lower())
    return next(item for pattern, item in GUESSES if re.search(pattern, text))
