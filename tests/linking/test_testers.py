"""ScaLAPACK's own testers, with the drop-in preloaded."""

import os
import re
import shutil
from pathlib import Path

import pytest
from program import MPIEXEC, launch, preloading
from testers import complaints, inputs

TESTERS = Path(os.environ["SCALAPACK_TESTERS"])
SERVED = {
    "lu": {"getrf", "getrs"},
    "llt": {"potrf", "potrs"},
    "qr": {"geqrf", "geqpf"},
    "ls": {"gels"},
    "inv": {"getrf", "getri", "potrf", "potri"},
}


@pytest.mark.parametrize("kind", "sdcz")
@pytest.mark.parametrize("tester", SERVED)
def test_passes(tester, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    backend = os.environ.get("RUBATO_BACKEND", "cpu")
    preload = preloading(os.environ["RUBATO_DROP_IN"]) | {"RUBATO_VERBOSE": "1"}
    # The inputs have sizes on both sides of this.
    preload["RUBATO_ONE_RANK_ORDER"] = "14"
    for text in inputs(tester):
        Path(f"{tester.upper()}.dat").write_text(text)
        run = launch(MPIEXEC, "-n", 4, TESTERS / f"x{kind}{tester}", env=preload)
        assert run.code == 0, run.stderr
        assert complaints(run.stdout) == []
        served = re.findall(rf"(?m)^rubato: p{kind}(\w+) .* (\S+) info=0 ", run.stderr)
        assert {name for name, where in served if where == backend} >= SERVED[tester]
        assert len(served) == run.stderr.count("rubato: ")
        assert len(served) >= len(re.findall(r"(?m)^WALL.*PASSED", run.stdout)) > 0


@pytest.mark.parametrize("kind", "sdcz")
def test_the_eigensolver_passes(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TESTERS / "SEP.dat", ".")
    preload = preloading(os.environ["RUBATO_DROP_IN"]) | {"RUBATO_VERBOSE": "1"}
    preload["RUBATO_ONE_RANK_ORDER"] = "5"
    run = launch(MPIEXEC, "-n", 4, TESTERS / f"x{kind}sep", env=preload)
    assert run.code == 0, run.stderr
    assert complaints(run.stdout) == []
    served = re.findall(rf"(?m)^rubato: p{kind}(?:sy|he)evd .* info=0 ", run.stderr)
    assert len(served) >= len(re.findall(r"(?m)PASSED +E?EVD", run.stdout)) > 0


def test_the_svd_passes_with_our_q_inside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TESTERS / "SVD.dat", ".")
    preload = preloading(os.environ["RUBATO_DROP_IN"]) | {"RUBATO_VERBOSE": "1"}
    run = launch(MPIEXEC, "-n", 4, TESTERS / "xdsvd", env=preload | {"RUBATO_ONE_RANK_ORDER": "0"})
    assert run.code == 0, run.stderr
    assert set(re.findall(r"(?m)^(\S+) +\d\.\d+E", run.stdout)) == {"Passed"}
    assert "rubato: pdormqr" in run.stderr


def test_the_reading_is_strict():
    summary = "9 tests completed and passed\n{} tests completed and failed\n0 tests skipped"
    assert complaints(summary.format(0)) == []
    assert complaints(summary.format(1))
    assert complaints("PDGETRF memory overwrite in post-guardzone\n" + summary.format(0))
    assert complaints("")
