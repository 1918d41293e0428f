"""Tests the JSON, residuals and usage errors of rubato-bench at small sizes, but not speed."""

import json
import os
import statistics
import subprocess
import sys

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


def measure(ranks, arguments):
    """Returns the JSON and the text of a run, which must pass."""
    run = launch(ranks, f"{arguments} --repeats 3 --json -")
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    for result in report["results"]:
        assert result["passed"]
        assert len(result["samples"]) == 3
        assert result["seconds"]["median"] == statistics.median(result["samples"])
    return report, run.stderr


def assert_speedup(ours, theirs):
    ratios = [t / o for o, t in zip(ours["samples"], theirs["samples"], strict=True)]
    assert ours["speedup"]["median"] == pytest.approx(statistics.median(ratios))
    assert theirs["speedup"] is None


def assert_share_of_lu(part, lu):
    fraction = part["seconds"]["median"] / lu["seconds"]["median"]
    assert part["share_of_lu"] == pytest.approx(fraction)


def bench(ranks, arguments):
    report, _ = measure(ranks, arguments)
    for result in report["results"]:
        assert 0 < result["residual"] < 50 * EPSILON[report["type"]]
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
        assert_speedup(ours, theirs)


def test_mixed_precision_is_timed_with_its_refinement():
    results = bench(2, "mixed,substitute -n 150 --peer full")["results"]
    assert [each["routine"] for each in results[:6:2]] == [
        f"mixed-{matrix}" for matrix in ("random", "spd", "kernel")
    ]
    for ours, theirs in zip(results[:6:2], results[1:6:2], strict=True):
        assert_speedup(ours, theirs)
        assert ours["iterations"] > 0
        assert (ours["fell_back"], theirs["iterations"]) == (False, None)
    assert results[6]["gigabytes_per_second"] == pytest.approx(
        150**2 * 8 / results[6]["seconds"]["median"] / 1e9
    )
    for arguments in ["lu --precision mixed", "mixed --type s", "mixed --peer lapack"]:
        assert launch(1, f"{arguments} -n 20").returncode == 2


@pytest.mark.parametrize("flags", ["--type d", "--type c --nrhs 23 --uplo upper"])
@pytest.mark.parametrize(
    ("peer", "ranks"), [("lapack", 1), pytest.param("scalapack", 2, marks=needs_scalapack)]
)
def test_the_blas_and_the_eigensolvers_beside_a_peer(peer, ranks, flags):
    arguments = f"hemm,herk,trmm,trsm,eig,eig-pair -n 150 {flags} --peer {peer} --peer-blocks 16"
    results = measure(ranks, arguments)[0]["results"]
    assert len(results) == 12
    for ours, theirs in zip(results[::2], results[1::2], strict=True):
        assert_speedup(ours, theirs)
    eig, pair = results[8::2]
    assert eig["nrhs"] == (23 if "--nrhs" in flags else None)
    assert "bulges" in [stage["name"] for stage in eig["stages"]]
    assert pair["stages"][0]["name"] == "cholesky"


@pytest.mark.parametrize(
    ("peer", "ranks", "flags"),
    [
        ("lapack", 1, "--type d"),
        ("lapack", 1, "--type c --uplo upper"),
        ("lu", 2, "--type z"),
        pytest.param("scalapack", 2, "--type s --peer-blocks 16", marks=needs_scalapack),
    ],
)
def test_ldl_beside_a_peer(peer, ranks, flags):
    results = measure(ranks, f"ldl,ldl-saddle -n 101 --peer {peer} {flags}")[0]["results"]
    assert [each["library"] for each in results] == ["rubato", peer] * 2
    assert len({each["residual"] for each in results[::2]}) == 2
    for ours, theirs in zip(results[::2], results[1::2], strict=True):
        assert_speedup(ours, theirs)
        assert theirs["residual"] > 0
        assert theirs["pivoting"] == ("partial" if peer == "lu" else None)


@pytest.mark.parametrize(("rows", "scalar"), [(90, "d"), (31, "c")])
@pytest.mark.parametrize(
    ("peer", "ranks"), [("lapack", 1), pytest.param("scalapack", 2, marks=needs_scalapack)]
)
def test_the_svd_beside_a_peer(peer, ranks, rows, scalar):
    arguments = f"svd -m {rows} -n 50 --type {scalar} --peer {peer} --peer-blocks 40"
    assert_speedup(*bench(ranks, arguments)["results"])


def test_eigenvalues_and_the_bulges_q():
    assert "bulges" in measure(1, "eigenvalues -n 100")[1]
    results = measure(1, "apply-q -n 150 --type z --inner 8")[0]["results"]
    assert [each["library"] for each in results] == ["left"]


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


def test_rubato_is_its_own_peer_with_a_trace():
    ours, traced = bench(2, "lu -n 101 --peer traced")["results"]
    assert traced["library"] == "traced"
    assert_speedup(ours, traced)


def test_tall_shapes_count_their_own_operations():
    _, _, gemm, _ = bench(1, "qr,gemm -m 300 -n 40 --peer lapack")["results"]
    assert (gemm["m"], gemm["n"]) == (300, 40)
    assert gemm["gflops"] * 1e9 * gemm["seconds"]["median"] == pytest.approx(2 * 300 * 40 * 40)


@pytest.mark.parametrize(
    ("peer", "ranks"), [("lapack", 1), pytest.param("scalapack", 2, marks=needs_scalapack)]
)
def test_wide_shapes_and_right_hand_sides(peer, ranks):
    flags = f"--type z --peer {peer} --peer-blocks 16"
    bench(ranks, f"lu,qr,qrcp,least-squares,gemm -m 37 -n 90 {flags}")
    bench(ranks, f"cholesky-inverse -n 70 --uplo upper {flags}")
    results = bench(ranks, f"cholesky-solve,lu-solve,gemm -n 70 --nrhs 33 {flags}")["results"]
    assert [each["nrhs"] for each in results] == [33] * 6


def survey(ranks, arguments):
    """Returns the cases and the text of a survey, which must pass."""
    run = launch(ranks, f"survey {arguments} --repeats 1 --threads 1 --json -")
    assert run.returncode == 0, run.stderr
    cases = json.loads(run.stdout)["cases"]
    for case in cases:
        assert case["ours"]["passed"]
        assert case["theirs"]["passed"]
        assert_speedup(case["ours"], case["theirs"])
    assert [case["ratio"] for case in cases] == sorted(
        case["ours"]["speedup"]["median"] for case in cases
    )
    return cases, run.stderr


@needs_scalapack
def test_the_survey_draws_every_routine_and_shape(monkeypatch):
    monkeypatch.setenv("RUBATO_VERBOSE", "1")
    cases, text = survey(2, "-n 150 --cases 100")
    assert len(cases) == 100
    assert len({case["routine"] for case in cases}) >= 10
    assert {case["type"] for case in cases} == set(EPSILON)
    assert {(case["m"] > case["n"]) - (case["m"] < case["n"]) for case in cases} == {-1, 0, 1}
    assert {case["interface"] for case in cases} == {"library", "drop-in"}
    for case in cases:
        assert case["m"] * case["n"] * (case["nrhs"] or 1) % 2 == 1
        assert min(case["m"], case["n"]) <= 150
    # Only Rubato's side of each of the two rounds reaches the drop-in.
    solves = [c for c in cases if (c["interface"], c["routine"]) == ("drop-in", "lu-solve")]
    assert text.count("getrs m=") == 2 * len(solves) > 0


def test_the_seed_decides_the_cases():
    def drawn(seed):
        cases, _ = survey(1, f"-n 60 --cases 20 --interfaces library --seed {seed}")
        return sorted((case["routine"], case["type"], case["m"], case["n"]) for case in cases)

    assert drawn(1) == drawn(1) != drawn(2)


def test_the_command_is_surveyed_beside_numpy():
    pytest.importorskip("numpy")
    cases, _ = survey(1, f"-n 60 --cases 1 --interfaces command --python {sys.executable}")
    assert [case["peer"] for case in cases] == ["numpy"]


def test_the_command_is_skipped_without_its_peer():
    _, text = survey(1, "-n 60 --cases 1 --interfaces library,command --python false")
    assert "skipping the command" in text


def test_blocks_and_steps():
    results = bench(2, "lu -n 96,64 --blocks 16,32 --steps")["results"]
    assert [(each["n"], each["block"]) for each in results] == [
        (n, block) for n in (96, 64) for block in (16, 32)
    ]
    for result in results:
        done = [step["columns_done"] for step in result["steps"]]
        assert done == list(range(result["block"], result["n"] + 1, result["block"]))
        assert result["speedup"] is None
        overlap = result["overlap"]
        panels = [step["panel"] for step in overlap["steps_apart"]]
        updates = [step["update"] for step in overlap["steps_apart"]]
        overlapped = sum(map(max, [*panels, 0], [0, *updates]))
        assert overlap["overlapped"] == pytest.approx(overlapped)
        assert overlap["ratio"] == pytest.approx(overlap["call"] / overlapped)
        least, middle, most = sorted(overlap["ratios"])
        assert 0 < least <= middle == overlap["ratio"] <= most


def test_steps_end_with_the_overlap_of_all_rounds():
    report, text = measure(1, "lu -n 64 --block 16 --steps")
    least, middle, most = sorted(report["results"][0]["overlap"]["ratios"])
    assert f"that multiple is {middle:.3f} ({least:.2f} to {most:.2f})" in text


def test_lu_without_pivoting_gets_a_matrix_that_needs_none():
    (result,) = bench(2, "lu -n 500 --pivoting none")["results"]
    assert (result["pivoting"], result["passed"]) == ("none", True)


def test_factorizations_report_their_workspace():
    qr, theirs, gemm, _ = bench(1, "qr,gemm -m 200 -n 90 --peer lapack")["results"]
    assert qr["workspace"]["bytes"] > 0
    assert qr["workspace"]["share_of_matrix"] == qr["workspace"]["bytes"] / (200 * 90 * 8)
    assert theirs["workspace"] is None
    assert gemm["workspace"] is None


@pytest.mark.parametrize("scalar", EPSILON)
def test_solve_is_a_share_of_lu_and_has_no_peer(scalar):
    lu, theirs, solve = bench(1, f"lu,solve -n 101 --type {scalar} --peer lapack")["results"]
    assert (theirs["library"], solve["routine"], solve["speedup"]) == ("lapack", "solve", None)
    assert_share_of_lu(solve, lu)


def test_solve_alone_on_two_ranks():
    (solve,) = bench(2, "solve -n 101")["results"]
    assert solve["share_of_lu"] is None


@pytest.mark.parametrize(("scalar", "size"), [("s", 4), ("d", 8), ("c", 8), ("z", 16)])
def test_swap(scalar, size):
    report, text = measure(1, f"swap -n 600 --block 70 --type {scalar}")
    *kernels, swaps, lu = report["results"]
    assert [each["library"] for each in kernels] == ["rubato", "lapack", "copy"] * 6
    assert len({each["case"] for each in kernels}) == 6
    for each in kernels:
        moved = each["gigabytes_per_second"] * 1e9 * each["seconds"]["median"]
        assert moved == pytest.approx(4 * 70 * 600 * size)
    for ours, theirs in zip(kernels[::3], kernels[1::3], strict=True):
        assert (ours["residual"], theirs["residual"]) == (0, None)
        assert_speedup(ours, theirs)
    assert (swaps["residual"], swaps["block"], lu["block"]) == (0, 70, 70)
    assert_share_of_lu(swaps, lu)
    assert "lapack GB/s" in text
    assert "cublas" not in text


def test_swap_takes_no_more_swaps_than_rows():
    results = measure(1, "swap -n 1,30")[0]["results"]
    assert {(each["n"], each["block"]) for each in results} == {(1, 1), (30, 30)}


@pytest.mark.parametrize("scalar", EPSILON)
def test_geqrt(scalar):
    report, _ = measure(1, f"geqrt -m 130 -n 50 --inner 16,80 --type {scalar} --threads 1")
    results = report["results"]
    assert [(each["block"], each["library"]) for each in results] == [
        (inner, form) for inner in (16, 50) for form in ("cpu", "lapack")
    ]
    for each in results:
        assert 0 < each["residual"] < 50 * EPSILON[scalar]
        assert 0 < each["orthogonality"] < 50 * EPSILON[scalar]
    assert_speedup(*results[:2])


@pytest.mark.parametrize(("scalar", "threads"), [("s", 1), ("d", 2), ("c", 1), ("z", 1)])
def test_panel(scalar, threads):
    report, _ = measure(1, f"panel -m 3000 -n 40 --type {scalar} --threads {threads}")
    results = report["results"]
    assert [(each["routine"], each["m"], each["library"]) for each in results] == [
        (kernel, m, form)
        for kernel, m in (("getrf", 3000), ("geqrf", 3000))
        for form in ("host", "lapack")
    ]
    for ours, theirs in zip(results[::2], results[1::2], strict=True):
        assert 0 < ours["residual"] < 50 * EPSILON[scalar]
        assert_speedup(ours, theirs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("schur -n 50", "there is no routine 'schur'"),
        ("qr -n 50 --peer lu", "--peer lu is for ldl and ldl-saddle"),
        ("lu -n 0", "-n"),
        ("cholesky -n 50 -m 80", "takes no -m"),
        ("lu -n 50 --nrhs 2", "takes no --nrhs"),
        ("eig -n 50 --nrhs 51", "--nrhs must not exceed -n"),
        ("lu -n 50 --seed 2", "only survey takes --seed"),
        ("survey --routines mixed-spd", "the survey does not draw mixed-spd"),
        ("survey --interfaces command", "no interface here"),
        ("lu -n 50 --peer magma", "the peer 'magma' is not available"),
        ("lu -n 50 --peer lapack", "lapack runs on one rank, not on 2"),
        ("lu -n 50 --resident device", "needs a GPU"),
        ("lu -n 50 --inner 8", "only geqrt and apply-q take --inner"),
        ("swap -n 50", "swap runs on one rank, not on 2"),
        ("geqrt -n 50", "geqrt runs on one rank, not on 2"),
        ("panel -n 50", "panel runs on one rank, not on 2"),
        pytest.param(
            "lu -n 50 --peer scalapack --peer-grids 2x2", "is not 2 ranks", marks=needs_scalapack
        ),
    ],
)
def test_bad_usage_gets_one_message(arguments, message):
    assert_refused(launch(2, arguments), message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lu,swap -n 50", "swap is a kernel, and must be named alone"),
        ("swap -n 50 -m 80", "swap takes no -m"),
        ("geqrt -n 50 -m 20", "-m must be at least -n"),
        ("geqrt -n 50 --peer lapack", "geqrt takes no --peer"),
        ("panel -n 50 --inner 8", "panel takes no --inner"),
        ("panel", "-n is required"),
        ("calibrate", "calibrate needs --json FILE"),
    ],
)
def test_a_kernel_refuses_what_it_would_ignore(arguments, message):
    assert_refused(launch(1, arguments), message)


def assert_refused(run, message):
    errors = [line for line in run.stderr.splitlines() if line.startswith("error: ")]
    assert run.returncode == 2
    assert len(errors) == 1
    assert message in errors[0]
