"""Compares every function with SciPy, for seeded types, shapes, orders and strides."""

import os

import numpy as np
import pytest
import rubato
import scipy.linalg
from kinds import LAYOUTS, TYPES, assert_close, random_matrix

ROUNDS = int(os.environ.get("RUBATO_TEST_ROUNDS", 8))


class Case:
    """Draws one test's problem. Every rank draws the same."""

    def __init__(self, kind, random, dtype):
        self.kind, self.random, self.dtype = kind, random, dtype
        self.m, self.n = (int(random.choice([1, 2, 7, 33, 70])) for _ in range(2))
        self.inputs = []

    def matrix(self, *shape):
        return random_matrix(self.random, shape, self.dtype)

    def rhs(self, rows):
        return self.matrix(rows, *[(), (1,), (19,)][self.random.integers(3)])

    def definite(self):
        x = self.matrix(self.n, 2 * self.n)
        a = x @ x.conj().T
        return (a + a.conj().T) / 2

    def spoil(self, a, lower):
        """Puts other numbers in the triangle that must not be read."""
        return a + (np.triu(self.matrix(*a.shape), 1) if lower else np.tril(a, -1))

    def give(self, x):
        given = self.kind.array(x, self.random.choice(LAYOUTS))
        self.inputs.append((given, x))
        return given

    def take(self, result):
        assert self.kind.place(result) == self.kind.place(self.inputs[0][0])
        return self.kind.to_numpy(result)


@pytest.fixture(params=range(ROUNDS))
def case(request, kind):
    seed = [request.param, *request.node.name.encode()]
    drawn = Case(kind, np.random.default_rng(seed), TYPES[request.param % 4])
    yield drawn
    for given, original in drawn.inputs:
        assert np.array_equal(kind.to_numpy(given), original)


def assert_solves(x, a, b):
    condition = np.linalg.cond(a)
    size = abs(b).max() / abs(a).max() * (condition if a.shape[0] > a.shape[1] else 1)
    assert_close(x, scipy.linalg.lstsq(a, b)[0], condition, size)


def check_solves(case, factors, a):
    for trans, op in ("N", a), ("T", a.T), ("H", a.conj().T):
        b = case.rhs(len(op))
        assert_solves(case.take(factors.solve(case.give(b), trans)), op, b)


def test_solve(case):
    a, b = case.matrix(case.n, case.n), case.rhs(case.n)
    x, report = rubato.solve(case.give(a), case.give(b), return_report=True)
    assert_solves(case.take(x), a, b)
    assert report.backward_error < 100 * np.finfo(case.dtype).eps


def test_lstsq(case):
    a, b = case.matrix(case.m, case.n), case.rhs(case.m)
    x, residues, rank, _ = rubato.lstsq(case.give(a), case.give(b))
    expected = scipy.linalg.lstsq(a, b)
    assert_solves(case.take(x), a, b)
    if case.m > case.n:
        assert np.allclose(case.kind.to_numpy(residues), expected[1], rtol=1e-3, atol=1e-5)
    else:
        assert residues.shape == (0,)
    assert rank == expected[2]


def test_cholesky(case):
    a, lower = case.definite(), bool(case.random.integers(2))
    factors = rubato.cholesky(case.give(case.spoil(a, lower)), lower=lower)
    assert_close(case.take(factors.L), scipy.linalg.cholesky(a, lower=True))
    assert_close(case.take(factors.U), scipy.linalg.cholesky(a))
    assert factors.slogdet() == pytest.approx(tuple(np.linalg.slogdet(a)), rel=1e-4, abs=1e-4)
    assert 0.99 < factors.rcond() * np.linalg.cond(a, 1).real < 10
    check_solves(case, factors, a)


def test_lu(case):
    a = case.matrix(case.m, case.n)
    factors = rubato.lu(case.give(a))
    p, lower, upper = map(case.take, factors)
    assert np.array_equal(p, scipy.linalg.lu(a)[0])
    assert np.array_equal(p.T @ a, a[case.kind.to_numpy(factors.perm)])
    assert np.array_equal(lower, np.tril(lower, -1) + np.eye(*lower.shape))
    assert np.array_equal(upper, np.triu(upper))
    assert_close(p @ lower @ upper, a)
    square = case.matrix(case.n, case.n)
    check_solves(case, rubato.lu(case.give(square)), square)


def test_qr(case):
    a = case.matrix(case.m, case.n)
    factors = rubato.qr(case.give(a))
    q, r = map(case.take, factors)
    assert_close(abs(r), abs(scipy.linalg.qr(a, mode="economic")[1]), np.linalg.cond(a))
    assert_close(q.conj().T @ q, np.eye(len(r), dtype=a.dtype))
    assert_close(q @ r, a)
    if case.m >= case.n:
        check_solves(case, factors, a)


@pytest.mark.parametrize("hermitian", [True, False])
def test_ldl(case, hermitian):
    def flip(x):
        return x.conj().T if hermitian else x.T

    a = case.matrix(case.n, case.n)
    a = a + flip(a)
    factors = rubato.ldl(case.give(case.spoil(a, lower=True)), hermitian=hermitian)
    p, lower, d = map(case.take, (factors.P, factors.L, factors.D))
    assert np.array_equal(lower, np.tril(lower, -1) + np.eye(case.n))
    assert_close(p @ lower @ d @ flip(lower) @ p.T, a)
    check_solves(case, factors, a)
    if hermitian:
        values = scipy.linalg.eigvalsh(a)
        assert factors.inertia() == (sum(values > 0), sum(values < 0), 0)


@pytest.mark.parametrize("has_b", [False, True])
def test_eigh(case, has_b):
    a, lower = case.matrix(case.n, case.n), bool(case.random.integers(2))
    a = a + a.conj().T
    b = case.definite() if has_b else np.eye(case.n, dtype=a.dtype)
    values = scipy.linalg.eigvalsh(a, b)
    first = int(case.random.integers(case.n))
    low = float(values[first - 1 : first + 1].mean()) if first else -np.inf
    subsets = [{}, {"subset_by_index": (first, case.n - 1)}, {"subset_by_value": (low, np.inf)}]
    subset = subsets[case.random.integers(3)]
    expected = values[first:] if subset else values
    given = [case.give(case.spoil(each, lower)) for each in (a, b)[: 1 + has_b]]

    w, z = rubato.eigh(*given, lower=lower, **subset)
    w, z = case.kind.to_numpy(w), case.take(z)
    condition = np.linalg.cond(b) * case.n * abs(values).max() / abs(expected).max()
    assert_close(w, expected, condition)
    assert_close(b @ z * w, a @ z, condition)
    assert_close(z.conj().T @ b @ z, np.eye(len(w), dtype=a.dtype), condition)
    alone = rubato.eigh(*given, lower=lower, eigvals_only=True, **subset)
    assert_close(case.kind.to_numpy(alone), expected, condition)


def test_svd(case):
    a = case.matrix(case.m, case.n)
    u, s, vh = rubato.svd(case.give(a))
    u, s, vh = case.take(u), case.kind.to_numpy(s), case.take(vh)
    assert_close(s, scipy.linalg.svdvals(a))
    assert_close(case.kind.to_numpy(rubato.svd(case.give(a), compute_uv=False)), s)
    assert_close(u * s @ vh, a)
    assert_close(vh @ vh.conj().T, np.eye(len(s), dtype=a.dtype))


def test_inv_and_slogdet(case):
    a = case.matrix(case.n, case.n)
    assert_close(case.take(rubato.inv(case.give(a))), scipy.linalg.inv(a), np.linalg.cond(a))
    found = [case.kind.to_numpy(each) for each in rubato.slogdet(case.give(a))]
    for value, expected in zip(found, np.linalg.slogdet(a), strict=True):
        assert (value.shape, value.dtype) == ((), expected.dtype)
        assert abs(value - expected) < 1e3 * np.finfo(a.dtype).eps * np.linalg.cond(a)


def test_matmul(case):
    a, b = case.matrix(case.m, case.n), case.rhs(case.n)
    product = case.take(rubato.matmul(case.give(a), case.give(b)))
    assert_close(product, a @ b, size=(abs(a) @ abs(b)).max())
