from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_WORDS = ("async", "await", "nonlocal")
_COPIES = ("cuda", "to", "type", "copy_", "cpu")


class ReservedWords(Python2Rule):
    """Rename what is called `async`, `await` or `nonlocal`, which are keywords now.

    Torch's `async=` argument became `non_blocking=`. The project's own names gain an underscore, in every file.
    """

    name = "reserved-words"
    in_fallbacks = True
    labels = tuple((kind, word) for kind in (n.Name, n.Attribute, n.Argument, n.Alias) for word in _WORDS)
    before = "target = target.to(device, async=True)"
    after = "target = target.to(device, non_blocking=True)"

    def transform(self, node: Node, context: Context) -> Outcome:
        word, edit = node.label, context.edit
        message = f"{word} is a keyword."
        if isinstance(node, n.Argument):
            return _keyword(node, context)
        if isinstance(node, n.Alias):
            if context.name(node) or isinstance(node.parent, n.Import):
                return todo(f"{message} Rename the module, or load it with importlib.import_module.")
            return fixed(message, edit.splice(node, node.start, node.start + len(word), f"{word}_"))
        if isinstance(node, n.Attribute) and not _defined(word, context):
            if is_stored(node):
                return todo(f"{message} Use setattr.")
            return fixed(message, edit.replace(node, f"getattr($owner, '{word}')", owner=node.value))
        return fixed(message, edit.rename(node, f"{word}_"))


def _defined(word: str, context: Context) -> bool:
    """Whether a class or a module of the project has an attribute of this name."""
    project = context.facts.project
    modules = (project.module(i) for i, summary in enumerate(project.summaries) if word in summary.text)
    names = (name for module in modules for name in module.find(n.Name) if name.label == word and is_stored(name))
    return word in project.members or any(name.enclosing(n.FunctionDef) in (None, name.parent) for name in names)


def _keyword(argument: n.Argument, context: Context) -> Outcome:
    word, call, edit = argument.label, argument.parent, context.edit
    if not isinstance(call, n.Call):
        return None
    takes_it = any(
        parameter.name == word for callee in context.facts.callees(call) for parameter in callee.parameters.items
    )
    if takes_it:
        return fixed(f"{word} is a keyword.", edit.rename(argument, f"{word}_"))
    if word == "async" and (call.method in _COPIES or (context.name(call.func) or "").startswith("torch.")):
        return fixed("async= is now non_blocking=.", edit.rename(argument, "non_blocking"))
    spread = edit.replace(argument, f"**{{'{word}': $value}}", value=argument.value)
    if context.facts.callees(call) or context.name(call.func) == "builtins.dict":
        return fixed(f"{word} is a keyword.", spread)
    return [fixed(f"{word} is a keyword.", spread), todo(f"Check what the function now calls its {word} argument.")]
