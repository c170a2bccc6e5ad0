import re

from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.origins import verbatim
from fixers.queries.purity import can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PYPLOT = "matplotlib.pyplot"
_COLOUR_MAPS = ("matplotlib.cm.get_cmap", f"{_PYPLOT}.cm.get_cmap", "matplotlib.pylab.cm.get_cmap")
_STYLES = tuple(f"{home}.style.{name}" for home in ("matplotlib", _PYPLOT) for name in ("use", "context"))
_AXES = ("mpl_toolkits.mplot3d.Axes3D", "mpl_toolkits.mplot3d.axes3d.Axes3D")
_SUBPLOTS = (f"{_PYPLOT}.subplot", f"{_PYPLOT}.subplots", "pylab.subplot")
_DRAWING = ("matplotlib", "mpl_toolkits", "pylab", "seaborn")


class MatplotlibCalls(Rule):
    """Replace `tostring_rgb`, `cm.get_cmap`, `gca(projection=...)` and the names of seaborn's styles.

    `Axes3D(figure)` used to add itself to the figure, which now stays empty. The place of a subplot could be a string
    or floats, and must be integers now.
    """

    name = "matplotlib-calls"
    calls = (*_COLOUR_MAPS, *_STYLES, *_AXES, *_SUBPLOTS)
    methods = ("tostring_rgb", "gca", "set_window_title", "add_subplot")
    example_era = ((1, 4), (3, 7))
    before = "import matplotlib.pyplot as plt\naxes = plt.figure().gca(projection='3d')"
    after = "import matplotlib.pyplot as plt\naxes = plt.figure().add_subplot(projection='3d')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name, owner, edit = context.name(call.func), call.receiver, context.edit
        if not will_meet("matplotlib-names-removed", context) or is_guarded(call, context):
            return None
        if name in _COLOUR_MAPS:
            return fixed("get_cmap is now only in pyplot.", edit.retarget(call.func, f"{_PYPLOT}.get_cmap"))
        if name in _STYLES:
            old = [it for it in call.find(n.String) if re.fullmatch(r"seaborn(?!-v0_8)(-[a-z-]+)?", str(it.value))]
            edits = [edit.splice(it, it.start, it.end, it.text.replace("seaborn", "seaborn-v0_8")) for it in old]
            return fixed("The styles of seaborn have other names.", edits) if edits else None
        if name in _AXES:
            return _added_to_figure(call, context)
        if name in _SUBPLOTS:
            return _placed_by_integers(call, context)
        if not owner or context.facts.defines(owner, call.method or "") or not _draws(context):
            return None
        if call.method == "add_subplot":
            return _placed_by_integers(call, context)
        if call.method == "tostring_rgb":
            pixels = edit.replace(call, "numpy.asarray($canvas.buffer_rgba())[..., :3].tobytes()", canvas=owner)
            return fixed("tostring_rgb is gone; these are the same bytes.", pixels)
        if call.method == "set_window_title":
            return (
                fixed("The window belongs to the manager.", edit.wrap(owner, "$it.manager")).of(call.func)
                if owner.label == "canvas"
                else None
            )
        if call.argument(None, "projection") or call.argument(None, "polar"):
            made = "subplot" if name == f"{_PYPLOT}.gca" else "add_subplot"
            return fixed(f"gca takes no arguments; {made} makes such axes.", edit.rename(call.func, made))
        return None


def _draws(context: Context) -> bool:
    return any(summary.uses(name) for summary in context.facts.project.summaries for name in _DRAWING)


def _placed_by_integers(call: n.Call, context: Context) -> Outcome:
    edits = []
    for place in call.args[:3]:
        value = context.value(place)
        if isinstance(place, n.String) and str(value.const).isdigit():
            edits.append(context.edit.replace(place, str(value.const)))
        elif value.is_scalar("str", "float") or _is_made_float(place, context):
            edits.append(context.edit.wrap(place, "int($it)"))
    return fixed("The place of a subplot must be given as integers.", *edits) if edits else None


def _is_made_float(place: Node, context: Context) -> bool:
    called = context.name(place.func) if isinstance(place, n.Call) else None
    return (place.label == "/" and not context.python2) or called in ("numpy.ceil", "numpy.floor")


def _added_to_figure(call: n.Call, context: Context) -> Outcome:
    figure, scope = call.arg(0, "fig"), call.enclosing(n.FunctionDef, n.Module)
    if not figure or not scope or "add_axes" in scope.text or not context.predates("matplotlib-axes-3d").surely:
        return None
    if not can_repeat(figure, context):
        return todo("Axes3D no longer adds itself to the figure. Pass it to the figure's add_axes.")
    added = context.edit.wrap(call, "$figure.add_axes($it)", figure=verbatim(figure))
    return fixed("Axes3D no longer adds itself to the figure.", added)
