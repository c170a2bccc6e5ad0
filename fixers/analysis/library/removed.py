"""What functions that NumPy and SciPy have removed used to return."""

from fixers.analysis.library.registry import Result, function, returns
from fixers.analysis.state import Invocation
from fixers.analysis.values import BYTE, FLOAT, FOREIGN, INT, REAL, Array

function("numpy.int")(returns(INT))
function("numpy.float")(returns(REAL))


@function("scipy.misc.imread scipy.ndimage.imread")
def _read(call: Invocation) -> Result:
    flatten, mode = call.const(1, "flatten", False), call.const(2, "mode", "")
    if flatten or mode == "F":
        return Array(FLOAT, (None, None))
    if flatten is None or mode not in ("", "RGB", "L"):
        return FOREIGN
    return Array(BYTE, {"RGB": (None, None, 3), "L": (None, None)}.get(mode))


@function("scipy.misc.imresize")
def _resize(call: Invocation) -> Result:
    given, mode = call.arg(0, "arr"), call.const(3, "mode", "")
    rank = given.rank if given else None
    return FOREIGN if mode is None else Array(FLOAT if mode == "F" else BYTE, (None,) * rank if rank else None)
