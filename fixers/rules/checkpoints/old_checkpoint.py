from fixers.context import Context
from fixers.findings import note, todo
from fixers.linking.saved_file import SavedFile
from fixers.queries.saved_files.on_disk import convert_command, files_read
from fixers.rewrites.safe_loading import TRUST, is_restricted, listing, unrestricted
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class OldCheckpoint(Rule):
    """Point out a checkpoint on disk that its load cannot read as it did.

    Its format, its keys or its classes are those of an old release, and `torch-migrate convert` renews them. The file
    is read from its pickle's opcodes alone, and read again in every run, so the to-do goes once the file is replaced.
    """

    name = "old-checkpoint"
    calls = ("torch.load",)
    in_every_run = True
    before = after = "weights = torch.load('zoo.pth')"
    example_saved = (SavedFile("zoo.pth", obstacle="is in the tar format of the first releases"),)

    def transform(self, call: n.Call, context: Context) -> Outcome:
        named, fitting = files_read(call, context)
        restricted = is_restricted(call, context)
        old = context.predates("torch-2").maybe or call.file.path in context.ported
        for file in named or fitting * old:
            if file.problem:
                return note(f"{file.path} cannot be loaded: {file.problem}.")
            if why := _fault(file, restricted, context):
                subject = file.path if named else f"If this reads {file.path}: it"
                return todo(f"{subject} {why}. Run `{convert_command(file.path)}`, and put the result in its place.")
        if restricted and not context.predates("load-weights-only").maybe and call.file.path in context.ported:
            return _arrived_later(call, named, context)
        return None


def _fault(file: SavedFile, restricted: bool, context: Context) -> str:
    if file.stale:
        more = f", and {len(file.stale) - 1} more" * (len(file.stale) > 1)
        return f"was saved by an old release and needs converting (to be {file.stale[0]}{more})"
    return f"{file.obstacle}, which the safe loader cannot read" if restricted and file.needs_converting else ""


def _arrived_later(call: n.Call, files: list[SavedFile], context: Context) -> Outcome:
    """The migration could not see the file."""
    for file in files:
        if file.refused and not file.calls:
            message = f"{file.path} holds {file.shown}, which is refused."
            if file.listable and not file.obstacle and (edit := listing(call, file.refused, context)):
                return todo(f"{message} List that in torch.serialization.safe_globals.", edit)
            return todo(f"{message} {TRUST}", unrestricted(call, context, file.binary_strings))
    return None
