"""The distributed matrix, and its exchanges with arrays and files."""

import itertools
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, DType, Library, common_stream, library_of, working_type
from ._context import Context, Pair, choose, exclusive
from ._operand import Operand

FileName: TypeAlias = str | os.PathLike[str]

_MEMORIES: dict[str, _core.Memory | None] = {"auto": None, **_core.Memory.__members__}
# `fill` asks each rank for about this many rows and columns at a time.
_TILE_EDGE = 2048


def scalar_type(dtype: Any) -> _core.ScalarType:
    return choose("the type", np.dtype(dtype).name, dict(_core.ScalarType.__members__))


def view_on(context: Context, root: int, dtype: DType, local: Operand | None) -> _core.Matrix:
    """Views an array that only the root passes as a matrix of one block. It is collective."""
    facts = local and (local.shape, local.is_transposed, local.library.memory.name)
    (m, n), is_transposed, memory = context._agree(lambda: facts)[root]
    if is_transposed:
        m, n = n, m
    layout = _core.Layout(m, n, max(m, 1), max(n, 1), *divmod(root, context.grid[1]))
    view = _view(context, dtype, layout, local, _core.Memory[memory])
    return view.transposed() if is_transposed else view


def _view(
    context: Context,
    dtype: DType,
    layout: _core.Layout,
    local: Operand | None,
    memory: _core.Memory,
) -> _core.Matrix:
    tensor, ld = (local.tensor, local.ld) if local else (None, 1)
    return _core.Matrix.view(context._core, scalar_type(dtype), layout, tensor, ld, memory)


def _same_on_all(what: str, values: Sequence[Any]) -> Any:
    """Returns the one value of the ranks that have any."""
    given = [(rank, value) for rank, value in enumerate(values) if value is not None]
    for rank, value in given:
        if value != given[0][1]:
            first = f"rank {given[0][0]} has {given[0][1]}"
            raise ValueError(f"the ranks disagree on {what}: {first} and rank {rank} has {value}")
    return given[0][1] if given else None


def _rows_and_columns(shape: Sequence[int]) -> Pair:
    if np.shape(shape) not in ((1,), (2,)):
        raise ValueError(f"the shape must be a tuple of one or two sizes, not {shape!r}")
    m, n, *_ = *map(operator.index, shape), 1
    return m, n


def _require_root(context: Context, root: int) -> None:
    if _same_on_all("the root", context._agree(lambda: int(root))) not in range(context.size):
        raise ValueError(f"the root is {root}, but the ranks go from 0 to {context.size - 1}")


class Matrix:
    """A 2D block-cyclic matrix of zeros on a context's ranks. Every call on it is collective.

    A shape of one dimension makes a vector. `memory` is "host", "pinned", "device" or "scratch".
    With "auto", the matrix goes to a scratch file if host memory has no room to factor it.
    """

    @exclusive
    def __init__(
        self, context: Context, shape: Sequence[int], dtype: Any = float, *, memory: str = "auto"
    ) -> None:
        arguments: Any = None

        def check() -> None:
            nonlocal arguments
            place = choose("memory", memory, _MEMORIES)
            arguments = scalar_type(dtype), *_rows_and_columns(shape), place

        context._agree(check)
        self.context = context
        self._core = _core.Matrix.zeros(context._core, *arguments)
        self._is_vector = len(shape) == 1
        self._local: Operand | None = None  # This keeps a viewed array alive.
        context._issue_warnings()

    @classmethod
    def _of(
        cls, context: Context, core: _core.Matrix, is_vector: bool, local: Operand | None
    ) -> "Matrix":
        matrix = cls.__new__(cls)
        matrix.context, matrix._core = context, core
        matrix._is_vector, matrix._local = is_vector, local
        return matrix

    @property
    def shape(self) -> tuple[int, ...]:
        return (self._core.rows,) if self._is_vector else (self._core.rows, self._core.cols)

    @property
    def dtype(self) -> DType:
        return np.dtype(self._core.type.name)

    @property
    def memory(self) -> str:
        return self._core.memory.name

    @property
    def T(self) -> "Matrix":
        """The transpose, which shares the entries. That of a vector is a matrix of one row."""
        return self._transposed()

    @exclusive
    def _transposed(self) -> "Matrix":
        return Matrix._of(self.context, self._core.transposed(), False, self._local)

    def __repr__(self) -> str:
        return f"<rubato.Matrix: {self.shape} of {self.dtype} in {self.memory} memory>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        raise ValueError("a rubato.Matrix is distributed; call gather() to get an array")

    @classmethod
    @exclusive
    def wrap(
        cls, context: Context, local: Array, shape: Sequence[int], block: Pair | None = None
    ) -> "Matrix":
        """Views each rank's column-major array as its part of a matrix, without a copy.

        `block` is the block size of ScaLAPACK's layout. By default each rank has one block, so a
        grid of one column takes plain blocks of rows. `Context.indices` lists a rank's part.
        """
        part: Operand

        def check() -> Any:
            nonlocal part
            part = Operand(local)
            expected = tuple(map(len, context.indices(_rows_and_columns(shape), block)))
            if part.shape != expected:
                raise ValueError(f"the array is {part.shape}, but this rank's part is {expected}")
            scalar_type(part.dtype)
            if not part.view(np.dtype(part.dtype.name), may_transpose=False):
                raise ValueError("the array is not column-major; Matrix.from_rows takes any order")
            return [part.dtype.name, part.library.memory.name], part.is_writable

        facts = context._agree(check)
        _same_on_all("the type and the memory", [kind for kind, _ in facts])
        part.is_writable = all(is_writable for _, is_writable in facts)
        layout = context._layout(_rows_and_columns(shape), block)
        view = _view(context, part.dtype, layout, part, part.library.memory)
        return cls._of(context, view, len(shape) == 1, part)

    @classmethod
    @exclusive
    def scatter(
        cls, context: Context, array: Array, root: int = 0, *, memory: str = "auto"
    ) -> "Matrix":
        """Copies the root's array to a new matrix. The other ranks' `array` is ignored."""
        _require_root(context, root)
        return cls._stack(context, array, [root], memory)

    @classmethod
    @exclusive
    def from_rows(cls, context: Context, rows: Array, *, memory: str = "auto") -> "Matrix":
        """Copies each rank's block of rows to a new matrix, with rank 0's on top.

        The blocks may have any heights and strides.
        """
        return cls._stack(context, rows, range(context.size), memory)

    @classmethod
    def _stack(cls, context: Context, array: Array, roots: Sequence[int], memory: str) -> "Matrix":
        part: Operand | None = None

        def describe() -> Any:
            nonlocal part
            if context.rank not in roots:
                return None
            part = Operand(array)
            dtype = part.library.supported(working_type(part.dtype))
            part.view_or_copy(dtype)
            columns = [] if part.is_vector else [part.shape[1]]
            return part.shape[0], [columns, dtype.name, part.library.memory.name]

        facts = context._agree(describe)
        columns, dtype, origin = _same_on_all(
            "the columns, the type and the memory", [each and each[1] for each in facts]
        )
        heights = [facts[root][0] for root in roots]
        if memory == "auto" and origin == "device":
            memory = origin
        matrix = cls(context, [sum(heights), *columns], dtype, memory=memory)
        matrix._wait_for(part)
        for root, rows in zip(roots, matrix._row_blocks(heights), strict=True):
            source = view_on(context, root, matrix.dtype, part if root == context.rank else None)
            rows.copy_from(source, _core.Op.N)
        return matrix

    @exclusive
    def gather(self, root: int = 0, *, like: Array = None) -> Array:
        """Returns the whole matrix on the root, and None on the other ranks.

        The result is a NumPy array, or has the library and the device of the array `like`.
        """
        _require_root(self.context, root)
        return self._unstack([root], [self._core.rows], like)

    @exclusive
    def to_rows(self, count: int, *, like: Array = None) -> Array:
        """Returns `count` rows on this rank, which follow those of the lower ranks.

        It is the inverse of `from_rows`. The result's kind is that of `gather`.
        """
        heights = self.context._agree(lambda: int(count))
        if min(heights) < 0 or sum(heights) != self._core.rows:
            raise ValueError(f"the ranks ask for {heights} rows of {self._core.rows}")
        return self._unstack(range(self.context.size), heights, like)

    def _unstack(self, roots: Sequence[int], heights: Sequence[int], like: Array) -> Array:
        context = self.context
        part: Operand | None = None

        def allocate() -> None:
            nonlocal part
            if context.rank in roots:
                m = heights[roots.index(context.rank)]
                part = Operand.empty(library_of(like), m, self._core.cols, self.dtype)

        context._agree(allocate)
        self._wait_for(part)
        for root, rows in zip(roots, self._row_blocks(heights), strict=True):
            target = view_on(context, root, self.dtype, part if root == context.rank else None)
            target.copy_from(rows, _core.Op.N)
        return part and part.result(self._is_vector)

    def _row_blocks(self, heights: Sequence[int]) -> list[_core.Matrix]:
        ends = itertools.accumulate(heights)
        return [
            self._core.submatrix(end - height, 0, height, self._core.cols)
            for end, height in zip(ends, heights, strict=True)
        ]

    @classmethod
    @exclusive
    def read(
        cls, context: Context, name: FileName, dtype: Any = None, *, memory: str = "auto"
    ) -> "Matrix":
        """Reads any matrix file of the command line. No rank holds the whole matrix."""
        info = context._comm.describe_matrix(os.fspath(name))
        shape = (info.rows,) if info.is_vector else (info.rows, info.cols)
        matrix = cls(context, shape, info.type.name if dtype is None else dtype, memory=memory)
        matrix._wait_for(None)
        matrix._core.read(os.fspath(name))
        context._issue_warnings()
        return matrix

    @exclusive
    def write(self, path: FileName) -> None:
        """Writes a .npy, .mtx, .csv or .h5 file, which appears complete or not at all."""
        self._wait_for(None)
        self._core.write(os.fspath(path), self._is_vector)

    @exclusive
    def fill(self, block: Callable[[Array, Array], Array]) -> "Matrix":
        """Sets the entries from a function, one block at a time, and returns the matrix.

        `block(rows, cols)` gets two NumPy vectors of global indices, and returns those entries as
        an array of any library and device. It must not communicate.
        """
        if not self._is_writable():
            raise ValueError("the matrix wraps a read-only array")
        # The untransposed matrix has its rows on the grid's rows.
        is_transposed = self._core.is_transposed()
        stored = self._core.transposed() if is_transposed else self._core
        row_block, col_block = stored.blocks()
        height, width = (
            _TILE_EDGE if ranks == 1 else max(_TILE_EDGE // size, 1) * size * ranks
            for size, ranks in zip((row_block, col_block), self.context.grid, strict=True)
        )

        def entries(rows: Array, cols: Array) -> Operand:
            wanted = (cols, rows) if is_transposed else (rows, cols)
            part = Operand(block(*wanted))
            if part.shape != (expected := tuple(map(len, wanted))):
                raise ValueError(f"the function returned {part.shape} entries, not {expected}")
            return Operand(part.array.T) if is_transposed else part

        for j, i in itertools.product(range(0, stored.cols, width), range(0, stored.rows, height)):
            shape = min(height, stored.rows - i), min(width, stored.cols - j)
            self._fill_tile(stored.submatrix(i, j, *shape), (i, j), (row_block, col_block), entries)
        return self

    def _fill_tile(
        self,
        tile: _core.Matrix,
        corner: Pair,
        block: Pair,
        entries: Callable[[Array, Array], Operand],
    ) -> None:
        """The tile starts at a block of rank 0, so each rank computes the entries that it holds."""
        context, shape = self.context, (tile.rows, tile.cols)
        part: Operand | None = None

        def compute() -> str | None:
            nonlocal part
            rows, cols = context.indices(shape, block)
            if len(rows) == 0 or len(cols) == 0:
                return None
            part = entries(rows + corner[0], cols + corner[1])
            working_type(part.dtype)
            part.view_or_copy(self.dtype, may_transpose=False)
            return part.library.memory.name

        memory = _core.Memory[_same_on_all("the memory", context._agree(compute))]
        self._wait_for(part)
        source = _view(context, self.dtype, context._layout(shape, block), part, memory)
        tile.copy_from(source, _core.Op.N)

    @exclusive
    def shift_diagonal(self, shifts: Any) -> None:
        """Adds a number, or a NumPy vector that is the same on every rank, to the diagonal."""
        values: list[complex]

        def check() -> None:
            nonlocal values
            if not self._is_writable():
                raise ValueError("the matrix wraps a read-only array")
            if np.iscomplexobj(shifts) and self.dtype.kind != "c":
                raise ValueError(f"the shifts are complex, but the matrix is {self.dtype}")
            count = min(self._core.rows, self._core.cols)
            values = np.broadcast_to(np.asarray(shifts, complex), count).tolist()

        self.context._agree(check)
        self._wait_for(None)
        self._core.shift_diagonal(values)

    @exclusive
    def diagonal(self) -> Array:
        """Returns the diagonal on every rank, as a NumPy vector."""
        self._wait_for(None)
        return as_vector(self._core.diagonal(), self.dtype)

    def _library(self) -> Library:
        return self._local.library if self._local else NUMPY

    def _is_writable(self) -> bool:
        return self._local is None or self._local.is_writable

    def _wait_for(self, other: Operand | None) -> None:
        """Makes the next calls wait for the caller's work on this matrix and on another array.

        Every use of entries must do this first, because an earlier call's stream may be gone.
        """
        libraries = [self._library(), other.library if other else NUMPY]
        self.context._core.set_stream(common_stream(libraries))


def as_vector(numbers: Sequence[complex], dtype: DType) -> Array:
    """Converts the extension's complex numbers to a NumPy vector of any type."""
    values = np.array(numbers, complex)
    return (values if dtype.kind == "c" else values.real).astype(dtype)
