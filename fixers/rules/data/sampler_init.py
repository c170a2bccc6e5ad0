from fixers.analysis.values import Super
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_CLASS = "torch.utils.data.Sampler"


class SamplerInit(Rule):
    """Stop passing the data source to `Sampler.__init__`.

    It never used the argument, and now refuses it.
    """

    name = "sampler-init"
    methods = ("__init__",)
    before = """
        class Evens(torch.utils.data.Sampler):
            def __init__(self, source):
                super().__init__(source)
    """
    after = """
        class Evens(torch.utils.data.Sampler):
            def __init__(self, source):
                super().__init__()
    """

    def transform(self, call: Call, context: Context) -> Outcome:
        owner, facts = call.receiver, context.facts
        if not owner or not context.target_has("sampler-source-optional"):
            return None
        direct, value = context.name(owner) == _CLASS, context.value(owner)
        inherited = value.only(Super) and value.every(lambda atom: facts.classes(atom)[:1] == [_CLASS])
        source = call.argument(int(direct), "data_source")
        if not source or not (direct or inherited and not facts.defines(owner, "__init__")):
            return None
        return fixed("Sampler takes no data source.", context.edit.remove_items(call, [source]))
