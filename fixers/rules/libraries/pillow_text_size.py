from fixers.analysis.values import Ref
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.arguments import prepend_argument
from fixers.queries.origins import calls_behind
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class PillowTextSize(Rule):
    """Measure text by its bounding box, since `getsize` and `textsize` are gone.

    The old size was measured from the origin, so it is the box's right and bottom edge.
    """

    name = "pillow-text-size"
    methods = ("getsize", "textsize", "multiline_textsize")
    before = "from PIL import ImageFont\nwidth, height = ImageFont.load_default().getsize(label)"
    after = "from PIL import ImageFont\nwidth, height = ImageFont.load_default().getbbox(label)[2:]"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner, old, edit = call.receiver, call.method or "", context.edit
        if owner is None or not call.arguments or context.value(owner).of(Ref) or context.facts.defines(owner, old):
            return None
        makers = [name for name, each in calls_behind(owner, context) if not context.facts.callees(each)]
        sure = old != "getsize" or bool(makers) and all(name.startswith("PIL.") for name in makers)
        if not sure and not ("ImageFont" in context.facts.project.mentioned and context.value(owner).unknown):
            return None
        edits = [edit.rename(call.func, old.replace("size", "bbox")), edit.wrap(call, "$it[2:]")]
        if old != "getsize":
            edits.append(prepend_argument(context, call, "(0, 0)"))
            edits += [edit.rename(each, "spacing") for each in call.arguments[2:3] if not each.label]
        return fixed(f"{old} is gone.", edits) if sure else todo("If this is a font, getsize is gone.", edits)
