"""rubato-bench at small sizes: its JSON, its residuals and its refusals. Nothing about speed."""

import json
import os
import statistics
import subprocess

import pytest

ROUTINES = ["cholesky", "lu", "qr", "gemm"]
EPSILON = {"s": 2**-23, "d": 2**-52, "c": 2**-23, "z": 2**-52}
needs_scalapack = pytest.mark.skipif(
    os.environ["HAS_SCALAPACK"] != "1", reason="built without ScaLAPACK"
)


def launch(ranks, arguments):
    command = [os.environ["MPIEXEC"], "-n", str(ranks), os.environ["RUBATO_BENCH"]]
    command += [*arguments.split(), "--backend", "cpu"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def bench(ranks, arguments):
    run = launch(ranks, f"{arguments} --repeats 3 --json -")
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    for result in report["results"]:
        assert result["passed"]
        assert 0 < result["residual"] < 50 * EPSILON[report["type"]]
        assert len(result["samples"]) == 3
        assert result["seconds"]["median"] == statistics.median(result["samples"])
        assert result["share_of_gemm"] == pytest.approx(result["gflops"] / report["gemm"]["gflops"])
    return report


@pytest.mark.parametrize("scalar", EPSILON)
@pytest.mark.parametrize(
    ("peer", "ranks"), [("lapack", 1), pytest.param("scalapack", 4, marks=needs_scalapack)]
)
def test_every_routine_beside_a_peer(peer, ranks, scalar):
    report = bench(
        ranks, f"{','.join(ROUTINES)} -n 101 --type {scalar} --peer {peer} --peer-blocks 16"
    )
    assert (report["type"], report["ranks"], report["resident"]) == (scalar, ranks, "pageable")
    results = report["results"]
    assert [(each["routine"], each["library"]) for each in results] == [
        (routine, library) for routine in ROUTINES for library in ("rubato", peer)
    ]
    for ours, theirs in zip(results[::2], results[1::2], strict=True):
        ratios = [t / o for o, t in zip(ours["samples"], theirs["samples"], strict=True)]
        assert ours["speedup"]["median"] == pytest.approx(statistics.median(ratios))
        assert theirs["speedup"] is None


@needs_scalapack
def test_scalapack_runs_as_the_winner_of_its_search():
    _, theirs = bench(2, "cholesky -n 90 --uplo upper --peer scalapack --peer-blocks 8,16")[
        "results"
    ]
    tried = [(each["grid"], each["block"]) for each in theirs["search"]]
    assert sorted(tried) == [("1x2", 8), ("1x2", 16), ("2x1", 8), ("2x1", 16)]
    assert (theirs["grid"], theirs["block"]) == tried[0]


@needs_scalapack
@pytest.mark.parametrize("grid", ["2x3", "3x2"])
def test_scalapack_factors_are_gathered_from_a_given_grid(grid):
    arguments = f"lu,qr -n 70 --peer scalapack --peer-grids {grid} --peer-blocks 8"
    assert [each["grid"] for each in bench(6, arguments)["results"][1::2]] == [grid, grid]


def test_tall_shapes_count_their_own_operations():
    _, _, gemm, _ = bench(1, "qr,gemm -m 300 -n 40 --peer lapack")["results"]
    assert (gemm["m"], gemm["n"]) == (300, 40)
    assert gemm["gflops"] * 1e9 * gemm["seconds"]["median"] == pytest.approx(2 * 300 * 40 * 40)


def test_blocks_and_steps():
    results = bench(2, "lu -n 96,64 --blocks 16,32 --steps")["results"]
    assert [(each["n"], each["block"]) for each in results] == [
        (n, block) for n in (96, 64) for block in (16, 32)
    ]
    for result in results:
        done = [step["columns_done"] for step in result["steps"]]
        assert done == list(range(result["block"], result["n"] + 1, result["block"]))
        assert result["speedup"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("svd -n 50", "there is no routine 'svd'"),
        ("lu -n 0", "-n"),
        ("lu -n 50 -m 80", "takes no -m"),
        ("qr -n 50 -m 20", "-m must be at least -n"),
        ("lu -n 50 --peer magma", "the peer 'magma' is not available"),
        ("lu -n 50 --peer lapack", "lapack runs on one rank, not on 2"),
        ("lu -n 50 --resident device", "needs a GPU"),
        pytest.param(
            "lu -n 50 --peer scalapack --peer-grids 2x2", "is not 2 ranks", marks=needs_scalapack
        ),
    ],
)
def test_bad_usage_gets_one_message(arguments, message):
    run = launch(2, arguments)
    errors = [line for line in run.stderr.splitlines() if line.startswith("error: ")]
    assert run.returncode == 2
    assert len(errors) == 1
    assert message in errors[0]
