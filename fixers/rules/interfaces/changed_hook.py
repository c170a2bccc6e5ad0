from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, todo
from fixers.queries.library import is_guarded
from fixers.releases.interfaces import Timeline
from fixers.releases.interfaces.signatures import Signature
from fixers.rule import Rule
from fixers.syntax import nodes as n


class ChangedHook(Rule):
    """Report a method that overrides one which its library no longer calls, or now calls with other arguments.

    Such a method may fail, or may silently never run. It goes by recordings of each library's releases, which
    docs/interfaces.md describes.
    """

    name = "changed-hook"
    changed_in = "any recorded release"
    before = after = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def training_step_end(self, parts):
                return parts.mean()
    """
    general = True
    kinds = (n.ClassDef,)

    def transform(self, definition: n.ClassDef, context: Context) -> Iterator[Proposal]:
        interfaces = context.interfaces
        owners = [(base, interfaces.owner(base)) for base in context.facts.bases(definition)]
        for name, method in definition.methods.items():
            found = [(base, entry) for base, owner in owners if (entry := interfaces.member(owner, name))]
            agreed = len({entry.gone for _, entry in found}) == 1 and not method.decorators
            if agreed and (fault := _fault(method, *found[0], context)) and not is_guarded(method, context):
                yield todo(fault, at=method.name)


def _fault(method: n.FunctionDef, base: str, entry: Timeline, context: Context) -> str | None:
    hook = f"{base}.{method.label}"
    if entry.gone:
        if not entry.row.get("method") or _is_called(method, context):
            return None
        when = entry.when(entry.removal)
        return f"{hook} was removed {when}, so nothing calls this method. Move its work to one of today's hooks."
    if method.label == "forward" and entry.package == "pytorch-lightning":
        return None  # it takes whatever the project calls it with
    parameters = method.parameters.items[1:]
    for name, index in entry.row.get("undocumented", {}).items():
        if index <= entry.target and any(each.name == name and not each.label.startswith("*") for each in parameters):
            return f"{hook} stopped being given `{name}` {entry.when(index)}. Its release notes say what to do instead."
    releases, fits = list(entry.signatures), [_fits(parameters, each) for each in entry.signatures.values()]
    if not any(fits) or fits[-1] or _is_called(method, context):
        return None
    when = entry.when(releases[len(fits) - fits[::-1].index(True)])
    today = ", ".join(entry.signatures[releases[-1]].defaults) or "no arguments"
    return f"The parameters of {hook} changed {when}, and this method does not fit them. It is now given {today}."


def _fits(parameters: list[n.Parameter], signature: Signature) -> bool:
    """Whether a caller that goes by the signature can satisfy the method. It need not pass what is optional."""
    plain = [each for each in parameters if not each.label]
    needed = sum(not each.default for each in plain)
    takes_more = any(each.label.startswith("*") for each in parameters)
    enough = needed <= len(signature.defaults) or signature.more_positional or signature.more_keywords
    return enough and (takes_more or len(parameters) >= len(signature.required))


def _is_called(method: n.FunctionDef, context: Context) -> bool:
    """By the project itself, other than through `super()` in the hook."""
    project = context.facts.project
    files = (project.file(number) for number, it in enumerate(project.summaries) if method.label in it.mentioned)
    mentions = (it for file in files for it in file.of(n.Attribute) if it.label == method.label)
    return any((it.enclosing(n.FunctionDef) or it.value).label != method.label for it in mentions)
