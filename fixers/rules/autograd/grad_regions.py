"""Which statements of a function computed on volatile values, and which must go on building a graph."""

from collections.abc import Iterator, Sequence
from enum import Flag, auto

from fixers.analysis.library.tensors import any_of, requires_grad
from fixers.analysis.scopes import own_nodes
from fixers.analysis.values import Function, Instance, Object, Unknown, Value
from fixers.context import Context
from fixers.rules.autograd.variable import VARIABLE
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_NO_PARAMETERS = ("Loss", "Softmax", "Sigmoid", "Tanh", "ReLU", "Dropout")


class Work(Flag):
    NONE = 0
    VOLATILE = auto()
    """It built no graph, and today would."""
    SOMETIMES = auto()
    """The same, on some runs."""
    GRAPH = auto()
    """It builds a graph that may be needed."""
    BACKWARD = auto()
    """It needs gradients to be on: it differentiates, or it yields to code that may."""


class Regions:
    def __init__(self, context: Context) -> None:
        self._context, self._facts = context, context.facts
        self._differentiating: dict[int, bool] = context.once("differentiating functions", dict)

    def work(self, statement: Node) -> Work:
        """Of the statement with all that it holds."""
        found = Work.NONE
        for node in own_nodes(statement) if not isinstance(statement, n.FunctionDef | n.ClassDef) else ():
            if isinstance(node, n.Yield) or (isinstance(node, n.Call) and self._differentiates(node)):
                found |= Work.BACKWARD
            if isinstance(node, n.Call | n.BinOp | n.AugAssign):
                found |= self._work_of(node)
        computes = isinstance(statement, n.Call | n.BinOp | n.AugAssign)
        return found | (self._work_of(statement) if computes else Work.NONE)

    def cuts_off(self, statement: Node) -> bool:
        """Whether the statement takes `.data` of all that it computes from volatile values, so that nothing leaks."""
        return all(
            any(isinstance(outer, n.Attribute) and outer.label == "data" for outer in node.ancestors())
            for node in (statement, *own_nodes(statement))
            if isinstance(node, n.Call | n.BinOp | n.AugAssign) and self._work_of(node) & Work.VOLATILE
        )

    def runs(self, statements: Sequence[Node], wanted: Work) -> Iterator[Sequence[Node]]:
        """Stretches that hold all the `wanted` work, and nothing that needs gradients unless one statement has both."""
        run: list[Node] = []
        last = 0
        for statement in statements:
            work = self.work(statement)
            blocks = [
                node
                for node in own_nodes(statement)
                if isinstance(node, n.Block) and node.enclosing(n.Statement) is statement
            ]
            needs_gradients = bool(work & (Work.GRAPH | Work.BACKWARD))
            if needs_gradients or (blocks and work & wanted and self._better_inside(statement, blocks, wanted)):
                yield from [run[:last]] if last else []
                run, last = [], 0
                if work & wanted and (not blocks or self._header(statement, blocks) & wanted):
                    yield [statement]
                elif work & wanted:
                    yield from (inner for block in blocks for inner in self.runs(block.statements, wanted))
            elif run or work & wanted:
                run.append(statement)
                last = len(run) if work & wanted else last
        yield from [run[:last]] if last else []

    def _header(self, statement: Node, blocks: Sequence[Node]) -> Work:
        found = Work.NONE
        for node in own_nodes(statement):
            if isinstance(node, n.Call | n.BinOp) and not any(
                block.start <= node.start < block.end for block in blocks
            ):
                found |= self._work_of(node)
        return found

    def _better_inside(self, statement: Node, blocks: Sequence[Node], wanted: Work) -> bool:
        """Indenting one line beats indenting a loop, and a flag may be set inside the loop."""
        if any(block.label == "inline" for block in blocks):
            return False
        inner = [each for block in blocks for each in block.children if self.work(each) & wanted]
        return len(inner) == 1 or wanted is Work.SOMETIMES

    def _operands(self, node: Node) -> list[Value]:
        if not isinstance(node, n.Call):
            return [self._facts.value(child) for child in node.children]
        values = [self._facts.value(argument.value) for argument in node.arguments]
        values += [self._facts.elements(value) for value in values if not value.tensors and not value.unknown]
        return [*values, self._facts.value(node.receiver)] if node.receiver else values

    def _has_parameters(self, call: Node) -> bool:
        """Whether it calls a model, or something that may be or hold one."""
        if (
            not isinstance(call, n.Call)
            or self._context.tensor_call(call)
            and self._facts.value(call).tensors
            and call.method
        ):
            return isinstance(call, n.Call) and self._facts.is_a(call.func, "torch.nn.")
        callee = self._facts.value(call.func)
        layers = [each for each in callee.of(Object) if not any(word in each.name for word in _NO_PARAMETERS)]
        if any(type(atom) in (Function, Instance) for atom in callee.atoms):
            return any(self._builds_inside(each) for each in self._facts.callees(call)) or not self._facts.callees(call)
        method_of_data = (
            call.receiver is not None and not self._facts.value(call.receiver).unknown and call.method != "forward"
        )
        return bool(layers) or (bool(callee.of(Unknown)) and not method_of_data)

    def _builds_inside(self, function: Node) -> bool:
        values = (self._facts.value(node) for node in function.walk() if isinstance(node, n.Call | n.BinOp))
        return any(value.volatile is not False and requires_grad(value) is not False for value in values)

    def _work_of(self, node: Node) -> Work:
        if isinstance(node, n.Call) and self._context.name(node.func) == VARIABLE:
            return Work.NONE
        operands, result = self._operands(node), self._facts.value(node)
        volatile = any_of(value.volatile for value in operands)
        if volatile is not False:
            joins_graph = any(value.volatile is False and value.tensors and requires_grad(value) for value in operands)
            if joins_graph or self._has_parameters(node):
                return Work.VOLATILE if volatile else Work.SOMETIMES
            return Work.NONE
        tracked = requires_grad(result)
        builds = tracked or (
            tracked is None and any(value.tensors and value.common("variable") for value in (result, *operands))
        )
        return Work.GRAPH if builds and result.volatile is False and not self._absorbed(node) else Work.NONE

    def _absorbed(self, node: Node) -> bool:
        """Whether the statement goes on to make it volatile or to cut it off."""
        for outer in node.ancestors():
            if isinstance(outer, n.Statement):
                return False
            if isinstance(outer, n.Attribute) and outer.label in ("data", "detach"):
                return True
            if isinstance(outer, n.Call | n.BinOp) and self._facts.value(outer).volatile is not False:
                return True
        return False

    def _differentiates(self, call: n.Call) -> bool:
        if call.method == "backward" or self._context.name(call.func) == "torch.autograd.grad":
            return True
        for function in self._facts.callees(call):
            if function.site not in self._differentiating:
                self._differentiating[function.site] = False
                self._differentiating[function.site] = any(map(self._differentiates, function.find(n.Call)))
            if self._differentiating[function.site]:
                return True
        return False
