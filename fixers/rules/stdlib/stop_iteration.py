from fixers.analysis.scopes import bindings
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class GeneratorStop(Rule):
    """End a generator with `return`, not by raising `StopIteration`.

    The exception used to end the generator quietly, and now becomes a `RuntimeError`.
    """

    name = "generator-stop"
    labels = ((n.Keyword, "raise"),)
    before = "def batches():\n    yield first\n    raise StopIteration\nloader = batches()"
    after = "def batches():\n    yield first\n    return\nloader = batches()"

    def transform(self, statement: n.Keyword, context: Context) -> Outcome:
        raised = statement.children[0] if len(statement.children) == 1 else None
        function = statement.enclosing(n.FunctionDef)
        if raised is None or function is None:
            return None
        if context.name(raised.func if isinstance(raised, n.Call) else raised) != "builtins.StopIteration":
            return None
        tries = (each for each in statement.ancestors() if isinstance(each, n.Try) and function.contains(each))
        if any(each.handlers and each.body.contains(statement) for each in tries) or not bindings(function).generator:
            return None
        return fixed(
            "StopIteration in a generator is an error.",
            context.edit.splice(statement, statement.start, statement.end, "return"),
        )
