from fixers.analysis.fallbacks import guarded
from fixers.analysis.values import ProjectModule, Ref
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.rules.numpy.removed_names import random_integers
from fixers.syntax import nodes as n


class ArrayMethods(Rule):
    """Replace the methods that arrays have lost: `tostring`, `ptp` and `itemset`.

    `random_integers` of a `RandomState` is deprecated as well. `ElementTree.tostring` is another thing, and stays.
    """

    name = "array-methods"
    methods = ("tostring", "ptp", "itemset", "random_integers")
    before = "spread = np.zeros(4).ptp()"
    after = "spread = np.ptp(np.zeros(4))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner, edit = call.receiver, context.edit
        if owner is None or context.facts.defines(owner, call.method or ""):
            return None
        value = context.value(owner)
        if guarded(call.func) or value.tensors or any(type(atom) in (Ref, ProjectModule) for atom in value.atoms):
            return None
        if call.method == "random_integers":
            return random_integers(call, context)
        if call.method == "ptp":
            return fixed(
                "ptp is only a function now.", edit.replace(call, "numpy.ptp($a, $rest)", a=owner, rest=call.arguments)
            )
        if call.method == "tostring" and (value.is_array or not call.arguments):
            return fixed("tostring is now tobytes.", edit.rename(call.func, "tobytes"))
        if call.method == "itemset" and len(call.args) == 2 and isinstance(call.parent, n.ExprStatement):
            index, new = call.args
            if isinstance(index, n.Tuple) or context.value(index).is_int:
                template = "$a[$index] = $new" if isinstance(index, n.Tuple) else "$a.flat[$index] = $new"
                return fixed("itemset is gone.", edit.replace(call.parent, template, a=owner, index=index, new=new))
        return None
