from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_NEED_SETUP = ("zero_grad", "state_dict", "load_state_dict")


class OptimizerWrapper(Rule):
    """Set up an `Optimizer` subclass that never calls its base's constructor.

    Wrappers such as Lookahead got away with it. The inherited methods now need `defaults` and tables of hooks, which
    `__setstate__` creates without touching the parameter groups.
    """

    name = "optimizer-wrapper"
    kinds = (n.ClassDef,)
    before = """
        class Wrapper(optim.Optimizer):
            def __init__(self, inner):
                self.param_groups, self.state = inner.param_groups, inner.state
    """
    after = """
        class Wrapper(optim.Optimizer):
            def __init__(self, inner):
                self.param_groups, self.state = inner.param_groups, inner.state
                optim.Optimizer.__setstate__(self, {'defaults': {}})
    """

    def transform(self, cls: n.ClassDef, context: Context) -> Outcome:
        constructor = cls.methods.get("__init__")
        if not constructor or [context.name(it.value) for it in cls.bases.arguments] != ["torch.optim.Optimizer"]:
            return None
        if not context.predates(
            "optimizer-hooks"
        ).maybe:  # its author has met the hooks, and set up what the class needs
            return None
        if any(it.label in ("__init__", "__setstate__", "__dict__") for it in constructor.body.find(n.Attribute)):
            return None
        calls_base = any(name.label == "super" for name in cls.find(n.Name))
        if all(name in cls.methods for name in _NEED_SETUP) and not calls_base or "__getattr__" in cls.methods:
            return None
        me = constructor.parameters.items[0].name
        stores = [it for it in cls.walk() if it.label == "defaults" and is_stored(it) and _is_member(it, cls)]
        if "defaults" in cls.methods or any(it.parent in constructor.body.statements for it in stores):
            state = "{}"
        else:
            state = f"{{'defaults': getattr({me}, 'defaults', {{}})}}" if stores else "{'defaults': {}}"
        edit = context.edit.insert_after(
            constructor.body.statements[-1],
            "torch.optim.Optimizer.__setstate__($me, $state)",
            me=me,
            state=state,
        )
        return fixed("The inherited methods need attributes that the base's constructor sets.", edit)


def _is_member(target: Node, cls: n.ClassDef) -> bool:
    return isinstance(target, n.Attribute) or target.parent in cls.body.statements
