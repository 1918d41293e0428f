"""Turns a function's arguments into matrices, and its results into the caller's kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, DType, Library, common_stream, working_type
from ._context import Context, array_context
from ._matrix import Matrix, view_on
from ._operand import Operand


class Kind:
    """Says where a call runs, and what its results are: arrays of a library, or else matrices."""

    def __init__(self, context: Context, dtype: DType, home: Library | str) -> None:
        self.context = context
        self.dtype = dtype
        self.real_dtype: DType = np.finfo(dtype).dtype
        self.home = home  # This is the arrays' library, or the matrices' memory.

    def new(self, m: int, n: int, is_vector: bool = False) -> Matrix:
        """Returns a matrix for a result. Its entries are unspecified."""
        if isinstance(self.home, str):
            shape = (m,) if is_vector else (m, n)
            return Matrix(self.context, shape, self.dtype, memory=self.home)
        return self.view(Operand.empty(self.home, m, n, self.dtype), is_vector)

    def copy(self, source: _core.Matrix, op: _core.Op = _core.Op.N) -> Matrix:
        m, n = (source.rows, source.cols) if op == _core.Op.N else (source.cols, source.rows)
        result = self.new(m, n)
        result._core.copy_from(source, op)
        return result

    def view(self, operand: Operand, is_vector: bool) -> Matrix:
        core = view_on(self.context, 0, self.dtype, operand)
        return Matrix._of(self.context, core, is_vector, operand)

    def result(self, matrix: Matrix) -> Any:
        """Returns a matrix from `new` as the caller's kind."""
        self.context._issue_warnings()
        if isinstance(self.home, str) or matrix._local is None:
            return matrix
        return matrix._local.result(matrix._is_vector)

    def vector(self, values: Any, dtype: Any) -> Array:
        """Returns values that every rank has. Beside matrices they are a NumPy array."""
        self.context._issue_warnings()
        return self.library().from_numpy(np.asarray(values, dtype))

    def library(self) -> Library:
        return NUMPY if isinstance(self.home, str) else self.home

    def wait_for(self, matrices: Sequence[Matrix]) -> None:
        """Makes the next calls wait for the caller's work on the matrices and on new results."""
        libraries = [self.library(), *(each._library() for each in matrices)]
        self.context._core.set_stream(common_stream(libraries))


def enter(*arguments: Any, factors: Kind | None = None) -> tuple[Kind, list[Matrix]]:
    """Returns the arguments as matrices of one type and context, which are those of any factors.

    The first argument that is not NumPy's decides the kind of the results.
    """
    are_matrices = [isinstance(each, Matrix) for each in arguments]
    if factors:
        are_matrices.append(isinstance(factors.home, str))
    if any(are_matrices) and not all(are_matrices):
        raise ValueError("a call takes either matrices or arrays; Matrix.scatter converts an array")
    kind, matrices = (_of_matrices if are_matrices[0] else _of_arrays)(arguments, factors)
    kind.wait_for(matrices)
    return kind, matrices


def _of_matrices(matrices: Sequence[Matrix], factors: Kind | None) -> tuple[Kind, list[Matrix]]:
    first = factors or matrices[0]
    for each in matrices:
        if each.dtype != first.dtype:
            raise ValueError(f"the matrices have different types: {first.dtype} and {each.dtype}")
    memory = "device" if matrices[0].memory == "device" else "auto"
    return Kind(first.context, first.dtype, memory), list(matrices)


def _of_arrays(arrays: Sequence[Any], factors: Kind | None) -> tuple[Kind, list[Matrix]]:
    operands = [Operand(each) for each in arrays]
    libraries = [each.library for each in operands] + ([factors.library()] if factors else [])
    library = next((each for each in libraries if each is not NUMPY), NUMPY)
    dtype = library.supported(working_type(*(each.dtype for each in operands)))
    if factors is None:
        kind = Kind(array_context(), dtype, library)
    elif np.can_cast(dtype, factors.dtype) or all(each.dtype.kind in "biu" for each in operands):
        kind = Kind(factors.context, factors.dtype, library)
    else:
        raise ValueError(f"b is {dtype}, but the factors are {factors.dtype}; convert one of them")
    return kind, [kind.view(each.view_or_copy(kind.dtype), each.is_vector) for each in operands]


def require_matrix(a: Matrix, *, square: bool = False) -> tuple[int, int]:
    """Returns the shape of A, which must have two dimensions."""
    if a._is_vector or (square and a._core.rows != a._core.cols):
        raise ValueError(f"a must be a {'square ' * square}matrix, but its shape is {a.shape}")
    return a._core.rows, a._core.cols


def require_rows(b: Matrix, rows: int) -> None:
    if b._core.rows != rows:
        raise ValueError(f"b must have {rows} rows, but its shape is {b.shape}")


def require_finite(a: Matrix) -> None:
    if not np.isfinite(a._core.largest_entry()):
        raise ValueError("a holds NaN or infinity")


def may_overwrite(a: Matrix, overwrite: bool) -> bool:
    """Returns true if the caller allows it and A is writable, or if A is already a copy."""
    return (overwrite and a._is_writable()) or (a._local is not None and a._local.is_copy)
