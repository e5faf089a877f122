"""PyTorch's removed linear algebra. Each function is a method of ``Tensor`` too, and TorchScript can compile most."""

from typing import Any, NamedTuple, Optional, Tuple

import torch
from torch import Tensor

Pair = Tuple[Tensor, Tensor]


class SymeigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class SolveResult(NamedTuple):
    solution: Tensor
    LU: Tensor


class LstsqResult(NamedTuple):
    solution: Tensor
    QR: Tensor


# The names that their pickles had.
for _result in (SymeigResult, EigResult, SolveResult, LstsqResult):
    _result.__module__ = "torch.return_types"
    _result.__name__ = _result.__qualname__ = _result.__name__[: -len("Result")].lower()


def _one(result: Tensor, out: Optional[Tensor]) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def _two(first: Tensor, second: Tensor, out: Optional[Pair]) -> Pair:
    return (first, second) if out is None else (_one(first, out[0]), _one(second, out[1]))


def _as_columns(b: Tensor) -> Tensor:
    return b.unsqueeze(1) if b.dim() == 1 else b


def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True, out: Optional[Pair] = None) -> SymeigResult:
    """Return the eigenvalues of a symmetric matrix, of which the upper triangle is read, and its eigenvectors."""
    if eigenvectors:
        values, vectors = torch.linalg.eigh(input, "U" if upper else "L")
    else:
        values, vectors = torch.linalg.eigvalsh(input, "U" if upper else "L"), input.new_empty([0])
    return SymeigResult(*_two(values, vectors, out))


def eig(input: Tensor, eigenvectors: bool = False, out: Optional[Pair] = None) -> EigResult:
    """Return real and imaginary parts in two columns. A conjugate pair's two vectors hold the first one's parts."""
    if eigenvectors:
        values, vectors = torch.linalg.eig(input)
        if not input.is_complex():
            vectors = torch.where(values.imag.unsqueeze(-2) < 0, -vectors.imag, vectors.real)
    else:
        values, vectors = torch.linalg.eigvals(input), input.new_empty([0])
    return EigResult(*_two(values if input.is_complex() else torch.view_as_real(values), vectors, out))


def solve(input: Tensor, A: Tensor, out: Optional[Pair] = None) -> SolveResult:
    """Return the X for which ``A @ X`` is ``input``, and the LU factors of A."""
    if input.dim() < 2:
        raise RuntimeError("solve needs a right-hand side of at least 2 dimensions: use unsqueeze(-1)")
    # With equal numbers of axes, linalg.solve cannot take a matrix for a batch of vectors.
    batch = list(torch.broadcast_tensors(input[..., :1, :1], A[..., :1, :1])[0].shape[:-2])
    A = A.expand(batch + list(A.shape[-2:]))
    solution = torch.linalg.solve(A, input.expand(batch + list(input.shape[-2:])))
    return SolveResult(*_two(solution, torch.linalg.lu_factor(A.detach())[0], out))


def gesv(b: Tensor, A: Tensor, out: Optional[Pair] = None) -> SolveResult:
    """Do as ``solve`` does, which was its later name."""
    return solve(b, A, out)


def lstsq(input: Tensor, A: Tensor, out: Optional[Pair] = None) -> LstsqResult:
    """Return the least-squares solution, with rows below it whose squares sum to the residual, and A's QR factors."""
    b = _as_columns(input)
    rows, columns = A.size(0), A.size(1)
    rank = min(rows, columns)
    if not bool(A.any()):
        return LstsqResult(*_two(b.new_zeros([max(rows, columns), b.size(1)]), A.clone(), out))
    factors, scales = torch.geqrf(A if rows >= columns else A.mH)
    if not bool(factors.diagonal().all()):
        raise RuntimeError("lstsq needs a matrix of full rank: use torch.linalg.lstsq with the driver 'gelsd'")
    if rows >= columns:
        rotated = torch.ormqr(factors, scales, b, transpose=True)
        top = torch.linalg.solve_triangular(factors[:rank], rotated[:rank], upper=True)
        return LstsqResult(*_two(torch.cat([top, rotated[rank:]]), factors, out))
    top = torch.linalg.solve_triangular(factors[:rank].mH, b, upper=False)
    solution = torch.ormqr(factors, scales, torch.cat([top, b.new_zeros([columns - rank, b.size(1)])]))
    return LstsqResult(*_two(solution, factors.mH, out))


def gels(input: Tensor, A: Tensor, out: Optional[Pair] = None) -> LstsqResult:
    """Do as ``lstsq`` does, which was its later name."""
    return lstsq(input, A, out)


def matrix_rank(
    input: Tensor, tol: Optional[float] = None, symmetric: bool = False, out: Optional[Tensor] = None
) -> Tensor:
    """Count the singular values above ``tol``. A second argument that is a bool is ``symmetric``."""
    if isinstance(tol, bool):
        return _one(torch.linalg.matrix_rank(input, hermitian=tol), out)
    return _one(torch.linalg.matrix_rank(input, atol=tol, hermitian=symmetric), out)


def potrf(a: Tensor, upper: bool = True, out: Optional[Tensor] = None) -> Tensor:
    """Return the Cholesky factor, which unlike today's is by default the upper one."""
    return _one(torch.linalg.cholesky(a, upper=upper), out)


def potri(a: Tensor, upper: bool = True, out: Optional[Tensor] = None) -> Tensor:
    """Return the inverse of the matrix that has this Cholesky factor."""
    return _one(torch.cholesky_inverse(a, upper), out)


def potrs(b: Tensor, u: Tensor, upper: bool = True, out: Optional[Tensor] = None) -> Tensor:
    """Solve a system, given its matrix's Cholesky factor."""
    return _one(torch.cholesky_solve(_as_columns(b), u, upper), out)


def trtrs(
    b: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
    out: Optional[Pair] = None,
) -> Pair:
    """Return the solution of a triangular system, and a copy of its matrix."""
    matrix = A.mT if transpose else A
    solution = torch.linalg.solve_triangular(
        matrix, _as_columns(b), upper=upper != transpose, unitriangular=unitriangular
    )
    return _two(solution, A.clone(), out)


def btrifact(A: Tensor, pivot: bool = True, out: Optional[Pair] = None) -> Pair:
    """Return the LU factors of a batch, and their pivots."""
    factors, pivots = torch.linalg.lu_factor(A, pivot=pivot)
    return _two(factors, pivots, out)


def btrifact_with_info(A: Tensor, pivot: bool = True, out: Any = None) -> Any:
    """Return the LU factors of a batch, their pivots, and a status for each matrix."""
    return tuple(torch.linalg.lu_factor_ex(A, pivot=pivot, out=out))


def btrisolve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Solve a batch of systems, given their LU factors. ``b`` is a batch of matrices, or of vectors."""
    if b.dim() < LU_data.dim():
        return _one(torch.lu_solve(b.unsqueeze(-1), LU_data, LU_pivots).squeeze(-1), out)
    return _one(torch.lu_solve(b, LU_data, LU_pivots), out)
