from fixers.analysis.scopes import scope_of
from fixers.analysis.values import Instance
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import made_by
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class PairedTransforms(Rule):
    """Seed torch too where `random.seed` makes two transforms draw alike.

    Random transforms now draw from torch's generator, so an image and its mask would be cropped differently.
    """

    name = "paired-transforms"
    calls = ("random.seed",)
    before = """
        import random
        crop = transforms.RandomCrop(64)
        for picture in (image, mask):
            random.seed(seed)
            pair.append(crop(picture))
    """
    after = """
        import random
        crop = transforms.RandomCrop(64)
        for picture in (image, mask):
            random.seed(seed)
            torch.manual_seed(seed)
            pair.append(crop(picture))
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        statement, seed = call.parent, call.arg(0, "a")
        if not seed or not isinstance(statement, n.ExprStatement) or (known := _pairs(statement, context)) is False:
            return None
        calls = [each for each in scope_of(call).find(n.Call) if each.args and each.args[0].text == seed.text]
        names = [context.name(each.func) for each in calls]
        loop = call.enclosing(n.For, n.While, n.FunctionDef)
        twice = names.count("random.seed") > 1 or isinstance(loop, n.For | n.While) and _is_fixed_in(loop, seed)
        if (
            not (twice or known and loop)
            or "torch.manual_seed" in names
            or not context.before("transforms-use-torch-random")
        ):
            return None
        message = "The transforms now draw from torch's generator."
        if not can_repeat(seed, context, Cost.ARITHMETIC):
            return todo(f"{message} Give torch.manual_seed the same seed.")
        edit = context.edit.insert_after(statement, "torch.manual_seed($seed)", seed=seed)
        drawn = made_by(seed, context, "randint", "randrange", "getrandbits")  # then torch's later draws stay random
        if twice and (known or drawn):
            return fixed(message, edit)
        return todo(f"{message} If this seed is to steer one, seed torch too, which also resets its other draws.", edit)


def _is_fixed_in(loop: Node, seed: Node) -> bool:
    """Whether every round of the loop gets the same seed."""
    names = {each.label for each in seed.find(n.Name)}
    return not any(each.label in names and is_stored(each) for each in loop.find(n.Name))


def _pairs(statement: Node, context: Context) -> bool | None:
    """Whether one of the next two statements applies a transform. None if it calls something that may be one."""
    siblings = list(statement.parent.children) if statement.parent else [statement]
    following = siblings[siblings.index(statement) + 1 :][:2]
    run = (each for each in following if not isinstance(each, n.FunctionDef | n.ClassDef))
    calls = [call for each in run for call in each.find(n.Call)]
    if any(context.facts.is_a(call.func, "torchvision.transforms.") or call.method == "get_params" for call in calls):
        return True
    handed_in = (call for call in calls if call.receiver is None or context.value(call.receiver).only(Instance))
    unknown = any(call.args and context.value(call.func).unknown for call in handed_in)
    return None if unknown and "transforms" in context.facts.project.mentioned else False
