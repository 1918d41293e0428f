"""No typo, full disk, signal or second job may destroy a file or a finished factorization."""

import contextlib
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from job import Job
from oracle import positive_definite, random
from program import MPIEXEC, PROGRAM, launch, preloading, rubato, saved, solve

KEEP = ["--checkpoint", "kept", "--checkpoint-every", 0, "--block", 8]
CHECKPOINT = Path("kept/checkpoint.rubato")
PAUSED = Path("paused")

on_one_and_two_ranks = pytest.mark.parametrize("ranks", [1, 2])


def faults(**variables):
    """Returns the environment that switches on faults in file_faults.cpp."""
    return preloading(os.environ["RUBATO_FILE_FAULTS"]) | variables


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def hidden_files():
    return sorted(Path().rglob(".rubato-*"))


def limited(limit, *arguments, ranks, env=None):
    """Runs the program with a ulimit on the ranks, but not on their launcher."""
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    shell = "bash", "-c", f'ulimit {limit}; exec "$@"', "bash"
    return launch(*launcher, *shell, PROGRAM, *arguments, env=env)


@contextlib.contextmanager
def paused_in_writing(*arguments, ranks):
    """Yields a job that is paused while it writes its output. Removing PAUSED resumes it."""
    settings = [f"{name}={value}" for name, value in faults(FAULT_PAUSE=PAUSED).items()]
    # A shell that starts the tests in the background has them ignore SIGINT.
    prefix = ["env", "--default-signal=INT"]
    before = {rank: prefix + (settings if rank == 0 else []) for rank in range(ranks)}
    with Job(*arguments, ranks=ranks, before=before) as job:
        job.wait_until(PAUSED.exists)
        yield job


@pytest.mark.parametrize(
    "command",
    [
        "solve --json a.npy b.npy",
        "solve --trace a.npy b.npy",
        "solve -o a.npy b.npy",
        "factor -o a.npy b.npy",
        "eig --json a.npy s.npy",
        "eig --vectors a.npy s.npy",
        "eig -o a.npy s.npy",
    ],
)
def test_a_flag_taken_for_a_switch_does_not_cost_the_input(command):
    saved("a", positive_definite(9, np.complex128))
    saved("b", random((9,)))
    saved("s", positive_definite(9))
    before = files()
    rubato(*command.split(), ranks=2).assert_fails(2, "a.npy", "would be overwritten")
    assert files() == before


@on_one_and_two_ranks
@pytest.mark.parametrize(
    "commands",
    [
        ["solve gen:spd:9 gen:random:9x3 -o x.npy --json report --trace trace"] * 2
        + ["solve gen:spd:9 -o x.npy"],
        ["factor gen:spd:9 -o factors", "factor gen:random:12 -o factors"],
        ["eig gen:minij:9 gen:spd:9 -o w.npy --vectors z.npy", "eig gen:spd:9 --vectors z.npy"],
        ["eig diagonal.npy --vectors z.mtx"] * 2,  # Its eigenvectors are Hermitian too.
    ],
    ids=lambda commands: commands[0],
)
def test_a_job_replaces_its_own_outputs(commands, ranks):
    saved("diagonal", np.diag([1.0, 2, 3]))
    for command in commands:
        run = rubato(*command.split(), ranks=ranks)
        assert (run.code, run.messages("warning")) == (0, []), run.stderr


@on_one_and_two_ranks
def test_a_second_job_is_refused_a_checkpoint_folder_that_is_in_use(ranks):
    with paused_in_writing("solve", "gen:random:60", *KEEP, "-o", "x.npy", ranks=ranks) as job:
        before = files()
        assert str(CHECKPOINT) in before
        second = rubato("solve", "gen:random:60", *KEEP, "-o", "x.npy", ranks=ranks)
        second.assert_fails(2, "kept: another job")
        assert files() == before
        PAUSED.unlink()
        assert job.finish().code == 0
    assert list(files()) == ["x.npy"]


@on_one_and_two_ranks
def test_the_next_job_takes_over_from_a_killed_one_and_removes_what_it_left(ranks):
    with paused_in_writing("solve", "gen:random:60", *KEEP, "-o", "x.npy", ranks=ranks) as job:
        job.freeze_if(lambda: True)  # Otherwise the death of one rank would let another clean up.
    PAUSED.unlink()
    assert hidden_files()
    x, report = solve("gen:random:60", *KEEP, ranks=ranks)
    assert report["resumed_from_column"] > 0
    assert abs(x - 1).max() < 1e-10
    assert list(files()) == ["x.npy"]


@on_one_and_two_ranks
def test_a_file_system_without_locks_draws_a_warning(ranks):
    x, report = solve("gen:spd:60", *KEEP, ranks=ranks, env=faults(FAULT_NO_LOCKS="1"))
    (warning,) = report["warnings"]
    assert "has no locks" in warning
    assert abs(x - 1).max() < 1e-12
    assert list(files()) == ["x.npy"]


@pytest.mark.parametrize(("dry_run", "ranks"), [([], 2), (["--dry-run"], 1)])
@pytest.mark.parametrize(
    "command",
    [
        "factor gen:random:20000000 -o out.npy",
        "solve gen:random:1x20000000 gen:random:1x20000000 -o out.npy",
        "eig gen:spd:20000000 --vectors out.npy",
    ],
)
def test_an_output_beyond_the_disk_is_refused_at_the_start(command, dry_run, ranks):
    run = rubato(*command.split(), *dry_run, ranks=ranks)
    run.assert_fails(4, "out.npy: cannot write: it needs", "PiB, and the disk has")
    assert files() == {}


@on_one_and_two_ranks
def test_space_for_cholesky_alone_is_refused_before_lu(ranks):
    # The factors take 24.8 MiB by LU, and half that by Cholesky. Factoring would end in exit 3.
    singular = np.zeros((1800, 1800))
    singular[0, 1] = 1
    command = "-f 20000", "factor", saved("a", singular), "-o", "f"
    limited(*command, ranks=ranks).assert_fails(4, "f: cannot write: it needs 24.8 MiB")
    dry_run = limited(*command, "--dry-run", "--json", "-", ranks=ranks)
    (warning,) = json.loads(dry_run.stdout)["warnings"]
    assert "only if A is positive definite" in warning


@on_one_and_two_ranks
def test_a_periodic_checkpoint_that_cannot_be_written_is_one_warning(ranks):
    x, report = solve("gen:spd:90", *KEEP, ranks=ranks, env=faults(FAULT_RENAME=CHECKPOINT.name))
    (warning,) = report["warnings"]
    assert warning.startswith(f"{CHECKPOINT}: cannot write: No space left")
    assert abs(x - 1).max() < 1e-12
    assert list(files()) == ["x.npy"]


@on_one_and_two_ranks
def test_a_checkpoint_for_a_signal_that_cannot_be_written_is_an_error(ranks):
    env = faults(FAULT_RENAME=CHECKPOINT.name, FAULT_SIGUSR1="1")
    run = rubato("solve", "gen:spd:90", *KEEP, ranks=ranks, env=env)
    run.assert_fails(4, f"{CHECKPOINT}: cannot write")


@on_one_and_two_ranks
@pytest.mark.parametrize("older", [[], ["w.npy", "z.npy"]])
@pytest.mark.parametrize("failing", ["w.npy", "z.npy"])
def test_eig_writes_both_outputs_or_neither(failing, older, ranks):
    for name in older:
        Path(name).write_text(f"older {name}")
    before = files()
    command = "eig", "gen:spd:9", "-o", "w.npy", "--vectors", "z.npy"
    rubato(*command, ranks=ranks, env=faults(FAULT_RENAME=failing)).assert_fails(4, failing)
    assert files() == before


@pytest.mark.parametrize("failing", ["u.npy", "v.npy"])
@pytest.mark.parametrize("older", ["s.npy", "u.npy"])
def test_svd_writes_all_outputs_or_none(failing, older):
    Path(older).write_text("older")
    before = files()
    command = "svd", "gen:spd:9", "-o", "s.npy", "--left", "u.npy", "--right", "v.npy"
    rubato(*command, ranks=2, env=faults(FAULT_RENAME=failing)).assert_fails(4, failing)
    assert files() == before


@on_one_and_two_ranks
@pytest.mark.parametrize(
    ("command", "number"),
    [("solve gen:spd:9", signal.SIGTERM), ("factor gen:spd:9", signal.SIGINT)],
)
def test_a_signal_leaves_no_hidden_file(command, number, ranks):
    with paused_in_writing(*command.split(), "-o", "out.npy", ranks=ranks) as job:
        assert hidden_files()
        job.send(number)
        job.launcher.communicate(timeout=60)
    assert list(files()) == [PAUSED.name]


@on_one_and_two_ranks
def test_a_job_spares_the_unfinished_output_of_another(ranks):
    with paused_in_writing("solve", "gen:spd:9", "-o", "x.npy", ranks=ranks) as job:
        assert solve("gen:spd:5")[0].shape == (5,)
        PAUSED.unlink()
        assert job.finish().code == 0
    assert np.load("x.npy").shape == (9,)


@pytest.mark.parametrize(("ranks", "threads"), [(None, 1), (None, 2), (2, 2)])
def test_no_limit_on_the_address_space_hangs(ranks, threads):
    env = faults(OPENBLAS_NUM_THREADS=str(threads), RUBATO_BACKEND="cpu")

    def under(mebibytes, *arguments):
        return limited(f"-v {mebibytes << 10}", *arguments, ranks=ranks, env=env)

    if under(4000, "--version").code != 0:
        pytest.skip("this build does not start under a memory limit, as with a sanitizer")
    limits = [*range(130, 800, 64), 4000]  # The step is half of a buffer of OpenBLAS.
    runs = [under(mebibytes, "solve", "gen:random:100") for mebibytes in limits]
    started = [run for run in runs if len(run.messages("started")) == (ranks or 1)]
    assert {run.code for run in started} <= {0, 4}, started
    assert started[-1].code == 0


@on_one_and_two_ranks
@pytest.mark.parametrize(
    "command", ["solve gen:spd:8 > /dev/full", "solve gen:spd:8 >&-", "--version > /dev/full"]
)
def test_a_summary_that_cannot_be_written_is_exit_4(command, ranks):
    run = launch(MPIEXEC, "-n", ranks, "sh", "-c", f'"$0" {command}; echo $?', PROGRAM)
    assert run.stdout.split() == ["4"] * ranks
    assert run.messages("error") == ["error: cannot write to standard output"]
