"""Let one `torch.load` read more than tensors: a short list of classes where that will do, and else anything."""

from collections.abc import Collection

from fixers.context import Context
from fixers.edits.model import Edit
from fixers.edits.splicing import alone_on_its_lines
from fixers.queries.saved_files.saves import ARRAY, NAMESPACES, NUMPY, PATH
from fixers.queries.uses import mentioning
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

TRUST = "weights_only=False lets the file run code. Load only files that you trust."
_NUMPY_CORE = ("numpy.core.multiarray.", "numpy._core.multiarray.")
_LIKELY_CLASSES = {
    NUMPY: [
        *(f"{core}scalar" for core in _NUMPY_CORE),
        "numpy.dtype",
        *(f"numpy.dtypes.{kind}DType" for kind in ("Float32", "Float64", "Int64")),
    ],
    ARRAY: [*(f"{core}_reconstruct" for core in _NUMPY_CORE), "numpy.ndarray"],
}
_WIDEST = 80


def likely_classes(reasons: Collection[str]) -> set[str]:
    """For what a save holds. The dtypes of its NumPy values are not known, so these are the usual ones."""
    return {name for reason in reasons for name in _LIKELY_CLASSES.get(reason, [reason])}


def is_restricted(call: n.Call, context: Context) -> bool:
    """Whether the safe loader reads the file, and nobody has thought about that yet."""
    if call.argument(None, "weights_only") or call.argument(2, "pickle_module") or call.argument(None, "**"):
        return False
    items = (item for it in call.ancestors() if isinstance(it, n.With) for item in it.children[:-1])
    return not ("add_safe_globals" in context.facts.project.mentioned or any("safe_globals" in it.text for it in items))


def has_encoding(call: n.Call, context: Context) -> bool:
    """Also where a patched unpickler gives it, which another rule turns into the argument."""
    return bool(call.argument(None, "encoding")) or any(map(is_stored, mentioning("Unpickler", context)))


def unrestricted(call: n.Call, context: Context, latin1: bool = False) -> Edit:
    encoding = ", encoding='latin1'" * (latin1 and not has_encoding(call, context))
    return context.edit.add_argument(call, f"weights_only=False{encoding}")


def listing(call: n.Call, names: Collection[str], context: Context) -> Edit | None:
    """None unless all are classes of plain data that any file can name, and the statement can go under a `with`."""
    statement = call.enclosing(n.Statement, n.Lambda, n.Comprehension)
    simple = isinstance(statement, n.Assign | n.AnnAssign | n.ExprStatement | n.Return)
    if not (statement and simple and alone_on_its_lines([statement]) and context.target_has("load-weights-only")):
        return None
    spelt = [_spelt(name, context) for name in sorted(names)]
    if not all(spelt):
        return None
    if len(items := ", ".join(spelt)) > _WIDEST:
        items = "".join(f"\n    {each}," for each in spelt) + "\n"
    return context.edit.enclose([statement], f"with torch.serialization.safe_globals([{items}]):")


def _spelt(name: str, context: Context) -> str:
    if not name.startswith("numpy."):
        return "type(pathlib.Path())" if name == PATH else name if name in NAMESPACES else ""
    if context.interfaces.versions.get("numpy", "").startswith("1."):
        return ""
    if name.startswith(_NUMPY_CORE[0]):
        return f"({name.replace(*_NUMPY_CORE)}, '{name}')"
    return name if name.startswith((_NUMPY_CORE[1], "numpy.dtype", "numpy.ndarray")) else ""
