"""Where a file names a module of torchtext or something in one, and what stands for that in the project's module."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fixers.context import Context
from fixers.queries import bindings
from fixers.queries.library import imported_name
from fixers.queries.uses import call_of
from fixers.rewrites.torchtext import lite
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node

_DATA = "batch|dataset|example|field|functional|iterator|metrics|pipeline|utils"
_SETS = "imdb|language_modeling|nli|sequence_tagging|sst|translation|trec"
_MODULE = re.compile(rf"torchtext(\.legacy)?(\.data(\.({_DATA}))?|\.datasets(\.({_SETS}))?|\.vocab(\.vocab_factory)?)?")
_OF_THE_NEW_VOCAB = {"set_default_index", "get_stoi", "get_itos", "lookup_token", "lookup_tokens"}
_NEW_KEYWORDS = {"min_freq", "specials", "special_first", "max_tokens"}
_TWO_MEANINGS = {
    "Vocab": ("Vocab", "VocabModule"),
    "build_vocab_from_iterator": ("count_vocab", "build_vocab_from_iterator"),
}
_STREAMS = {"IMDB", "Multi30k", "PennTreebank", "UDPOS", "WikiText2"}
"""Later releases have functions of these names, which give raw text."""


class Mention(NamedTuple):
    node: Node
    """An import, an attribute of a module, or a module that is used as a value."""
    name: str
    successor: str | None
    """Its name in the project's module, if that has it."""


def qualified(node: Node, context: Context) -> str | None:
    """Code that tries several imports has several names for one thing. That under `legacy` tells most."""
    names = [imported_name(node)] if isinstance(node, n.Alias) else context.facts.names(node)
    ours = [name for name in names if f"{name}.".startswith("torchtext.")]
    return max(ours, key=lambda name: (".legacy" in name, name), default=None)


def is_module(node: Node, context: Context) -> bool:
    name = qualified(node, context) or ""
    if name.endswith(".data.batch") and not isinstance(node.parent, n.Import):  # a function hides the module
        return isinstance(node.parent, n.Attribute) and node.parent.label == "Batch"
    return bool(_MODULE.fullmatch(name))


def imports_in(file: File) -> list[n.Alias]:
    return [alias for alias in file.of(n.Alias) if imported_name(alias).partition(".")[0] == "torchtext"]


def is_unused(alias: n.Alias, context: Context) -> bool:
    return alias.label != "*" and not bindings.uses_of(alias, context) and not bindings.is_exported(alias, context)


def mentions_in(file: File, context: Context) -> Iterator[Mention]:
    for alias in imports_in(file):
        if alias.label != "*" and not is_module(alias, context):
            mention = _mention(alias, bindings.uses_of(alias, context), context)
            if mention.successor or not is_unused(alias, context):
                yield mention
    for node in (*file.of(n.Name), *file.of(n.Attribute)):
        if type(node.parent) is n.Alias or not qualified(node, context):
            continue
        if is_module(node, context):
            above = node.parent
            if not isinstance(above, n.Attribute):
                yield Mention(node, f"{qualified(node, context)}, used as a value,", None)
            elif not is_module(above, context):
                yield _mention(above, [above], context)
        elif isinstance(node, n.Name) and not bindings.binders(node, context):  # from a star import
            yield _mention(node, [node], context)


def _mention(node: Node, uses: list[Node], context: Context) -> Mention:
    owner = qualified(node.value, context) if isinstance(node, n.Attribute) else None
    name = f"{owner}.{node.label}" if owner else qualified(node, context) or ""
    module, _, last = name.rpartition(".")
    calls = [call for use in uses if (call := call_of(use))]
    if not _MODULE.fullmatch(module) or last not in lite.definitions():
        return Mention(node, name, None)
    if (
        last in _STREAMS
        and ".legacy" not in name
        and any(len(call.arguments) < 2 or call.arg(None, "split") for call in calls)
    ):
        return Mention(node, name, None)
    if last in _TWO_MEANINGS:
        new = ".legacy" not in name and _is_new(last, calls, context)
        if new is None and calls:
            return Mention(node, f"{name}, whose release only a pin would tell,", None)
        return Mention(node, name, _TWO_MEANINGS[last][bool(new)])
    return Mention(node, name, last)


def _is_new(name: str, calls: list[n.Call], context: Context) -> bool | None:
    """Whether the code is written for the vocabulary that is a torch module. None if nothing tells."""
    if name == "Vocab" and calls:
        return False
    project = context.facts.project
    keywords = {argument.label for call in calls for argument in call.arguments}
    if keywords & _NEW_KEYWORDS or _OF_THE_NEW_VOCAB & project.mentioned - project.members:
        return True
    older = context.predates("torchtext-vocab-module")
    if older.surely or older.maybe and {"stoi", "itos", "build_vocab"} & project.mentioned - project.members:
        return False
    return None if older.maybe else True


def lacking_members(file: File, context: Context) -> Iterator[tuple[n.Attribute, str]]:
    """Such as `IMDB.iters`, which the project's class does not have."""
    for node in file.of(n.Attribute):
        module, _, owner = (qualified(node.value, context) or "").rpartition(".")
        known = _MODULE.fullmatch(module) and owner in lite.definitions() and owner[0].isupper()
        if known and not node.label.startswith("__") and node.label not in lite.members(owner):
            yield node, f"{owner}.{node.label}"
        elif (
            node.label in ("filter_examples", "add_before", "add_after")
            and node.label not in context.facts.project.members
        ):
            yield node, node.label
