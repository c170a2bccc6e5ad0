"""What loading a graph would need: which names torch's safe loader refuses, and which calls nobody has vouched for."""

import re
import sys
from typing import Any

from migrate.checkpoints.formats import Checkpoint
from migrate.checkpoints.graph import Global, Made, walk

_SAFE = re.compile(
    r"collections\.(OrderedDict|Counter)|_codecs\.encode|builtins\.(bytearray|set|complex)"
    r"|torch\.(Size|Tensor|device|nn\.parameter\.Parameter|serialization\._get_layout|_tensor\._rebuild_from_type_v2)"
    r"|torch\.((cuda\.)?(sparse\.)?[A-Z]\w+(Tensor|Storage)|storage\.(Un)?[tT]ypedStorage|per_(tensor|channel)_\w+)"
    r"|torch\.(bool|(b?float|q?u?int|complex|bits)\d\w*)"
    r"|torch\._utils\._rebuild_(parameter(_with_state)?|q?tensor(_v[23])?|(sparse|nested)_tensor"
    r"|meta_tensor_no_storage|wrapper_subclass|device_tensor_from_(numpy|cpu_tensor))"
)
_PLAIN = re.compile(
    r"builtins\.(bool|int|float|str|bytes|list|tuple|dict|frozenset|range|slice|object)"
    r"|collections\.(defaultdict|deque)|argparse\.Namespace|types\.SimpleNamespace|copyreg\._reconstructor"
    r"|pathlib\.(_local\.)?\w*Path|datetime\.(date|time|datetime|timedelta|timezone)|decimal\.Decimal|fractions\.Fraction"
    r"|functools\.partial|random\.Random|uuid\.UUID|typing\.Any"
    r"|numpy\.(dtype|ndarray|_?core\.(multiarray\.(scalar|_reconstruct)|numeric\._frombuffer))"
    r"|numpy\.random\.(_pickle\.)?__\w+_ctor|torch\.(_?tensor\._rebuild_from_type|autograd\.variable\.Variable)"
)
_OPCODES = re.compile(
    r"PROTO|STOP|GLOBAL|NEWOBJ|REDUCE|BUILD|APPENDS?|SETITEMS?|MARK|TUPLE[123]?|NONE|NEWTRUE|NEWFALSE|EMPTY_\w+"
    r"|BININT[12]?|BINFLOAT|LONG1|BINUNICODE|SHORT_BINSTRING|BINPERSID|(LONG_)?BIN(GET|PUT)"
)
_NUMBERS = {"b": "Bool", "i": "Int", "u": "UInt", "f": "Float"}


def refused(root: Any) -> tuple[str, ...]:
    """The classes and functions that `safe_globals` would have to list."""
    found = set()
    for node in walk(root):
        if type(node) is Global and not _SAFE.fullmatch(str(node)):
            found.add(str(node))
        elif type(node) is Made and node.name == "numpy.dtype":
            found.add(_dtype_class(node))
    return tuple(sorted(found))


def _dtype_class(dtype: Made) -> str:
    code = dtype.args[0] if dtype.args and isinstance(dtype.args[0], str) else ""
    if not re.fullmatch(r"b1|[iuf][1248]", code):
        return "another dtype of NumPy"
    return f"numpy.dtypes.{_NUMBERS[code[0]]}{8 * int(code[1]) if code != 'b1' else ''}DType"


def can_be_listed(root: Any) -> bool:
    """Whether that list would do. The safe loader fills only its own few kinds of container."""
    return not any(
        node.items or (node.entries and node.name not in ("collections.OrderedDict", "collections.Counter"))
        for node in walk(root)
        if type(node) is Made
    )


def obstacle(checkpoint: Checkpoint) -> str:
    """Why the safe loader cannot read the file as it is, whatever is listed."""
    if checkpoint.format == "tar":
        return "is in the tar format of the first releases"
    if not all(map(_OPCODES.fullmatch, checkpoint.opcodes)) or checkpoint.protocol != 2:
        python2 = "SHORT_BINSTRING" in checkpoint.opcodes
        return "was pickled by Python 2" if python2 else "uses pickle opcodes that the safe loader lacks"
    return ""


def unvouched(root: Any) -> tuple[str, ...]:
    """What a load would call, or take from the standard library, beyond plain data."""
    found = set()
    for node in walk(root):
        if type(node) is Made and not node.new:
            found.add(node.maker)
            if "_rebuild_from_type" in node.name:
                found.update(part for part in node.args[:1] if type(part) is Global)
        elif type(node) is Global and node.module.partition(".")[0] in sys.stdlib_module_names - {"__main__"}:
            found.add(node)
    return tuple(sorted(name for name in map(str, found) if not (_SAFE.fullmatch(name) or _PLAIN.fullmatch(name))))
