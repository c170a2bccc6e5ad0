"""How the classes of the project derive from each other."""

from collections.abc import Iterator

from fixers.analysis.objects import lineage
from fixers.analysis.scopes import own_nodes
from fixers.analysis.values import Class
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def _lineages(context: Context) -> dict[int, list[int]]:
    """By the site of each class: those of its bases in the project, nearest first."""

    def compute() -> dict[int, list[int]]:
        project = context.facts.project
        return {
            cls.site: [
                base.site for it in context.value(cls).of(Class) for base in lineage(it)[1:] if type(base) is Class
            ]
            for number, summary in enumerate(project.summaries)
            if "class" in summary.text
            for cls in project.file(number).of(n.ClassDef)
        }

    return context.once(_lineages, compute)


def _at(sites: list[int], context: Context) -> list[n.ClassDef]:
    return [it for it in map(context.facts.project.node, dict.fromkeys(sites)) if isinstance(it, n.ClassDef)]


def all_classes(context: Context) -> list[n.ClassDef]:
    return _at(list(_lineages(context)), context)


def ancestors(cls: n.ClassDef, context: Context) -> list[n.ClassDef]:
    return _at(_lineages(context).get(cls.site, []), context)


def descendants(cls: n.ClassDef, context: Context) -> list[n.ClassDef]:
    return _at([site for site, bases in _lineages(context).items() if cls.site in bases], context)


def family(cls: n.ClassDef, context: Context) -> list[n.ClassDef]:
    """The class, and every other whose methods an instance of it or of a subclass may have."""
    below = [cls, *descendants(cls, context)]
    return _at([it.site for each in below for it in (each, *ancestors(each, context))], context)


def methods_named(name: str, classes: list[n.ClassDef]) -> list[n.FunctionDef]:
    return [cls.methods[name] for cls in classes if name in cls.methods]


def reads(method: n.FunctionDef, name: str) -> list[Node]:
    return [it for it in method.body.find(n.Name) if it.label == name]


def returned(method: n.FunctionDef) -> Iterator[Node]:
    return (it.value for it in own_nodes(method) if isinstance(it, n.Return) and it.value and it.value.text != "None")


def super_calls(method: n.FunctionDef) -> list[n.Call]:
    """`super().name(...)` in the method of that name."""
    calls = (call for call in method.body.find(n.Call) if call.method == method.label)
    return [call for call in calls if isinstance(call.receiver, n.Call) and call.receiver.func.text == "super"]
