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


@pytest.mark.parametrize(
    ("dtype", "style"),
    [
        (np.float64, {}),
        (np.float64, {"delimiter": ",", "newline": "\r\n", "header": "made\nby NumPy"}),
        (np.complex128, {"delimiter": "\t"}),
    ],
)
def test_text_is_read_as_numpy_wrote_it(dtype, style):
    b = random((7, 5), dtype)
    np.savetxt("b.txt", b, **style)
    x, report = solve(saved("identity", np.eye(7)), "b.txt", ranks=2)
    assert np.array_equal(x, b)
    assert report["warnings"] == []


def test_a_spreadsheet_with_decimal_commas_and_a_header():
    Path("a.csv").write_text("\ufeffx;y\r\n0,5;0\r\n0;2\r\n", encoding="utf-8")
    Path("b.csv").write_text("1,5\r\n2,5\r\n")
    x, report = solve("a.csv", "b.csv", ranks=2)
    assert x == pytest.approx([3, 1.25])
    assert report["warnings"] == ['a.csv, line 1: skipped the heading "x;y"']
    rubato("solve", saved("identity", np.eye(2)), "b.csv", ranks=2).assert_fails(2, '"sep=;"')
