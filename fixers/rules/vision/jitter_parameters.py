from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import call_of
from fixers.rewrites.definitions import use_helper
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_JITTER = "torchvision.transforms.ColorJitter"
_HELPER = f'''
def draw_jitter(brightness, contrast, saturation, hue):
    """A transform with one random choice from these ranges, which changes every picture alike."""
    order, *factors = {_JITTER}.get_params(brightness, contrast, saturation, hue)
    steps = [
        functools.partial(torchvision.transforms.functional.adjust_brightness, brightness_factor=factors[0]),
        functools.partial(torchvision.transforms.functional.adjust_contrast, contrast_factor=factors[1]),
        functools.partial(torchvision.transforms.functional.adjust_saturation, saturation_factor=factors[2]),
        functools.partial(torchvision.transforms.functional.adjust_hue, hue_factor=factors[3]),
    ]
    return torchvision.transforms.Compose([steps[i] for i in order if factors[i] is not None])
'''
_MESSAGE = "ColorJitter.get_params gave a transform, and gives its numbers now."


class JitterParameters(Rule):
    """Get a transform where `ColorJitter.get_params` used to give one.

    It was the way to jitter several frames alike, and now returns a tuple. The file gains a short function that makes
    the transform from that tuple.
    """

    name = "jitter-parameters"
    calls = (f"{_JITTER}.get_params",)
    methods = ("get_params",)
    example_era = ((1, 4), (3, 7))
    before = after = "jitter = transforms.ColorJitter.get_params(0.2, 0.2, 0.2, 0.1)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner = call.receiver
        if not owner or not (context.name(owner) == _JITTER or context.facts.is_a(owner, _JITTER)):
            return None
        uses = list(context.facts.uses(call))
        if context.facts.defines(owner, "get_params") or any(map(_is_taken_apart, uses)):
            return None
        if not any(map(call_of, uses)) and not context.before("jitter-gives-numbers"):
            return None
        if any(context.value(it).is_number for it in call.args):
            return todo(f"{_MESSAGE} It also takes ranges. Apply the factors with adjust_brightness and its kin.")
        return fixed(_MESSAGE, use_helper(_HELPER, call.func, context))


def _is_taken_apart(use: Node) -> bool:
    unpacked = isinstance(use.parent, n.Assign) and isinstance(use.parent.targets[0], n.Tuple)
    return unpacked or isinstance(use.parent, n.Subscript) and use is use.parent.value
