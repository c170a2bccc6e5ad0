from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.linking.saved_file import SavedFile
from fixers.queries.saved_files.on_disk import files_read
from fixers.queries.saved_files.reads import is_state_dict, is_sure, object_use, parts_read
from fixers.queries.saved_files.saves import LOOSE, MODULE, NAMESPACES, NUMPY, OBJECT, PATH, UNSURE, Save, saves_for
from fixers.rewrites.safe_loading import TRUST, has_encoding, is_restricted, likely_classes, listing, unrestricted
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_OLD_MODULES = " A module pickled by an old release may lack attributes, which `torch-migrate convert` adds."
_OBJECTS = (MODULE, OBJECT, NUMPY, PATH, *sorted(NAMESPACES))


class PickledCheckpoint(Rule):
    """Let `torch.load` read the objects that its file holds.

    By default it now reads only tensors and plain containers. The file itself shows what else it holds, or else the
    project's saves do. Classes of plain data are listed in `safe_globals`. `weights_only=False` lets a file run code,
    so it is the last resort, and needs proof that this load reads such a file. A likelihood gives a to-do.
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
        if not (call.arg(0, "f") and context.predates("load-weights-only").maybe and is_restricted(call, context)):
            return None
        (named, fitting), saves = files_read(call, context), saves_for(call, context)
        written = {reason for save in saves.same for reason in save.holds}.intersection(_OBJECTS)
        if (files := [each for each in named if not each.problem]) and written <= NAMESPACES:
            return _by_files(call, files, written, context)
        if is_state_dict(call, context):
            return None
        return _by_saves(call, [*files, *(each for each in fitting if each.refused)], context)


def _by_files(call: n.Call, files: list[SavedFile], written: set[str], context: Context) -> Outcome:
    latin1 = any(each.binary_strings for each in files)
    if not (names := written.union(*(each.refused for each in files))):
        if latin1 and not has_encoding(call, context) and not any(each.needs_converting for each in files):
            return fixed(f"Python 2 wrote {files[0].path}.", context.edit.add_argument(call, "encoding='latin1'"))
        return None
    file = max(files, key=lambda each: (len(each.calls), len(each.refused)))
    anything = unrestricted(call, context, latin1)
    if file.calls:
        return todo(f"Loading {file.path} calls {', '.join(file.calls[:3])}, which is now refused. {TRUST}", anything)
    why = f"{file.path} holds {file.shown}." if file.refused else f"The project saves {min(names)} there."
    if (
        all(each.listable and not each.obstacle for each in files)
        and not latin1
        and (edit := listing(call, names, context))
    ):
        return fixed(why, edit)
    return [fixed(why, anything), note(TRUST)]


def _by_saves(call: n.Call, files: list[SavedFile], context: Context) -> Outcome:
    """`files` are those on disk that it may read."""
    same, possible, fitting, unnamed = saves_for(call, context)
    parts = parts_read(call, context)
    values = [key for key, part in parts.items() if not is_state_dict(part, context)]
    proofs = [(save, save.holds) for save in same]
    proofs += [(save, save.entries[key]) for save in fitting if not same and save in possible for key in values]
    latin1 = context.python2 and any(NUMPY in save.holds for save in fitting or possible)
    anything = unrestricted(call, context, latin1 or any(each.binary_strings for each in files))
    current = not context.predates("torch-2").maybe and not context.predates("load-weights-only").surely
    for reason in _OBJECTS:
        if save := next((save for save, holds in proofs if reason in holds), None):
            why = f"{save.where} saves {reason}."
            return _listed(call, why, fitting, files, context, sure=True) or [
                fixed(why, anything),
                note(TRUST + _OLD_MODULES * (reason == MODULE)),
            ]
    if (use := object_use(call, context)) and not (same and not any(save.holds for save in same)):
        shown = f"Line {use.line} of {use.file.path} takes this for an object, and those are now refused."
        sources = any(save.holds for save in possible) or files and not any(each.calls for each in files)
        if sources and is_sure(call, use, context):
            return [fixed(shown, anything), note(TRUST + _OLD_MODULES)]
        if not current or is_sure(call, use, context):
            return todo(f"{shown} {TRUST}{_OLD_MODULES}", anything)
    likely = [f"what {save.where} saves" for save in fitting if save.holds] + [each.path for each in files]
    if parts and likely and not current:
        why = f"If this is {likely[0]}, it holds more than the keys that are read here."
        if listed := _listed(call, why, fitting, files, context, sure=False):
            return listed
    nameless = possible if unnamed and not (parts or current) else []
    for reason in (*_OBJECTS, UNSURE):
        if save := next((save for save in fitting + nameless * (reason != UNSURE) if reason in save.holds), None):
            message = f"If this is what {save.where} saves, it holds {reason}, which may now be refused. {TRUST}"
            return note(message) if reason == UNSURE and current else todo(message, anything)
    if files and not current:
        return todo(
            f"If this reads {files[0].path}, that holds {files[0].shown}, which is now refused. {TRUST}", anything
        )
    if fitting or possible and not any(save.holds for save in possible):
        return None
    return note(f"It is not known what this file holds. If it is more than tensors, it is now refused. {TRUST}")


def _listed(
    call: n.Call, why: str, saves: list[Save], files: list[SavedFile], context: Context, sure: bool
) -> list[Proposal]:
    """Listing a class of plain data lets no code run, so it needs no proof of which file this is.

    A load that is `sure` to read these saves gets a list only if that is sure to be whole.
    """
    holds = {reason for save in saves for reason in save.holds}
    if sure and not holds <= NAMESPACES:
        return []
    names = likely_classes(holds - {UNSURE, LOOSE}).union(*(each.refused for each in files))
    if not names or any(each.obstacle or each.binary_strings or not each.listable for each in files):
        return []
    if context.python2 or not (edit := listing(call, names, context)):
        return []
    if UNSURE in holds:
        return [
            fixed(why, edit),
            todo(f"The project also saves {UNSURE} there. If that is refused, list its class too."),
        ]
    advice = note("The list is made from what the project saves. If the load refuses a class, add that.")
    return [fixed(why, edit), *[advice] * bool(holds - NAMESPACES)]
