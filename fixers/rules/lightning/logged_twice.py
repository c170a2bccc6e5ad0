from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.lightning import role
from fixers.queries.origins import verbatim
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class LightningLoggedTwice(Rule):
    """Keep a value that was logged on its own out of the `log_dict` that follows.

    Lightning now refuses a name that a step logs twice with different options.
    """

    name = "lightning-logged-twice"
    methods = ("log_dict",)
    example_era = ((1, 7), (3, 8))
    before = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def validation_step(self, batch, batch_idx):
                parts = self.losses(batch)
                self.log('total', parts['total'], prog_bar=True)
                self.log_dict(parts)
    """
    after = before.replace("(parts)", "({key: value for key, value in parts.items() if key != 'total'})")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        values, cls, statement = call.arg(0, "dictionary"), call.enclosing(n.ClassDef), call.parent
        if not isinstance(values, n.Name) or not cls or not statement or not statement.parent:
            return None
        if role(cls, context) != "module" or not context.predates("lightning-logged-twice").maybe:
            return None
        block = statement.parent
        held = {it.index.text for it in block.find(n.Subscript) if it.value.text == values.text}
        beside = [it for it in block.find(n.Call) if it.method == "log" and it.parent and it.parent.parent is block]
        names = [it.args[0] for it in beside if it.args and it.args[0].text in held and _options(it) != _options(call)]
        if not names:
            return None
        test = "!= $names" if len(names) == 1 else "not in ($names)"
        form = f"{{key: value for key, value in $it.items() if key {test}}}"
        rest = context.edit.wrap(values, form, names=[verbatim(name) for name in names])
        return fixed(f"{names[0].text} is logged already, with other options, which is now refused.", rest)


def _options(call: n.Call) -> set[str]:
    return {argument.text for argument in call.arguments if argument.label}
