from fixers.bases.old_call import OldCall, OldCallRule
from fixers.findings import fixed, todo
from fixers.rule import Outcome


class Factorisations(OldCallRule):
    """Move the old factorisations to `torch.linalg`.

    `potrf` and `potri` worked on the upper triangle by default; their successors work on the lower one.
    """

    name = "factorisations"
    before = "factor = torch.potrf(gram)"
    after = "factor = torch.linalg.cholesky(gram, upper=True)"
    signatures = {
        **dict.fromkeys(("potrf", "cholesky", "potri"), "A|a|u|input upper"),
        **dict.fromkeys(("btrifact", "btrifact_with_info"), "A|input pivot"),
        "lu": "A pivot get_infos",
        "qr": "A|input some",
        "matrix_rank": "A|input tol symmetric",
    }

    def port(self, old: OldCall) -> Outcome:
        options = []
        if old.op in ("potrf", "cholesky", "potri"):
            new = "cholesky_inverse" if old.op == "potri" else "linalg.cholesky"
            options = old.keyword("upper", old.op != "cholesky")
        elif old.op == "qr":
            new = "linalg.qr"
            if not old.flag("some", True):
                options = [old.code("mode=$mode", mode=old.choice("some", True, "'reduced'", "'complete'"))]
        elif old.op == "matrix_rank":
            new = "linalg.matrix_rank"
            if "tol" in old.given and old.context.value(old.given["tol"]).is_scalar("bool"):
                old.given["symmetric"] = old.given.pop("tol")
            options = [old.code("atol=$tol")] if "tol" in old.given else []
            options += old.keyword("symmetric", False, "hermitian")
        else:
            informs = old.flag("get_infos", old.op.endswith("info"))
            if informs is None:
                return todo("Use torch.linalg.lu_factor_ex where get_infos is true, and lu_factor otherwise.")
            new = "linalg.lu_factor_ex" if informs else "linalg.lu_factor"
            options = [] if old.flag("pivot", True) else [old.code("pivot=$p", p=old.truth("pivot", True))]
        return fixed(f"Use torch.{new}.", old.replaced(f"torch.{new}($A, $options)", options=options))
