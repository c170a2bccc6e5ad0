from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.rules.checkpoints.saves import MODULE, NUMPY, OBJECT, UNSURE, Save, all_saves, place_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MODULES_HAVE = {"eval", "train", "state_dict", "parameters", "named_parameters", "module", "modules", "children"}
_TRUST = "weights_only=False lets the file run code. Load only files that you trust."
_OLD_MODULES = (
    " A module pickled by an old release may load and then lack attributes: save its state_dict there, and load that."
)


class PickledCheckpoint(Rule):
    """Let `torch.load` read the objects that the project itself saves.

    By default it now reads only tensors and plain containers. `weights_only=False` lets a file run code, so it is
    added only where a matching `torch.save` writes a whole module, another object, a NumPy value or something whose
    type is not known.
    """

    name = "pickled-checkpoint"
    changed_in = "torch 2.6"
    calls = ("torch.load",)
    before = """
        torch.save(nn.Linear(2, 2), 'model.pt')
        model = torch.load('model.pt')
    """
    after = """
        torch.save(nn.Linear(2, 2), 'model.pt')
        model = torch.load('model.pt', weights_only=False)
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.argument(None, "weights_only") or call.argument(2, "pickle_module") or call.argument(None, "**"):
            return None
        uses = list(context.facts.uses(call))
        if (uses and all(map(_is_state_dict, uses))) or context.dating.era.torch >= (2, 6):
            return None
        as_module = any(map(_is_module, uses))
        saves = _matching(call, uses, as_module, context)
        if any(save.holds for save in saves):
            return _allow_objects(call, [save for save in saves if save.holds], context)
        if as_module:
            message = "The project does not save this file, which seems to hold a module. Those are now refused."
            return todo(f"{message} {_TRUST}{_OLD_MODULES}", context.edit.add_argument(call, "weights_only=False"))
        if saves:
            return None
        return note(f"The project does not save this file. If it holds more than tensors, it is now refused. {_TRUST}")


def _allow_objects(call: n.Call, saves: list[Save], context: Context) -> Iterator[Proposal]:
    reason, save = next((why, save) for why in (MODULE, OBJECT, NUMPY, UNSURE) for save in saves if why in save.holds)
    edits = [context.edit.add_argument(call, "weights_only=False")]
    if context.python2 and not call.argument(None, "encoding") and any(NUMPY in each.holds for each in saves):
        edits = [context.edit.add_argument(call, "weights_only=False, encoding='latin1'")]
    yield fixed(f"{save.where} saves {reason}.", edits)
    yield note(_TRUST + _OLD_MODULES * (reason == MODULE))


def _matching(call: n.Call, uses: list[Node], as_module: bool, context: Context) -> list[Save]:
    """The saves that may have written this file, by how the result is used and then by the file's name."""
    keys = {key for use in uses if (key := _key_read(use, context))}
    fitting = [
        save
        for save in context.once("saves", lambda: all_saves(context))
        if (save.is_object if as_module and not keys else not keys or save.keys is None or keys & save.keys)
    ]
    place = place_of(call.arg(0, "f"), context)
    same = [save for save in fitting if place is not None and save.place == place]
    unnamed = [save for save in fitting if not (isinstance(place, str | int) and isinstance(save.place, str | int))]
    if same:
        return same + [save for save in unnamed if save.place is None and (keys or as_module)]
    return fitting if keys or as_module else unnamed  # such a file may be a renamed copy


def _key_read(use: Node, context: Context) -> str | None:
    part = use.parent
    key = context.value(part.index).const if isinstance(part, n.Subscript) and part.value is use else None
    return key if isinstance(key, str) else None


def _is_state_dict(use: Node) -> bool:
    call = use.parent.parent if isinstance(use.parent, n.Argument) else None
    return isinstance(call, n.Call) and call.method == "load_state_dict"


def _is_module(use: Node) -> bool:
    parent = use.parent
    return isinstance(parent, n.Call) or (isinstance(parent, n.Attribute) and parent.label in _MODULES_HAVE)
