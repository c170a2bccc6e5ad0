"""Whether code already chooses its device, and whether the device rules have any business with it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from fixers.analysis.fallbacks import caught_by
from fixers.analysis.guesses import ABOUT_GPU, LEAVES, NOT_YET_ON_GPU, SEVERAL_GPUS
from fixers.analysis.scopes import scope_of
from fixers.analysis.version_tests import arms_of, parts, tests_of
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.lexing import LINE_START

AVAILABLE = "torch.cuda.is_available()"
COUNT = "torch.cuda.device_count"
USES_CUDA = re.compile(r"""\.cuda\(|\bcuda\.\w+Tensor|['"]cuda[:'"]""")

_COUNTED = "torch.cuda.device_count() > 0"
"""This does not start CUDA."""
_LACK_OF_GPU = {"RuntimeError", "AssertionError", "TypeError", "AttributeError", "Exception", "BaseException"}
_ANSWERS = ("is_available", "device_count", "is_cuda")
_NO_GPU = re.compile(r"not (?:\w+\.)*cuda\.is_available\(\)|(?:\w+\.)*cuda\.device_count\(\) *(?:== *0|< *1)")
_A_GPU = re.compile(r"(?:\w+\.)*cuda\.(?:is_available\(\)|device_count\(\)(?: *> *0| *>= *1)?)")
_INSISTS = re.compile(r"""(?i)(?<![.'"])cuda|\.cuda(?![(.])|cuda\.(?:is_available|device_count)|== *['"]cuda""")
_STOPS = re.compile(r"raise\b(?! \S*Skip)|(?:\w+\.)*(?:exit|quit|error)\(")
_CHANGE_DEFAULTS = {"set_default_tensor_type", "set_default_dtype", "set_default_device"}
_NEEDS_THE_DRIVER = re.compile(r"(?:import|from) (?:cupy|pynvrtc|pycuda|horovod)\b")
_BEFORE_CUDA_STARTS = re.compile(
    rf"{LINE_START}[^#\r\n]*(?:(?:environ\W|putenv)[^\r\n]*CUDA_|import[^\r\n]*multiprocessing)"
)


def is_legacy(context: Context) -> bool:
    """Whoever wrote for torch 2 had `device` to hand, and chose what they wrote."""
    return context.predates("torch-2").maybe


def is_legacy_gpu_code(context: Context) -> bool:
    return is_legacy(context) and mentions_cuda(context)


def mentions_cuda(context: Context) -> bool:
    """In its code or its strings."""

    def find() -> bool:
        project = context.facts.project
        files = (project.file(number) for number, summary in enumerate(project.summaries) if "cuda" in summary.text)
        return "cuda" in project.mentioned or any("cuda" in it.text for file in files for it in file.of(n.String))

    return context.once(mentions_cuda, find)


def changes_defaults(context: Context) -> bool:
    """Then a tensor may be on the GPU, or of another dtype, without the code saying so."""
    return bool(_CHANGE_DEFAULTS & context.facts.project.mentioned)


def picks_gpu(context: Context) -> bool:
    """Then plain `cuda` need not be `cuda:0`."""
    project = context.facts.project
    return "set_device" in project.mentioned or context.once(
        "cuda.device", lambda: any("cuda.device(" in summary.text for summary in project.summaries)
    )


def may_ask_early(path: str, offset: int, context: Context) -> bool:
    """Asking for CUDA starts it. From then on `CUDA_VISIBLE_DEVICES` is ignored, and forked children cannot use it."""

    def find() -> list[tuple[str, int, bool]]:
        return [
            (summary.path, found.start(), "multiprocessing" in found[0])
            for summary in context.facts.project.summaries
            if "CUDA_" in summary.text or "multiprocessing" in summary.text
            for found in _BEFORE_CUDA_STARTS.finditer(summary.text)
        ]

    return all(
        at < offset and not forks if where == path else all(map(context.facts.project.is_script, (path, where)))
        for where, at, forks in context.once("before cuda starts", find)
    )


def gpu_test(at: Node, context: Context) -> str:
    """Code that says whether there is a GPU, at a place that may run long before one is used."""
    return AVAILABLE if may_ask_early(at.file.path, at.start, context) else _COUNTED


def is_guarded(node: Node, context: Context | None = None) -> bool:
    """Whether a test, an early exit or a handler may already keep this code off a machine with no GPU.

    With a context, a name such as `to_gpu` guards a function only if no call of it is unguarded.
    """
    return any(_guards(node, context))


def guessed_guard(node: Node, context: Context) -> Node | None:
    """The test or definition whose mere name makes this code count as guarded, if nothing better does."""
    guards = list(_guards(node, context))
    return guards[0] if guards and not any(_asks_torch(it, context) for it in guards) else None


def _asks_torch(guard: Node, context: Context) -> bool:
    if isinstance(guard, n.FunctionDef | n.ClassDef):
        calls = context.facts.callers(guard)
        return bool(calls) and all(
            any(_asks_torch(it, context) for it in _guards(call, None) if not isinstance(it, n.Statement))
            for call in calls
        )
    read = (it for it in guard.walk() if isinstance(it, n.Name | n.Attribute))
    behind = [guard, *(origin for it in read for origin in context.facts.origins(it) if _is_a_test(origin))]
    return isinstance(guard, n.Try) or any(it.label in _ANSWERS for each in behind for it in parts(each, context.facts))


def _is_a_test(node: Node) -> bool:
    return isinstance(node, n.Call | n.Attribute | n.Compare | n.BoolOp | n.UnaryOp)


def _guards(node: Node, context: Context | None) -> Iterator[Node]:
    inner = node
    for owner in node.ancestors():
        yield from (test for test in _tests(owner, inner) if ABOUT_GPU.search(test.text))
        if isinstance(owner, n.Try) and inner is owner.body and _catches_lack(owner):
            yield owner
        named = isinstance(owner, n.FunctionDef | n.ClassDef) and ABOUT_GPU.search(owner.label)
        if named and not (context and _is_called_anywhere(owner, context)):
            yield owner
        inner = owner


def _is_called_anywhere(function: Node, context: Context) -> bool:
    return not all(map(is_guarded, context.facts.callers(function)))


def _catches_lack(attempt: n.Try) -> bool:
    handlers = (it for it in attempt.handlers if not _STOPS.match(it.body.statements[-1].text))
    caught = {name for handler in handlers for name in caught_by(handler)}
    return len(attempt.body.statements) <= 3 and bool(caught & _LACK_OF_GPU)


def _tests(owner: Node, inner: Node) -> list[Node]:
    match owner:
        case n.If() | n.IfExp() if _every_way_uses_gpu(owner):
            return []
        case n.If():
            earlier = (branch for branch in owner.branches if branch.start <= inner.start)
            return [
                it.test
                for it in earlier
                if not (NOT_YET_ON_GPU if it is inner else SEVERAL_GPUS).fullmatch(it.test.text)
            ]
        case n.IfExp():
            return [owner.test]
        case n.BoolOp():
            return [part for part in owner.children if part.end <= inner.start]
        case n.FunctionDef() | n.ClassDef():
            return list(owner.decorators)
        case n.Block():
            return [test for earlier in owner.statements if earlier.end <= inner.start for test in _exits(earlier)]
    return []


def _every_way_uses_gpu(choice: n.If | n.IfExp) -> bool:
    """Then its tests choose among GPUs, and none of them is there for the CPU."""
    arms = arms_of(choice)
    return len(arms) > len(tests_of(choice)) and all(map(_uses_gpu, arms))


def _uses_gpu(node: Node) -> bool:
    """Whichever way it runs."""
    if "cuda" not in node.text or isinstance(node, n.Try | n.FunctionDef | n.ClassDef | n.Lambda | n.BoolOp):
        return False
    if isinstance(node, n.If | n.IfExp):
        return _every_way_uses_gpu(node)
    if isinstance(node, n.Block):
        return any(map(_uses_gpu, takewhile(lambda statement: not _exits(statement), node.statements)))
    return isinstance(node, n.Call) and node.method == "cuda" or any(map(_uses_gpu, node.children))


def is_refusal(statement: Node) -> bool:
    """An `assert`, error or exit that stops the program where there is no GPU."""
    match statement:
        case n.Keyword(label="assert", children=[test, *_]):
            return bool(_A_GPU.fullmatch(test.text))
        case n.If(branches=[only]):
            return bool(_NO_GPU.fullmatch(only.test.text) and _STOPS.match(only.body.statements[-1].text))
    return False


def _exits(statement: Node) -> list[Node]:
    """The tests by which the statement may stop what follows. Most `assert`s and errors only check arguments.

    Code behind a refusal is converted with the rest, so that only the refusal stands in the way.
    """
    if is_refusal(statement):
        return []
    if isinstance(statement, n.Keyword) and statement.label == "assert":
        return [test for test in statement.children[:1] if _INSISTS.search(test.text)]
    branches = statement.branches if isinstance(statement, n.If) else ()
    if len(branches) == 1 and all(_STOPS.match(it.body.statements[-1].text) for it in branches):
        return [it.test for it in branches if _INSISTS.search(it.test.text)]
    leaving = [bool(LEAVES.match(branch.body.statements[-1].text)) for branch in branches]
    passed = [*leaving, False].index(False)  # the first branch that goes on never sees the later tests
    return [branch.test for branch in branches[: passed + 1] if any(leaving)]


def is_optional(node: Node) -> bool:
    """Whether any test in its function may skip it. `if __name__ == '__main__':` is no choice."""
    scope = scope_of(node)
    around = list(takewhile(lambda owner: owner is not scope, node.ancestors()))
    if any(isinstance(it, n.IfExp) or isinstance(it, n.Branch) and "__name__" not in it.test.text for it in around):
        return True
    return any(it.end <= node.start and scope_of(it) is scope for it in scope.find(n.Return))


def must_not_be_zero(count: Node) -> bool:
    """Whether this use of the count of GPUs divides by it, scales a batch by it, or starts that many processes."""
    match parent := count.parent:
        case n.BinOp(label="/" | "//" | "%"):
            needed = count is parent.right
        case n.BinOp(label="*") | n.AugAssign(label="*="):
            needed = "batch" in parent.text.lower()
        case _:
            needed = isinstance(parent, n.Argument) and parent.label == "nprocs"
    return needed and not is_optional(count) and not is_guarded(count)


def driver_import(at: Node) -> n.Statement | None:
    """The file's import of a package that cannot work without a GPU."""
    imports = (*at.file.of(n.Import), *at.file.of(n.ImportFrom))
    return next((it for it in imports if _NEEDS_THE_DRIVER.match(it.text) and not it.enclosing(n.Try)), None)


def is_gpu_only(node: Node, context: Context) -> bool:
    """Whether this legacy code would run on a machine with no GPU too, and could work there."""
    return (
        is_legacy(context)
        and not is_guarded(node, context)
        and not context.once(("needs the driver", node.file.path), lambda: driver_import(node) is not None)
    )
