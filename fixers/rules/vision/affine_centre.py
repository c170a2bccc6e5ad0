from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.purity import is_dotted_name
from fixers.releases.changes import shown
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_RANDOM = "torchvision.transforms.RandomAffine"
_MESSAGE = "The centre was half a pixel further right and down."


class AffineCentre(Rule):
    """State the centre around which `functional.affine` used to turn an image.

    It lay half a pixel off the middle. Earlier still, a shear had another formula too, which no argument
    brings back. `RandomAffine` gets a note, since it does not know the size of its images.
    """

    name = "affine-centre"
    calls = ("torchvision.transforms.functional.affine", _RANDOM)
    before = "turned = transforms.functional.affine(im, 30, (0, 0), 1, 0)"
    after = """
        turned = transforms.functional.affine(im, 30, (0, 0), 1, 0, center=(im.width / 2 + 0.5, im.height / 2 + 0.5))
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        image, shear = call.arg(0, "img"), call.arg(4, "shear")
        if call.argument(7, "center") or image and context.value(image).is_tensor:
            return None
        if not context.before("affine-centre"):
            return None
        if context.name(call.func) == _RANDOM:
            return note(f"Before {shown('affine-centre')}, these transforms differed slightly. {_MESSAGE}")
        if image is None or not is_dotted_name(image):
            return todo(f"{_MESSAGE} Pass center=(width / 2 + 0.5, height / 2 + 0.5).")
        centre = "center=($image.width / 2 + 0.5, $image.height / 2 + 0.5)"
        done = fixed(_MESSAGE, context.edit.add_argument(call, centre, image=image.text))
        sheared = shear is None or context.value(shear).const != 0
        if sheared and context.before("affine-shear"):
            return [done, todo(f"A shear had another formula before {shown('affine-shear')}, so the pixels differ.")]
        return done
