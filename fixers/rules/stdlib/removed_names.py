from fixers.bases.table import Advice, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.uses import call_of
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ABSTRACT = (
    "Callable Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping "
    "MutableSequence MutableSet Reversible Sequence Set Sized ValuesView Collection"
)
_LOAD_SOURCE = '''
    def NAME(name, path):
        """Import a file as the module of this name."""
        loader = importlib.machinery.SourceFileLoader(name, path)
        module = sys.modules[name] = importlib.util.module_from_spec(importlib.util.spec_from_loader(name, loader))
        loader.exec_module(module)
        return module
'''


class StandardNames(TableRule):
    """Replace what the standard library has removed since Python 3.6.

    The abstract classes of `collections` are in `collections.abc`. `time.clock` measured CPU time on Linux and macOS,
    as `process_time` does. `imp` gave way to `importlib`.
    """

    name = "standard-names"
    before = "import time\nstart = time.clock()"
    after = "import time\nstart = time.process_time()"
    rows = {
        **{f"collections.{name}": Move(f"collections.abc.{name}") for name in _ABSTRACT.split()},
        "time.clock": Move("time.process_time"),
        "fractions.gcd": Move("math.gcd"),
        "inspect.getargspec": Move("inspect.getfullargspec"),
        "base64.encodestring": Move("base64.encodebytes"),
        "base64.decodestring": Move("base64.decodebytes"),
        "cgi.escape": Inline("s", "html.escape($s, quote=False)"),
        "configparser.SafeConfigParser": Move("configparser.ConfigParser"),
        "xml.etree.cElementTree": Move("xml.etree.ElementTree"),
        "imp": Advice("Use importlib."),
        "imp.reload": Move("importlib.reload"),
        "imp.new_module": Move("types.ModuleType"),
        "imp.load_source": Inline("name pathname", "load_source($name, $pathname)"),
    }

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call, edit = call_of(node), context.edit
        if name == "imp.load_source" and call and len(call.args) == len(call.arguments) == 2:
            helper = free_name("load_source", node, context, name)
            defined = below_imports(_LOAD_SOURCE.replace("NAME", helper), node, context)
            return fixed("Load the file with importlib.", edit.splice(node, node.start, node.end, helper), defined)
        if name == "inspect.getargspec" and call:
            uses = {call, *context.facts.uses(call)}
            edits = [
                edit.rename(use.parent, "varkw")
                for use in uses
                if isinstance(use.parent, n.Attribute) and use.parent.label == "keywords"
            ]
            edits += [
                edit.wrap(use, "$it[:4]")
                for use in uses
                if isinstance(use.parent, n.Assign) and isinstance(use.parent.targets[0], n.Tuple)
            ]
            return fixed(
                "getfullargspec has more fields, and calls keywords varkw.",
                edit.retarget(node, "inspect.getfullargspec"),
                edits,
            )
        return super().use(node, name, row, context)
