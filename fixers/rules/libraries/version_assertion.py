from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.library import is_recorded
from fixers.releases.interfaces import read_release
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_PORTED = ("timm", "pytorch_lightning", "transformers", "torchmetrics", "librosa", "torchaudio")


class VersionAssertion(Rule):
    """Drop an `assert` that a library is at one old release.

    The port is written for today's release, on which the assertion would stop the program at its start.
    """

    name = "library-version-assert"
    labels = ((n.Keyword, "assert"),)
    before = "import timm\nassert timm.__version__ == '0.3.2'\nmodel = timm.create_model('resnet18')"
    after = "import timm\nmodel = timm.create_model('resnet18')"

    def transform(self, statement: n.Keyword, context: Context) -> Outcome:
        match statement.children[0]:
            case n.Compare(label="==" | "in", left=n.Attribute(label="__version__", value=module), right=wanted):
                name, allowed = context.name(module), [it.value for it in wanted.find(n.String)]
            case _:
                return None
        if name not in _PORTED or not is_recorded(name, context) or not allowed:
            return None
        today = context.interfaces.versions[name]
        if not all(isinstance(it, str) and read_release(it) < read_release(today) for it in allowed):
            return None
        message = f"This allowed only {name} {', '.join(map(str, allowed))}, and the port is for {today}."
        return fixed(message, context.edit.delete(statement))
