from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.python2.dialect import under_version_test
from fixers.rule import Outcome
from fixers.syntax import nodes as n


class DefaultEncoding(Python2Rule):
    """Drop `reload(sys)` and `sys.setdefaultencoding`.

    Python 3 never converts between text and bytes by itself, and has no such function.
    """

    name = "default-encoding"
    calls = ("sys.setdefaultencoding", "builtins.reload")
    run_order = 4
    before = "import sys\nreload(sys)\nsys.setdefaultencoding('utf8')\npath = sys.argv[1]"
    after = "import sys\npath = sys.argv[1]"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        reloads_another = context.name(call.func) == "builtins.reload" and list(map(context.name, call.args)) != ["sys"]
        if reloads_another or not isinstance(call.parent, n.ExprStatement) or under_version_test(call, context):
            return None
        return fixed("Python 3 has no default encoding to set.", context.edit.delete(call.parent))
