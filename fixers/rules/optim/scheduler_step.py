from fixers.analysis.values import Object
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note, todo
from fixers.queries.control_flow import earlier, executed, function_of, is_backward, later, loops_around
from fixers.queries.training.epochs import Counter, counters
from fixers.queries.training.optimizers import SCHEDULERS, may_be_same, optimizer_steps, stepped
from fixers.queries.training.schedulers import asked_of, kinds_of, makers, rate_accesses
from fixers.queries.uses import mentioning
from fixers.rule import Outcome, Rule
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
        if scheduler is None or statement is None:
            return None
        kinds, own = kinds_of(scheduler, context), context.facts.defines(scheduler, "step")
        if own and not any(it.name.startswith(SCHEDULERS) for it in context.value(scheduler).of(Object)):
            return None
        if not kinds - {"ReduceLROnPlateau"}:
            unseen = _may_be_a_scheduler(call, scheduler, context) and context.before("scheduler-first-step")
            return todo(f"{_LAG} If this is a scheduler of torch's, skip it.") if unseen else None
        if call.arguments and kinds & _OWN_ARGUMENT or call.starred or isinstance(scheduler, n.Call):
            return None
        epoch, made = call.arg(0, "epoch"), makers(scheduler, context)
        turns = counters(call, made[0], context) if made and _only_step(call, made, context) else None
        first = _first_epoch(epoch, turns) if epoch else int(not context.before("scheduler-first-step"))
        dropped = context.edit.remove_items(call, call.arguments)
        if (epoch or first == 0) and (doubt := _doubt(call, scheduler, made, context)):
            return todo(f"{'step(epoch) is deprecated.' if epoch else _LAG} {doubt}")
        if first == 0 and isinstance(statement, n.ExprStatement) and _only_step(call, made, context):
            return _skip_first(call, statement, made, turns, dropped, context)
        if first != 1:
            return todo(f"{'step(epoch) is deprecated.' if epoch else _LAG} Call step() once after each epoch.")
        if _before_training(statement, context):
            return todo("Stepping before the optimizer skips the first rate, as it did, and warns. Move it after.")
        return fixed("The scheduler counts the epochs itself.", dropped) if epoch else None


def _may_be_a_scheduler(call: n.Call, receiver: Node, context: Context) -> bool:
    """A bare `step()` on something unknown that is no optimizer, in code that trains or has schedulers."""
    if call.arguments or not isinstance(call.parent, n.ExprStatement) or not context.value(receiver).unknown:
        return False
    if stepped(call, context):
        return False
    around = executed(function_of(call).children, context)
    return "lr_scheduler" in context.facts.project.mentioned or any(
        is_backward(it) or stepped(it, context) for it in around
    )


def _doubt(call: n.Call, scheduler: Node, made: list[Node], context: Context) -> str | None:
    """Why counting the calls of `step` may not give the epoch, or the same rate for it."""
    if not context.facts.is_a(scheduler, SCHEDULERS) or context.facts.defines(scheduler, "step"):
        return "Only some of the schedulers that get here are torch's. Step those once after each epoch."
    if any("load_state_dict" in asked_of(it, context) for it in made):
        return (
            "Call step() once after each epoch, and before the scheduler's state is saved, or a resumed run will lag."
        )
    if _has_rival(scheduler, made, context):
        return "Another scheduler sets the same rates. The later one used to win, and now their factors multiply."
    if call.arguments and any(isinstance(it, n.Call) and it.argument(None, "last_epoch") for it in made):
        return "Call step() once after each epoch, and check that last_epoch starts the count where the argument did."
    if call.arguments and any(map(is_stored, rate_accesses(context))):
        return "It overwrites a rate that is set by hand, which step() builds on. LambdaLR still overwrites."
    return None


def _has_rival(scheduler: Node, made: list[Node], context: Context) -> bool:
    def optimizers(node: Node) -> set[Node]:
        return set(context.facts.makers(context.facts.held(context.value(node), "optimizer")))

    mine = optimizers(scheduler)
    others = (it.children[0] for it in mentioning("step", context) if it.children)
    rivals = (optimizers(it) for it in others if kinds_of(it, context) and not set(makers(it, context)) & set(made))
    return any(it and mine and (it <= mine or mine <= it) for it in rivals)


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
    scope = function_of(statement)
    path = [
        it for it in (statement, *statement.ancestors()) if isinstance(it.parent, n.Block) and function_of(it) is scope
    ]
    return not any(_trains(earlier(it), context) for it in path) and any(_trains(later(it), context) for it in path)


def _skip_first(
    call: n.Call, statement: Node, made: list[Node], turns: list[Counter] | None, dropped: list[Edit], context: Context
) -> Outcome:
    if moved := _moved(call, statement, made, context):
        return fixed(f"{_LAG} Step after the training.", moved)
    if not turns or any(map(is_stored, rate_accesses(context))):
        return todo(f"{_LAG} Skip the first call to keep the schedule.")
    guard = " or ".join(f"{name} > {start}" for name, start in turns)
    proposals = [fixed(f"{_LAG} Skip it.", context.edit.enclose([statement], f"if {guard}:"), dropped)]
    if _trains(earlier(statement), context):
        proposals.append(note("This schedule ran one epoch late, and still does. Remove the `if` to run it on time."))
    return proposals


def _moved(call: n.Call, statement: Node, made: list[Node], context: Context) -> list[Edit]:
    """Move the step to the end of its loop or function, if nothing can tell the difference."""
    rest, owner = later(statement), statement.parent and statement.parent.parent
    if not isinstance(owner, n.For | n.While | n.FunctionDef) or _trains(earlier(statement), context):
        return []
    if rest and isinstance(rest[-1], n.Return) and isinstance(owner, n.FunctionDef):
        rest.pop()
    names = {it.label for it in call.func.find(n.Name)}
    inside = [node for it in rest for node in it.walk()]
    again = bool(loops_around(owner)) or any(function_of(it) is not function_of(call) for it in made)
    if any(
        _leaves(it, owner, again) or isinstance(it, n.Name) and it.label in names and is_stored(it) for it in inside
    ):
        return []
    between = {node.site for node in executed(rest, context)}
    outside = {node.site for node in executed(_around(owner, rest), context)}
    files = {it.file.path for it in (call, *context.facts.callers(function_of(call)))}
    watched = [it for it in rate_accesses(context) if it.site in outside or it.file.path in files]
    if not _trains(rest, context) or any(it.site not in between or it.site in outside for it in watched):
        return []
    if any(it.site in outside or it.site not in between for it in _steps_at_its_rate(made, context)):
        return []
    comment = statement.file.text[statement.end : statement.file.line_end(statement.end)]
    line = f"{call.func.text}(){comment if '#' in comment and '$' not in comment else ''}"
    return [context.edit.delete(statement), context.edit.insert_after(rest[-1], line)]


def _steps_at_its_rate(made: list[Node], context: Context) -> list[Node]:
    given = [it.arg(0, "optimizer") or it for it in made if isinstance(it, n.Call)]
    steps = [(it, stepped(it, context) or it) for it in optimizer_steps(context)]
    known = [(it, optimizer) for it, optimizer in steps if not context.value(optimizer).unknown]
    return [it for it, optimizer in known if any(may_be_same(optimizer, each, context) for each in given)]


def _around(owner: Node, rest: list[Node]) -> list[Node]:
    """The statements that see the scheduler one step further on, once its step has moved."""
    others = [it for it in getattr(owner, "body", owner).children if it not in rest]
    if isinstance(owner, n.FunctionDef):
        return others
    path = (
        it
        for it in (owner, *owner.ancestors())
        if isinstance(it.parent, n.Block) and function_of(it) is function_of(owner)
    )
    return others + [statement for it in path for statement in later(it)]


def _leaves(node: Node, owner: Node, again: bool) -> bool:
    """Whether it skips the end of the block, in a way that a later step would notice. The block may run `again`."""
    if isinstance(node, n.Return | n.Yield):
        return (
            function_of(node) is owner
            or function_of(node) is function_of(owner)
            and (again or isinstance(node, n.Yield))
        )
    if not isinstance(node, n.Keyword) or node.enclosing(n.For, n.While) is not owner:
        return False
    return node.label == "continue" or node.label == "break" and again
