"""Views one rank's array as a column-major block, and copies it only if its strides forbid that."""

from typing import Any

from . import _core
from ._arrays import Array, DType, Library, library_of


class Operand:
    """An array of one or two dimensions. A vector counts as one column."""

    ld: int
    is_transposed: bool  # The memory holds the transpose in column-major order.

    def __init__(self, x: Any) -> None:
        self.library = library_of(x)
        array = self.library.accept(x)
        self.dtype = self.library.dtype(array)
        if array.ndim not in (1, 2):
            raise ValueError(f"an array must have one or two dimensions, not {array.ndim}")
        self.is_vector: bool = array.ndim == 1
        self.array = array[:, None] if self.is_vector else array
        self.shape: tuple[int, int] = (self.array.shape[0], self.array.shape[1])
        self.is_writable = self.library.is_writable(array)
        self.is_copy = False
        self.tensor: _core.Tensor | None = None

    @classmethod
    def empty(cls, library: Library, m: int, n: int, dtype: DType) -> "Operand":
        """Returns a new array for a result."""
        operand = cls(library.empty(m, n, dtype))
        operand.view(dtype)
        operand.is_writable = True
        return operand

    def result(self, is_vector: bool) -> Array:
        return self.array[:, 0] if is_vector else self.array

    def view(self, dtype: DType, *, may_transpose: bool = True) -> bool:
        """Views the array in place, and returns false if its type or strides do not allow that."""
        m, n = self.shape
        self.ld, self.is_transposed = max(m, 1), False
        if m == 0 or n == 0:
            return True
        if self.dtype != dtype or not self.library.can_export(self.array):
            return False
        self.tensor = self.library.export(self.array)
        down, across = self.tensor.row_stride, self.tensor.col_stride
        if (m == 1 or down == 1) and (n == 1 or across >= m):
            self.ld = m if n == 1 else across
            return True
        self.ld, self.is_transposed = n if m == 1 else down, True
        return may_transpose and (n == 1 or across == 1) and self.ld >= n

    def view_or_copy(self, dtype: DType, *, may_transpose: bool = True) -> "Operand":
        if self.dtype.kind == "c" and dtype.kind != "c":
            raise ValueError(f"the array is {self.dtype}, but the matrix is {dtype}")
        if not self.view(dtype, may_transpose=may_transpose):
            self.array = self.library.row_major_copy(self.array.T, dtype)
            self.tensor = self.library.export(self.array)
            self.ld, self.is_transposed, self.is_copy = self.shape[0], False, True
        return self
