"""Whether code already chooses its device, and whether the device rules have any business with it."""

import re

from fixers.analysis.guesses import ABOUT_GPU, LEAVES
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.lexing import LINE_START

AVAILABLE = "torch.cuda.is_available()"

_CHANGE_DEFAULTS = {"set_default_tensor_type", "set_default_dtype", "set_default_device"}
_NEEDS_THE_DRIVER = re.compile(rf"{LINE_START}\s*(?:import|from) (?:cupy|pynvrtc|apex|horovod)|['\"]nccl['\"]")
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


def is_guarded(node: Node) -> bool:
    """Whether a test, an early exit or a handler may already keep this code off a machine with no GPU."""
    inner = node
    for owner in node.ancestors():
        if any(ABOUT_GPU.search(test.text) for test in _tests(owner, inner)):
            return True
        if isinstance(owner, n.Try) and inner is owner.body and owner.handlers and len(inner.children) <= 3:
            return True
        inner = owner
    return False


def _tests(owner: Node, inner: Node) -> list[Node]:
    match owner:
        case n.If():
            return [branch.test for branch in owner.branches if branch.start <= inner.start]
        case n.IfExp():
            return [owner.test]
        case n.BoolOp():
            return [part for part in owner.children if part.end <= inner.start]
        case n.FunctionDef() | n.ClassDef():
            return [owner.name, *owner.decorators]
        case n.Block():
            return [test for earlier in owner.statements if earlier.end <= inner.start for test in _exits(earlier)]
    return []


def _exits(statement: Node) -> list[Node]:
    if isinstance(statement, n.Keyword) and statement.label == "assert":
        return [statement.children[0]]
    branches = statement.branches if isinstance(statement, n.If) else ()
    leaves = any(LEAVES.match(branch.body.statements[-1].text) for branch in branches)
    return [branch.test for branch in branches if leaves]


def is_gpu_only(node: Node, context: Context) -> bool:
    """Whether this legacy code would run on a machine with no GPU too, and could work there."""
    path, text = node.file.path, node.file.text
    return (
        is_legacy(context)
        and not is_guarded(node)
        and not context.once(("needs the driver", path), lambda: bool(_NEEDS_THE_DRIVER.search(text)))
    )
