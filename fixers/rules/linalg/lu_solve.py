from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_NAMES = ("btrisolve", "lu_solve")


class LuSolve(Rule):
    """Move `btrisolve` and `lu_solve` to `torch.linalg.lu_solve`.

    The right-hand side now comes last, and must be a matrix where `btrisolve` took a batch of vectors.
    """

    name = "lu-solve"
    calls = tuple(f"torch.{name}" for name in _NAMES)
    methods = _NAMES
    example_era = ((1, 4), (3, 7))
    before = "x = torch.lu_solve(b, *factors)"
    after = "x = torch.linalg.lu_solve(*factors, b)"

    def transform(self, call: Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation:
            return None
        right, factors = operation.subject, call.arguments[operation.skip :]
        if not factors or any(each.label not in ("", "*") for each in factors):
            return todo("Use torch.linalg.lu_solve(LU, pivots, B).")
        took_vectors = operation.op == "btrisolve" or context.predates("lu-solve-columns").surely
        rank = context.value(right).rank if took_vectors else 3
        template = "torch.linalg.lu_solve($factors, $b)"
        if rank == 2:
            template = "torch.linalg.lu_solve($factors, $b.unsqueeze(-1)).squeeze(-1)"
        elif rank is None and can_repeat(right, context, Cost.COMPUTATION):
            template = "torch.linalg.lu_solve($factors, torch.atleast_3d($b)).reshape_as($b)"
        edit = context.edit.replace(call, template, factors=factors, b=right)
        if rank is None and not can_repeat(right, context, Cost.COMPUTATION):
            return todo("If the right-hand side is a batch of vectors, it needs unsqueeze(-1).", edit)
        return fixed("The right-hand side now comes last.", edit)
