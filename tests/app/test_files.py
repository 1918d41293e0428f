"""Files as NumPy and SciPy write them, and as they read ours."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from oracle import positive_definite, random, read_dense
from program import rubato, saved, solve


@pytest.mark.parametrize(
    ("dtype", "order"),
    [("<f2", "C"), (">f8", "F"), (">c8", "C"), ("<i8", "C"), (">u2", "F"), ("?", "C")],
)
def test_npy_is_read_as_numpy_wrote_it(dtype, order):
    b = (100 * random((7, 5))).clip(0).astype(dtype, order=order)
    x, _ = solve(saved("identity", np.eye(7)), saved("b", b))
    assert np.array_equal(x, b)


def test_a_positive_definite_matrix_stored_as_general_and_gzipped_gets_cholesky():
    a = scipy.sparse.coo_matrix(positive_definite(40, np.complex128))
    scipy.io.mmwrite("a.mtx", a, symmetry="general", precision=17)
    Path("a.mtx.gz").write_bytes(gzip.compress(Path("a.mtx").read_bytes()))
    x, report = solve("a.mtx.gz", "--block", 8, ranks=4)
    assert (report["method"], report["type"]) == ("cholesky", "z")
    assert abs(x - 1).max() < 1e-14


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_scipy_reads_the_matrix_market_output_exactly(dtype):
    b = random((6, 4), dtype)
    identity = saved("identity", np.eye(6, dtype=dtype))
    assert rubato("solve", identity, saved("b", b), "-o", "x.mtx", ranks=2).code == 0
    assert np.array_equal(read_dense("x.mtx"), b)
    assert sorted(path.name for path in Path().iterdir()) == ["b.npy", "identity.npy", "x.mtx"]
