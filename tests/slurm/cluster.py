"""Runs commands and batch jobs on the cluster that private-cluster started."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

TIME_LIMIT = 90
BIN = Path(os.environ["RUBATO_PROGRAM"]).resolve().parent
SCRIPTS = Path(__file__).resolve().parents[2] / "scripts/slurm"
MPI = os.environ.get("RUBATO_SRUN_MPI", "pmix")
if MPI != "pmix":
    # Set the MPI plugin as a site would, but in a copy that disappears with the cluster.
    SCRIPTS = shutil.copytree(SCRIPTS, Path("/dev/shm/slurm/scripts/slurm"), dirs_exist_ok=True)
    with (SCRIPTS / "site.sh").open("a") as site:
        site.write(f"mpi={MPI}\n")
# The cluster's GPUs and cores are stand-ins, so each rank gets the CPU back end and one thread.
ON_CPUS = {"RUBATO_BACKEND": "cpu", "RUBATO_THREADS": "1"}


def run(*command, env=None, check=True):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("RUBATO_")}
    result = subprocess.run(
        [str(word) for word in command],
        env=inherited | {"RUBATO_BUILD_DIR": str(BIN.parent)} | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=TIME_LIMIT,
    )
    assert result.returncode == 0 or not check, result.stdout + result.stderr
    return result


def wait_until(condition, explain=str):
    deadline = time.monotonic() + TIME_LIMIT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{explain()}"
        time.sleep(0.05)
    return result


class BatchJob:
    """A submitted job. `command` is sbatch or submit, with all its arguments."""

    def __init__(self, *command, env=None):
        self.id = run(*command, env=env).stdout.split()[-1]

    def field(self, name):
        listing = run("scontrol", "show", "job", self.id).stdout
        return re.search(rf"\s{name}=(\S*)", listing)[1]

    @property
    def output(self):
        file = Path(self.field("StdOut").replace("%x", self.field("JobName")))
        return file.read_text(errors="surrogateescape") if file.exists() else ""

    def wait_until(self, condition):
        return wait_until(condition, explain=lambda: self.output)

    def wait_until_inactive(self):
        """Waits until the job has ended or is back in the queue, and returns its state."""

        def inactive_state():
            state = self.field("JobState")
            if state == "PENDING" and self.field("Reason") != "BeginTime":
                return None
            return state not in ("RUNNING", "COMPLETING") and state

        return self.wait_until(inactive_state)

    def assert_ends(self, code=0, restarts=0):
        active = ("PENDING", "RUNNING", "COMPLETING")
        self.wait_until(
            lambda: self.field("JobState") not in active or int(self.field("Restarts")) > restarts
        )
        ending = [self.field(name) for name in ("JobState", "ExitCode", "Restarts")]
        assert ending == ["FAILED" if code else "COMPLETED", f"{code}:0", str(restarts)], (
            self.output
        )
        return self

    def assert_requeued(self, restarts):
        assert self.wait_until_inactive() == "PENDING", self.output
        assert self.field("Restarts") == str(restarts)

    def skip_requeue_delay(self):
        """Cuts short Slurm's wait after a requeue. Nodes refuse a start in the same second."""
        # This is refused if the wait is over already.
        run("scontrol", "update", f"JobId={self.id}", "StartTime=now+1", check=False)


def sbatch(*arguments, env=None):
    return BatchJob("sbatch", *arguments, env=env)


def submit(*arguments, env=None):
    return BatchJob(SCRIPTS / "submit", *arguments, env=env)


def site(text):
    Path("my-site.sh").write_text(text)
    return {"RUBATO_SITE": "my-site.sh"}


def write_script(path, body):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)


def stand_in_rubato(body):
    """Returns the environment for a job whose `rubato` runs this shell code."""
    write_script("stand-in/bin/rubato", body)
    return {"RUBATO_BUILD_DIR": str(Path("stand-in").resolve())}
