from fixers.analysis.scopes import bindings, own_nodes, scope_of
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class LeakedVariable(Python2Rule):
    """Write a list comprehension as a loop where the code relies on its sharing the scope around it.

    In Python 2 its variable lived on afterwards, and in a class body it could read the class's other names.
    """

    name = "leaked-variable"
    labels = ((n.Comprehension, "list"),)
    before = "sizes = [2 * width for width in widths]\nlast = width"
    after = "sizes = []\nfor width in widths:\n    sizes.append(2 * width)\nlast = width"

    def transform(self, node: n.Comprehension, context: Context) -> Outcome:
        if not context.python2 or node.enclosing(n.Comprehension):
            return None
        scope = scope_of(node)
        own = {name.label for clause in node.clauses for name in clause.target.find(n.Name)}
        shared = [name for name in sorted(own) if _read_afterwards(name, node, scope)]
        if isinstance(scope, n.ClassDef):
            inside = {name.label for name in node.find(n.Name) if not node.clauses[0].iterable.contains(name)}
            shared += sorted(inside - own & bindings(scope).names)
        if not shared:
            return None
        message = f"Python 2 shared {shared[0]} between this comprehension and the code around it."
        loop = _as_loop(node, context)
        return fixed(message, loop) if loop else todo(f"{message} Write it as a loop, or rename the variable.")


def _read_afterwards(name: str, comprehension: Node, scope: Node) -> bool:
    for node in own_nodes(scope):
        if type(node) is not n.Name or node.label != name or node.start < comprehension.end:
            continue
        binders = (
            clause.target for each in node.ancestors() if isinstance(each, n.Comprehension) for clause in each.clauses
        )
        if any(bound.label == name for target in binders for bound in target.find(n.Name)) or _excludes(
            comprehension, node
        ):
            continue
        if not is_stored(node) or isinstance(node.parent, n.AugAssign):
            return True
        statement = node.enclosing(n.Assign)
        return statement is not None and any(_is_free_read(each, name) for each in statement.value.find(n.Name))
    return False


def _is_free_read(node: Node, name: str) -> bool:
    return node.label == name and node.enclosing(n.Comprehension, n.Lambda) is None


def _excludes(first: Node, second: Node) -> bool:
    """Whether the second cannot follow the first: it lies in another branch, or beyond a return."""
    branches = [each for each in first.ancestors() if isinstance(each, n.Branch) and each.body.contains(first)]
    other_branch = any(each.parent and each.parent.contains(second) and not each.contains(second) for each in branches)
    returned = first.enclosing(n.Return)
    return other_branch or (returned is not None and not returned.contains(second))


def _may_read(call: Node, target: Node, context: Context) -> bool:
    """A function that runs meanwhile would see the list half built."""
    return any(each.label == target.label for function in context.facts.callees(call) for each in function.walk())


def _as_loop(node: n.Comprehension, context: Context) -> Edit | None:
    statement = node.parent
    if not isinstance(statement, n.Assign) or len(statement.targets) != 1:
        return None
    target, file = statement.targets[0], node.file
    alone = not file.text[file.line_start(statement.start) : statement.start].strip()
    if (
        not alone
        or not isinstance(target, n.Name | n.Attribute)
        or any(each.text == target.text or _may_read(each, target, context) for each in node.walk())
    ):
        return None
    headers, fillers = [], {"target": target, "element": node.element}
    for i, clause in enumerate(node.clauses):
        headers += [f"for $t{i} in $i{i}:", *(f"if $c{i}_{j}:" for j in range(len(clause.conditions)))]
        fillers |= {f"t{i}": clause.target, f"i{i}": clause.iterable}
        fillers |= {f"c{i}_{j}": condition for j, condition in enumerate(clause.conditions)}
    lines = ["    " * depth + line for depth, line in enumerate([*headers, "$target.append($element)"])]
    return context.edit.replace(statement, "\n".join(["$target = []", *lines]), **fillers)
