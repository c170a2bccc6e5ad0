from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.rules.nn.construction import mentioning
from fixers.rules.optim.epochs import Counter, counters
from fixers.rules.optim.flow import earlier, executed, later, loops_around, scope_of, stepped
from fixers.rules.optim.schedulers import kinds_of, makers, rate_accesses
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_OWN_ARGUMENT = {"ReduceLROnPlateau", "CosineAnnealingWarmRestarts"}
_LAG = "The first step() used to set the rate of epoch 0, and now sets that of epoch 1."


class SchedulerStep(Rule):
    """Step a scheduler so that each epoch keeps its learning rate.

    The first `step()` used to select epoch 0; now the constructor does, so the schedule runs one epoch early. A step
    before the training moves after it; any other is skipped the first time. `step(epoch)` warns, in any era.
    """

    name = "scheduler-step"
    changed_in = "torch 1.1"
    methods = ("step",)
    before = """
        scheduler = optim.lr_scheduler.StepLR(optimizer, 30)
        for epoch in range(90):
            scheduler.step()
            optimizer.step()
    """
    after = """
        scheduler = optim.lr_scheduler.StepLR(optimizer, 30)
        for epoch in range(90):
            optimizer.step()
            scheduler.step()
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        scheduler, statement = call.receiver, call.parent
        if scheduler is None or statement is None or context.facts.defines(scheduler, "step"):
            return None
        kinds = kinds_of(scheduler, context)
        if not kinds - {"ReduceLROnPlateau"}:
            unseen = context.value(scheduler).unknown and "scheduler" in scheduler.text.lower() and not call.arguments
            return todo(f"{_LAG} If this is one of torch's, skip it.") if unseen and context.before((1, 1)) else None
        if call.arguments and kinds & _OWN_ARGUMENT or call.starred or isinstance(scheduler, n.Call):
            return None
        epoch, made = call.arg(0, "epoch"), makers(scheduler, context)
        turns = counters(call, made[0], context) if made and _only_step(call, made, context) else None
        first = _first_epoch(epoch, turns) if epoch else int(not context.before((1, 1)))
        dropped = context.edit.remove_items(call, call.arguments)
        if first == 0 and isinstance(statement, n.ExprStatement) and _only_step(call, made, context):
            return _skip_first(call, statement, turns, dropped, context)
        if first != 1:
            return todo(f"{'step(epoch) is deprecated.' if epoch else _LAG} Call step() once after each epoch.")
        if _before_training(statement, context):
            return todo("Stepping before the optimizer skips the first rate, as it did, and warns. Move it after.")
        return fixed("The scheduler counts the epochs itself.", dropped) if epoch else None


def _only_step(call: n.Call, made: list[Node], context: Context) -> bool:
    others = (it.children[0] for it in mentioning("step", context) if it.children and it is not call.func)
    plain = (it for it in others if kinds_of(it, context) - {"ReduceLROnPlateau"})
    return not any(set(makers(it, context)) & set(made) for it in plain)


def _first_epoch(epoch: Node, turns: list[Counter] | None) -> int | None:
    """The first value of an argument that goes up by one with each call."""
    offset = 0
    if isinstance(epoch, n.BinOp) and epoch.label in "+-" and epoch.right.text.isdigit():
        offset, epoch = int(epoch.label + epoch.right.text), epoch.left
    if turns and len(turns) == 1 and turns[0].name == epoch.text and turns[0].start.isdigit():
        return int(turns[0].start) + offset
    return None


def _trains(statements: list[Node], context: Context) -> bool:
    return any(stepped(node, context) for node in executed(statements, context))


def _before_training(statement: Node, context: Context) -> bool:
    scope = scope_of(statement)
    path = [
        it for it in (statement, *statement.ancestors()) if isinstance(it.parent, n.Block) and scope_of(it) is scope
    ]
    return not any(_trains(earlier(it), context) for it in path) and any(_trains(later(it), context) for it in path)


def _skip_first(
    call: n.Call, statement: Node, turns: list[Counter] | None, dropped: list[Edit], context: Context
) -> Outcome:
    if moved := _moved(call, statement, context):
        return fixed(f"{_LAG} Step after the training.", moved)
    if not turns or any(map(is_stored, rate_accesses(context))):
        return todo(f"{_LAG} Skip the first call to keep the schedule.")
    guard = " or ".join(f"{name} > {start}" for name, start in turns)
    proposals = [fixed(f"{_LAG} Skip it.", context.edit.enclose([statement], f"if {guard}:"), dropped)]
    if _trains(earlier(statement), context):
        proposals.append(note("This schedule ran one epoch late, and still does. Remove the `if` to run it on time."))
    return proposals


def _moved(call: n.Call, statement: Node, context: Context) -> list[Edit]:
    """Move the step to the end of its loop or function, if nothing can tell the difference."""
    rest, owner = later(statement), statement.parent and statement.parent.parent
    if not isinstance(owner, n.For | n.While | n.FunctionDef) or _trains(earlier(statement), context):
        return []
    if rest and isinstance(rest[-1], n.Return) and isinstance(owner, n.FunctionDef):
        rest.pop()
    names = {it.label for it in call.func.find(n.Name)}
    inside = [node for it in rest for node in it.walk()]
    if any(_leaves(it, owner) or isinstance(it, n.Name) and it.label in names and is_stored(it) for it in inside):
        return []
    between = {node.site for node in executed(rest, context)}
    outside = {node.site for node in executed(_around(owner, rest), context)}
    files = {it.file.path for it in (call, *context.facts.callers(scope_of(call)))}
    watched = [it for it in rate_accesses(context) if it.site in outside or it.file.path in files]
    if not _trains(rest, context) or any(it.site not in between or it.site in outside for it in watched):
        return []
    comment = statement.file.text[statement.end : statement.file.line_end(statement.end)]
    line = f"{call.func.text}(){comment if '#' in comment and '$' not in comment else ''}"
    return [context.edit.delete(statement), context.edit.insert_after(rest[-1], line)]


def _around(owner: Node, rest: list[Node]) -> list[Node]:
    """The statements that see the scheduler one step further on, once its step has moved."""
    others = [it for it in getattr(owner, "body", owner).children if it not in rest]
    return others if isinstance(owner, n.FunctionDef) else others + later(owner)


def _leaves(node: Node, owner: Node) -> bool:
    """Whether it skips the end of the block, in a way that a later step would notice."""
    if isinstance(node, n.Return | n.Yield):
        return scope_of(node) is owner or scope_of(node) is scope_of(owner) and isinstance(node, n.Yield)
    if not isinstance(node, n.Keyword) or node.enclosing(n.For, n.While) is not owner:
        return False
    return node.label == "continue" or node.label == "break" and bool(loops_around(owner))
