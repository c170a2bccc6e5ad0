from fixers.bases.old_call import OldCall, OldCallRule
from fixers.edits.model import Code
from fixers.findings import fixed, todo
from fixers.queries.origins import readers
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TRIANGULAR = "B|b|input A upper transpose unitriangular"
_TOOK_VECTORS = ("gesv", "gels", "lstsq", "trtrs", "potrs")


class Solvers(OldCallRule):
    """Move the old solvers to `torch.linalg`.

    The matrix now comes first, the solution comes alone, and a vector no longer turns into a column. The result of
    `gels` and `lstsq` also held rows of residuals.
    """

    name = "solvers"
    before = "x, _ = torch.gesv(torch.ones(3, 1), a)"
    after = "x = torch.linalg.solve(a, torch.ones(3, 1))"
    signatures = {
        **dict.fromkeys(("gesv", "solve", "gels", "lstsq"), "B|input A"),
        **dict.fromkeys(("trtrs", "triangular_solve"), _TRIANGULAR),
        "potrs": "B|b|input A|u|input2 upper",
    }

    def port(self, old: OldCall) -> Outcome:
        if not {"A", "B"} <= old.given.keys():
            return None
        right = _as_columns(old)
        if old.op == "potrs":
            upper = old.keyword("upper", True)
            return fixed("Use cholesky_solve.", old.replaced("torch.cholesky_solve($b, $A, $u)", b=right, u=upper))
        if old.op in ("gels", "lstsq"):
            return _least_squares(old, old.code("torch.linalg.lstsq($A, $b).solution", b=right))
        if old.op in ("gesv", "solve"):
            first, second = old.code("torch.linalg.solve($A, $b)", b=right), "torch.linalg.lu_factor($A)[0]"
        else:
            first, second = _triangular(old, right), "$A.clone()"
        message = "The matrix now comes first, and only the solution is returned."
        if edits := old.first_only(first):
            return fixed(message, edits)
        if old.read_by_field or not can_repeat(old.given["A"], old.context, Cost.COMPUTATION):
            return todo(f"torch.{old.op} is replaced by torch.linalg. {message}")
        return fixed(message, old.replaced(f"($first, {second})", first=first))


def _as_columns(old: OldCall) -> Code:
    rank = old.context.value(old.given["B"]).rank
    if old.op not in _TOOK_VECTORS or (rank or 0) > 1:
        return old.code("$B")
    return old.code("$B.unsqueeze(1)" if rank == 1 else "torch.column_stack([$B])")


def _triangular(old: OldCall, right: Code) -> Code:
    upper, transposed = old.truth("upper", True), old.flag("transpose", False)
    if transposed is None:
        upper = old.code("$was != $t", was=upper, t=old.truth("transpose", False))
    elif transposed:
        upper = old.choice("upper", True, "False", "True")
    return old.code(
        "torch.linalg.solve_triangular($a, $b, upper=$u, $unit)",
        a=old.choice("transpose", False, old.code("$A.mT"), old.given["A"]),
        b=right,
        u=upper,
        unit=old.keyword("unitriangular", False),
    )


def _least_squares(old: OldCall, solution: Code) -> Outcome:
    edits, parent = old.first_only(solution), old.call.parent
    if not edits or not parent:
        return todo("Use torch.linalg.lstsq(A, B).solution. It has no rows of residuals, and there is no QR factor.")
    rows, columns = (old.context.value(old.given["A"]).shape or (None, None))[-2:]
    holder = parent if isinstance(parent, n.Assign) else parent.parent
    uses = [parent]
    if isinstance(holder, n.Assign):
        target = holder.targets[0].children[0] if holder is parent else holder.targets[0]
        uses = readers(target) if isinstance(target, n.Name) else uses
        uses = uses[:1] if uses and _replaces(uses[0], target) else uses
    if (rows and columns and rows <= columns) or all(map(_takes_leading_rows, uses)):
        return fixed("The matrix now comes first.", edits)
    return todo("The old result had rows of residuals below the solution. Check that nothing here reads them.", edits)


def _replaces(use: Node, target: Node) -> bool:
    statement = use.enclosing(n.Assign)
    return statement is not None and statement.targets[0].text == target.text


def _takes_leading_rows(use: Node) -> bool:
    match use.parent:
        case n.Subscript(index=n.Tuple(children=[rows, *_]) | rows):
            leading = isinstance(rows, n.Slice) and rows.lower.text in ("", "0") and rows.upper.text[:1] not in "-"
            return leading or isinstance(rows, n.Number)
        case n.Attribute(label="narrow", parent=n.Call(args=[n.Number(label="0"), n.Number(label="0"), _])):
            return True
    return False
