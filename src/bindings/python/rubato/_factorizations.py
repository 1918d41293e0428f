"""Cholesky, LU, QR and LDL, whose results solve any number of systems."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array
from ._call import Kind, enter, may_overwrite, require_finite, require_matrix, require_rows
from ._context import choose, exclusive
from ._core import Method, Op, Uplo
from ._matrix import Matrix, as_vector


def triangle(lower: bool) -> Uplo:
    return Uplo.lower if lower else Uplo.upper


class Factorization:
    """The base class of the factorizations. A factor such as `L` is a new copy at each access."""

    def __init__(
        self,
        kind: Kind,
        a: Matrix,
        method: Method,
        overwrite: bool,
        lower: bool = True,
        hermitian: bool = True,
    ) -> None:
        self._kind = kind
        self.shape = require_matrix(a, square=method in (Method.cholesky, Method.ldl))
        self.dtype = kind.dtype
        in_place = may_overwrite(a, overwrite)
        self._storage = [a] if in_place else []  # This keeps the caller's array alive.
        self._core = _core.Factors.compute(a._core, method, in_place, triangle(lower), hermitian)
        self.out_of_core: bool = self._core.is_out_of_core()
        kind.context._issue_warnings()

    def __repr__(self) -> str:
        return f"<rubato.{type(self).__name__}: {self.shape} of {self.dtype}>"

    @exclusive
    def solve(self, b: Any, trans: str = "N") -> Any:
        """Returns the X with op(A) X = B, where `trans` is "N", "T" or "H". X is not checked.

        After QR of a tall matrix, X is the least-squares solution, or with "T" or "H" that of
        minimum norm. Raises LinAlgError if a pivot is zero.
        """
        op = choose("trans", trans, dict(Op.__members__))
        kind, (rhs,) = enter(b, factors=self._kind)
        m, n = self.shape if op == Op.N else self.shape[::-1]
        if m != n and not (isinstance(self, QR) and self.shape[0] > self.shape[1]):
            raise ValueError(f"these factors of a matrix of shape {self.shape} solve nothing")
        require_rows(rhs, m)
        x = kind.new(n, rhs._core.cols, rhs._is_vector)
        self._core.solve(rhs._core, x._core, op)
        return kind.result(x)

    @exclusive
    def rcond(self) -> float:
        """Estimates the reciprocal condition of A in the 1-norm, or after QR that of R."""
        self._kind.wait_for(self._storage)
        return self._core.rcond()

    @exclusive
    def slogdet(self) -> tuple[complex, float]:
        """Returns the sign of det A, and log |det A|."""
        self._kind.wait_for(self._storage)
        sign, logarithm = self._core.slogdet()
        return sign if self.dtype.kind == "c" else sign.real, logarithm

    def _stored(self) -> _core.Matrix:
        self._kind.wait_for(self._storage)
        return self._core.matrix()

    @exclusive
    def _triangle(self, uplo: Uplo, *, unit: bool = False) -> Any:
        """Returns the lower or the upper trapezoid of the stored factors."""
        (m, n), k = self.shape, min(self.shape)
        shape = (m, k) if uplo == Uplo.lower else (k, n)
        part = self._kind.copy(self._stored().submatrix(0, 0, *shape))
        part._core.keep_triangle(uplo)
        if unit:
            # Adding 1 - d in one step would round.
            part._core.shift_diagonal([-entry for entry in part._core.diagonal()])
            part._core.shift_diagonal([1] * k)
        return self._kind.result(part)


class Cholesky(Factorization):
    """A = L L^H = U^H U."""

    def __init__(self, kind: Kind, a: Matrix, overwrite: bool, lower: bool) -> None:
        super().__init__(kind, a, Method.cholesky, overwrite, lower)
        self._uplo = triangle(lower)
        self._require_definite()

    @property
    def L(self) -> Any:
        return self._factor(Uplo.lower)

    @property
    def U(self) -> Any:
        return self._factor(Uplo.upper)

    @exclusive
    def _factor(self, uplo: Uplo) -> Any:
        stored = self._stored()
        self._require_definite()  # Mixed precision may only now have factored A in full.
        factor = self._kind.copy(stored, Op.N if uplo == self._uplo else Op.H)
        factor._core.keep_triangle(uplo)
        return self._kind.result(factor)

    def _require_definite(self) -> None:
        if order := self._core.info():
            raise np.linalg.LinAlgError(
                f"the leading minor of order {order} is not positive definite, or not finite"
            )


class _Pivoted(Factorization):
    """A factorization with row interchanges and a unit lower triangle."""

    @property
    def L(self) -> Any:
        return self._triangle(Uplo.lower, unit=True)

    @property
    @exclusive
    def perm(self) -> Array:
        """The order of A's rows in the factors."""
        return self._kind.vector(self._permutation(), np.int64)

    @property
    def P(self) -> Any:
        """The permutation matrix with P.T @ A = A[perm]."""
        perm = self._permutation()
        return self._square(lambda rows, cols: rows[:, None] == perm[cols])

    @exclusive
    def _permutation(self) -> Array:
        self._stored()  # There are no pivots until A has been factored in full precision.
        order = list(range(self.shape[0]))
        for row, pivot in enumerate(self._core.pivots()):
            order[row], order[pivot - 1] = order[pivot - 1], order[row]
        return np.array(order, np.int64)

    @exclusive
    def _square(self, block: Callable[[Array, Array], Array]) -> Any:
        return self._kind.result(self._kind.new(self.shape[0], self.shape[0]).fill(block))


class LU(_Pivoted):
    """A = P L U, or A[perm] = L U. It unpacks as `P, L, U`."""

    @property
    def U(self) -> Any:
        return self._triangle(Uplo.upper)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.P, self.L, self.U))


class QR(Factorization):
    """A = Q R, where Q has min(m, n) columns. It unpacks as `Q, R`."""

    @property
    def Q(self) -> Any:
        return self._form_q()

    @property
    def R(self) -> Any:
        return self._triangle(Uplo.upper)

    @exclusive
    def _form_q(self) -> Any:
        self._kind.wait_for(self._storage)
        q = self._kind.new(self.shape[0], min(self.shape))
        self._core.form_q(q._core)
        return self._kind.result(q)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.Q, self.R))


class LDL(_Pivoted):
    """A[perm][:, perm] = L D L^H, or L D L^T. D has diagonal blocks of order 1 and 2."""

    def __init__(self, kind: Kind, a: Matrix, overwrite: bool, hermitian: bool) -> None:
        super().__init__(kind, a, Method.ldl, overwrite, hermitian=hermitian)
        self._is_hermitian = hermitian

    @property
    def D(self) -> Any:
        return self._block_diagonal()

    @exclusive
    def _block_diagonal(self) -> Any:
        diagonal = as_vector(self._stored().diagonal(), self.dtype)
        below = as_vector(self._core.subdiagonal(), self.dtype)
        above = below.conj() if self._is_hermitian else below

        def block(rows: Array, cols: Array) -> Array:
            i, j = rows[:, None], cols
            return np.select([i == j, i == j + 1, i + 1 == j], [diagonal[j], below[j], above[i]])

        return self._square(block)

    @exclusive
    def inertia(self) -> tuple[int, int, int]:
        """Returns the numbers of positive, negative and zero eigenvalues."""
        positive, negative, zero = self._core.inertia()
        return positive, negative, zero


def _enter_finite(a: Any, check_finite: bool) -> tuple[Kind, Matrix]:
    kind, (matrix,) = enter(a)
    if check_finite:
        require_finite(matrix)
    return kind, matrix


@exclusive
def cholesky(
    a: Any, *, lower: bool = True, overwrite: bool = False, check_finite: bool = True
) -> Cholesky:
    """Factors a Hermitian positive definite matrix, of which it reads one triangle.

    Raises LinAlgError if A is not positive definite. With `overwrite`, the factor may be kept in A,
    which must then stay unchanged while the result is in use.
    """
    return Cholesky(*_enter_finite(a, check_finite), overwrite, lower)


@exclusive
def lu(a: Any, *, overwrite: bool = False, check_finite: bool = True) -> LU:
    """Factors a matrix of any shape with partial pivoting. `overwrite` is as in `cholesky`."""
    return LU(*_enter_finite(a, check_finite), Method.lu, overwrite)


@exclusive
def qr(a: Any, *, overwrite: bool = False, check_finite: bool = True) -> QR:
    """Factors a matrix of any shape by reflections. `overwrite` is as in `cholesky`."""
    return QR(*_enter_finite(a, check_finite), Method.qr, overwrite)


@exclusive
def ldl(
    a: Any, *, hermitian: bool = True, overwrite: bool = False, check_finite: bool = True
) -> LDL:
    """Factors a Hermitian or symmetric matrix that need not be definite, from its lower triangle.

    The matrix must fit in core. `overwrite` is as in `cholesky`.
    """
    return LDL(*_enter_finite(a, check_finite), overwrite, hermitian)
