"""Does runs one after another, and records how each ended."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

from .errors import say
from .files import as_text, read_or_empty, write_atomically
from .host import this_host
from .launchers import launch_on
from .logs import with_cause
from .plan import Run
from .process import execute
from .programs import info_command, run_command
from .results import all_results, results_of, write_results
from .study import Outcome, Study


def run_study(study: Study, time_limit: float | None) -> None:
    left, total = study.runs_left(), len(study.plan.runs())
    if len(left) < total:
        say(f"resuming: {total - len(left)} of {total} runs are kept")
    if left:
        describe_machine(study, left[0].point.ranks, time_limit)
    for number, run in enumerate(left, start=total - len(left) + 1):
        execute_run(study, run, time_limit)
        write_results(study, all_results(study))
        say(f"[{number}/{total}] {run.name}, n = {run.point.n}: {_summary(study, run)}")


def describe_machine(study: Study, ranks: int, time_limit: float | None) -> None:
    """Saves the output of `rubato info`.

    It goes through the launcher, because this may be a login node. A failure is ignored, since the
    runs will show it too.
    """
    if study.plan.simulated or study.info_file.exists():
        return
    launch = launch_on(study.plan, ranks, time_limit)
    command = launch.words + info_command(study.plan)
    with tempfile.NamedTemporaryFile() as scratch:
        output = Path(scratch.name)
        if not execute(command, launch.environment, output, launch.time_limit):
            write_atomically(study.info_file, read_or_empty(output))


def execute_run(study: Study, run: Run, time_limit: float | None) -> None:
    study.forget(run)
    launch = launch_on(study.plan, run.point.ranks, time_limit, run.point.variant.gpu_freq)
    command = launch.words + run_command(study.plan, run.point, study.json_file(run))
    log = study.log_file(run)
    failure = execute(command, launch.environment, log, launch.time_limit)
    record(study, run, command, failure and with_cause(failure, read_or_empty(log)))


def record(study: Study, run: Run, command: list[str], failure: str | None) -> None:
    ended = datetime.now(UTC).isoformat(timespec="seconds")
    study.record(run, Outcome([as_text(word) for word in command], ended, this_host(), failure))


def _summary(study: Study, run: Run) -> str:
    result = results_of(study, run)[0]
    if result.measurement is None:
        return f"failed, {result.cause}"
    figures = f"{result.measurement.seconds:.3g} s, {result.measurement.gflops:.1f} GFLOP/s"
    return ", ".join([figures, *result.notes, *(["simulated"] if study.plan.simulated else [])])
