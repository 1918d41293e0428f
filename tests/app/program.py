"""Runs the program that RUBATO_PROGRAM names, under MPIEXEC and a time limit."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TIME_LIMIT = 120
CAP = 16 << 20
PROGRAM = str(Path(os.environ["RUBATO_PROGRAM"]).resolve())
MPIEXEC = os.environ.get("MPIEXEC", "mpirun")
MPI_SETTINGS = dict(
    line.split("=", 1)
    for line in (Path(__file__).parents[1] / "support/mpi.env").read_text().splitlines()
    if not line.startswith("#")
)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    def messages(self, kind):
        return [line for line in self.stderr.splitlines() if line.startswith(f"{kind}: ")]

    def assert_fails(self, code, *causes):
        """Checks the exit code, one error message whatever the number of ranks, and no summary."""
        assert self.code == code, self.stderr
        assert len(self.messages("error")) == 1, self.stderr
        assert all(cause in self.messages("error")[0] for cause in causes), self.stderr
        assert "solved" not in self.stdout


def preloading(library):
    """Returns an environment that preloads a library, besides any that the suite preloads."""
    return {"LD_PRELOAD": f"{library} {os.environ.get('LD_PRELOAD', '')}".strip()}


def launch(*command, env=None, time_limit=TIME_LIMIT):
    with subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | MPI_SETTINGS | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=time_limit)
        except subprocess.TimeoutExpired:
            process.terminate()  # Killing mpirun would orphan its ranks.
            raise
    return Run(process.returncode, stdout, stderr)


def rubato(*arguments, ranks=None, env=None):
    """Runs the program. Without `ranks`, it runs without an MPI launcher."""
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    return launch(*launcher, PROGRAM, *arguments, env=env)


def solve(*arguments, ranks=None, env=None):
    """Returns the solution and the report of a run that must succeed."""
    run = rubato("solve", *arguments, "-o", "x.npy", "--json", "-", ranks=ranks, env=env)
    assert run.code == 0, run.stderr
    report = json.loads(run.stdout)
    assert run.messages("warning") == [f"warning: {text}" for text in report["warnings"]]
    return np.load("x.npy"), report


def svd(*arguments, ranks=None):
    """Returns S, U, V and the report of a run that must succeed without a warning."""
    outputs = "-o", "s.npy", "--left", "u.npy", "--right", "v.npy", "--json", "-"
    run = rubato("svd", *arguments, *outputs, ranks=ranks)
    assert (run.code, run.messages("warning")) == (0, []), run.stderr
    return *(np.load(f"{name}.npy") for name in "suv"), json.loads(run.stdout)


def saved(name, array):
    np.save(name, array)
    return f"{name}.npy"


def under_cap():
    """Returns flags that send a local part of 6 MB or more out of core, to its own folder."""
    Path("scratch").mkdir(exist_ok=True)
    return ["--backend", "cpu", "--host-memory", CAP, "--scratch", "scratch"]
