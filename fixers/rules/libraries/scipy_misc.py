from fixers.analysis.values import BYTE
from fixers.bases.table import Advice, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.queries import bindings
from fixers.queries.arguments import bind_values
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.uses import call_of
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rewrites.image_functions import NEEDS, SOURCES
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_IMAGES = {f"scipy.misc.{name}": name for name in SOURCES} | {"scipy.ndimage.imread": "imread"}
_FILTERS = {
    "nearest": "NEAREST",
    "bilinear": "BILINEAR",
    "bicubic": "BICUBIC",
    "cubic": "BICUBIC",
    "lanczos": "LANCZOS",
}
_MODE_AT = {"toimage": 6, "imresize": 3}


class ScipyMisc(TableRule):
    """Replace the functions of `scipy.misc`, with the same pixels.

    `imresize` took (height, width), and with `imsave` and `toimage` it stretched anything but uint8 to 0..255. Where
    the image is known to be bytes, one call of Pillow does. Elsewhere the file gains a short function of the same name.
    """

    name = "scipy-misc"
    before = "from PIL import Image\nimport scipy.misc\nphoto = scipy.misc.imread(path, mode='RGB')"
    after = "from PIL import Image\nphoto = np.array(Image.open(path).convert('RGB'))"
    rows = {
        "scipy.misc": Advice("Most of its functions are in Pillow, scipy.special or scipy.datasets."),
        **{f"scipy.misc.{name}": Move(f"scipy.special.{name}") for name in ("logsumexp", "comb", "factorial")},
        **{f"scipy.misc.{name}": Move(f"scipy.datasets.{name}") for name in ("face", "ascent")},
        **{old: Inline("", f"{name}()") for old, name in _IMAGES.items()},
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        function = _IMAGES.get(context.name(node) or "")
        if function and isinstance(node, n.Alias) and _is_handed_on(node, context):
            dropped = context.edit.drop_import(node, always=True)
            return fixed(f"Define {function} here.", dropped, _defined(function, node, context)[1])
        return super().transform(node, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        function, call = _IMAGES.get(name), call_of(node)
        if function is None:
            return super().use(node, name, row, context)
        if call and (direct := _with_pillow(function, call, context)):
            return fixed(f"{name} is gone. Pillow gives the same pixels.", direct)
        if call and function in _MODE_AT and not _is_ordinary(function, call, context):
            return todo(f"{name} is gone, and this mode or palette has no replacement here. Use PIL.Image.fromarray.")
        helper, definitions = _defined(function, node, context)
        renamed = [] if node.text == helper else [context.edit.splice(node, node.start, node.end, helper)]
        return fixed(f"{name} is gone. A function of this file now does the same.", renamed, definitions)


def _is_handed_on(alias: n.Alias, context: Context) -> bool:
    """Whether other files get the function through this import, which must then be replaced under the same name."""
    own = not alias.asname and not bindings.comes_from_project(alias, context) and not bindings.is_fallback(alias)
    return own and bindings.is_exported(alias, context)


def _is_ordinary(function: str, call: n.Call, context: Context) -> bool:
    mode = call.arg(_MODE_AT[function], "mode")
    usual = mode is None or context.value(mode).is_none or context.value(mode).const in ("L", "F", "RGB", "RGBA")
    return usual and not (function == "toimage" and call.argument(5, "pal"))


def _defined(function: str, at: Node, context: Context) -> tuple[str, list[Edit]]:
    names = {name: _name_for(name, at, context) for name in SOURCES}
    sources = (SOURCES[each].format(**names) for each in (*NEEDS.get(function, ()), function))
    return names[function], [edit for source in sources for edit in below_imports(source, at, context)]


def _name_for(function: str, at: Node, context: Context) -> str:
    from_ndimage = any(context.name(each) == f"scipy.ndimage.{function}" for each in at.file.of(n.Alias))
    return free_name(function, at, context, f"scipy.{'ndimage' if from_ndimage else 'misc'}.{function}")


def _with_pillow(function: str, call: n.Call, context: Context) -> Edit | None:
    edit = context.edit
    if function == "imread":
        given = bind_values(call, "name|fname flatten mode") or {}
        if given.keys() == {"name", "mode"} and context.value(given["mode"]).const in ("RGB", "RGBA", "L", "F"):
            return edit.replace(call, "numpy.array(PIL.Image.open($name).convert($mode))", **given)
    elif function == "imsave":
        given = bind_values(call, "name arr") or {}
        if len(given) == 2 and _is_picture(given["arr"], context):
            return edit.replace(call, "PIL.Image.fromarray($arr).save($name)", **given)
    elif function == "imresize":
        given = bind_values(call, "arr size interp") or {}
        resample = _FILTERS.get(context.value(given["interp"]).const if "interp" in given else "bilinear")
        size = given.get("size")
        if (
            resample
            and isinstance(size, n.Tuple | n.List)
            and len(size.children) == 2
            and can_repeat(size, context, Cost.ARITHMETIC)
            and _is_picture(given["arr"], context)
        ):
            template = f"numpy.array(PIL.Image.fromarray($arr).resize(($width, $height), PIL.Image.{resample}))"
            return edit.replace(call, template, arr=given["arr"], height=size.children[0], width=size.children[1])
    return None


def _is_picture(node: Node, context: Context) -> bool:
    """Bytes, and grey or with the colour last."""
    value = context.value(node)
    shape = value.shape or ()
    return (
        value.is_array
        and value.dtype == BYTE
        and (len(shape) == 2 or (len(shape) == 3 and shape[2] == 3 and 3 not in shape[:2]))
    )
