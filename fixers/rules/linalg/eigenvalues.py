from fixers.bases.old_call import OldCall, OldCallRule
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n


class Eigenvalues(OldCallRule):
    """Move `symeig` and `eig` to `torch.linalg`.

    `symeig` read the upper triangle and `eigh` reads the lower one. `eig` gave real pairs where it now gives complex
    numbers, and stored a conjugate pair of vectors as their real and imaginary parts.
    """

    name = "eigenvalues"
    before = "values = torch.symeig(gram)[0]"
    after = "values = torch.linalg.eigvalsh(gram, UPLO='U')"
    signatures = {"symeig": "A|input eigenvectors upper", "eig": "A|a|input eigenvectors"}

    def port(self, old: OldCall) -> Outcome:
        if old.op == "eig":
            return _general(old)
        triangle = [old.code("UPLO=$it", it=old.choice("upper", True, "'U'", "'L'"))]
        triangle = [] if old.flag("upper", True) is False else triangle
        edits = old.first_only(old.code("torch.linalg.eigvalsh($A, $triangle)", triangle=triangle))
        both = old.replaced("torch.linalg.eigh($A, $triangle)", triangle=triangle)
        return fixed("Use torch.linalg, on the same triangle.", edits or both)


def _general(old: OldCall) -> Outcome:
    values, message = old.code("torch.view_as_real(torch.linalg.eigvals($A))"), "Eigenvalues are now complex."
    if edits := old.first_only(values):
        return fixed(message, edits)
    match old.call.parent:
        case n.Assign(targets=[n.Tuple(children=[n.Name(label=e), n.Name(label=v)])]) as statement:
            lines = [f"{v} = torch.where({e}.imag < 0, -{v}.imag, {v}.real)"]
            lines += [] if e == "_" else [f"{e} = torch.view_as_real({e})"]
            unpacked = old.context.edit.insert_after(statement, "\n".join(lines))
            return fixed(message, old.replaced("torch.linalg.eig($A)"), unpacked)
        case n.Subscript(index=n.Number(label="1")) | n.Attribute(label="eigenvectors") as vectors:
            likely = old.replaced("torch.linalg.eig($A).eigenvectors.real", vectors)
            return todo(f"{message} The real part of the vectors is enough only if all eigenvalues are real.", likely)
    return todo(f"{message} Use torch.linalg.eig, and torch.view_as_real for the old pairs.")
