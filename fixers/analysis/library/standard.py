"""Python's builtins and the parts of its library that training scripts lean on."""

from typing import Any

from fixers.analysis.library.containers import known_items, new_container, new_dict, spread_keywords, taken_whole
from fixers.analysis.library.operators import binary
from fixers.analysis.library.registry import Result, function, method, returns
from fixers.analysis.library.shapes import size_value
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    BOTTOM,
    FOREIGN,
    INT,
    NONE,
    NOTHING,
    REAL,
    TEXT,
    TRUTH,
    UNKNOWN,
    Container,
    Object,
    Ref,
    Scalar,
    Stream,
    Value,
    as_value,
    constant,
    items,
    join,
    join_all,
    stream,
)

function("int long ord hash id cmp", "builtins")(returns(INT))
function("bool isinstance issubclass hasattr callable any all", "builtins")(returns(TRUTH))
function("str repr format chr unichr unicode raw_input", "builtins")(returns(TEXT))
function("builtins.float math.* time.time time.clock time.perf_counter timeit.default_timer")(returns(REAL))
function("random uniform gauss normalvariate", "random")(returns(REAL))
function("random.randint random.randrange math.factorial math.gcd os.path.getsize")(returns(INT))
function("isnan isinf isfinite", "math")(returns(TRUTH))
function("join dirname basename abspath expanduser realpath", "os.path")(returns(TEXT))
function("builtins.open io.open codecs.open")(
    lambda call: call.new_object("io.IOBase", mode=call.arg(1, "mode") or TEXT)
)
method("read readline __iter__", "io.IOBase")(returns(TEXT))
method("readlines", "io.IOBase")(lambda owner, call: new_container(call.frame, call.node, "list", TEXT))
function("os.listdir glob.glob")(lambda call: new_container(call.frame, call.node, "list", TEXT))
function("builtins.abs")(lambda call: (call.arg(0) or UNKNOWN).map(_varied))
function("copy.copy copy.deepcopy tqdm.tqdm tqdm.auto.tqdm tqdm.tqdm_notebook")(lambda call: call.arg(0) or FOREIGN)
function("random.choice")(lambda call: call.elements(call.arg(0) or UNKNOWN))
function("ceil floor", "math")(lambda call: REAL if call.frame.era.python2 else INT)
function("builtins.print")(returns(NONE))


def _varied(atom: Any) -> Any:
    return atom._replace(const=None, boxed=False) if type(atom) is Scalar else atom


@function("builtins.len")
def _length(call: Invocation) -> Result:
    value = call.arg(0) or UNKNOWN
    known = known_items(call.frame.heap, value)
    return size_value(len(known) if known is not None else (value.shape or [None])[0])


@function("builtins.round")
def _round(call: Invocation) -> Result:
    return REAL if len(call.values) > 1 or call.frame.era.python2 else INT


@function("builtins.range builtins.xrange six.moves.range six.moves.xrange tqdm.trange itertools.count")
def _range(call: Invocation) -> Result:
    for bound in call.args:
        call.frame.hints.integer(bound)
    return stream(INT, "range")


@function("builtins.enumerate")
def _enumerate(call: Invocation) -> Result:
    return stream(items((INT, call.elements(call.arg(0) or UNKNOWN))))


@function("builtins.zip itertools.izip itertools.product six.moves.zip")
def _zip(call: Invocation) -> Result:
    if "*" not in call.keywords:
        return stream(items(map(call.elements, call.args)))
    columns = known_items(call.frame.heap, call.keywords["*"].where(lambda atom: atom != NOTHING))
    if columns is None or call.args or call.name.endswith("product"):
        return stream(stream(call.elements(call.keywords["*"]), "tuple"))
    return items(stream(column, "tuple") for column in columns)


@function("builtins.map itertools.imap")
def _map(call: Invocation) -> Result:
    def applied(*args: Value) -> Value:
        return call.machine.call(call.arg(0) or UNKNOWN, call.with_args(*args)) or UNKNOWN

    known = known_items(call.frame.heap, call.args[1]) if len(call.args) == 2 and taken_whole(call.node) else None
    return items(map(applied, known)) if known else stream(applied(*map(call.elements, call.args[1:])))


@function("builtins.filter itertools.ifilter")
def _filter(call: Invocation) -> Result:
    element = call.elements(call.arg(1) or UNKNOWN)
    call.machine.call(call.arg(0) or UNKNOWN, call.with_args(element))
    return stream(element)


@function("builtins.iter builtins.reversed itertools.cycle itertools.islice itertools.chain")
def _iterator(call: Invocation) -> Result:
    sources = call.args if call.name.endswith("chain") else call.args[:1]
    loads = bool(sources) and sources[0].every(lambda atom: getattr(atom, "name", "") == "torch.utils.data.DataLoader")
    return stream(UNKNOWN if call.open else join_all(map(call.elements, sources)), "batches" if loads else "iterator")


@function("builtins.next")
def _next(call: Invocation) -> Result:
    return join(call.elements(call.arg(0) or UNKNOWN), call.arg(1) or BOTTOM)


@function("builtins.list builtins.sorted builtins.set builtins.frozenset random.sample collections.deque")
def _collect(call: Invocation) -> Result:
    given = call.arg(0)
    held = BOTTOM if given is None else call.elements(given)
    call.machine.call(call.keywords.get("key", BOTTOM), call.with_args(held))
    known = ([] if given is None else known_items(call.frame.heap, given)) if call.name == "builtins.list" else None
    return new_container(call.frame, call.node, "set" if call.name.endswith("set") else "list", held, known)


@function("builtins.tuple")
def _tuple(call: Invocation) -> Result:
    known = known_items(call.frame.heap, call.args[0]) if call.args else []
    return stream(call.elements(call.args[0]), "tuple") if known is None else items(known)


@function("builtins.dict collections.OrderedDict collections.Counter collections.defaultdict")
def _dict(call: Invocation) -> Result:
    heap, given, key = call.frame.heap, call.arg(0), (call.node.site, call.frame.context)
    rest = [(UNKNOWN, UNKNOWN)] if call.open else []
    if call.name.endswith("Counter"):
        rest = [(call.elements(given) if given else UNKNOWN, INT)]
    elif given and call.name.endswith("defaultdict"):
        rest = [(UNKNOWN, call.machine.call(given, call.with_args()))]
    elif given and given.every(lambda atom: type(atom) is Container and atom.kind == "dict"):
        return given
    elif given:
        pairs = [known_items(heap, pair) for pair in known_items(heap, given) or [call.elements(given)]]
        rest = [(pair[0], pair[1]) if pair and len(pair) == 2 else (UNKNOWN, UNKNOWN) for pair in pairs]
        if known_items(heap, given):
            heap.write(key, "ordered", items(value for _, value in rest))
    return new_dict(call.frame, key, dict(call.keywords), rest)


@function("builtins.min builtins.max")
def _extreme(call: Invocation) -> Result:
    candidates = call.elements(call.args[0]) if len(call.args) == 1 else join_all(call.args)
    call.machine.call(call.keywords.get("key", BOTTOM), call.with_args(candidates))
    return (candidates or UNKNOWN).map(_varied)


@function("builtins.sum")
def _sum(call: Invocation) -> Result:
    held = call.elements(call.arg(0) or UNKNOWN)
    return binary(call.frame, "+", call.arg(1) or held, held, call.node).map(_varied)


@function("builtins.reduce functools.reduce six.moves.reduce")
def _reduce(call: Invocation) -> Result:
    held, step = call.elements(call.arg(1) or UNKNOWN), call.arg(0) or UNKNOWN
    result = call.arg(2) or held
    return call.repeated(lambda total: call.machine.call(step, call.with_args(total, held)), result).map(_varied)


@function("builtins.divmod builtins.pow")
def _two_numbers(call: Invocation) -> Result:
    result = binary(call.frame, "%", call.arg(0) or UNKNOWN, call.arg(1) or UNKNOWN, call.node).map(_varied)
    return result if call.name.endswith("pow") else items((result, result))


@function("builtins.getattr")
def _getattr(call: Invocation) -> Result:
    name = call.const(1)
    found = call.machine.attribute(call.frame, call.args[0], name, call.node) if isinstance(name, str) else UNKNOWN
    return join(found, call.arg(2) or BOTTOM)


@function("builtins.setattr")
def _setattr(call: Invocation) -> Result:
    if len(call.args) == 3 and isinstance(call.const(1), str):
        for owner in call.args[0].atoms:
            call.frame.heap.write(owner, call.const(1), call.args[2])
    return NONE


method("add_argument_group add_mutually_exclusive_group add_subparsers add_parser", "argparse.ArgumentParser")(
    lambda owner, call: owner
)
method("parse_args", "argparse.ArgumentParser")(lambda owner, call: _namespace(owner))
method("parse_known_args", "argparse.ArgumentParser")(lambda owner, call: items((as_value(_namespace(owner)), FOREIGN)))


def _namespace(parser: Any) -> Object:
    return Object("argparse.Namespace", parser.site, parser.context)


@function("argparse.Namespace types.SimpleNamespace")
def _given_namespace(call: Invocation) -> Result:
    return call.new_object(call.name, **call.keywords)


@function("easydict.EasyDict attrdict.AttrDict munch.Munch addict.Dict")
def _attribute_dict(call: Invocation) -> Result:
    given = spread_keywords(call.frame.heap, call.args[0]) if call.args else {}
    made = call.new_object(call.name)
    for owner in made.atoms:
        for name, value in {**(given or {}), **call.keywords}.items():
            call.frame.heap.write(owner, name, value)
    return made


def _untouched(option: Invocation) -> Value:
    """Nothing, where the default is None or a text that `type` has yet to read."""
    if (default := option.keywords.get("default")) is None:
        action = option.const(None, "action")
        return constant(action == "store_false") if action in ("store_true", "store_false") else BOTTOM
    read = option.keywords.get("type", BOTTOM).where(lambda atom: atom != Ref("builtins.str"))
    return BOTTOM if default.is_none or read and default.is_scalar("str") else default


@method("add_argument", "argparse.ArgumentParser")
def _option(owner: Any, call: Invocation) -> Result:
    flags = [value.const for value in call.args if isinstance(value.const, str)]
    name = call.const(None, "dest") or next(
        (flag for flag in flags if flag.startswith("--")), flags[0] if flags else ""
    )
    default = call.keywords.get("default", NONE).map(_varied)
    action, reader = call.const(None, "action"), call.keywords.get("type")
    if action in ("store_true", "store_false"):
        value = TRUTH
    elif reader is not None and reader.only(Ref):
        value = call.machine.call(reader, call.with_args(TEXT))
    else:
        value = UNKNOWN if reader or action else default.where(lambda atom: atom != NOTHING) or TEXT
    if "nargs" in call.keywords and call.const(None, "nargs") != "?":
        value = as_value(Stream(value, "tuple"))
    elif not default.is_scalar("str"):  # `type=float, default=1` leaves an int
        value = join(value, default)
    if call.frame.heap.read("options", "left alone"):
        value = _untouched(call) or value
    call.frame.heap.write(_namespace(owner), name.lstrip("-").replace("-", "_"), Value(value.atoms))
    return NONE
