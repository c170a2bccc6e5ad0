from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.uses import method_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_FILE = "h5py.File"
_WRITES = ("create_dataset", "create_group", "require_dataset", "require_group")


class H5pyCalls(Rule):
    """Read a data set with `[()]`, and open a file that is written to with `'a'`.

    `.value` is gone, and a file with no mode is now only read.
    """

    name = "h5py-calls"
    calls = (_FILE,)
    labels = ((n.Attribute, "value"),)
    before = "import h5py\nimages = h5py.File(path)['images'].value"
    after = before.replace(".value", "[()]")

    def transform(self, node: n.Call | n.Attribute, context: Context) -> Outcome:
        if isinstance(node, n.Attribute):
            if is_stored(node) or "h5py" not in node.file.text or not _is_in_file(node.value, context):
                return None
            return fixed("A data set has no value now.", context.edit.replace(node, "$data[()]", data=node.value))
        if node.starred or node.arg(1, "mode") or not any(map(_writes, context.facts.uses(node))):
            return None
        return fixed("A file with no mode is now only read.", context.edit.add_argument(node, "mode='a'"))


def _is_in_file(node: Node, context: Context, depth: int = 4) -> bool:
    """Whether it is a file, or was looked up in one."""
    match node:
        case _ if not depth:
            return False
        case n.Subscript(value=owner) | n.Call(method="get", receiver=Node() as owner):
            return _is_in_file(owner, context, depth - 1)
        case n.Call():
            return context.name(node.func) == _FILE
    origins = [it for it in context.facts.origins(node) if it is not node]
    return any(_is_in_file(it, context, depth - 1) for it in origins)


def _writes(use: Node) -> bool:
    return method_name(use) in _WRITES or isinstance(use.parent, n.Subscript) and is_stored(use.parent)
