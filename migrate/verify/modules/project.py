"""The parsed sources of one side, and the `nn.Module` classes and autograd Functions in them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from fixers.linking.summary import Project, summarise
from fixers.syntax import SourceError, parse_module
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from migrate.project.sources.discover import discover, is_source
from migrate.project.sources.document import decode_document
from migrate.project.tree import Tree

Kind = Literal["module", "function"]

_FUNCTION = re.compile(r"(torch\.)?autograd\.(function\.)?\w*Function")
_MODULE = re.compile(
    r"(torch\.)?nn\.(?!utils|[pP]arameter$|init)[\w.]+|torch\.jit\.ScriptModule|torchvision\.models\.[\w.]+"
    r"|[\w.]*LightningModule"
)


@dataclass(frozen=True)
class Target:
    path: str
    node: n.ClassDef
    kind: Kind
    ordinal: int
    """How many classes of this name the file has defined before."""

    @property
    def name(self) -> str:
        return self.node.label

    @property
    def key(self) -> str:
        """The same on both sides."""
        return f"{self.path}:{self.name}:{self.ordinal}"

    @property
    def line(self) -> int:
        return self.node.name.line

    @property
    def nested_in(self) -> str | None:
        outer = self.node.enclosing(n.FunctionDef, n.ClassDef)
        return outer.label if outer else None


def lines_of(node: Node) -> range:
    return range(node.line, node.file.line_of(max(node.start, node.end - 1)) + 1)


def last_name(node: Node) -> str:
    """`c` of `a.b.c`; empty for anything but a name or an attribute."""
    return node.label if isinstance(node, n.Name | n.Attribute) else ""


def decorators_of(method: n.FunctionDef | None) -> set[str]:
    return {last_name(part) for node in method.decorators for part in node.walk()} if method else set()


class ModuleIndex:
    def __init__(self, tree: Tree) -> None:
        summaries = []
        self.unread: dict[str, str] = {}
        """The files that could not be read or parsed, with the reason."""
        self._imports: dict[str, dict[str, str]] = {}
        for path in sorted({*discover(tree.root).paths, *filter(is_source, tree.overlay)}):
            try:
                data = tree.overlay[path] if path in tree.overlay else (tree.root / path).read_bytes()
                if data is not None:
                    summaries.append(summarise(parse_module(decode_document(path, data).text, path)))
            except (OSError, SourceError) as error:
                self.unread[path] = str(error)
        self.linked = Project(summaries, tree.root.name)
        self.modules = {path: self.linked.module(number) for path, number in self.linked.numbers.items()}

    def dotted(self, node: Node) -> str:
        """The text of a name or attribute, with its first part spelt as it was imported."""
        path = node.file.path
        if path not in self._imports:
            self._imports[path] = dict(_imported_names(self.modules[path]))
        head, dot, rest = node.text.partition(".")
        return self._imports[path].get(head, head) + dot + rest

    @cached_property
    def calls(self) -> dict[str, list[n.Call]]:
        """By the last name of what is called."""
        found = defaultdict(list)
        for module in self.modules.values():
            for call in module.find(n.Call):
                found[last_name(call.func)].append(call)
        return found

    @cached_property
    def definitions(self) -> dict[str, list[n.ClassDef | n.FunctionDef]]:
        found = defaultdict(list)
        for module in self.modules.values():
            for node in module.walk():
                if isinstance(node, n.ClassDef | n.FunctionDef):
                    found[node.label].append(node)
        return found

    def class_named(self, reference: Node) -> n.ClassDef | None:
        """The project's class that a name most likely means: the one defined nearest to it."""
        dotted = self.dotted(reference) if last_name(reference) else "torch"
        if dotted.partition(".")[0] in ("torch", "torchvision"):
            return None
        classes = [
            node
            for node in self.definitions.get(dotted.rpartition(".")[2], [])
            if isinstance(node, n.ClassDef) and not node.bases.contains(reference)
        ]
        return max(classes, key=lambda node: nearness(node, reference), default=None)

    def lineage(self, node: n.ClassDef) -> list[n.ClassDef]:
        """The class, then its bases within the project."""
        found = [node]
        for known in found:
            bases = (self.class_named(base.value) for base in known.bases.arguments if not base.label)
            found += [base for base in bases if base and base not in found]
        return found

    def method(self, node: n.ClassDef, name: str) -> n.FunctionDef | None:
        return next((known.methods[name] for known in self.lineage(node) if name in known.methods), None)

    def parameters(self, node: n.ClassDef, name: str) -> list[n.Parameter]:
        """Of a method, without `self` or `ctx`."""
        method = self.method(node, name)
        return list(method.parameters.items[1 + ("classmethod" in decorators_of(method)) :]) if method else []

    def _kind(self, node: n.ClassDef) -> Kind | None:
        bases = [self.dotted(base.value) for known in self.lineage(node) for base in known.bases.arguments]
        if any(_FUNCTION.fullmatch(base) for base in bases):
            return "function"
        return "module" if any(_MODULE.fullmatch(base) for base in bases) else None

    def target(self, key: str) -> Target | None:
        return next((target for target in self.targets if target.key == key), None)

    @cached_property
    def targets(self) -> list[Target]:
        found: list[Target] = []
        for path, module in self.modules.items():
            names: list[str] = []
            for node in module.find(n.ClassDef):
                if kind := self._kind(node):
                    found.append(Target(path, node, kind, names.count(node.label)))
                    names.append(node.label)
        return found


def nearness(node: Node, reference: Node) -> tuple[bool, int, bool, int]:
    """Higher for a node in the same file, then in a nearer folder, then for one just before the reference."""
    here, there = reference.file.path.split("/")[:-1], node.file.path.split("/")[:-1]
    shared = next((depth for depth, (a, b) in enumerate(zip(here, there)) if a != b), min(len(here), len(there)))
    same = node.file is reference.file
    return same, shared, same and node.start <= reference.start, -abs(node.start - reference.start) * same


def _imported_names(module: n.Module) -> Iterator[tuple[str, str]]:
    for node in module.walk():
        if isinstance(node, n.Import):
            yield from ((alias.bound, alias.label if alias.asname else alias.bound) for alias in node.aliases)
        elif isinstance(node, n.ImportFrom):
            for alias in node.aliases:
                if alias.label != "*":
                    yield alias.bound, f"{node.label}.{alias.label}"
                elif node.label in ("torch.nn", "torch.autograd"):
                    name = "Module" if node.label == "torch.nn" else "Function"
                    yield name, f"{node.label}.{name}"
