"""The extension's types. Its names follow the C++ library, which documents them."""

from collections.abc import Sequence
from enum import Enum, auto

version: str
mpi_version: str

class ScalarType(Enum):
    float32 = auto()
    float64 = auto()
    complex64 = auto()
    complex128 = auto()

class Memory(Enum):
    host = auto()
    pinned = auto()
    device = auto()
    scratch = auto()

class Method(Enum):
    cholesky = auto()
    lu = auto()
    qr = auto()
    qrcp = auto()
    ldl = auto()

class Op(Enum):
    N = auto()
    T = auto()
    H = auto()

class Uplo(Enum):
    lower = auto()
    upper = auto()

class MatrixInfo:
    rows: int
    cols: int
    type: ScalarType
    is_vector: bool

class Communicator:
    size: int
    @staticmethod
    def world() -> Communicator: ...
    @staticmethod
    def alone() -> Communicator: ...
    @staticmethod
    def from_fortran(handle: int, /) -> Communicator: ...
    def allgather(self, text: str, /) -> list[str]: ...
    def describe_matrix(self, name: str, /) -> MatrixInfo: ...

class Options:
    def parse(self, name: str, text: str, /) -> None: ...

class Layout:
    def __init__(
        self, m: int, n: int, row_block: int, col_block: int, row_source: int, col_source: int, /
    ) -> None: ...

class RankInfo:
    device: str
    device_uuid: str
    threads: int

class Context:
    rank: int
    grid: tuple[int, int]
    backend: str
    warnings: list[str]
    @staticmethod
    def create(comm: Communicator, options: Options, /) -> Context: ...
    def set_stream(self, stream: int | None) -> None: ...
    def indices(self, layout: Layout, /) -> tuple[list[int], list[int]]: ...
    def ranks(self) -> list[RankInfo]: ...

class Tensor:
    row_stride: int
    col_stride: int
    def __init__(self, array: object) -> None: ...

class Matrix:
    type: ScalarType
    rows: int
    cols: int
    memory: Memory
    @staticmethod
    def zeros(
        context: Context, type: ScalarType, m: int, n: int, memory: Memory | None, /
    ) -> Matrix: ...
    @staticmethod
    def view(
        context: Context,
        type: ScalarType,
        layout: Layout,
        tensor: Tensor | None,
        ld: int,
        memory: Memory,
        /,
    ) -> Matrix: ...
    def blocks(self) -> list[int]: ...
    def is_transposed(self) -> bool: ...
    def transposed(self) -> Matrix: ...
    def submatrix(self, i: int, j: int, m: int, n: int, /) -> Matrix: ...
    def copy_from(self, source: Matrix, op: Op, /) -> None: ...
    def add_product(self, alpha: float, a: Matrix, b: Matrix, beta: float, /) -> None: ...
    def keep_triangle(self, uplo: Uplo, /) -> None: ...
    def diagonal(self) -> list[complex]: ...
    def shift_diagonal(self, shifts: Sequence[complex], /) -> None: ...
    def largest_entry(self) -> float: ...
    def column_norms(self) -> list[float]: ...
    def read(self, name: str, /) -> None: ...
    def write(self, path: str, is_vector: bool, /) -> None: ...

class Factors:
    @staticmethod
    def compute(
        a: Matrix, method: Method, in_place: bool, uplo: Uplo, is_hermitian: bool, /
    ) -> Factors: ...
    def solve(self, b: Matrix, x: Matrix, op: Op, /) -> None: ...
    def info(self) -> int: ...
    def is_out_of_core(self) -> bool: ...
    def matrix(self) -> Matrix: ...
    def rcond(self) -> float: ...
    def slogdet(self) -> tuple[complex, float]: ...
    def pivots(self) -> list[int]: ...
    def lu_invert(self) -> None: ...
    def form_q(self, q: Matrix, /) -> None: ...
    def subdiagonal(self) -> list[complex]: ...
    def inertia(self) -> list[int]: ...

class SolveReport:
    method: Method
    backward_error: float | None
    error_estimate: float | None
    rcond: float | None
    residual_norm: float | None
    rank: int | None
    warnings: list[str]
    out_of_core: bool

def abort_job(status: int, /) -> None: ...
def solve(
    a: Matrix, b: Matrix, x: Matrix, method: Method | None, check: bool, tolerance: float | None, /
) -> SolveReport: ...
def eig(
    a: Matrix,
    b: Factors | None,
    z: Matrix | None,
    uplo: Uplo,
    first: int,
    count: int | None,
    between: tuple[float, float] | None,
    /,
) -> list[float]: ...
def svd(a: Matrix, u: Matrix | None, v: Matrix | None, /) -> list[float]: ...
