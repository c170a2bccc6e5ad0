from fixers.analysis.values import Scalar
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import namesakes
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_POINTS = {"rectangle": (1, 2), "line": (1, 2), "arrowedLine": (1, 2), "circle": (1,), "putText": (2,)}
"""Their places among the arguments."""
_CONTOURS = "findContours no longer returns the image first."


class OpencvCalls(Rule):
    """Draw at whole coordinates, and take two results from `findContours`.

    OpenCV cut a float or a tensor in a point to an integer, and now refuses it.
    """

    name = "opencv-calls"
    calls = ("cv2.findContours", *(f"cv2.{name}" for name in _POINTS))
    before = "import cv2\ncv2.circle(image, (0.5 * 64, 8), 2, 255)"
    after = before.replace("0.5 * 64", "int(0.5 * 64)")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        function = (context.name(call.func) or "").removeprefix("cv2.")
        if function not in _POINTS:
            return _contours(call, context)
        points = (it for place in _POINTS[function] if (it := call.arg(place)))
        tuples = {it for point in points for it in (point, *context.facts.origins(point)) if isinstance(it, n.Tuple)}
        near = sorted((it for it in tuples if it.file is call.file), key=lambda it: it.start)
        drawn = (it for it in near if it.parent in call.arguments or _is_only_drawn(it, context))
        edits = [context.edit.wrap(it, "int($it)") for point in drawn for it in point.children if _is_cut(it, context)]
        return fixed("A point must hold integers.", edits) if edits else None


def _is_only_drawn(point: Node, context: Context) -> bool:
    takers = (use.enclosing(n.Call) for use in context.facts.uses(point))
    return all(isinstance(it, n.Call) and it.func.label in _POINTS for it in takers)


def _is_cut(coordinate: Node, context: Context) -> bool:
    value = context.value(coordinate)
    return bool(value.tensors) or value.is_number and any(atom.type == "float" for atom in value.of(Scalar))


def _contours(call: n.Call, context: Context) -> Outcome:
    match call.parent:
        case n.Assign(targets=[n.Tuple(children=[image, contours, _])]):
            if type(image) is n.Name and all(map(is_stored, namesakes(image))):
                return fixed(_CONTOURS, context.edit.splice(call, image.start, contours.start, ""))
            return todo(f"{_CONTOURS} Unpack only the contours and their hierarchy.")
    return None
