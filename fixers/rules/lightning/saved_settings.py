from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.lightning import role
from fixers.queries.origins import calls_behind
from fixers.rewrites.definitions import below_imports
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_CHANGE = "lightning-weights-only"


class LightningSavedSettings(Rule):
    """Let Lightning read back the checkpoints of a module that saves a namespace among its hyperparameters.

    Lightning now leaves `torch.load` at its default, which takes only tensors and plain data. The port allows the one
    class that is needed, so a checkpoint still cannot run code.
    """

    name = "lightning-saved-settings"
    methods = ("save_hyperparameters",)
    example_era = ((1, 8), (3, 8))
    before = """
        import argparse
        import pytorch_lightning as pl

        class Model(pl.LightningModule):
            def __init__(self, args):
                self.save_hyperparameters()
        Model(argparse.Namespace())
    """
    after = before.replace("as pl\n", "as pl\n\n        torch.serialization.add_safe_globals([argparse.Namespace])\n")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        cls, method = call.enclosing(n.ClassDef), call.enclosing(n.FunctionDef)
        if not cls or not method or call.args or not role(cls, context) or not context.predates(_CHANGE).surely:
            return None
        if "add_safe_globals" in context.facts.project.mentioned:
            return None
        ignored = "".join(argument.text for argument in call.arguments)
        saved = [it.target for it in method.parameters.items[1:] if not it.label and it.name not in ignored]
        makers = [name or made.method or "" for it in saved for name, made in calls_behind(it, context)]
        message = "The checkpoints hold this module's settings, which today's Lightning refuses to load"
        if any(name.endswith(("argparse.Namespace", "parse_args", "parse_known_args")) for name in makers):
            allowing = below_imports("torch.serialization.add_safe_globals([argparse.Namespace])", call, context)
            return fixed(f"{message} unless their class is allowed.", allowing)
        if any(name.startswith("omegaconf.") for name in makers):
            return todo(f"{message}. Give weights_only=False where one that you trust is loaded.")
        return None
