"""ScaLAPACK's own testers, with the drop-in preloaded."""

import os
import re
import shutil
from pathlib import Path

import pytest
from program import MPIEXEC, launch, preloading
from testers import complaints, inputs, pblas_input

TESTERS = Path(os.environ["SCALAPACK_TESTERS"])
SERVED = {
    "lu": {"getrf", "getrs"},
    "llt": {"potrf", "potrs"},
    "qr": {"geqrf", "geqpf"},
    "ls": {"gels"},
    "inv": {"getrf", "getri", "potrf", "potri", "trtri"},
}


def run_preloaded(tester, one_rank_order):
    """Returns the tester's output, and each routine that Rubato has served with where it ran."""
    settings = {"RUBATO_VERBOSE": "summary", "RUBATO_FORWARD": "never"}
    settings["RUBATO_ONE_RANK_ORDER"] = str(one_rank_order)
    preload = preloading(os.environ["RUBATO_DROP_IN"]) | settings
    run = launch(MPIEXEC, "-n", 4, TESTERS / tester, env=preload)
    assert run.code == 0, run.stderr
    served = re.findall(r"(?m)^rubato: summary: p[sdcz](\w+) +(\S+)", run.stderr)
    assert len(served) == run.stderr.count("rubato: "), run.stderr
    assert "forwarded" not in run.stderr
    return run.stdout, set(served)


def on_all_ranks(names):
    return {(name, os.environ.get("RUBATO_BACKEND", "cpu")) for name in names}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", "sdcz")
@pytest.mark.parametrize("tester", SERVED)
def test_passes(tester, kind):
    for text in inputs(tester):
        Path(f"{tester.upper()}.dat").write_text(text)
        # The inputs have sizes on both sides of this order.
        output, served = run_preloaded(f"x{kind}{tester}", 14)
        assert complaints(output) == []
        assert served >= on_all_ranks(SERVED[tester])


@pytest.mark.parametrize("kind", "sdcz")
@pytest.mark.parametrize(("alpha", "beta", "one_rank_order"), [(2.0, -3.0, 14), (-1.0, 0.0, 0)])
def test_pblas_passes(kind, alpha, beta, one_rank_order):
    Path(f"P{kind.upper()}BLAS3TST.dat").write_text(pblas_input(kind, alpha, beta))
    output, served = run_preloaded(f"PBLAS/{kind}pb3tst", one_rank_order)
    assert re.findall(r"(?m)^.*(?:ERROR|FAILED +\*|NaN|overwrite).*$", output) == []
    rows = re.findall(r"(?m)^ +\| +P[SDCZ](\w+) +\d+ +([1-9]\d*) +(\d+) +\d+$", output)
    assert [failed for _, _, failed in rows] == ["0"] * (9 if kind in "cz" else 6)
    names = [name.lower() for name, _, _ in rows]
    assert served >= on_all_ranks(names) | {(name, "refused") for name in names}


@pytest.mark.parametrize("kind", "sdcz")
@pytest.mark.parametrize("tester", ["sep", "gsep", "syevr"])
def test_the_eigensolvers_pass(tester, kind):
    symmetry = "sy" if kind in "sd" else "he"
    names = {"sep": ["evd", "evx"], "gsep": ["gvx"], "syevr": ["evr"]}[tester]
    shutil.copy(TESTERS / "SEP.dat", ".")
    # The last problem, of order 500, would take most of the time.
    text = (TESTERS / "SEPR.dat").read_text()
    Path("SEPR.dat").write_text(text[: text.index("'TEST 10")] + "'End of tests'\n-1\n")
    # xssyevr reads a variable that it has not set, and so fails one run in twenty, also with
    # ScaLAPACK alone. Rubato repeats its results bit for bit, so its own faults would recur.
    for _ in range(4):
        output, served = run_preloaded(f"x{kind}{tester.replace('sy', symmetry)}", 5)
        if not complaints(output):
            break
    assert complaints(output) == []
    assert served >= on_all_ranks(symmetry + name for name in names)


@pytest.mark.parametrize("kind", "sd")
def test_the_svd_passes(kind):
    shutil.copy(TESTERS / "SVD.dat", ".")
    # The smallest of the three problems runs on one rank.
    output, served = run_preloaded(f"x{kind}svd", 30)
    assert set(re.findall(r"(?m)^(\S+) +\d\.\d+E", output)) == {"Passed"}
    assert served >= on_all_ranks(["gesvd"]) | {("gesvd", "one-rank")}


def test_the_reading_is_strict():
    summary = "9 tests completed and passed\n{} tests completed and failed\n0 tests skipped"
    assert complaints(summary.format(0)) == []
    assert complaints(summary.format(1))
    assert complaints("PDGETRF memory overwrite in post-guardzone\n" + summary.format(0))
    assert complaints("")
