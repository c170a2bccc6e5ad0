"""The `device` variable of a file: the one that it has, or the one that its CUDA flag calls for."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from fixers.analysis.guesses import ABOUT_GPU
from fixers.analysis.scopes import scope_of
from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit
from fixers.queries.devices.guards import AVAILABLE, is_guarded, may_ask_early, picks_gpu
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import mentioning, method_on
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.lexing import LINE_BREAK
from fixers.syntax.targets import is_stored

EITHER = f"'cuda' if {AVAILABLE} else 'cpu'"


class Device(NamedTuple):
    """An expression, as a template, and the edits that define it."""

    code: str
    edits: tuple[Edit, ...] = ()


class _Flag(NamedTuple):
    """A test that keeps its value once its variables are set. Nodes are held as sites."""

    text: str
    first: int | None = None
    """The first and the last statement that set them, in one block. None if there is no variable."""
    last: int | None = None


def device_for(test: Node, at: Node, context: Context) -> Device | None:
    """A device that is CUDA exactly when the test holds."""
    if isinstance(test, n.Attribute) and test.label == "is_cuda" and is_dotted_name(test.value):
        return None if context.facts.defines(test.value, "is_cuda") else Device(f"{test.value.text}.device")
    flag = _flag(test, context)
    if flag is None:
        return None
    return _existing(flag, at, context) or (_new(flag, at, context) if flag == _chosen(at, context) else None)


def any_gpu(at: Node, context: Context) -> Device:
    """A device that is CUDA whenever there is one."""
    flag, chosen = _Flag(AVAILABLE), _chosen(at, context)
    if existing := _existing(flag, at, context, fixed_too=True):
        return existing
    if chosen.last is not None and _is_availability(chosen, context) and _precedes(_node(chosen.last, context), at):
        return _existing(chosen, at, context) or _new(chosen, at, context) or Device(EITHER)
    return (_new(flag, at, context) if chosen == flag else None) or Device(EITHER)


def _node(site: int, context: Context) -> Node:
    return context.facts.project.node(site)


def _precedes(statement: Node, at: Node) -> bool:
    return statement.end <= at.start and statement.parent is not None and statement.parent.contains(at)


def _is_availability(flag: _Flag, context: Context) -> bool:
    setting = rf"{re.escape(flag.text)}\s*=\s*(True if )?{re.escape(AVAILABLE)}(?(1) else False)"
    set_once = flag.first == flag.last
    return set_once and flag.last is not None and bool(re.fullmatch(setting, _node(flag.last, context).text))


def _variables(test: Node, context: Context) -> list[Node] | None:
    """The names and dotted names in a test that has nothing else which could change."""
    if isinstance(test, n.Call):
        return [] if context.name(test.func) == "torch.cuda.is_available" else None
    if is_dotted_name(test):
        return [] if test.text in ("None", "True", "False") else [test]
    if not isinstance(test, n.BoolOp | n.UnaryOp | n.Compare | n.Number):
        return None
    parts = [_variables(part, context) for part in test.children]
    return None if None in parts else [variable for part in parts for variable in part or ()]


def _flag(test: Node, context: Context) -> _Flag | None:
    variables = _variables(test, context)
    if variables is None or not ABOUT_GPU.search(test.text) or LINE_BREAK.search(test.text):
        return None
    if not variables:
        return _Flag(AVAILABLE) if isinstance(test, n.Call) else None
    stores = _stores(variables[0], context) if len(variables) == 1 else []
    if not stores:
        return None
    block = next(each for each in stores[0].ancestors() if isinstance(each, n.Block) and each.contains(stores[-1]))
    setting = [each for each in block.statements if stores[0].start < each.end and each.start <= stores[-1].start]
    calls = (call for statement in setting[1:] for call in statement.find(n.Call))
    in_header = not all(store.enclosing(n.Assign, n.Import, n.ImportFrom) for store in stores)
    if in_header or any(context.facts.callees(call) for call in calls):
        return None
    return _Flag(test.text, setting[0].site, setting[-1].site)


def _stores(variable: Node, context: Context) -> list[Node]:
    """Everything that sets the variable, in order; nothing if it may also be set from elsewhere."""
    root = next(variable.find(n.Name))
    binders = context.edit.spelling(root).visible(root.label, root)
    if not binders or any(binder.enclosing(n.Parameters) for binder in binders):
        return []
    stores = list(binders)
    if isinstance(variable, n.Attribute):
        if variable.value is not root or not all(map(_parses_options, binders)) or _set_elsewhere(variable, context):
            return []
        same = (node for node in root.file.nodes if type(node) is n.Attribute and node.label == variable.label)
        stores += [node for node in same if is_stored(node) and node.children[0].label != "self"]
    if (
        _is_declared(root.label, root)
        or len({scope_of(store) for store in stores}) > 1
        or isinstance(scope_of(stores[0]), n.ClassDef)
    ):
        return []
    if variable is root and _set_elsewhere(variable, context):
        return []
    return sorted(stores, key=lambda store: store.start)


def _is_declared(name: str, at: Node) -> bool:
    """As `global` or `nonlocal`, anywhere in the file."""
    declarations = (it for it in at.file.of(n.Keyword) if it.label in ("global", "nonlocal"))
    return any(it.label == name for declaration in declarations for it in declaration.children)


def _parses_options(binder: Node) -> bool:
    value = binder.parent.value if isinstance(binder.parent, n.Assign) else None
    return isinstance(value, n.Call) and value.method == "parse_args"


def _set_elsewhere(variable: Node, context: Context) -> bool:
    """Another file may set a module's flag from anywhere, and an option from inside a function that it is given to."""
    foreign = (it for it in mentioning(variable.label, context) if it.file is not variable.file and is_stored(it))
    stores = (it for it in foreign if isinstance(it, n.Attribute) and it.value.label != "self")
    if any(isinstance(variable, n.Name) or not isinstance(it.enclosing(n.Block), n.Module) for it in stores):
        return True
    return context.once((_sets_wholesale, variable.file.path), lambda: any(map(_sets_wholesale, variable.file.nodes)))


def _sets_wholesale(node: Node) -> bool:
    """`setattr(...)`, or a write through `__dict__` or `vars(...)`."""
    name = node.func.label if isinstance(node, n.Call) else node.label
    opened = name == "vars" and isinstance(node, n.Call) or name == "__dict__"
    user = node.parent
    return name == "setattr" or opened and user is not None and (user.label == "update" or type(user) is n.Subscript)


def _chosen(at: Node, context: Context) -> _Flag:
    """A file gets one new variable, for the test that guards most of its CUDA code."""

    def count() -> _Flag:
        owners = (node for node in at.file.nodes if isinstance(node, n.Branch | n.IfExp))
        tests = (owner.test for owner in owners if any(map(_is_guarded_use, owner.body.find(n.Attribute))))
        flags = Counter(flag for test in tests if (flag := _flag(test, context)))
        return flags.most_common(1)[0][0] if flags else _Flag(AVAILABLE)

    return context.once(("device flag", at.file.path), count)


def _is_guarded_use(node: n.Attribute) -> bool:
    """`x.cuda()` or `torch.cuda.FloatTensor`, under a guard."""
    uses = method_on(node.value) is not None or str(node.parent and node.parent.label).endswith("Tensor")
    return node.label == "cuda" and uses and is_guarded(node)


def _existing(flag: _Flag, at: Node, context: Context, fixed_too: bool = False) -> Device | None:
    made = (
        it
        for it in at.file.of(n.Assign)
        if isinstance(_bare(it.value, context), n.IfExp) or _bare(it.value, context) is not it.value
    )
    for name in dict.fromkeys(["device", *(it.targets[0].label for it in made if type(it.targets[0]) is n.Name)]):
        binders = context.edit.spelling(at).visible(name, at)
        statement = binders[0].parent if len(binders) == 1 else None
        if not isinstance(statement, n.Assign) or not _precedes(statement, at):
            continue
        if _is_declared(name, at):
            continue
        value = _bare(statement.value, context)
        if fixed_too and _is_usual_gpu(value, context) and not is_guarded(value):
            return Device(name)
        if (
            isinstance(value, n.IfExp)
            and _is_usual_gpu(_bare(value.body, context), context)
            and _bare(value.orelse, context).text[1:-1] == "cpu"
            and (own := _flag(value.test, context))
            and (own == flag or (flag.text == AVAILABLE and _is_availability(own, context)))
            and (own.last is None or _node(own.last, context).end <= statement.start)
        ):
            return Device(name)
    return None


def _bare(node: Node, context: Context) -> Node:
    """`x` in `torch.device(x)`."""
    wrapped = isinstance(node, n.Call) and context.name(node.func) == "torch.device" and len(node.arguments) == 1
    return node.children[1].children[0] if wrapped else node


def _is_usual_gpu(node: Node, context: Context) -> bool:
    return isinstance(node, n.String) and (node.value == "cuda" or (node.value == "cuda:0" and not picks_gpu(context)))


def _new(flag: _Flag, at: Node, context: Context) -> Device | None:
    edit, file = context.edit, at.file
    anchor = _end_of_set_up(at) if flag.last is None else _node(flag.last, context)
    if anchor is None or edit.spelling(at).unused_name("device") != "device" or _overwritable(anchor):
        return None
    if "is_available" in flag.text and not may_ask_early(file.path, anchor.end, context):
        return None
    called_later = flag.last is not None and scope_of(at) is not scope_of(anchor)
    if not called_later and not _precedes(anchor, at):
        return None
    definition = "device = torch.device('cuda' if $test else 'cpu')"
    if flag.last is None:
        end = file.line_end(anchor.end)
        code = edit.code(_next(anchor), definition, test=flag.text)
        parts = (file.newline_at(end) * 2, *code.parts)
        return Device("device", (edit.splice(anchor, end, end, replace(code, parts=parts)),))
    try:
        return Device("device", (edit.insert_after(anchor, definition, test=flag.text),))
    except CannotEdit:
        return None


def _next(statement: Node) -> Node:
    siblings = list(statement.parent.children) if statement.parent else []
    return siblings[siblings.index(statement) + 1]


def _end_of_set_up(at: Node) -> Node | None:
    """The last import at the top of the file, or a later line there that tells CUDA which GPUs to use."""
    last = None
    for statement in at.file.nodes[-1].children:
        picks = isinstance(statement, n.Assign) and "CUDA_" in statement.targets[0].text
        if picks or isinstance(statement, n.Import | n.ImportFrom):
            last = statement
        elif isinstance(statement, n.FunctionDef | n.ClassDef) or "cuda" in statement.text and last:
            break
    shares_line = last and not re.fullmatch(r"\s*(#.*)?", at.file.text[last.end : at.file.line_end(last.end)])
    return None if shares_line else last


def _overwritable(anchor: Node) -> bool:
    """A later star import may bring in another file's `device`."""
    return any(alias.label == "*" and alias.start > anchor.end for alias in anchor.file.of(n.Alias))
