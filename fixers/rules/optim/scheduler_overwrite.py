from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.control_flow import function_of
from fixers.queries.purity import is_lookup
from fixers.queries.training.optimizers import SCHEDULERS, may_be_same
from fixers.queries.training.schedulers import CHAINED, asked_of, group_owners, rate_accesses
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_FACTORS = {
    "StepLR": ("step_size gamma", "$gamma ** (n // $step_size)"),
    "MultiStepLR": ("milestones gamma", "$gamma ** sum(n >= m for m in $milestones)"),
    "ExponentialLR": ("gamma", "$gamma ** n"),
}
_LAMBDA_HAS_TOO = {"step", "get_lr", "get_last_lr", "last_epoch", "optimizer", "state_dict", "load_state_dict"}


class SchedulerOverwrite(Rule):
    """Keep a scheduler overwriting learning rates that are set by hand.

    Each step used to compute the rate from the initial one. `StepLR` and its like now scale the present rate, so a
    manual warm-up lasts for good. `LambdaLR` still overwrites.
    """

    name = "scheduler-overwrite"
    calls = tuple(SCHEDULERS + name for name in sorted(CHAINED))
    before = """
        scheduler = optim.lr_scheduler.StepLR(optimizer, 30, 0.5)
        optimizer.param_groups[0]['lr'] = 0.01
    """
    after = """
        scheduler = optim.lr_scheduler.LambdaLR(optimizer, lambda n: 0.5 ** (n // 30))
        optimizer.param_groups[0]['lr'] = 0.01
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        optimizer = call.argument(0, "optimizer")
        if not optimizer or not any(_sets_rate(it, optimizer.value, context) for it in rate_accesses(context)):
            return None
        if not context.before("scheduler-recursive"):
            return None
        message = "The rate is also set by hand, which this scheduler used to overwrite and now builds on."
        names, factor = _FACTORS.get((context.name(call.func) or "").removeprefix(SCHEDULERS), ("", ""))
        settings = {name: it for i, name in enumerate(names.split(), 1) if (it := call.arg(i, name))}
        steady = all(_steady(it) for it in settings.values())
        if not factor or not steady or len(call.arguments) != len(settings) + 1:
            return todo(f"{message} LambdaLR still overwrites.")
        template = f"torch.optim.lr_scheduler.LambdaLR($optimizer, lambda n: {factor})"
        fillers: dict[str, Node | float] = {"optimizer": optimizer, "gamma": 0.1, **settings}
        edit = context.edit.replace(call, template, **fillers)
        if asked_of(call, context) - _LAMBDA_HAS_TOO:
            return todo(f"{message} LambdaLR still overwrites, but has other attributes and cannot be pickled.", edit)
        return fixed(message, edit)


def _sets_rate(access: Node, optimizer: Node, context: Context) -> bool:
    if not isinstance(access, n.Subscript) or not is_stored(access):
        return False
    return any(may_be_same(it, optimizer, context) for it in group_owners(access, context))


def _steady(node: Node) -> bool:
    """Whether it means the same inside the lambda, which reads it at every step."""
    if isinstance(node, n.List | n.Tuple):
        return all(map(_steady, node.children))
    if not is_lookup(node):
        return isinstance(node, n.Number)
    parts = {it.text for it in node.walk()}
    stores = [it for it in function_of(node).walk() if it.text in parts and is_stored(it)]
    rebound = any(it.start > node.start or it.enclosing(n.For, n.While) for it in stores)
    return not rebound and not {"n", "m"} & parts
