"""Stands in for rubato, rubato-sim or a launcher, depending on the name it is called by.

Each call adds a line to `calls`. `script.json` says how to behave:
    power       rubato reports joules
    host        the host name that rubato reports for every rank
    faults      maps the name of a run to a key of FAULTS
    warnings    maps the name of a run to a list of warnings
    clocks      srun treats --gpu-freq as "set", "ignored" or "disabled"
    start_jobs  squeue runs the jobs that it lists
"""

import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

NAME, *WORDS = Path(sys.argv[0]).name, *sys.argv[1:]
SCRIPT = json.loads(Path("script.json").read_text())
QUEUE = Path("queue")


def option(flag, default=None):
    for word, following in zip(WORDS, [*WORDS[1:], None], strict=True):
        if word == flag:
            return following
        if word.startswith(f"{flag}="):
            return word.split("=", 1)[1]
    return default


def fail(code, message):
    print(message, file=sys.stderr)
    sys.exit(code)


def hang(_):
    """Leaves a rank behind in a process group of its own, as a dying mpirun may."""
    rank = subprocess.Popen(["sleep", "60"], process_group=0)
    Path("draft").write_text(f"{os.getpid()} {rank.pid}")
    Path("draft").rename("hanging")
    time.sleep(60)


FAULTS = {
    "hang": hang,
    "error": lambda _: fail(4, "error: no room for <script>A</script>\nsrun: error: task 0"),
    "crash": lambda _: os.kill(os.getpid(), signal.SIGKILL),
    "silence": lambda _: sys.exit(0),
    "garbage": lambda report: report.clear(),
    "nan": lambda report: report.update(backward_error=math.nan),
    "null": lambda report: report.update(backward_error=None),
    "large": lambda report: report.update(backward_error=1e-9),
    "no rate": lambda report: report.update(gflops=None),
    "slow": lambda report: report.update(gflops=1.0, seconds={"factor": 100.0}),
    "lost meter": lambda report: report.update(joules=None),
    "sat out": lambda report: report.update(
        grid="1x1",
        ranks=[
            report["ranks"][0],
            report["ranks"][1] | dict.fromkeys(rank_times(1.0)),
        ],
    ),
}


def rank_times(seconds):
    fractions = {"update_seconds": 0.6, "panel_seconds": 0.2, "idle_seconds": 0.15}
    return {key: fraction * seconds for key, fraction in fractions.items()}


def factorization(ranks, n):
    """Each doubling of the ranks keeps 80% of the rate per rank."""
    gflops = 100 * ranks * 0.8 ** math.log2(ranks)
    seconds = 1000 / gflops
    return {
        "type": "d",
        "n": n,
        "grid": f"1x{ranks}",
        "block": 64,
        "backend": "cuda",
        "seconds": {"factor": seconds},
        "gflops": gflops,
        "ranks": [rank_times(seconds) for _ in range(ranks)],
    }


def at_clock(report, asked):
    """A power cap holds the GPUs at 1500 MHz, where they draw 700 W, or 125 W while idle."""
    megahertz = min(asked, 1500)
    speed = megahertz / 1500
    seconds = report["seconds"]["factor"] / speed
    for rank in report["ranks"]:
        rank.update(rank_times(seconds), megahertz=megahertz)
    joules = len(report["ranks"]) * seconds * (125 + 0.8 * 575 * speed**2)
    report.update(seconds={"factor": seconds}, gflops=report["gflops"] * speed)
    report.update(joules=joules, gpu_joules=joules)


def write_report(report):
    path = Path(option("--json"))
    if fault := SCRIPT.get("faults", {}).get(path.stem):
        FAULTS[fault](report)
    path.write_text(json.dumps(report))


def rubato():
    if WORDS[0] == "info":
        print("version 9.9.9 <beta>")
    else:
        report = factorization(
            int(os.environ.get("RANKS") or os.environ["SLURM_STEP_NUM_TASKS"]),
            int(WORDS[1].split(":")[2]),
        )
        for rank in report["ranks"]:
            rank.update(device="GPU & co", threads=int(option("--threads", 7)))
            rank["host"] = SCRIPT.get("host", "node<1>")
        joules = (40.0 if option("--power") == "reclaim" else 50.0) * len(report["ranks"])
        report["joules"] = joules if SCRIPT.get("power") else None
        if "clocks" in SCRIPT:
            at_clock(report, int(os.environ.get("MEGAHERTZ", 2000)))
        report["warnings"] = SCRIPT.get("warnings", {}).get(Path(option("--json")).stem, [])
        write_report(report | {"backward_error": 1e-16, "out_of_core": {"slabs": 1}})


def rubato_sim():
    run = factorization(int(option("--ranks")), int(option("-n")))
    run |= {"joules": 500.0}
    machine = {"name": "<toy>", "device": "H100", "ranks_per_node": 4}
    machine |= {"measured": ["kernels"], "assumed": ["links between nodes"]}
    machine["assumptions"] = ["The links between nodes move 25 GB/s."]
    write_report({"version": "9.9.9", "machine": machine, "runs": [run, run | {"gflops": 1.0}]})


def launcher():
    program = next(place for place, word in enumerate(WORDS) if word.endswith("/rubato"))
    ranks = option("--ntasks") or option("-n")
    if (clock := option("--gpu-freq")) and SCRIPT.get("clocks") == "set":
        os.environ["MEGAHERTZ"] = clock.removesuffix(",memory=high")
    if SCRIPT.get("clocks") == "disabled":
        print("GpuFreq=control_disabled", file=sys.stderr, flush=True)
    os.execve(WORDS[program], WORDS[program:], os.environ | {"RANKS": ranks})


def sbatch():
    """A job waits in the folder `queue`, as a script that the test or squeue may run."""
    if int(option("--ntasks")) > 8:
        fail(1, "sbatch: error: More processors requested than permitted")
    QUEUE.mkdir(exist_ok=True)
    (QUEUE / option("--job-name")).write_bytes(os.fsencode(option("--wrap")))
    print(os.getpid())


def squeue():
    for job in QUEUE.glob("*"):
        if job.name in option("--name").split(","):
            print(job.name, 1000, "PENDING (Priority)", flush=True)
            if SCRIPT.get("start_jobs"):
                subprocess.run(["sh", job], check=True)
                job.unlink()


with open("calls", "a", errors="replace") as calls:
    print(NAME, *WORDS, file=calls)
ROLES = {"rubato": rubato, "rubato-sim": rubato_sim, "sbatch": sbatch, "squeue": squeue}
ROLES.get(NAME, launcher)()
