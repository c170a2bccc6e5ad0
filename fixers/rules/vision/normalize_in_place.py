from fixers.analysis.values import Object
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class NormalizeInPlace(Rule):
    """Keep `Normalize` working in place where its result is thrown away.

    It used to change its input, and now changes a copy.
    """

    name = "normalize-in-place"
    kinds = (n.ExprStatement,)
    before = "transforms.Normalize([0.5], [0.2])(image)"
    after = "transforms.Normalize([0.5], [0.2], inplace=True)(image)"

    def transform(self, statement: n.ExprStatement, context: Context) -> Outcome:
        call = statement.value
        if not isinstance(call, n.Call):
            return None
        made = [each for each in context.value(call.func).of(Object) if each.name == "torchvision.transforms.Normalize"]
        places = [(context.facts.project.node(each.site), 2) for each in made]
        if context.name(call.func) == "torchvision.transforms.functional.normalize":
            places = [(call, 3)]
        calls = [each for each, at in places if isinstance(each, n.Call) and not each.argument(at, "inplace")]
        if not calls or not context.before("normalize-copies"):
            return None
        edits = [context.edit.add_argument(each, "inplace=True") for each in calls]
        return fixed("The result is not kept, so this relied on the input being changed.", edits)
