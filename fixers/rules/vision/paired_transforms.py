from fixers.analysis.scopes import scope_of
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class PairedTransforms(Rule):
    """Seed torch too where `random.seed` makes two transforms draw alike.

    Random transforms now draw from torch's generator, so an image and its mask would be cropped differently.
    """

    name = "paired-transforms"
    changed_in = "torchvision 0.7"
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
        if not seed or not isinstance(statement, n.ExprStatement) or not _pairs(statement, context):
            return None
        calls = [each for each in scope_of(call).find(n.Call) if each.args and each.args[0].text == seed.text]
        names = [context.name(each.func) for each in calls]
        repeated = names.count("random.seed") > 1 or call.enclosing(n.For, n.While, n.FunctionDef)
        if not repeated or "torch.manual_seed" in names or not context.before((0, 7), "torchvision"):
            return None
        edit = context.edit.insert_after(statement, "torch.manual_seed($seed)", seed=seed)
        return fixed("The transforms now draw from torch's generator.", edit)


def _pairs(statement: Node, context: Context) -> bool:
    """Whether one of the next two statements applies a transform."""
    siblings = list(statement.parent.children) if statement.parent else [statement]
    following = siblings[siblings.index(statement) + 1 :][:2]
    has_transforms = "transforms" in context.facts.project.mentioned
    return any(
        context.facts.is_a(call.func, "torchvision.transforms.")
        or call.method == "get_params"
        or (has_transforms and context.value(call.func).unknown and "transform" in call.func.label)
        for each in following
        if not isinstance(each, n.FunctionDef | n.ClassDef)
        for call in each.find(n.Call)
    )
