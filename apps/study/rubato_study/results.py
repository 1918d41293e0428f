"""Derives each run's result from its files, and writes all results to results.csv."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum, auto

from .cells import csv_line
from .files import read_or_empty, write_atomically
from .host import Host
from .logs import cause_in
from .measurement import PHASES, BadReport, Measurement, read_measurements
from .plan import Plan, Run
from .study import Outcome, Study

MEASURED_COLUMNS = ("seconds", "gflops", "residual", "grid", "block", "backend", "threads")
# Slurm prints the first without NVML, and the second if NVML refuses. It runs the step either way.
CLOCK_REFUSALS = re.compile(r"GpuFreq=control_disabled|Could not set frequencies for all GPUs")
# Slurm rounds a clock up to the next that the GPU has.
CLOCK_ROUNDING = 1.03


class Status(StrEnum):
    OK = auto()
    FAILED = auto()
    PENDING = auto()


@dataclass(frozen=True)
class Result:
    """The result of one library in one run."""

    run: Run
    library: str
    outcome: Outcome | None
    measurement: Measurement | None = None
    oversubscribed: bool = False
    cause: str = ""

    @property
    def status(self) -> Status:
        if self.outcome is None:
            return Status.PENDING
        return Status.OK if self.measurement else Status.FAILED

    @property
    def notes(self) -> list[str]:
        if self.measurement is None:
            return []
        notes = ["oversubscribed"] if self.oversubscribed else []
        if grid := self.measurement.grid:
            working, ranks = math.prod(map(int, grid.split("x"))), self.run.point.ranks
            if working < ranks:
                notes.append(f"only {working} of {ranks} ranks worked")
        return notes + self.measurement.notes


def results_of(study: Study, run: Run) -> list[Result]:
    """Returns Rubato's result, followed by the peer's if there is one."""
    libraries = ["rubato", run.point.peer] if run.point.peer else ["rubato"]
    outcome = study.outcome(run)
    if outcome is None:
        cause = _why_job_stopped(study, run)
    elif outcome.failure:
        cause = outcome.failure
    else:
        try:
            measurements = read_measurements(study.plan, study.json_file(run), libraries)
            _check_clock(study, run, measurements[0])
        except BadReport as error:
            cause = str(error)
        else:
            oversubscribed = _oversubscribed(study.plan, run, outcome.host, measurements[0])
            return [
                Result(run, library, outcome, measurement, oversubscribed)
                for library, measurement in zip(libraries, measurements, strict=True)
            ]
    return [Result(run, library, outcome, cause=cause) for library in libraries]


def all_results(study: Study) -> list[Result]:
    return [result for run in study.plan.runs() for result in results_of(study, run)]


def write_results(study: Study, results: list[Result]) -> None:
    rows = [_row(study, result) for result in results]
    lines = [csv_line(rows[0].keys()), *(csv_line(row.values()) for row in rows)]
    write_atomically(study.results_file, "".join(lines))


def _why_job_stopped(study: Study, run: Run) -> str:
    """Reads the cause from the job's log, which is empty unless something went wrong."""
    return cause_in(read_or_empty(study.job_log_file(run.point)))


def _check_clock(study: Study, run: Run, measurement: Measurement) -> None:
    """Raises BadReport if the run did not have its clock. A power cap may hold a clock lower."""
    asked = run.point.variant.gpu_freq
    if asked is None:
        return
    if refusal := CLOCK_REFUSALS.search(read_or_empty(study.log_file(run))):
        raise BadReport(f"Slurm ignored --gpu-freq, and said: {refusal[0]}")
    if not measurement.megahertz:
        raise BadReport("--gpu-freq cannot be confirmed, because the run reports no GPU's clock")
    if (seen := max(measurement.megahertz)) > CLOCK_ROUNDING * asked:
        raise BadReport(f"Slurm ignored --gpu-freq={asked}: a GPU ran at {seen:.0f} MHz")


def _oversubscribed(plan: Plan, run: Run, host: Host, measurement: Measurement) -> bool:
    """Returns whether the launching node had more threads than cores.

    Only mpirun oversubscribes without being asked, and only this node's core count is known.
    """
    if plan.launcher != "mpirun":
        return False
    if measurement.hosts:
        ranks_here = measurement.hosts.count(host.name)
    else:
        ranks_here = min(run.point.ranks, plan.ranks_per_node or run.point.ranks)
    return ranks_here * (measurement.threads or 1) > host.cores


def _row(study: Study, result: Result) -> dict[str, object]:
    point, measured = result.run.point, result.measurement
    phases = measured.phases if measured and measured.phases else {}
    log = study.log_file(result.run)
    return {
        "source": "simulated" if study.plan.simulated else "measured",
        "routine": point.variant.routine,
        "library": result.library,
        "pivoting": point.variant.pivoting if result.library == "rubato" else None,
        "power": point.variant.power,
        "type": study.plan.type,
        "ranks": point.ranks,
        "n": point.n,
        "repeat": result.run.repeat,
        "status": result.status,
        **{column: measured and getattr(measured, column) for column in MEASURED_COLUMNS},
        **{f"{phase}_seconds": phases.get(phase) for phase in PHASES},
        "joules": measured and measured.joules,
        "speedup": measured and measured.speedup,
        "notes": "; ".join(result.notes),
        "cause": result.cause,
        "log": log.relative_to(study.folder) if log.exists() else None,
        "gpu_hours": measured and measured.gpu_hours,
        "gpu_freq": point.variant.gpu_freq,
    }
