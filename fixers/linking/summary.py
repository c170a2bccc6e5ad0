"""What is kept of a file once its tree is dropped, and the project that links such summaries."""

import marshal
import re
import sys
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from fixers.releases.clues import Clue
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.targets import is_stored

_KINDS = sorted((kind for kind in vars(n).values() if isinstance(kind, type) and issubclass(kind, Node)), key=str)
_NUMBER_OF = {kind: number for number, kind in enumerate(_KINDS)}
_OFFSETS: list[int] = []
"""Each number once, for all nodes to share: two of their own would be a quarter of a node's size."""

MAX_LIVE_NODES = 400_000
"""About 100 MB: what `Project.trim` keeps."""


class Summary(NamedTuple):
    """Plain data, of about the size of the source, which can be pickled to a cache or from a worker."""

    path: str
    text: str
    packed: bytes
    node_count: int
    mentioned: frozenset[str]
    """Every name and attribute that the file reads."""
    members: frozenset[str]
    """The methods that its classes define, and the attributes that they set on `self`."""
    imports: frozenset[str]
    """Dotted names. One that ends in `?` is the known start of a computed name; `.?` may be any module nearby."""
    clues: Sequence[Clue]

    def uses(self, package: str) -> bool:
        """Whether the file imports the package, or reads its name from a star import."""
        return package in self.mentioned or any(name.partition(".")[0] == package for name in self.imports)


def summarise(module: n.Module, clues: Sequence[Clue] = ()) -> Summary:
    file = module.file
    mentioned: set[str] = set()
    members: set[str] = set()
    for node in file.of(n.Attribute):
        (members if node.children[0].label == "self" and is_stored(node) else mentioned).add(node.label)
    mentioned.update(name.label for name in file.of(n.Name) if type(name.parent) not in (n.FunctionDef, n.ClassDef))
    members.update(name for definition in file.of(n.ClassDef) for name in definition.methods)
    names = frozenset(mentioned), frozenset(members), frozenset(_imports(file))
    return Summary(file.path, file.text, _pack(file), len(file.nodes), *names, clues)


def _imports(file: File) -> Iterator[str]:
    yield from (alias.label for statement in file.of(n.Import) for alias in statement.aliases)
    for statement in file.of(n.ImportFrom):
        dot = "" if statement.label.endswith(".") else "."
        yield from (f"{statement.label}{dot}{alias.label}" for alias in statement.aliases)
    for call in file.of(n.Call):
        if call.children[0].label in ("import_module", "__import__") and call.args:
            starts = (re.match(r"""\w*['"]([\w.]+)""", string.text) for string in call.args[0].find(n.String))
            yield from [f"{start[1]}?" for start in starts if start] or [".?"]


def _pack(file: File) -> bytes:
    nodes = file.nodes
    columns = (
        bytes([_NUMBER_OF[type(node)] for node in nodes]),
        [sys.intern(node.label) for node in nodes],
        [len(node.children) for node in nodes],
        [node.start for node in nodes],
        [node.end for node in nodes],
        [child.site for node in nodes for child in node.children],
        [(node.site, node.outer_start, node.outer_end) for node in nodes if node.outer_start != node.start],
    )
    return zlib.compress(marshal.dumps(columns), 1)


def _unpack(summary: Summary, number: int, first: int) -> File:
    file = File(summary.path, summary.text, number)
    nodes = file.nodes
    *columns, below, parenthesised = marshal.loads(zlib.decompress(summary.packed))
    _OFFSETS.extend(range(len(_OFFSETS), len(summary.text) + 3))
    offsets, new, waiting = _OFFSETS, object.__new__, map(nodes.__getitem__, below)
    for site, (kind, label, count, start, end) in enumerate(zip(*columns), first):
        node = new(_KINDS[kind])
        node.file, node.label, node.site = file, label, site
        node.start = node.outer_start = offsets[start]
        node.end = node.outer_end = offsets[end]
        node.parent = None
        node.children = children = tuple(islice(waiting, count)) if count else ()
        for child in children:
            child.parent = node
        nodes.append(node)
    for index, start, end in parenthesised:
        nodes[index].outer_start, nodes[index].outer_end = start, end
    return file


class Project:
    """Every file's summary, with the typed view of each on demand."""

    def __init__(self, summaries: Sequence[Summary], place: str = "") -> None:
        self.summaries = summaries
        self.place = place
        """The folders from the project's top to the root, which paths start from. Those outside it start with `../`."""
        self.package = place.rpartition("/")[2]
        """The root folder's name, by which its own files may import it."""
        self.numbers = {summary.path: number for number, summary in enumerate(summaries)}
        self.size = sum(len(summary.text) for summary in summaries)
        self._firsts = list(accumulate((summary.node_count for summary in summaries), initial=0))
        """Each file's first site. Sites that agreed in their low bits would collide in every dict and set."""
        self._live: dict[int, File] = {}
        self._live_nodes = 0

    @cached_property
    def mentioned(self) -> frozenset[str]:
        return frozenset().union(*(summary.mentioned for summary in self.summaries))

    @cached_property
    def members(self) -> frozenset[str]:
        return frozenset().union(*(summary.members for summary in self.summaries))

    def text(self, path: str) -> str:
        return self.summaries[self.numbers[path]].text

    @cached_property
    def _imported_words(self) -> frozenset[str]:
        names = {name for summary in self.summaries for name in summary.imports}
        return frozenset({"__init__"}.union(*(name.rstrip("?").split(".") for name in names)))

    def is_script(self, path: str) -> bool:
        """No import in the project names it, so it never runs in one process with another such file."""
        return PurePosixPath(path).stem not in self._imported_words

    def file(self, number: int) -> File:
        if number not in self._live:
            self._live[number] = _unpack(self.summaries[number], number, self._firsts[number])
            self._live_nodes += len(self._live[number].nodes)
        return self._live[number]

    def module(self, number: int) -> n.Module:
        module = self.file(number).nodes[-1]
        assert isinstance(module, n.Module)
        return module

    def number_at(self, site: int) -> int:
        return bisect_right(self._firsts, site) - 1

    def node(self, site: int) -> Node:
        number = self.number_at(site)
        return (self._live.get(number) or self.file(number)).nodes[site - self._firsts[number]]

    def close(self) -> None:
        """Free the views at once. Nodes that somebody still holds are of no more use."""
        while self._live:
            self._live.popitem()[1].close()
        self._live_nodes = 0

    def trim(self) -> None:
        """Drop the oldest views over the budget. Call it only while nobody holds a node.

        It suits work that goes file by file. The analysis jumps between files, and would unpack them over and over.
        """
        while self._live_nodes > MAX_LIVE_NODES and len(self._live) > 1:
            self._live_nodes -= len(self._live.pop(next(iter(self._live))).nodes)
