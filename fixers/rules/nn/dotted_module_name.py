import re

from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.saved_files.layer_names import FIELD, REGISTERS, names_in_sequential
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DOT = re.compile(rf"({FIELD})|\.")
"""A dot, or a format field, whose own dots stay."""


class DottedModuleName(Rule):
    """Take the dots out of the names of submodules.

    Names such as `norm.1`, from early DenseNet code, now raise. The keys of checkpoints change with them.
    """

    name = "dotted-module-name"
    methods = REGISTERS
    calls = ("torch.nn.Sequential",)
    before = "block.add_module('norm.1', nn.BatchNorm2d(8))"
    after = "block.add_module('norm_1', nn.BatchNorm2d(8))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if context.name(call.func) == "torch.nn.Sequential":
            names = names_in_sequential(call)
        else:
            names = (
                call.args[:1] if call.receiver and not context.facts.defines(call.receiver, call.method or "") else []
            )
        renamed = {it: _DOT.sub(lambda found: found[1] or "_", it.text) for name in names for it in _literals(name)}
        edits = [context.edit.splice(it, it.start, it.end, text) for it, text in renamed.items() if text != it.text]
        if not edits:
            return None
        loads = (
            context.facts.project.mentioned & {"load_url", "load"}
            and "load_state_dict" in context.facts.project.mentioned
            and not any(file.stale for file in context.saved)  # their loads get the to-do
        )
        advice = "Checkpoints saved under the old names need their keys renamed: torch-migrate convert FILE -o OUT."
        return [fixed("A module's name may not hold a dot.", edits), todo(advice) if loads else note(advice)]


def _literals(name: Node) -> list[Node]:
    match name:
        case n.String():
            return [name]
        case n.BinOp():
            return _literals(name.left) + (_literals(name.right) if name.label == "+" else [])
        case n.Call(method="format", receiver=n.String() as text):
            return [text]
    return []
