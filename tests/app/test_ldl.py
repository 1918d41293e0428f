"""Tests of `rubato solve --method ldl`."""

from pathlib import Path

import numpy as np
import pytest
from oracle import assert_solves, hermitian, inertia, random
from program import rubato, saved, solve


@pytest.mark.parametrize(("dtype", "ranks"), [(np.float32, 1), (np.float64, 4), (np.complex128, 3)])
def test_a_saddle_point_system_is_solved_with_its_inertia(dtype, ranks):
    a, b = hermitian(150, dtype), random((150, 2), dtype)
    a[100:, 100:] = 0
    x, report = solve(saved("a", a), saved("b", b), "--method", "ldl", ranks=ranks)
    assert (report["method"], report["inertia"], report["warnings"]) == ("ldl", inertia(a), [])
    assert_solves(a, b, x, report)
    assert report["log_abs_det"] == pytest.approx(np.linalg.slogdet(a)[1], rel=1e-4)


def test_a_complex_symmetric_matrix_has_no_inertia():
    half, b = random((80, 80), np.complex128), random((80, 1), np.complex128)
    a = half + half.T
    x, report = solve(saved("a", a), saved("b", b), "--method", "ldl", ranks=2)
    assert (report["method"], report["inertia"]) == ("ldl", None)
    assert_solves(a, b, x, report)


def test_the_summary_and_the_plan_name_it():
    a = saved("a", np.eye(5)[::-1])
    assert "3 positive, 2 negative, 0 zero" in rubato("solve", a, "--method", "ldl").stdout
    assert "by cholesky, ldl or lu" in rubato("solve", a, "--dry-run").stdout
    assert "by cholesky or lu" in rubato("factor", a, "--dry-run").stdout


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("solve gen:random:9", 2, "not symmetric"),
        ("solve gen:random:9x8", 2, "needs a square matrix"),
        ("solve singular.npy", 3, "singular"),
        ("solve gen:spd:9 --checkpoint kept", 2, "ldl writes neither factors nor checkpoints"),
        ("factor gen:spd:9", 2, "ldl writes neither factors nor checkpoints"),
        ("solve gen:spd:3000 --backend cpu --host-memory 30M", 4, "memory"),
    ],
)
def test_bad_input_is_one_error_and_no_output(arguments, code, cause):
    saved("singular", np.diag([1.0, 0, -1]))
    run = rubato(*arguments.split(), "--method", "ldl", "-o", "x.npy", ranks=2)
    run.assert_fails(code, cause)
    assert not Path("x.npy").exists()
