from fixers.bases.python2 import Python2Rule
from fixers.bases.table import Advice, Expression, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.bindings import binders
from fixers.queries.python2.dialect import under_version_test
from fixers.queries.python2.text_values import is_text
from fixers.queries.uses import call_of, call_taking
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def _members(old: str, new: str, names: str) -> dict[str, Row]:
    return {f"{old}.{name}": Move(f"{new}.{name}") for name in names.split()}


_MODULES = {
    "cPickle": "pickle",
    "Queue": "queue",
    "ConfigParser": "configparser",
    "copy_reg": "copyreg",
    "SocketServer": "socketserver",
    "Tkinter": "tkinter",
    "httplib": "http.client",
    "urlparse": "urllib.parse",
    "cookielib": "http.cookiejar",
    "BaseHTTPServer": "http.server",
    "SimpleHTTPServer": "http.server",
    "HTMLParser": "html.parser",
    "xmlrpclib": "xmlrpc.client",
}
_FUNCTIONS = {
    "ConfigParser.SafeConfigParser": "configparser.ConfigParser",
    "itertools.izip": "builtins.zip",
    "itertools.imap": "builtins.map",
    "itertools.ifilter": "builtins.filter",
    "itertools.izip_longest": "itertools.zip_longest",
    "itertools.ifilterfalse": "itertools.filterfalse",
    "string.letters": "string.ascii_letters",
    "string.lowercase": "string.ascii_lowercase",
    "string.uppercase": "string.ascii_uppercase",
    "string.atoi": "builtins.int",
    "string.atof": "builtins.float",
    "sys.maxint": "sys.maxsize",
    "os.getcwdu": "os.getcwd",
    "sets.Set": "builtins.set",
    "sets.ImmutableSet": "builtins.frozenset",
    "UserDict.UserDict": "collections.UserDict",
    "UserList.UserList": "collections.UserList",
    "StringIO.StringIO": "io.StringIO",
    "cStringIO.StringIO": "io.StringIO",
}
_BINARY = ("PIL.", "torch.", "pickle.", "cPickle.", "gzip.", "zipfile.", "scipy.")
_BINARY_ARRAYS = ("numpy.save", "numpy.savez", "numpy.savez_compressed", "numpy.load")


class RenamedModules(TableRule, Python2Rule):
    """Use the Python 3 names of the standard library's modules and their members.

    `StringIO` becomes `io.BytesIO` where it holds an image, a pickle or a download. Imports that the code already
    chooses by the version of Python, or tries in turn, stay.
    """

    name = "renamed-modules"
    before = "import cPickle as pickle\ndata = pickle.dumps(vocab)"
    after = "import pickle\ndata = pickle.dumps(vocab)"
    rows = {
        **{old: Move(new) for old, new in (_MODULES | _FUNCTIONS).items()},
        **_members("urllib", "urllib.request", "urlopen urlretrieve urlcleanup pathname2url url2pathname"),
        **_members("urllib", "urllib.parse", "quote quote_plus unquote unquote_plus urlencode"),
        **_members("urllib2", "urllib.error", "URLError HTTPError"),
        **_members("urllib2", "urllib.parse", "quote unquote"),
        **_members("urllib2", "urllib.request", "urlopen Request build_opener install_opener ProxyHandler"),
        **_members("commands", "subprocess", "getoutput getstatusoutput"),
        **{
            f"string.{name}": Expression(f"str.{name}")
            for name in ("maketrans", "lower", "upper", "strip", "split", "replace", "zfill")
        },
        "string.join": Inline("words sep", "$sep.join($words)"),
        "urllib2": Advice("Its members are in urllib.request and urllib.error."),
        "StringIO": Advice("Use io.StringIO or io.BytesIO."),
        "cStringIO": Advice("Use io.StringIO or io.BytesIO."),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if under_version_test(node, context) or _is_tried_before_another(node, context):
            return None
        if (
            isinstance(node, n.Alias)
            and (context.name(node) or "").endswith("StringIO.StringIO")
            and _any_binary(node, context)
        ):
            return fixed("StringIO is in io.", context.edit.drop_import(node, always=True))
        if (
            type(node) is n.Name
            and (context.name(node) or "").endswith("StringIO.StringIO")
            and _any_binary(node, context)
        ):
            return self.use(node, "StringIO.StringIO", Move("io.StringIO"), context)
        return super().transform(node, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if name.endswith("StringIO.StringIO") and _holds_bytes(call_of(node), context):
            row = Move("io.BytesIO")
        return super().use(node, name, row, context)


def _is_tried_before_another(node: Node, context: Context) -> bool:
    """An import whose failure brings in another name, which would be missing if the import were mended or dropped."""
    aliases = binders(node, context) if type(node) is n.Name else [node]
    attempts = ((it, it.enclosing(n.Try)) for it in aliases if isinstance(it, n.Alias))
    return any(
        other.bound not in {it.bound for it in attempt.body.find(n.Alias)}
        for alias, attempt in attempts
        if attempt and attempt.body.contains(alias)
        for handler in attempt.handlers
        for other in handler.find(n.Alias)
    )


def _any_binary(node: Node, context: Context) -> bool:
    calls = (
        each for each in node.file.nodes if isinstance(each, n.Call) and context.name(each.func) == context.name(node)
    )
    return any(_holds_bytes(call, context) for call in calls)


def _holds_bytes(buffer: n.Call | None, context: Context) -> bool:
    if buffer is None or (buffer.args and is_text(buffer.args[0], context)):
        return False
    takers = filter(None, map(call_taking, {buffer, *context.facts.uses(buffer)}))
    named = ((context.name(call.func) or "", call.method) for call in takers)
    return any(name.startswith(_BINARY) or name in _BINARY_ARRAYS or how in ("save", "savefig") for name, how in named)
