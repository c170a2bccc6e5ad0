import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from fixers.analysis.fallbacks import guarded
from fixers.bases.file_rule import FileRule, PortedCode
from fixers.context import Context
from fixers.findings import Proposal, Remark, Splice, fixed, note, todo
from fixers.queries.library import is_outside
from fixers.releases.builds import LAST_PURE_TEXT, LAST_REPEATING_TEXT
from fixers.releases.calendar import show_release
from fixers.releases.changes import changes, release_of
from fixers.rewrites.torchtext import lite
from fixers.rewrites.torchtext.home import Homes
from fixers.rewrites.torchtext.imports import redirected
from fixers.rewrites.torchtext.mentions import Mention, imports_in, is_module, lacking_members, mentions_in, qualified
from fixers.syntax import nodes as n
from fixers.syntax.base import File

_FILE = f"{lite.NAME}.py"
_ADVICE = {
    ".datasets.": "Read the data set's files yourself, or load it with Hugging Face's `datasets`.",
    ".utils.download": "Use torch.hub.download_url_to_file.",
    ".utils.extract": "Use shutil.unpack_archive.",
    ".__version__": "Keep the branch for the release that you used.",
    "torchtext": f"Write what you need of it in {_FILE}.",
}


class TextUse(NamedTuple):
    """What the whole project does with torchtext."""

    wanted: Mapping[str, frozenset[str]]
    """By path: the names of the project's module that the file uses."""
    starred: frozenset[str]
    incomplete: bool
    has_legacy: bool
    keywords: frozenset[str]
    """Those of its calls."""


class TorchtextNames(FileRule):
    """Write the parts of torchtext that the project uses into a module of its own, and import them from there.

    torchtext's last release was built for torch 2.3, and had long lost `Field` and its iterators. The module,
    `torchtext_lite.py`, needs only torch. Each construct that it lacks is a to-do.
    """

    name = "torchtext-names"
    kinds = (n.Module,)
    files = rf"{lite.NAME}\.py"
    follows_edits = in_fallbacks = True
    example_era = ((1, 8), (3, 8))
    example_files = ("main.py", "requirements.txt")
    before = "from torchtext.legacy.data import Field\nTEXT = Field(lower=True)"
    after = "from torchtext_lite import Field\nTEXT = Field(lower=True)"

    def transform(self, module: n.Module, context: Context) -> Iterator[Proposal]:
        use = context.once(TextUse, lambda: _survey(context))
        has_fields = any(name.endswith("Field") for names in use.wanted.values() for name in names)
        if module.file.path not in use.wanted or not (
            has_fields or use.has_legacy or context.target_has("torchtext-retired")
        ):
            return
        file, aliases = module.file, imports_in(module.file)
        if release := _release_to_keep(use, context):
            if aliases and not any(pin.about == "torchtext" and pin.newest for pin in context.dating.pins):
                why = "which is plain Python and still loads. Later ones lack or changed what this project uses"
                yield todo(f"Pin torchtext=={release}, {why}.", at=aliases[0])
            return
        mentions = list(mentions_in(file, context))
        left = [(each.node, each.name) for each in mentions if not each.successor] + [*lacking_members(file, context)]
        for name, node in {name: node for node, name in reversed(left)}.items():
            advice = next(text for part, text in _ADVICE.items() if part in f"{name} torchtext")
            yield todo(f"torchtext no longer loads, and {name} is not ported. {advice}", at=node)
        if any(use.wanted.values()) or not use.incomplete:
            yield from _port(file, mentions, use, context)
            yield from () if use.has_legacy else _changed_defaults(file, use, context)

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, names in sorted(port.wanted.items()):
            if additions := lite.additions(names, port.sources.get(path, "")):
                splices = [Splice(at, at, text) for at, text in additions]
                yield Remark(
                    "fixed",
                    f"This stands in for torchtext's {', '.join(sorted(names - {''})) or 'modules'}.",
                    path,
                    0,
                    splices,
                )


def _survey(context: Context) -> TextUse:
    project = context.facts.project
    used = any(each.uses("torchtext") for each in project.summaries) and is_outside("torchtext", context)
    files = [project.file(number) for number in project.numbers.values()] if used else []
    found = {file: [*mentions_in(file, context)] for file in files if not _is_optional(imports_in(file))}
    found = {file: mentions for file, mentions in found.items() if mentions or imports_in(file)}
    every = [each for mentions in found.values() for each in mentions]
    calls = [call for file in found for call in file.of(n.Call) if qualified(call.func, context)]
    return TextUse(
        {file.path: frozenset(each.successor for each in found[file] if each.successor) for file in found},
        frozenset(each.successor for each in every if each.successor and isinstance(each.node, n.Name)),
        any(not each.successor for each in every) or any(any(lacking_members(file, context)) for file in found),
        any(".legacy" in each.name for each in every),
        frozenset(argument.label for call in calls for argument in call.arguments),
    )


def _is_optional(aliases: list[n.Alias]) -> bool:
    """The file does without torchtext if it is not there."""
    return bool(aliases) and all(map(guarded, aliases))


def _release_to_keep(use: TextUse, context: Context) -> str | None:
    """A half-ported project would be worse off than one that stays on an old release which works."""
    if use.has_legacy:
        return None
    first_kind = context.predates("torchtext-iterator-repeat").surely and "dtype" not in use.keywords
    if first_kind or "tensor_type" in use.keywords:
        return LAST_REPEATING_TEXT
    return LAST_PURE_TEXT if use.incomplete and context.predates("torchtext-compiled").surely else None


def _port(file: File, mentions: list[Mention], use: TextUse, context: Context) -> Iterator[Proposal]:
    aliases, project = imports_in(file), context.facts.project
    home = context.once(Homes, lambda: Homes(project, use.wanted)).of(file.path)
    path = posixpath.join(home.folder, _FILE)
    at = aliases[0] if aliases else mentions[0].node
    if path.startswith("../"):
        yield todo(f"torchtext no longer loads. Migrate the whole package, so that it can get a {_FILE}.", at=at)
    elif edits := list(redirected(file, mentions, home.package, use.starred, context)):
        handed_on = any(alias.label == "*" or is_module(alias, context) for alias in aliases)
        silent = (
            names
            for user, names in use.wanted.items()
            if not project.summaries[project.numbers[user]].uses("torchtext")
        )
        names = use.wanted[file.path].union(*silent if handed_on else ())
        proposal = fixed(f"torchtext no longer loads, so take its parts from {path}.", edits, at=at)
        imported = any(lite.NAME in str(edit.code.parts) for edit in edits)
        yield replace(proposal, wants=tuple((path, name) for name in sorted(names) or [""] * imported))
    for each in mentions:
        if each.successor and "http" in lite.definitions()[each.successor]:
            yield note(f"{each.successor} downloads from torchtext's old address, which may be gone.", at=each.node)


def _changed_defaults(file: File, use: TextUse, context: Context) -> Iterator[Proposal]:
    """The module has the defaults of the last release with these classes."""
    for call in file.of(n.Call):
        name = (qualified(call.func, context) or "").removesuffix(".splits")
        if name.endswith("Iterator") and not call.arg(None, "repeat") and "dtype" not in use.keywords:
            change, cure = "torchtext-iterator-repeat", "Pass `repeat` and `device`."
        elif name.endswith(".Vocab") and not call.arg(3, "specials"):
            change, cure = "torchtext-vocab-specials", "Pass `specials`."
        else:
            continue
        if context.predates(change).maybe:
            release = show_release(release_of(change))
            yield todo(f"This code may predate torchtext {release}. {changes()[change].what} {cure}", at=call)
