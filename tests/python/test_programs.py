"""Whole programs: the manual's, the example, the survey, and how a job ends."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).parents[2]
FIRST_EXAMPLE = SOURCE / "README.md"


def python(*arguments, ranks=None, **environment):
    """Runs Python, without an MPI launcher unless `ranks` is given."""
    launcher = ["mpirun", "-n", ranks] if ranks else []
    command = [str(word) for word in ("timeout", 300, *launcher, sys.executable, *arguments)]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode != 124, "the program hangs"
    return run


def output_of(*arguments, **options):
    run = python(*arguments, **options)
    assert run.returncode == 0, run.stderr
    return run.stdout


def examples_in(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())


def test_the_first_example_prints_what_its_comments_say():
    example = examples_in(FIRST_EXAMPLE)[0]
    promised = re.findall(r"(?m)^print\(.*# (.*)$", example)
    assert promised
    assert output_of("-c", example).splitlines() == promised


def test_the_manuals_distributed_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output_of("-c", examples_in(SOURCE / "docs/python.md")[-1], ranks=4)
    x = np.load("x.npy")
    assert np.abs(x - np.eye(1, len(x))[0]).max() < 1e-8


def test_the_gaussian_process_is_the_same_on_four_ranks_and_out_of_core():
    example = SOURCE / "examples/gaussian_process.py", 2000
    spread = output_of(*example, ranks=4)
    capped = output_of(*example, RUBATO_HOST_MEMORY="16M", RUBATO_BACKEND="cpu")
    assert "in core" in spread and "out of core" in capped
    assert spread.splitlines()[1:] == capped.splitlines()[1:]
    assert float(re.search(r"errs by (\S+)", spread)[1]) < 0.1


def test_the_survey_checks_both_answers(tmp_path):
    survey = SOURCE / "scripts/survey_python.py"
    output_of(survey, "--cases", 22, "-n", 150, "--repeats", 1, "--json", tmp_path / "s.json")
    cases = json.loads((tmp_path / "s.json").read_text())["cases"]
    assert len(cases) == 22
    assert all(case["ours"]["passed"] and case["theirs"]["passed"] for case in cases)


@pytest.mark.parametrize(
    ("first", "failure"),
    [("pass", "1 / 0"), ("from mpi4py import MPI", "1 / 0"), ("pass", "raise SystemExit(3)")],
)
def test_a_failure_on_one_rank_ends_the_job(first, failure):
    script = f"""if True:
        {first}
        import rubato
        context = rubato.Context()
        if context.rank == 1:
            {failure}
        rubato.Matrix(context, (9, 9))"""
    run = python("-c", script, ranks=2)
    assert run.returncode != 0
    assert ("ZeroDivisionError" in run.stderr) == (failure == "1 / 0")


@pytest.mark.parametrize("ranks", [None, 2])
def test_ctrl_c_on_one_rank_stops_a_factorization_on_all(ranks):
    # The thread can see the first entry change only if the call has released the GIL. With these
    # small blocks, a step is a small part of a factorization of several seconds.
    script = """if True:
        import signal, threading, time, numpy as np, rubato
        context = rubato.Context(backend="cpu", block=4, threads=1)
        rows, cols = context.indices((8000, 8000), (4, 4))
        local = (4.0 * (cols[:, None] == rows)).T
        def interrupt():
            while local[0, 0] == 4:
                time.sleep(0.001)
            signal.raise_signal(signal.SIGINT)
        if context.rank == 0:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Thread(target=interrupt).start()
        a = rubato.Matrix.wrap(context, local, (8000, 8000), (4, 4))
        try:
            rubato.cholesky(a, overwrite=True)
        except KeyboardInterrupt:
            ends = a.diagonal()[[0, -1]]
            sign, _ = rubato.slogdet(rubato.Matrix.scatter(context, [[1]]))
            print(f"{ends} {sign}\\n", end="")"""
    assert output_of("-c", script, ranks=ranks).splitlines() == ["[2. 4.] 1.0"] * (ranks or 1)


def test_an_interpreter_that_has_solved_can_still_start_mpirun():
    script = "import os, rubato; rubato.inv([[1]]); os.system('mpirun -n 2 echo started')"
    assert output_of("-c", script).split() == ["started"] * 2


def test_a_forked_process_is_refused():
    script = """if True:
        import os, rubato
        rubato.inv([[1]])
        if os.fork() == 0:
            try:
                rubato.inv([[1]])
            except RuntimeError as error:
                print(error)
        else:
            os.wait()
            rubato.inv([[1]])"""
    assert "spawn" in output_of("-W", "ignore", "-c", script)
