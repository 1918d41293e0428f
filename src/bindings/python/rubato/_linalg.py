"""The functions that return a result in one call."""

import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array
from ._call import Kind, enter, may_overwrite, require_finite, require_matrix, require_rows
from ._context import choose, exclusive, warn
from ._core import Method, Op
from ._factorizations import LU, Cholesky, lu, triangle
from ._matrix import Matrix

_METHODS: dict[str, Method | None] = {"auto": None, **Method.__members__}


@dataclass(frozen=True)
class Report:
    """What `solve` did and found. A figure that it did not measure is None."""

    method: str
    backward_error: float | None
    error_estimate: float | None
    """An estimate of max |x - true x| / max |x|, which errs on the high side."""
    rcond: float | None
    out_of_core: bool


class Fit(NamedTuple):
    """The result of `lstsq`, in SciPy's order."""

    x: Any
    residues: Array
    """Each column's |b - A x|^2. This is empty unless A is tall and has full rank."""
    rank: int
    s: None
    """No singular values are computed, as with SciPy's driver gelsy."""


def _solve(
    kind: Kind, a: Matrix, b: Matrix, method: Method | None, check: bool, tolerance: float | None
) -> tuple[Matrix, _core.SolveReport]:
    require_rows(b, a._core.rows)
    x = kind.new(a._core.cols, b._core.cols, b._is_vector)
    report = _core.solve(a._core, b._core, x._core, method, check, tolerance)
    for message in report.warnings:
        warn(message)
    return x, report


@exclusive
def solve(
    a: Any, b: Any, *, method: str = "auto", check: bool = True, return_report: bool = False
) -> Any:
    """Returns the X with A X = B for a square A, and with `return_report` also a `Report`.

    It scales A, refines X and estimates its error, unless `check` is false. By default A's entries
    decide the method, which may also be "cholesky", "ldl", "lu", "qr" or "qrcp". If A is singular,
    it warns and returns the solution of least norm, or raises LinAlgError if there is none.
    """
    kind, (matrix, rhs) = enter(a, b)
    require_matrix(matrix, square=True)
    x, found = _solve(kind, matrix, rhs, choose("method", method, _METHODS), check, None)
    if not return_report:
        return kind.result(x)
    figures = found.backward_error, found.error_estimate, found.rcond
    return kind.result(x), Report(found.method.name, *figures, found.out_of_core)


@exclusive
def lstsq(a: Any, b: Any, cond: float | None = None) -> Fit:
    """Finds the X of least norm that minimizes |A X - B|, for an A of any shape and rank.

    With `cond`, pivoted QR neglects what is at most that times A's largest column.
    """
    kind, (matrix, rhs) = enter(a, b)
    m, n = require_matrix(matrix)
    try:
        x, found = _solve(kind, matrix, rhs, None if cond is None else Method.qrcp, True, cond)
    except np.linalg.LinAlgError:
        if m > n or cond is not None:
            raise
        # Unless pivoted QR is named, the solver expects such equations to have a solution.
        x, found = _solve(kind, matrix, rhs, Method.qrcp, True, None)
    rank = min(m, n) if found.rank is None else found.rank
    if m <= n or rank < n:
        norms = []
    elif rhs._core.cols == 1 and found.residual_norm is not None:
        norms = [found.residual_norm]
    else:
        residual = kind.copy(rhs._core)
        residual._core.add_product(-1, matrix._core, x._core, 1)
        norms = residual._core.column_norms()
    residues = np.square(norms[0] if norms and rhs._is_vector else norms)
    return Fit(kind.result(x), kind.vector(residues, kind.real_dtype), rank, None)


@exclusive
def inv(a: Any, *, overwrite: bool = False, check_finite: bool = True) -> Any:
    """Returns the inverse. Raises LinAlgError if A is singular, and warns if it nearly is."""
    kind, (matrix,) = enter(a)
    require_matrix(matrix, square=True)
    if check_finite:
        require_finite(matrix)
    is_callers = matrix._local is None or not matrix._local.is_copy
    in_place = is_callers and may_overwrite(matrix, overwrite)
    inverse = matrix if in_place else kind.copy(matrix._core)
    factors = LU(kind, inverse, Method.lu, overwrite=True)
    rcond = factors.rcond()
    factors._core.lu_invert()
    if not rcond >= np.finfo(kind.dtype).eps:
        warn(f"A is singular to working precision: its reciprocal condition is {rcond:.1e}")
    return kind.result(inverse)


@exclusive
def slogdet(a: Any, *, overwrite: bool = False, check_finite: bool = True) -> tuple[Any, Any]:
    """Returns the sign of det A, and log |det A|. They are 0 and -inf if A is singular."""
    kind, (matrix,) = enter(a)
    require_matrix(matrix, square=True)
    sign, logarithm = lu(matrix, overwrite=overwrite, check_finite=check_finite).slogdet()
    return kind.vector(sign, kind.dtype)[()], kind.vector(logarithm, kind.real_dtype)[()]


@exclusive
def matmul(a: Any, b: Any) -> Any:
    """Returns A B. B may be a vector."""
    kind, (left, right) = enter(a, b)
    m, k = require_matrix(left)
    require_rows(right, k)
    product = kind.new(m, right._core.cols, right._is_vector)
    product._core.add_product(1, left._core, right._core, 0)
    return kind.result(product)


@exclusive
def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
) -> Any:
    """Returns the ascending eigenvalues of a Hermitian A, and its eigenvectors as columns.

    With a positive definite B, it solves A z = lambda B z. It reads one triangle of each matrix.
    `subset_by_index` includes both ends, and `subset_by_value` selects (low, high].
    """
    kind, (matrix, *others) = enter(a) if b is None else enter(a, b)
    n, _ = require_matrix(matrix, square=True)
    first, last = (0, n - 1) if subset_by_index is None else map(operator.index, subset_by_index)
    if subset_by_index is not None and not 0 <= first <= last < n:
        raise ValueError(f"subset_by_index is {subset_by_index}, but A has order {n}")
    factors = Cholesky(kind, others[0], False, lower) if others else None
    z = None if eigvals_only else kind.new(n, last + 1 - first)
    count = None if subset_by_index is None else last + 1 - first
    values = _core.eig(
        matrix._core,
        factors._core if factors else None,
        z._core if z else None,
        triangle(lower),
        first,
        count,
        subset_by_value,
    )
    w = kind.vector(values, kind.real_dtype)
    if z is None:
        return w
    if len(values) < z._core.cols:
        z = kind.copy(z._core.submatrix(0, 0, n, len(values)))
    return w, kind.result(z)


@exclusive
def svd(a: Any, *, full_matrices: bool = False, compute_uv: bool = True) -> Any:
    """Returns U, s and Vh with A = U diag(s) Vh, or only the descending values s.

    U and Vh have min(m, n) vectors, so `full_matrices` must be false unless A is square.
    """
    kind, (matrix,) = enter(a)
    m, n = require_matrix(matrix)
    if not compute_uv:
        return kind.vector(_core.svd(matrix._core, None, None), kind.real_dtype)
    if full_matrices and m != n:
        raise ValueError("only min(m, n) singular vectors are computed; pass full_matrices=False")
    u, v = kind.new(m, min(m, n)), kind.new(n, min(m, n))
    values = _core.svd(matrix._core, u._core, v._core)
    vh = kind.copy(v._core, Op.H)
    return kind.result(u), kind.vector(values, kind.real_dtype), kind.result(vh)
