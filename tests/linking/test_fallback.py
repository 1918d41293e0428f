"""The drop-in, preloaded into programs that it must leave to their own ScaLAPACK."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from call_stand_in import ROUTINES
from program import MPIEXEC, launch, preloading
from testers import complaints

HERE = Path(__file__).parent
DROP_IN = os.environ["RUBATO_DROP_IN"]
OTHER_MPI = "mpich" if os.environ["MPI_FAMILY"] == "openmpi" else "openmpi"


def stand_in(folder, bits, routines):
    library = folder / "libstand_in.so"
    listed = " ".join(
        f"ROUTINE({name}, {2 * letters + others})" for name, (letters, others) in routines.items()
    )
    options = ["-shared", "-fPIC", f"-DINTEGER=int{bits}_t", f"-DROUTINES={listed}"]
    run = launch(os.environ["CC"], *options, HERE / "stand_in_scalapack.c", "-o", library)
    assert run.code == 0, run.stderr
    return library


def call_every_routine(library, bits, scope="global", ranks=1, drop_in=DROP_IN):
    script = [sys.executable, HERE / "call_stand_in.py", library, bits, scope]
    return launch(MPIEXEC, "-n", ranks, *script, env=preloading(drop_in))


def assert_warns_once(run, cause):
    assert run.code == 0, run.stderr
    [warning] = [line for line in run.stderr.splitlines() if "rubato" in line]
    assert warning.startswith("rubato: warning: ")
    assert cause in warning


@pytest.mark.parametrize(("ranks", "scope"), [(1, "global"), (1, "local"), (4, "global")])
@pytest.mark.parametrize(("bits", "cause"), [(64, "64-bit integers"), (32, "another MPI")])
def test_every_routine_gets_its_arguments_unchanged(bits, cause, ranks, scope, tmp_path):
    run = call_every_routine(stand_in(tmp_path, bits, ROUTINES), bits, scope, ranks)
    assert_warns_once(run, cause)


def test_an_engine_that_cannot_be_loaded_is_named(tmp_path):
    alone = shutil.copy(DROP_IN, tmp_path)
    run = call_every_routine(stand_in(tmp_path, 32, ROUTINES), 32, drop_in=alone)
    assert_warns_once(run, "librubato_scalapack_engine")


def test_a_routine_that_the_program_lacks_is_named(tmp_path):
    run = call_every_routine(stand_in(tmp_path, 64, {}), 64)
    assert run.code != 0
    assert "rubato: pspotrf failed: the program has 64-bit integers" in run.stderr


@pytest.mark.parametrize("ranks", [1, 4])
def test_scalapacks_tester_passes_on_another_mpi(ranks, tmp_path, monkeypatch):
    tester = next(Path("/usr/lib").glob(f"*/scalapack/{OTHER_MPI}-tests/xdlu"), None)
    launcher = shutil.which(f"mpiexec.{OTHER_MPI}")
    if not tester or not launcher:
        pytest.skip(f"{OTHER_MPI} or its ScaLAPACK's testers are not installed")
    monkeypatch.chdir(tmp_path)
    # One problem of order 17 in blocks of 3, on one grid.
    problem = [1, 17, 17, 1, 3, 1, 3, 1, 2, 1, 1, ranks, "1.0", "F"]
    lines = ["'title'", "'machine'", "'unused'", 6, *problem]
    Path("LU.dat").write_text("".join(f"{line}\n" for line in lines))
    run = launch(
        launcher, "-n", ranks, tester, env=preloading(DROP_IN) | {"RUBATO_FORWARD": "never"}
    )
    assert_warns_once(run, "another MPI")
    assert complaints(run.stdout) == []
