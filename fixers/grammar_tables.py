"""Parser tables, stored because generating them would take a tenth of a short run.

A grammar that has changed is generated, until `python -m fixers.syntax` has written the store anew.
"""

import io
import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from fissix.pgen2 import pgen

STORE = Path(__file__).with_suffix(".json")

_used: dict[str, tuple[str, type]] = {}


def tables(text: str, generator: type = pgen.ParserGenerator) -> Any:
    """The fissix grammar that `generator` makes of `text`."""
    key = f"{generator.__name__} {zlib.crc32(text.encode()):08x}"
    _used[key] = text, generator
    return _revived(_stored()[key]) if key in _stored() else _generated(text, generator)


def fresh_store() -> str:
    """What the store should hold, for the grammars that were asked for."""
    grammars = {key: vars(_generated(*source)) | {"states": None} for key, source in _used.items()}
    return json.dumps(grammars, sort_keys=True, separators=(",", ":")) + "\n"


def _generated(text: str, generator: type) -> Any:
    return generator("grammar", io.StringIO(text)).make_grammar()


@cache
def _stored() -> dict[str, Any]:
    return json.loads(STORE.read_bytes()) if STORE.exists() else {}


def _revived(stored: dict[str, Any]) -> Any:
    """JSON has neither tuples nor numbers as keys."""
    made = pgen.PgenGrammar()
    vars(made).update(stored, labels=list(map(tuple, stored["labels"])))
    for name in ("number2symbol", "tokens"):
        setattr(made, name, {int(number): value for number, value in stored[name].items()})
    made.dfas = {
        int(number): ([list(map(tuple, arcs)) for arcs in states], dict.fromkeys(map(int, first), 1))
        for number, (states, first) in stored["dfas"].items()
    }
    made.states = [states for states, _ in made.dfas.values()]
    return made
