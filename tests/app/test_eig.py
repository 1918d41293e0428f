"""Tests of `rubato eig`."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from oracle import assert_eigenpairs, hermitian, positive_definite
from program import rubato, saved


def eig(*arguments, ranks=None):
    run = rubato("eig", *arguments, "-o", "w.npy", "--json", "-", ranks=ranks)
    assert run.code == 0, run.stderr
    return np.load("w.npy"), json.loads(run.stdout)


@pytest.mark.parametrize(("dtype", "ranks"), [(np.float32, 1), (np.float64, 3), (np.complex128, 4)])
def test_values_and_vectors_are_written_and_checked(dtype, ranks):
    a = hermitian(210, dtype)
    w, report = eig(saved("a", a), "--vectors", "z.npy", ranks=ranks)
    assert (w.shape, w.dtype) == ((210,), np.finfo(dtype).dtype)
    assert_eigenpairs(a, w, np.load("z.npy"))
    assert (report["method"], report["info"], report["warnings"]) == ("eig", 0, [])
    assert 0 < max(report["backward_error"], report["orthogonality"]) < 100 * np.finfo(dtype).eps
    assert 0 < sum(report["stage_seconds"].values()) < 2 * report["seconds"]["factor"]


def test_a_range_of_a_generalized_problem():
    a, b = hermitian(150), positive_definite(150)
    files = saved("a", a), saved("b", b)
    w, _ = eig(*files, "--range", "3:12", "--vectors", "z.npy", ranks=2)
    assert w == pytest.approx(scipy.linalg.eigh(a, b)[0][2:12], abs=1e-14)
    z = np.load("z.npy")
    assert z.T @ b @ z == pytest.approx(np.eye(10), abs=1e-13)
    assert a @ z == pytest.approx(b @ z * w, abs=1e-13)


@pytest.mark.parametrize(("low", "high"), [(-2.5, 4), (-np.inf, 0), (100, 200)])
def test_the_values_in_an_interval(low, high):
    a = hermitian(90)
    w, report = eig(saved("a", a), "--between", f"{low}:{high}", "--vectors", "z.npy", ranks=2)
    every = np.linalg.eigvalsh(a)
    assert w == pytest.approx(every[(low < every) & (every <= high)], abs=1e-12)
    assert (report["first"], report["count"]) == ((every <= low).sum() + 1, len(w))
    z = np.load("z.npy")
    assert z.shape == (90, len(w))
    assert z.T @ a @ z == pytest.approx(np.diag(w), abs=1e-12)


def test_a_trace_has_the_work_of_every_rank():
    eig("gen:minij:300", "gen:spd:300", "--vectors", "z.npy", "--trace", "t.json", ranks=2)
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert {event["pid"] for event in events if event["name"] == "gemm"} == {1, 2}


@pytest.mark.parametrize("scale", [1e-30, 1e35])
def test_a_pair_near_the_end_of_the_range_of_float(scale):
    a, b = hermitian(60), positive_definite(60)
    files = saved("a", (scale * a).astype(np.float32)), saved("b", (scale * b).astype(np.float32))
    w, report = eig(*files, "--vectors", "z.npy")
    assert w == pytest.approx(scipy.linalg.eigh(a, b)[0], abs=1e-5)
    assert report["warnings"] == []


def test_values_alone_have_no_check_and_a_short_summary():
    w, report = eig("gen:minij:50")
    assert w[::-1] == pytest.approx(1 / (4 * np.sin(np.arange(1, 100, 2) * np.pi / 202) ** 2))
    assert (report["backward_error"], report["orthogonality"]) == (None, None)
    assert list(report["stage_seconds"]) == ["prepare", "band", "bulges", "values"]
    assert "50 eigenvalues" in rubato("eig", "gen:minij:50").stdout
    assert "needs per rank" in rubato("eig", "gen:minij:50", "--dry-run").stdout


def test_the_settings_of_factorizations_are_accepted_but_not_offered():
    offered = rubato("eig", "--help").stdout
    assert "--grid" in offered
    assert not any(flag in offered for flag in ["--pivoting", "--rank-tolerance", "--power"])
    assert rubato("eig", "gen:spd:9", "--pivoting", "partial", "--power", "off").code == 0


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("gen:random:9", 2, "gen:random:9: the matrix is not symmetric: entry (2, 1) is not equal"),
        ("gen:random:9x8", 2, "needs a square matrix"),
        ("nan.npy", 2, "nan.npy"),
        ("gen:spd:9 gen:spd:8", 2, "must be too"),
        ("gen:spd:9 gen:random:9", 2, "by 2.5e-01; if that is only rounding, average the matrix"),
        ("gen:spd:9 indefinite.npy", 3, "pivot 1 is not positive"),
        ("huge.npy", 3, "the eigenvalues overflow"),
        ("gen:spd:9 --range 0:3", 2, "1 <= I <= J <= 9"),
        ("gen:spd:9 --range 4", 2, "expected I:J"),
        ("gen:spd:9 --between 2:1", 2, "expected LOW:HIGH with LOW < HIGH"),
        ("gen:spd:9 --between 1:2x", 2, "expected LOW:HIGH"),
        ("gen:spd:9 --between 1:2 --range 1:2", 2, "excludes"),
        ("gen:spd:9 --trace w.npy", 2, "named for two outputs"),
        ("gen:spd:9 --vectors w.npy", 2, "named for two outputs"),
        (
            "gen:spd:2000 --vectors z.npy --backend cpu --host-memory 60M",
            4,
            "the least that would do",
        ),
        ("gen:spd:9000000", 4, "memory"),
    ],
)
def test_bad_input_is_one_error_and_no_output(arguments, code, cause):
    saved("nan", np.full((3, 3), np.nan))
    saved("huge", np.full((50, 50), 1e37, np.float32))
    saved("indefinite", -np.eye(9))
    rubato("eig", *arguments.split(), "-o", "w.npy", ranks=2).assert_fails(code, cause)
    assert not Path("w.npy").exists()
