import re

from fixers.analysis.guesses import ABOUT_GPU
from fixers.analysis.version_tests import arms_of, tests_of
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.devices.guards import USES_CUDA, gpu_test, is_gpu_only, is_guarded
from fixers.queries.devices.places import named_gpu
from fixers.queries.uses import call_of, mentioning
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_ASKS = re.compile(r"is_available|device_count")
_IMPLIED = {"store_true": "False", "store_false": "True"}


class CudaOption(Rule):
    """Let a command-line option default to the GPU only where there is one.

    The program then starts anywhere without further options. With a GPU, or with the option given, nothing changes.
    """

    name = "cuda-option"
    methods = ("add_argument",)
    example_era = ((1, 4), (3, 6))
    before = "parser.add_argument('--device', default='cuda')\nnet.to(parser.parse_args().device)"
    after = before.replace("'cuda'", "'cuda' if torch.cuda.is_available() else 'cpu'")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = _destination(call, context)
        if not (ABOUT_GPU.search(name) or name.endswith(("device", "backend"))) or not is_gpu_only(call, context):
            return None
        named = (it for it in mentioning(name, context) if isinstance(it, n.Attribute))
        places = [it for it in named if not call_of(it) and not context.name(it)]
        if any(is_stored(it) and (is_guarded(it) or _asks(it)) for it in places):
            return None
        reads = [it for it in places if not is_stored(it) and not _asks(it) and not is_guarded(_choice_by(it) or it)]
        edit = reads and (_text_default(call, name, context) or _flag_default(call, reads, context))
        return fixed("Default to the GPU if there is one.", edit) if edit else None


def _destination(call: n.Call, context: Context) -> str:
    given = [call.arg(None, "dest")] if call.argument(None, "dest") else call.args
    flags = [flag for it in given if it and isinstance(flag := context.value(it).const, str)]
    return min(flags, key=lambda flag: not flag.startswith("--"), default="").lstrip("-").replace("-", "_")


def _asks(place: Node) -> bool:
    """Whether the expression or assignment around it looks for a GPU itself."""
    while place.parent and not isinstance(place, n.Statement) and not _is_test_of_block(place):
        place = place.parent
    return bool(_ASKS.search(place.text))


def _is_test_of_block(node: Node) -> bool:
    return isinstance(node.parent, n.Branch) and node is node.parent.test


def _text_default(call: n.Call, name: str, context: Context) -> Edit | None:
    default, choices = call.arg(None, "default"), call.arg(None, "choices")
    if not isinstance(default, n.String):
        return None
    nccl = default.value == "nccl" and "init_process_group" in context.facts.project.mentioned
    other = "gloo" if nccl else "cpu" if name.endswith("device") and named_gpu(default) is default else None
    if not other or (choices and other not in choices.text):
        return None
    return context.edit.wrap(default, f"$it if {gpu_test(call, context)} else '{other}'")


def _flag_default(call: n.Call, reads: list[n.Attribute], context: Context) -> Edit | None:
    default, action = call.arg(None, "default"), call.arg(None, "action")
    value = default.text if default else _IMPLIED.get(action.text[1:-1]) if action else None
    if call.starred or {*map(_value_for_gpu, reads)} - {None} != {value}:
        return None
    test = "not " * (value == "False") + gpu_test(call, context)
    return context.edit.replace(default, test) if default else context.edit.add_argument(call, f"default={test}")


def _choice_by(read: Node) -> n.If | n.IfExp | None:
    """The choice whose first test is the flag, or its negation."""
    test = read.parent if read.parent and read.parent.label == "not" else read
    choice = test.enclosing(n.If, n.IfExp)
    return choice if isinstance(choice, n.If | n.IfExp) and tests_of(choice)[0] is test else None


def _value_for_gpu(read: Node) -> str | None:
    """`True` or `False`, if the code here uses the GPU with that value of the flag alone."""
    if not (choice := _choice_by(read)):
        return None
    first, *others = (bool(USES_CUDA.search(arm.text)) for arm in arms_of(choice))
    return None if first == any(others) else str(first == (tests_of(choice)[0] is read))
