from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ModuleDictOrder(Rule):
    """Keep a `ModuleDict` in the order of its keys.

    A plain dict was sorted, and is now taken as written. That is the order of iteration and of `parameters()`.
    """

    name = "module-dict-order"
    example_era = ((1, 0), (3, 6))
    calls = ("torch.nn.ModuleDict",)
    before = "heads = nn.ModuleDict({'b': second, 'a': first})"
    after = "heads = nn.ModuleDict(sorted({'b': second, 'a': first}.items()))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        given = call.arg(0, "modules")
        if not given:
            return None
        made = [given] if not isinstance(given, n.Name | n.Attribute) else context.facts.origins(given)
        if not made or not all(_is_plain_dict(it, context) for it in made):
            return None
        if isinstance(given, n.Dict):
            keys = [context.value(pair.children[0]).const for pair in given.children]
            if all(isinstance(key, str) for key in keys) and keys == sorted(keys):
                return None
        if not context.before("module-dict-order"):
            return None
        return fixed("The keys were sorted.", context.edit.wrap(given, "sorted($it.items())"))


def _is_plain_dict(node: Node, context: Context) -> bool:
    if isinstance(node, n.Call):
        return context.name(node.func) == "builtins.dict"
    return isinstance(node, n.Dict) or isinstance(node, n.Comprehension) and node.label == "dict"
