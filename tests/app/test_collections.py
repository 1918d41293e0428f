"""Tests on public matrices, from the folder that RUBATO_MATRICES names."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest
from oracle import (
    assert_eigenpairs,
    assert_solves,
    assert_svd,
    backward_error,
    error_bound,
    inertia,
    lapack_solution,
    read_dense,
)
from program import rubato, saved, solve, svd

FOLDER = Path(os.environ.get("RUBATO_MATRICES", "")).resolve()
pytestmark = pytest.mark.skipif(
    not os.environ.get("RUBATO_MATRICES"), reason="RUBATO_MATRICES is not set"
)

# Each matrix has its expected method, and LAPACK's results in double precision.
FULL_RANK = {
    "1138_bus": ("cholesky", {"log_abs_det": 4240.82118450}),
    "bcsstk03": ("cholesky", {"log_abs_det": 2110.43874401}),
    "gr_30_30": ("cholesky", {"log_abs_det": 1762.52092256}),
    "mhd1280b": ("cholesky", {"log_abs_det": -7960.33371407}),
    "west0479": ("lu", {}),
    "orsirr_1": ("lu", {}),
    "sherman5": ("lu", {}),
    "qc324": ("lu", {}),
    "illc1033": ("qr", {"residual_norm": 0.7521578687}),
    "well1850": ("qr", {"residual_norm": 1.2781393464}),
}

# SciPy cannot read these files, so each maps to its entries or to an equivalent file.
PLAIN_MEANING = {
    "nist_ex1_more_freeformat.mtx": "nist_ex1.mtx",
    "windows_lineendings_nist_ex1_more_freeformat.mtx": "nist_ex1.mtx",
    "permissive_banner_leading_spaces_eye3.mtx": np.eye(3),
    "permissive_banner_one_percent_eye3.mtx": np.eye(3),
    "permissive_lines_indented.mtx": [[1]],
    "windows_newlines.mtx": np.eye(3),
    "vector_array.mtx": [101, 202, 0, 404],
    "made_all_upper_case_banner.mtx": [[1], [2]],
    "made_fortran_d_exponent.mtx": [[150, 0.5], [-0.25, 4]],
}
CONTRADICTORY = {
    "matrix_coordinate_real_skew-symmetric.mtx",
    "matrix_coordinate_complex_hermitian.mtx",
}


@functools.lru_cache(maxsize=1)
def problem(name):
    """Returns the files, A, b and the bound on the backward error."""
    files = [FOLDER / f"{name}.mtx", *FOLDER.glob(f"{name}_rhs1.mtx")]
    a = read_dense(files[0])
    b = read_dense(files[1]) if files[1:] else a @ np.ones(a.shape[1])
    return files, a, b, error_bound(a, b, FULL_RANK[name][0])


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("name", [name for name in FULL_RANK if FULL_RANK[name][0] != "qr"])
def test_mixed_precision_is_as_good_as_double(name, ranks):
    files, a, b, _ = problem(name)
    full, _ = solve(*files, ranks=ranks)
    x, report = solve(*files, "--precision", "mixed", ranks=ranks)
    assert backward_error(a, b, x) <= max(10 * backward_error(a, b, full), 4 * np.finfo(float).eps)
    assert (report["method"], report["fell_back"]) == (FULL_RANK[name][0], False)


@pytest.mark.parametrize(
    ("name", "ranks"), [("1138_bus", 4), ("bcsstk03", 3), ("gr_30_30", 1), ("mhd1280b", 2)]
)
def test_a_hermitian_matrix_gets_orthonormal_eigenvectors(name, ranks):
    files, a, _, _ = problem(name)
    run = rubato("eig", *files, "-o", "w.npy", "--vectors", "z.npy", ranks=ranks)
    assert (run.code, run.messages("warning")) == (0, [])
    assert_eigenpairs(a, np.load("w.npy"), np.load("z.npy"))


@pytest.mark.parametrize(
    ("name", "ranks"),
    [("gr_30_30", 3), ("west0479", 4), ("qc324", 2), ("illc1033", 1), ("mbeacxc", 2)],
)
def test_the_svd_is_as_accurate_as_lapacks(name, ranks):
    file = FOLDER / f"{name}.mtx"
    assert_svd(read_dense(file), *svd(file, ranks=ranks)[:3])


@pytest.mark.parametrize(
    ("name", "shift", "ranks"),
    [("bcsstk03", 1e8, 3), ("gr_30_30", 7.3, 1), ("mhd1280b", 0.01, 2), ("1138_bus", 30, 4)],
)
def test_ldl_counts_the_eigenvalues_on_each_side_of_a_shift(name, shift, ranks):
    _, a, b, _ = problem(name)
    a = a - shift * np.eye(len(a))
    x, report = solve(saved("a", a), saved("b", b), "--method", "ldl", ranks=ranks)
    assert report["inertia"] == inertia(a)
    assert min(report["inertia"][:2]) > 0
    assert_solves(a, b, x, report)


def test_ldl_solves_a_complex_symmetric_matrix():
    files, a, b, _ = problem("qc324")
    assert_solves(a, b, *solve(*files, "--method", "ldl", ranks=2))


def test_mixed_precision_does_not_hide_a_singular_matrix():
    run = rubato("solve", FOLDER / "plsk1919.mtx", "--precision", "mixed")
    assert "singular" in run.stderr or "rank 1918 of 1919" in run.stderr


@pytest.mark.parametrize("ranks", [1, 2, 6])
@pytest.mark.parametrize("name", FULL_RANK)
def test_a_full_rank_matrix_solves_as_well_as_with_lapack(name, ranks):
    method, figures = FULL_RANK[name]
    files, a, b, bound = problem(name)
    x, report = solve(*files, ranks=ranks)
    assert (report["method"], report["warnings"]) == (method, [])
    assert backward_error(a, b, x) <= bound
    assert report["backward_error"] <= bound
    assert {key: report[key] for key in figures} == pytest.approx(figures, rel=1e-9)


@pytest.mark.parametrize("layout", [[1], [4, "--grid", "2x2", "--block", 3]], ids=["1x1", "2x2"])
@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley", "Wampler1", "Filip", "Wampler5"])
def test_a_nist_regression_is_within_one_digit_of_lapack(name, layout):
    files = [FOLDER / "nist" / f"{name}_{part}.mtx" for part in "Abx"]
    a, b, certified = (read_dense(file) for file in files)
    x, _ = solve(*files[:2], *layout[1:], ranks=layout[0])
    lapacks = abs(lapack_solution(a, b, "qr") / certified - 1).max()
    assert abs(x / certified - 1).max() <= 10 * lapacks


@pytest.mark.parametrize("name", ["plsk1919", "mbeacxc"])
def test_a_singular_matrix_never_passes_in_silence(name):
    run = rubato("solve", FOLDER / f"{name}.mtx", ranks=4)
    if run.code == 0:
        warning = run.messages("warning")[0]
        assert "reciprocal condition" in warning or "is taken to have rank" in warning
    else:
        run.assert_fails(3)


@pytest.mark.parametrize("pivoting", ["exact", "randomized"])
def test_qrcp_cuts_what_is_dependent_and_nothing_that_is_only_small(pivoting):
    flags = ["--method", "qrcp", "--pivoting", pivoting]
    a = read_dense(FOLDER / "mbeacxc.mtx")
    x, report = solve(FOLDER / "mbeacxc.mtx", *flags, ranks=4)
    assert report["rank"] == 448
    assert x == pytest.approx(np.linalg.pinv(a, 1e-12) @ a.sum(axis=1), abs=1e-8)

    files = [FOLDER / "nist" / f"Filip_{part}.mtx" for part in "Abx"]
    x, report = solve(*files[:2], *flags)
    assert report["rank"] == 11
    assert x == pytest.approx(read_dense(files[2]), rel=1e-6)


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("format/*.mtx*")))
def test_a_format_sample_means_what_it_should(name):
    path = FOLDER / "format" / name
    if name in CONTRADICTORY:
        rubato("solve", path).assert_fails(2, "contradicts the banner")
        return
    expected = PLAIN_MEANING.get(name, name)
    if isinstance(expected, str):
        expected = read_dense(path.with_name(expected))
    x, _ = solve(saved("identity", np.eye(len(expected))), path)
    assert np.array_equal(x, expected)


def test_a_harwell_boeing_file_is_called_what_it_is():
    rubato("solve", FOLDER / "format" / "arc130.rua").assert_fails(2, "Harwell-Boeing")
