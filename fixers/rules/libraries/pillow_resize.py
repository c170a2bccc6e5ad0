from fixers.analysis.values import Items, Object, Unknown
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class PillowResize(Rule):
    """State the nearest-neighbour filter that `Image.resize` used to default to.

    Pillow 7 made it bicubic, which invents classes in a map of labels.
    """

    name = "pillow-resize"
    methods = ("resize",)
    before = "from PIL import Image\nlabels = Image.open(path).resize((64, 64))"
    after = "from PIL import Image\nlabels = Image.open(path).resize((64, 64), Image.NEAREST)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or call.argument(1, "resample") or not _on_image(call, context):
            return None
        sure = _uses_pillow(call, context)
        if not (sure or {"Image", "torchvision"} & context.facts.project.mentioned) or not context.before(
            "pillow-resize-bicubic"
        ):
            return None
        template = "resample=PIL.Image.NEAREST" if call.arguments[-1].label else "PIL.Image.NEAREST"
        message, edit = "The default filter was nearest, and is now bicubic.", context.edit.add_argument(call, template)
        return fixed(message, edit) if sure else todo(f"This may be an image of Pillow's. {message}", edit)


def _on_image(call: n.Call, context: Context) -> bool:
    """An array's `resize` returns nothing and a tensor's takes separate sizes, which tells them from an image's."""
    size = call.arg(0, "size")
    if call.receiver is None or size is None or context.facts.defines(call.receiver, "resize"):
        return False
    value = context.value(call.receiver)
    if context.facts.is_a(call.receiver, "PIL.Image.Image"):
        return True
    if not value.every(lambda atom: type(atom) is Unknown or (type(atom) is Object and atom.name.startswith("PIL."))):
        return False
    pair = context.value(size).every(lambda atom: type(atom) is Items and len(atom.items) == 2)
    return bool(value.of(Object)) or (pair and not isinstance(call.parent, n.ExprStatement))


def _uses_pillow(call: n.Call, context: Context) -> bool:
    made = context.value(call.receiver or call).of(Object)
    return bool(made) or any((context.name(each) or "").startswith("PIL") for each in call.file.of(n.Alias))
