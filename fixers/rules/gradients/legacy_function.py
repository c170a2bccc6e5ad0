from fixers.analysis.values import Class
from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit
from fixers.findings import fixed
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.uses import mentioning
from fixers.rewrites.function_class import FunctionClass
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_FUNCTION = "torch.autograd.Function"


class LegacyFunction(Rule):
    """Make an instance-style autograd Function static.

    Calling an instance now raises. The constructor's arguments become inputs of `forward`, `backward` returns None
    for each, and every use, in any file, goes through `apply`.
    """

    name = "legacy-function"
    kinds = (n.ClassDef,)
    run_order = 3
    before = """
        class Reverse(torch.autograd.Function):
            def __init__(self, scale):
                self.scale = scale
            def forward(self, x):
                return x.clone()
            def backward(self, grad):
                return -self.scale * grad
        y = Reverse(0.3)(x)
    """
    after = """
        class Reverse(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, scale):
                ctx.scale = scale
                return x.clone()
            @staticmethod
            def backward(ctx, grad):
                return -ctx.scale * grad, None
        y = Reverse.apply(x, 0.3)
    """

    def transform(self, cls: n.ClassDef, context: Context) -> Outcome:
        forward = cls.methods.get("forward")
        if not forward or forward.decorators or not forward.parameters.items:
            return None
        if not {_FUNCTION, "torch.autograd.function.InplaceFunction"} & set(context.facts.bases(cls)):
            return None
        mine = context.value(cls).atoms
        made = [it for it in context.facts.callers(cls) if type(it) is n.Call and context.value(it.func).atoms & mine]
        mentions = [it for it in mentioning(cls.label, context) if context.value(it).atoms & mine]
        if not made and any(it.parent and it.parent.label == "apply" for it in mentions):
            return None  # static in all but the decorators
        derived = any(isinstance(it.enclosing(n.Bases, n.Statement), n.Bases) for it in mentions)
        if derived or [context.name(it.value) for it in cls.bases.arguments] != [_FUNCTION]:
            raise CannotEdit("it is part of a hierarchy of classes")
        stored = [call for call in made if not _called_at_once(call)]
        optional = any(it.label or it.default for it in forward.parameters.items)
        function = FunctionClass(cls, context, settings_first=bool(stored) or optional)
        if any(it.label for it in function.settings):
            raise CannotEdit("its constructor takes *args or **kwargs")
        for call in stored:
            _check_only_called(call, cls, context)
        uses = [_applied(call, function, context) for call in made]
        return fixed("Use static methods, called through apply.", list(function.edits()), uses)


def _called_at_once(call: Node) -> bool:
    return isinstance(call.parent, n.Call)


def _check_only_called(instance: Node, cls: n.ClassDef, context: Context) -> None:
    for use in context.facts.appearances(instance):
        if isinstance(use.parent, n.Attribute) and not cls.contains(use):
            raise CannotEdit(f"line {use.line} of {use.file.path} uses an instance's {use.parent.label}")
    if kept := _kept_between_calls(cls, context):
        raise CannotEdit(f"an instance keeps `{kept.text}` from one call to the next")


def _kept_between_calls(cls: n.ClassDef, context: Context) -> Node | None:
    """Each call gets a new context, and runs the constructor again."""
    constructor, forward = cls.methods.get("__init__"), cls.methods["forward"]
    for node in constructor.body.walk() if constructor else ():
        mutable = isinstance(node, n.List | n.Dict | n.Set) and not node.children
        called = isinstance(node, n.Call) and not isinstance(node.enclosing(n.Statement), n.ExprStatement | n.Keyword)
        if mutable or called and not can_repeat(node, context, Cost.COMPUTATION):
            return node
    for store in (it for it in cls.find(n.Attribute) if is_stored(it)):
        if isinstance(store.parent, n.AugAssign):
            return store
        if constructor and constructor.contains(store):
            continue
        reads = [it for it in forward.find(n.Attribute) if it.text == store.text and not is_stored(it)]
        writes = [it.parent or it for it in forward.find(n.Attribute) if it.text == store.text and is_stored(it)]
        if reads and not any(it.end <= reads[0].start for it in writes):
            return store
    return None


def _applied(call: n.Call, function: FunctionClass, context: Context) -> Edit:
    if len(context.value(call.func).of(Class)) > 1 and function.settings:
        raise CannotEdit(f"line {call.line} of {call.file.path} makes one of several Functions")
    settings = _in_order(call, function.settings, complete=function.settings_first)
    outer = call.parent
    if not isinstance(outer, n.Call):
        template = "functools.partial($cls.apply, $settings)" if settings else "$cls.apply"
        return context.edit.replace(call, template, cls=call.func, settings=settings)
    order = [*settings, *outer.arguments] if function.settings_first else [*outer.arguments, *settings]
    return context.edit.replace(outer, "$cls.apply($order)", cls=call.func, order=order)


def _in_order(call: n.Call, parameters: list[n.Parameter], complete: bool) -> list[Node | str]:
    """The constructor's arguments by position, since `apply` takes no keywords."""
    if call.starred:
        raise CannotEdit(f"line {call.line} of {call.file.path} unpacks the constructor's arguments")
    given = [call.arg(position, it.name) for position, it in enumerate(parameters)]
    while given and not complete and given[-1] is None:
        given.pop()
    for value, parameter in zip(given, parameters):
        names = {it.label for it in parameter.default.find(n.Name)} - {"None", "True", "False"}
        if value is None and (names or not parameter.default):
            raise CannotEdit(f"the default of {parameter.name} is not a constant")
    return [value or parameter.default.text for value, parameter in zip(given, parameters)]
