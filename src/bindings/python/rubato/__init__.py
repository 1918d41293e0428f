"""Dense linear algebra on GPUs and MPI ranks, with the functions of `scipy.linalg`.

The functions take NumPy, CuPy, PyTorch and JAX arrays, and return the same kind on the same device.
They also take a distributed `Matrix`, and are then collective. Inputs stay unchanged unless
`overwrite=True`. Failures are `numpy.linalg.LinAlgError`, `ValueError` and `MemoryError`.
"""

from . import _context, _core
from ._context import Context, RubatoWarning, configure
from ._factorizations import LDL, LU, QR, Cholesky, Factorization, cholesky, ldl, lu, qr
from ._linalg import Fit, Report, eigh, inv, lstsq, matmul, slogdet, solve, svd
from ._matrix import Matrix

__version__: str = _core.version
__all__ = [
    "LDL",
    "LU",
    "QR",
    "Cholesky",
    "Context",
    "Factorization",
    "Fit",
    "Matrix",
    "Report",
    "RubatoWarning",
    "cholesky",
    "configure",
    "eigh",
    "inv",
    "ldl",
    "lstsq",
    "lu",
    "matmul",
    "qr",
    "slogdet",
    "solve",
    "svd",
]

_context.end_job_on_uncaught_exception()
