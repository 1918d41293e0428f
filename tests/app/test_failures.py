"""Every failure is one message and the right exit code, and leaves the files as they were."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from oracle import minij
from program import MPIEXEC, PROGRAM, launch, rubato, saved


def failing(*arguments, ranks=None, env=None):
    Path("x.npy").write_text("older")
    before = set(Path().iterdir())
    run = rubato("solve", *arguments, "-o", "x.npy", ranks=ranks, env=env)
    assert Path("x.npy").read_text() == "older"
    assert set(Path().iterdir()) == before
    return run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "A is required"),
        (["gen:spd:4", ""], "the name is empty"),
        (["gen:spd:4", "--frobnicate"], "--frobnicate"),
        (["gen:spd:4", "gen:spd:4", "third"], "third"),
        (["gen:spd:4", "--type", "q"], "--type"),
        (["gen:spd:4", "--block", "0"], "block"),
        (["gen:spd:4", "gen:spd:5"], "must have 4 rows"),
        (["gen:random:4x3", "--method", "lu"], "needs a square matrix"),
        (["gen:random:4", "--method", "cholesky"], "entry (2, 1) is not equal to entry (1, 2)"),
        (["gen:spd:4", "x.npy"], "is an input"),
        (["missing.mtx"], "missing.mtx: cannot read"),
        (["gen:spd:4", "--backend", "cpu", "--transport", "nccl"], "nccl"),
    ],
)
def test_bad_usage(arguments, cause):
    failing(*arguments).assert_fails(2, cause)


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("arguments", [[], ["slove", "gen:spd:4"], ["now", "solve", "gen:spd:4"]])
def test_a_known_command_is_needed(arguments, ranks):
    commands = "solve, factor, eig, svd or info"
    rubato(*arguments, ranks=ranks).assert_fails(2, *arguments[:1], commands)


def test_a_grid_must_match_the_ranks():
    failing("gen:spd:4", "--grid", "2x2", ranks=3).assert_fails(2, "2x2", "3")


def test_a_missing_gpu_is_no_reason_to_use_the_cpu():
    run = failing("gen:spd:4", "--backend", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})
    assert run.code in {2, 4}
    run.assert_fails(run.code)


@pytest.mark.parametrize(
    ("second_rank", "cause"),
    [
        (["env", "RUBATO_BLOCK=many", PROGRAM, "solve", "gen:spd:4"], "RUBATO_BLOCK"),
        ([PROGRAM, "solve", "gen:spd:4", "--no-check"], "not the same on every rank"),
    ],
)
def test_one_rank_out_of_step_does_not_hang_the_others(second_rank, cause):
    run = launch(MPIEXEC, "-n", 1, PROGRAM, "solve", "gen:spd:4", ":", "-n", 1, *second_rank)
    run.assert_fails(2, cause)


@pytest.mark.parametrize(
    ("flag", "path"), [("-o", "x.xlsx"), ("-o", "missing/x.npy"), ("--json", "missing/r.json")]
)
def test_a_bad_output_is_refused_before_the_input_is_touched(flag, path):
    rubato("solve", "missing.mtx", flag, path).assert_fails(2, path)


@pytest.mark.parametrize("name", ["a.npy", "a.mtx"])
def test_nan_is_named(name):
    a = minij(137)
    a[99, 99] = np.nan
    (np.save if name.endswith(".npy") else scipy.io.mmwrite)(name, a)
    failing(name, ranks=4).assert_fails(2, name, "entry (100, 100) is NaN")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("tar", "is a tar archive"),
        ("stray", "line 3: expected the size line's number of rows"),
        ("cut", "cut off"),
    ],
)
def test_a_damaged_file_is_exit_2_on_every_rank(damage, cause):
    scipy.io.mmwrite("whole.mtx", minij(9))
    text = Path("whole.mtx").read_text()
    if damage == "tar":
        with tarfile.open("a.mtx", "w") as archive:
            archive.add("whole.mtx")
    else:
        Path("a.mtx").write_text(text[:-100] if damage == "cut" else text.replace("9 9", "x9 9"))
    run = launch(MPIEXEC, "-n", 3, "sh", "-c", '"$0" solve a.mtx; echo $?', PROGRAM)
    assert run.stdout.split() == ["2"] * 3
    (message,) = run.messages("error")
    assert message.startswith("error: a.mtx")
    assert cause in message


@pytest.mark.parametrize(
    ("method", "cause"),
    [("cholesky", "not positive definite: pivot 100"), ("lu", "pivot 100"), ("qr", "column 100")],
)
def test_a_numerical_failure_names_the_index(method, cause):
    a = minij(137)
    if method == "cholesky":
        a[99, 99] -= 1
    else:
        a[:, 99] = 0
    run = failing(saved("a", a), "--method", method, "--block", 32, "--json", "-", ranks=4)
    run.assert_fails(3, cause)
    report = json.loads(run.stdout)
    assert (report["info"], report["backward_error"], report["gflops"]) == (100, None, None)


def test_a_solution_that_overflows_is_never_a_success():
    a, b = saved("a", np.diag([1e-200, 1])), saved("b", [1e200, 1])
    failing(a, b, "--no-check").assert_fails(3, "overflows")


def test_factors_that_overflow_are_never_a_success():
    a = np.eye(200, dtype=np.float32) - np.tri(200, k=-1, dtype=np.float32)
    a[:, -1] = 1  # Partial pivoting doubles this column at each step.
    failing(saved("a", a), "--method", "lu", "--no-check").assert_fails(3, "overflow")


def test_a_report_that_cannot_be_written_is_exit_4():
    run = launch("sh", "-c", '"$0" solve gen:spd:8 --json - > /dev/full', PROGRAM)
    run.assert_fails(4, "standard output")


def test_a_matrix_beyond_memory_says_what_it_needs():
    failing("gen:random:20000000", ranks=2).assert_fails(4, "memory", "PiB")
