"""A lab's own two rules: a Bowler query, and a rule that uses the analysis.

Try them:  torch-migrate preview examples/custom_rules/project --rules examples/custom_rules/rules.py
"""

from bowler import Query

from migrate.api import Context, Outcome, Rule, fixed, nodes, todo

# A query matches by spelling. It is named after its variable: `rename-to-np`.
rename_to_np = Query().select_function("to_np").rename("to_numpy")
rename_to_np.__doc__ = "Rename `to_np` to `to_numpy`."


class MatmulOperator(Rule):
    """Write `torch.mm(a, b)` as `a @ b`.

    It is our house style, and reads like the formula.
    """

    name = "matmul-operator"
    calls = ("torch.mm",)  # however it was imported

    def transform(self, call: nodes.Call, context: Context) -> Outcome:
        a, b = call.arg(0, "input"), call.arg(1, "mat2")
        if a is None or b is None or len(call.arguments) > 2:
            return todo("`@` takes just two matrices. Assign its result instead of passing `out`.")
        edit = context.edit.replace(call, "$a @ $b", a=a, b=b)
        if context.value(a).is_tensor and context.value(b).is_tensor:
            return fixed("Use the operator.", edit)
        return todo("Use `@` if both are tensors.", edit)  # --unsafe makes this edit
