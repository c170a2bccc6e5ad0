"""What is kept of a file once its tree is dropped, and the project that links such summaries."""

import marshal
import zlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from fixers.syntax import nodes as n
from fixers.syntax.base import SITE_BITS, File, Node
from fixers.syntax.targets import is_stored

_KINDS = sorted((kind for kind in vars(n).values() if isinstance(kind, type) and issubclass(kind, Node)), key=str)
_NUMBER_OF = {kind: number for number, kind in enumerate(_KINDS)}

MAX_LIVE_NODES = 250_000
"""About 50 MB. Beyond it, the files used longest ago are dropped and unpacked again when needed."""


@dataclass(frozen=True)
class Summary:
    """Plain data, of about the size of the source, which can be pickled to a cache or from a worker."""

    path: str
    text: str
    packed: bytes
    mentioned: frozenset[str]
    """Every name and attribute that the file reads."""
    members: frozenset[str]
    """The methods that its classes define, and the attributes that they set on `self`."""


def summarise(module: n.Module) -> Summary:
    file = module.file
    rows, mentioned, members = [], set(), set()
    for node in file.nodes:
        kind, parent = type(node), node.parent
        below = [child.site & (1 << SITE_BITS) - 1 for child in node.children]
        rows.append((_NUMBER_OF[kind], node.label, below, node.start, node.end, node.outer_start, node.outer_end))
        if kind is n.Attribute and node.children[0].label == "self" and is_stored(node):
            members.add(node.label)
        elif kind is n.Attribute or (kind is n.Name and type(parent) not in (n.FunctionDef, n.ClassDef)):
            mentioned.add(node.label)
        elif isinstance(node, n.ClassDef):
            members.update(node.methods)
    packed = zlib.compress(marshal.dumps(rows), 1)
    return Summary(file.path, file.text, packed, frozenset(mentioned), frozenset(members))


def _unpack(summary: Summary, number: int) -> File:
    file = File(summary.path, summary.text, number)
    nodes = file.nodes
    for kind, label, below, start, end, outer_start, outer_end in marshal.loads(zlib.decompress(summary.packed)):
        node = _KINDS[kind](file, label, [nodes[i] for i in below] if below else (), start, end)
        node.outer_start, node.outer_end = outer_start, outer_end
    return file


class Project:
    """Every file's summary, with the typed view of each on demand."""

    def __init__(self, summaries: Sequence[Summary], package: str = "") -> None:
        self.summaries = summaries
        self.package = package
        """The root folder's name, by which its own files may import it."""
        self.numbers = {summary.path: number for number, summary in enumerate(summaries)}
        self.mentioned = frozenset().union(*(summary.mentioned for summary in summaries))
        self.members = frozenset().union(*(summary.members for summary in summaries))
        self._live: OrderedDict[int, File] = OrderedDict()

    def file(self, number: int) -> File:
        if number not in self._live:
            self._live[number] = _unpack(self.summaries[number], number)
        self._live.move_to_end(number)
        return self._live[number]

    def module(self, number: int) -> n.Module:
        module = self.file(number).nodes[-1]
        assert isinstance(module, n.Module)
        return module

    def node(self, site: int) -> Node:
        return self.file(site >> SITE_BITS).nodes[site & (1 << SITE_BITS) - 1]

    def trim(self) -> None:
        """Drop views over the budget. Call it only while nobody holds a node."""
        live = sum(len(file.nodes) for file in self._live.values())
        while live > MAX_LIVE_NODES and len(self._live) > 1:
            live -= len(self._live.popitem(last=False)[1].nodes)
