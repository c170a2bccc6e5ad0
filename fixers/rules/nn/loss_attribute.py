from fixers.analysis.objects import lineage
from fixers.analysis.scopes import scope_of
from fixers.analysis.values import Class, Instance
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note, todo
from fixers.queries.training.losses import parameters
from fixers.rewrites.reductions import MEAN, choice
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_TESTS = {"size_average": "$loss.reduction == 'mean'", "reduce": "$loss.reduction != 'none'"}


class LossAttribute(Rule):
    """Read and set a loss's `reduction`, not its `size_average` or `reduce`.

    The attributes are gone. Reading one raises, and setting one is ignored without a warning, so a sum becomes a mean.
    """

    name = "loss-attribute"
    labels = ((n.Attribute, "size_average"), (n.Attribute, "reduce"))
    before = """
        criterion = nn.MSELoss()
        criterion.size_average = False
    """
    after = """
        criterion = nn.MSELoss()
        criterion.reduction = 'sum'
    """

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        facts, loss = context.facts, context.value(node.value)
        if not loss.every(lambda atom: any(map(parameters, facts.classes(atom)))):
            return None
        if not is_stored(node):
            if loss.of(Instance) and facts.defines(node.value, node.label) and _set_in_class(node, context):
                return None
            edit = context.edit.replace(node, _TESTS[node.label], loss=node.value)
            return fixed(f"A loss no longer has {node.label}.", edit)
        statement = node.parent
        if not isinstance(statement, n.Assign) or len(statement.targets) > 1 or _own_forward(node, context):
            return None
        if not context.before("loss-flags-removed"):
            return note(f"Setting {node.label} has had no effect since torch 0.4.1. Set reduction if one is wanted.")
        if context.before("reduction-argument"):
            return fixed(f"Setting {node.label} is now ignored.", _set_reduction(node, statement, context))
        return todo(f"Setting {node.label} worked in 0.4.0, not in 0.4.1.", _set_reduction(node, statement, context))


def _set_reduction(node: n.Attribute, statement: n.Assign, context: Context) -> list[Edit]:
    loss = context.value(node.value)
    other_is_off = context.facts.held(loss, "reduce" if node.label == "size_average" else "size_average").const is False
    if node.label == "reduce":
        on, off = "'sum'" if other_is_off else MEAN, "'none'"
    else:
        on, off = ("'none'", "'none'") if other_is_off else (MEAN, "'sum'")
    reduction = choice(statement.value, on, off, context)
    if not loss.of(Instance):
        return [context.edit.rename(node, "reduction"), context.edit.replace(statement.value, "$it", it=reduction)]
    # A subclass may read its attribute back, so that stays.
    reduction = reduction if isinstance(reduction, str) else f"{on} if {node.text} else {off}"
    return [context.edit.insert_after(statement, "$loss.reduction = $it", loss=node.value.text, it=reduction)]


def _set_in_class(node: n.Attribute, context: Context) -> bool:
    """Whether the attribute is the project's own: its class, or a base of that, defines it."""
    classes = (cls for it in context.value(node.value).of(Instance) for cls in lineage(it.cls) if type(cls) is Class)
    own = (it for cls in classes for it in context.facts.project.node(cls.site).walk() if it.label == node.label)
    return not node.enclosing(n.ClassDef) or any(
        type(it) is n.FunctionDef or is_stored(it) and (type(it) is n.Attribute or type(scope_of(it)) is n.ClassDef)
        for it in own
    )


def _own_forward(node: n.Attribute, context: Context) -> bool:
    """Whether the project computes this loss itself, and so the attribute is its own."""
    scope = node.enclosing(n.ClassDef)
    delegates = scope is not None and any(call.method == "forward" for call in scope.find(n.Call))
    return context.facts.defines(node.value, "forward") and not delegates and node.value.label == "self"
