"""Tests of `rubato svd`."""

import json
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_svd, random
from program import rubato, saved, svd


@pytest.mark.parametrize(
    ("shape", "dtype", "ranks"),
    [
        ((130, 130), np.float32, 1),
        ((210, 70), np.float64, 3),
        ((50, 140), np.complex128, 4),
        ((1, 9), np.complex64, 2),
    ],
)
def test_values_and_vectors_are_written_and_checked(shape, dtype, ranks):
    a = random(shape, dtype)
    s, u, v, report = svd(saved("a", a), ranks=ranks)
    assert (s.shape, s.dtype, u.dtype) == ((min(shape),), np.finfo(dtype).dtype, dtype)
    assert_svd(a, s, u, v)
    assert (report["method"], report["m"], report["n"]) == ("svd", *shape)
    assert report["rcond"] == pytest.approx(s[-1] / s[0])
    assert 0 < report["backward_error"] + report["orthogonality"] < 100 * np.finfo(dtype).eps


@pytest.mark.parametrize("scale", [0, 1e-30, 1e37])
def test_a_singular_matrix_of_any_scale_in_float(scale):
    a = scale * np.outer(random((30,)), random((20,), seed=1))
    s, u, v, _ = svd(saved("a", a), "--type", "s", ranks=2)
    assert_svd(a.astype(np.float32), s, u, v)


@pytest.mark.parametrize("side", ["--left", "--right"])
def test_the_vectors_of_one_side_are_checked_alone(side):
    a = random((60, 40), np.complex128)
    run = rubato("svd", saved("a", a), side, "q.npy", "--json", "-", ranks=2)
    assert (run.code, run.messages("warning")) == (0, [])
    assert 0 < json.loads(run.stdout)["backward_error"] < 1e-14
    image = (a.conj().T if side == "--left" else a) @ np.load("q.npy")
    expected = np.linalg.svd(a, compute_uv=False)
    assert np.linalg.norm(image, axis=0) == pytest.approx(expected, abs=1e-13)


def test_values_alone_have_no_check_and_a_short_summary():
    summary = rubato("svd", saved("a", np.eye(3, 2) * [1, -4]), "-o", "s.csv").stdout
    assert "2 singular values of 3 x 2" in summary
    assert "4.0e+00" in summary
    assert "backward error" not in summary
    assert np.loadtxt("s.csv") == pytest.approx([4, 1])


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("nan.npy", 2, "nan.npy"),
        ("huge.npy", 3, "huge.npy: the singular values overflow"),
        ("huge.npy --right huge.npy", 2, "is an input"),
        ("gen:spd:9 --left u.npy --right u.npy", 2, "named for two outputs"),
        ("gen:spd:9 --left missing/u.npy", 2, "missing/u.npy"),
        ("gen:spd:20000000 --right v.npy", 4, "v.npy: cannot write: it needs"),
        ("gen:spd:2000 --backend cpu --host-memory 30M", 4, "memory"),
    ],
)
def test_bad_input_is_one_error_and_no_output(arguments, code, cause):
    saved("nan", np.full((3, 2), np.nan))
    saved("huge", np.full((50, 40), 1e37, np.float32))
    rubato("svd", *arguments.split(), "-o", "s.npy", ranks=2).assert_fails(code, cause)
    assert sorted(path.name for path in Path().iterdir()) == ["huge.npy", "nan.npy"]
