from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class OptimizerStateKey(Rule):
    """Key an optimizer's saved state by the parameter's position, not its `id`.

    Saved groups listed their parameters by `id`, and now do by position. State that a wrapper such as Lookahead adds
    under the old keys is silently lost on loading.
    """

    name = "optimizer-state-key"
    calls = ("builtins.id",)
    before = """
        class Wrapper(optim.Optimizer):
            def state_dict(self):
                return self.inner.state_dict(), {id(k): v for k, v in self.state.items()}
    """
    after = before.replace("id(k)", "[id(p) for g in self.param_groups for p in g['params']].index(id(k))")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        method, cls = call.enclosing(n.FunctionDef), call.enclosing(n.ClassDef)
        if not method or not cls or method.label != "state_dict" or not method.parameters.items:
            return None
        builds_on_torch = any(it.method == "state_dict" for it in method.find(n.Call))
        optimizer = any(base.startswith("torch.optim.") for base in context.facts.bases(cls))
        if not builds_on_torch or not optimizer or not context.before("optimizer-state-keys"):
            return None
        template = "[id(p) for g in $me.param_groups for p in g['params']].index($it)"
        edit = context.edit.wrap(call, template, me=method.parameters.items[0].name)
        if any(context.name(it.func) == "builtins.id" and not method.contains(it) for it in cls.find(n.Call)):
            return todo(
                "Parameters are now numbered by position. Other methods go by id too: change all or none.", edit
            )
        return fixed("Parameters are now numbered by position.", edit)
