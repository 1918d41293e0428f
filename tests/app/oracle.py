"""Test matrices, and LAPACK's results to compare with."""

import numpy as np
import scipy.io
import scipy.linalg
import scipy.sparse


def random(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def positive_definite(n, dtype=np.float64):
    a = random((n, n), dtype)
    return a + a.conj().T + 2 * n * np.eye(n, dtype=dtype)


def hermitian(n, dtype=np.float64):
    a = random((n, n), dtype, seed=3)
    return a + a.conj().T


def minij(n):
    return np.minimum.outer(np.arange(1.0, n + 1), np.arange(1.0, n + 1))


def read_dense(path):
    matrix = scipy.io.mmread(str(path))
    return (matrix.toarray() if scipy.sparse.issparse(matrix) else matrix) * 1.0


def lapack_solution(a, b, method):
    if method == "cholesky":
        return scipy.linalg.cho_solve(scipy.linalg.cho_factor(a, lower=True), b)
    if method == "ldl":
        name = "hesv" if np.iscomplexobj(a) and not np.array_equal(a, a.T) else "sysv"
        (driver,) = scipy.linalg.get_lapack_funcs([name], (a, b))
        return driver(a, b, lower=True)[2]
    if method == "lu":
        return scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), b)
    (gels,) = scipy.linalg.get_lapack_funcs(["gels"], (a, b))
    padded = np.zeros((max(a.shape), *b.shape[1:]), b.dtype)
    padded[: len(b)] = b
    return gels(a, padded)[1][: a.shape[1]]


def backward_error(a, b, x):
    """Returns the backward error as the report defines it, computed in double precision."""
    a, b, x = (array.astype(np.result_type(array, np.float64)) for array in (a, b, x))
    norm_of_a = np.linalg.norm(a, np.inf)
    residual = (b - a @ x) / (norm_of_a * abs(x).max(axis=0) + abs(b).max(axis=0))
    if a.shape[0] > a.shape[1]:
        residual = a.conj().T @ residual / norm_of_a
    return abs(residual).max()


def error_bound(a, b, method):
    """Returns ten times LAPACK's backward error, but at least 4 eps."""
    lapacks = backward_error(a, b, lapack_solution(a, b, method))
    return np.maximum(10 * lapacks, 4 * np.finfo(a.dtype).eps)


def assert_solves(a, b, x, report):
    bound = error_bound(a, b, report["method"])
    assert backward_error(a, b, x) <= bound
    assert report["backward_error"] <= bound


def assert_eigenpairs(a, w, z):
    """Checks LAPACK's residual and orthogonality ratios, and compares with its eigenvalues."""
    unit = len(a) * np.finfo(a.dtype).eps
    a, w, z = (array.astype(np.result_type(array, np.float64)) for array in (a, w, z))
    norm = np.linalg.norm(a, 1)
    assert np.linalg.norm(a @ z - z * w, 1) < 30 * unit * norm
    assert np.linalg.norm(z.conj().T @ z - np.eye(len(w)), 1) < 30 * unit
    assert abs(w - np.linalg.eigvalsh(a)).max() < unit * norm


def inertia(a):
    """Counts the eigenvalues of each sign, after a congruence that evens out the rows' sizes."""
    scales = abs(a).max(axis=0) ** -0.5
    w = np.linalg.eigvalsh(scales[:, None] * a * scales)
    return [(w > 0).sum(), (w < 0).sum(), (w == 0).sum()]


def assert_svd(a, s, u, v):
    """Checks LAPACK's residual and orthogonality ratios, and compares with its singular values."""
    eps = np.finfo(a.dtype).eps
    a, s, u, v = (array.astype(np.result_type(array, np.float64)) for array in (a, s, u, v))
    residual = np.linalg.norm(a - u * s @ v.conj().T, 1)
    assert residual <= 30 * max(a.shape) * eps * np.linalg.norm(a, 1)
    for q in u, v:
        assert np.linalg.norm(q.conj().T @ q - np.eye(min(a.shape)), 1) < 30 * len(q) * eps
    # Without vectors, LAPACK's own values can be more than 30 eps off.
    expected = scipy.linalg.svd(a, full_matrices=False)[1]
    assert abs(s - expected).max() <= 30 * eps * expected[0]
