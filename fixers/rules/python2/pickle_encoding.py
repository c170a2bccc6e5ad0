from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.origins import calls_behind
from fixers.queries.python2.dialect import under_version_test
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_MODULES = ("pickle", "cPickle", "six.moves.cPickle")


class PickleEncoding(Python2Rule):
    """Read the pickles that Python 2 wrote with `encoding='latin1'`.

    By default their byte strings are read as ASCII, which fails on every NumPy array. The argument has no effect on
    a pickle that Python 3 wrote. Text that was pickled as UTF-8 bytes needs `.encode('latin1').decode()` afterwards.
    """

    name = "pickle-encoding"
    calls = tuple(f"{module}.{name}" for module in _MODULES for name in ("load", "loads"))
    before = "import pickle\nbatch = pickle.load(open(path, 'rb'))"
    after = "import pickle\nbatch = pickle.load(open(path, 'rb'), encoding='latin1')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not context.python2 or len(call.arguments) != 1 or call.starred or under_version_test(call, context):
            return None
        given = call.arguments[0].value
        if any(name.endswith("ickle.dumps") for name, _ in calls_behind(given, context)):
            return None
        literal = isinstance(given, n.String) and not given.label and given.text.isascii()
        done = fixed(
            "A pickle from Python 2 holds byte strings, which are read as ASCII by default.",
            context.edit.add_argument(call, "encoding='latin1'"),
            [context.edit.wrap(given, "$it.encode('latin1')")] if literal else [],
        )
        return [done, note("If this pickle holds UTF-8 text, mend each string with .encode('latin1').decode().")]
