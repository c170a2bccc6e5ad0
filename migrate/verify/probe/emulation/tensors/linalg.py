"""The linear algebra that moved to `torch.linalg`, with its old order of arguments, defaults and results."""

from collections import namedtuple
from typing import Any

import torch
from torch import Tensor, linalg

from ..registry import restored
from .spellings import both

Eigen = namedtuple("Eigen", "eigenvalues eigenvectors")
Solved = namedtuple("Solved", "solution LU")
Fitted = namedtuple("Fitted", "solution QR")


@restored("symeig-removed", *both("symeig"))
def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True) -> Eigen:
    values, vectors = linalg.eigh(input, UPLO="U" if upper else "L")
    return Eigen(values, vectors if eigenvectors else torch.zeros_like(vectors))


@restored("old-solvers-removed", *both("eig"))
def eig(input: Tensor, eigenvectors: bool = False) -> Eigen:
    """A pair of complex vectors stood as two real columns."""
    values, vectors = linalg.eig(input)
    columns = torch.where(values.imag < 0, -vectors.imag, vectors.real)
    return Eigen(torch.view_as_real(values).clone(), columns if eigenvectors else input.new_empty(0))


@restored("factorisations-removed", *both("qr"))
def qr(input: Tensor, some: bool = True) -> Any:
    return linalg.qr(input, mode="reduced" if some else "complete")


@restored("factorisations-removed", *both("cholesky"))
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return linalg.cholesky(input, upper=bool(upper))


@restored("lapack-names-removed", *both("potrf"))
def potrf(a: Tensor, upper: bool = True) -> Tensor:
    return cholesky(a, upper)


def _columns(b: Tensor) -> Tensor:
    return b.unsqueeze(1) if b.dim() == 1 else b


@restored("lapack-names-removed", *both("potrs"))
def potrs(b: Tensor, u: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_solve(_columns(b), u, upper=upper)


@restored("lapack-names-removed", *both("potri"))
def potri(u: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_inverse(u, upper=upper)


@restored("old-solvers-removed", *both("gesv", "solve"))
def solve(input: Tensor, A: Tensor) -> Solved:
    return Solved(linalg.solve(A, _columns(input)), linalg.lu_factor(A.detach())[0])


@restored("old-solvers-removed", *both("gels", "lstsq"))
def lstsq(input: Tensor, A: Tensor) -> Fitted:
    """Below the solution stood rows whose squares sum to the residuals."""
    b, (rows, columns) = _columns(input), A.shape
    solution = linalg.lstsq(A, b, driver="gels").solution
    factors, scales = torch.geqrf(A.detach())
    if rows > columns:
        solution = torch.cat([solution, torch.ormqr(factors, scales, b.detach(), transpose=True)[columns:]])
    return Fitted(solution, factors)


@restored("lapack-names-removed", *both("trtrs"))
def trtrs(b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False) -> Any:
    matrix = A.mT if transpose else A
    return linalg.solve_triangular(
        matrix, _columns(b), upper=upper != transpose, unitriangular=unitriangular
    ), A.clone()


@restored("lapack-names-removed", *both("btrifact"))
def btrifact(A: Tensor, pivot: bool = True) -> Any:
    return tuple(linalg.lu_factor(A, pivot=pivot))


@restored("lapack-names-removed", *both("btrifact_with_info"))
def btrifact_with_info(A: Tensor, pivot: bool = True) -> Any:
    return tuple(linalg.lu_factor_ex(A, pivot=pivot))


@restored("lapack-names-removed", *both("btrisolve"))
def btrisolve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    vectors = b.dim() < LU_data.dim()
    solution = linalg.lu_solve(LU_data, LU_pivots, b.unsqueeze(-1) if vectors else b)
    return solution.squeeze(-1) if vectors else solution


restored("lapack-names-removed", "torch.btriunpack")(torch.lu_unpack)


@restored("old-solvers-removed", "torch.matrix_rank")
def matrix_rank(input: Tensor, tol: float | None = None, symmetric: bool = False) -> Tensor:
    return linalg.matrix_rank(input, atol=tol, hermitian=symmetric)
