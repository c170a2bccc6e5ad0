from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note, todo
from fixers.queries.saved_files.places import places_of
from fixers.queries.saved_files.reads import is_state_dict, is_sure, key_read, object_use
from fixers.queries.saved_files.saves import MODULE, NUMPY, OBJECT, UNSURE, Save, all_saves
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_TRUST = "weights_only=False lets the file run code. Load only files that you trust."
_OLD_MODULES = (
    " A module pickled by an old release may load and then lack attributes: save its state_dict there, and load that."
)


class PickledCheckpoint(Rule):
    """Let `torch.load` read the objects that the project itself saves.

    By default it now reads only tensors and plain containers. `weights_only=False` lets a file run code, so it is
    added only with proof that this load needs it: the project saves a module, another object or a NumPy value to the
    same file or under a key that is read here, or the result is used as no plain data can be. A save that only may be
    this file's gives a to-do.
    """

    name = "pickled-checkpoint"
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
        file = call.arg(0, "f")
        if file is None or not context.predates("load-weights-only").maybe or is_state_dict(call, context):
            return None
        places, saves = places_of(file, context), context.once("saves", lambda: all_saves(context))
        parts = {key: use.parent for use in context.facts.uses(call) if (key := key_read(use, context)) and use.parent}
        same = [save for save in saves if any(one.is_same(other) for one in places for other in save.places)]
        possible = same or [
            save
            for save in saves
            if not save.places or not all(one.is_other(other) for one in places for other in save.places)
        ]
        fitting = same or [save for save in saves if parts and parts.keys() <= save.entries.keys()]
        values = [key for key, part in parts.items() if not is_state_dict(part, context)]
        proofs = [(save, save.holds) for save in same]
        proofs += [(save, save.entries[key]) for save in fitting if not same and save in possible for key in values]
        for reason in (MODULE, OBJECT, NUMPY):
            if save := next((save for save, holds in proofs if reason in holds), None):
                return [
                    fixed(f"{save.where} saves {reason}.", _allowed(call, fitting, context)),
                    note(_TRUST + _OLD_MODULES * (reason == MODULE)),
                ]
        edit = _allowed(call, fitting or possible, context)
        current = not context.predates("torch-2").maybe and not context.predates("load-weights-only").surely
        if (use := object_use(call, context)) and not (same and not any(save.holds for save in same)):
            shown = f"Line {use.line} of {use.file.path} takes this for an object, and those are now refused."
            if any(save.holds for save in possible) and is_sure(call, use, context):
                return [fixed(shown, edit), note(_TRUST + _OLD_MODULES)]
            if not current or is_sure(call, use, context):
                return todo(f"{shown} {_TRUST}{_OLD_MODULES}", edit)
        for reason in (MODULE, OBJECT, NUMPY, UNSURE):
            if save := next((save for save in fitting if reason in save.holds), None):
                message = f"If this is what {save.where} saves, it holds {reason}, which may now be refused. {_TRUST}"
                return note(message) if reason == UNSURE and current else todo(message, edit)
        if fitting or possible and not any(save.holds for save in possible):
            return None
        return note(f"It is not known what this file holds. If it is more than tensors, it is now refused. {_TRUST}")


def _allowed(call: n.Call, saves: list[Save], context: Context) -> Edit:
    arrays = context.python2 and not call.argument(None, "encoding") and any(NUMPY in save.holds for save in saves)
    return context.edit.add_argument(call, "weights_only=False" + ", encoding='latin1'" * arrays)
