"""Which classes of the project are Lightning's modules and callbacks, and which values are its trainers."""

from collections.abc import Iterator

from fixers.context import Context
from fixers.queries.classes import all_classes, descendants, methods_named, reads
from fixers.queries.library import will_meet
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

ROOTS = ("pytorch_lightning", "lightning.pytorch")
TRAINERS = tuple(f"{root}.{path}Trainer" for root in ROOTS for path in ("", "trainer.", "trainer.trainer."))


def is_upgraded(context: Context) -> bool:
    """Whether the project uses Lightning, and its port will run on Lightning 2."""

    def compute() -> bool:
        imports = (name for summary in context.facts.project.summaries for name in summary.imports)
        used = any(name.startswith(("pytorch_lightning", "lightning")) for name in imports)
        return used and will_meet("lightning-trainer-arguments", context)

    return context.once(is_upgraded, compute)


def role(cls: n.ClassDef, context: Context) -> str | None:
    """`module`, `data` or `callback`. A mixin has the role of the classes that use it."""
    if not is_upgraded(context):
        return None
    for base in (base for each in (cls, *descendants(cls, context)) for base in context.facts.bases(each)):
        if base.startswith((*ROOTS, "lightning.")):
            last = base.rpartition(".")[2]
            if last in ("LightningModule", "LightningDataModule"):
                return "module" if last == "LightningModule" else "data"
            if last == "Callback" or ".callbacks." in base:
                return "callback"
    return None


def hooks_named(name: str, context: Context, *roles: str) -> list[n.FunctionDef]:
    """In the whole project."""
    classes = [cls for cls in all_classes(context) if name in cls.methods]
    return methods_named(name, [cls for cls in classes if role(cls, context) in roles])


def reads_parameter(method: n.FunctionDef, index: int) -> bool:
    """Counting from the first after `self`."""
    return any(reads(method, parameter.name) for parameter in method.parameters.items[index + 1 : index + 2])


def is_trainer(node: Node, context: Context) -> bool:
    """A Trainer that the project made, or the one that a module or a callback is given."""
    if context.facts.is_a(node, *TRAINERS):
        return True
    if any(isinstance(it, n.Call) and is_from_arguments(it, context) for it in context.facts.origins(node)):
        return True
    cls = node.enclosing(n.ClassDef)
    return bool(cls and node.text in ("self.trainer", "trainer") and role(cls, context))


def is_from_arguments(call: n.Call, context: Context) -> bool:
    return (
        call.method == "from_argparse_args" and bool(call.receiver) and context.name(call.func.children[0]) in TRAINERS
    )


def places_naming(word: str, context: Context) -> Iterator[Node]:
    """Each keyword, attribute and string of the project that is this word, or the option `--word`."""
    project = context.facts.project
    for number in (number for number, summary in enumerate(project.summaries) if word in summary.text):
        file = project.file(number)
        yield from (it for it in (*file.of(n.Argument), *file.of(n.Attribute)) if it.label == word)
        yield from (it for it in file.of(n.String) if it.value in (word, f"--{word}"))
