"""The commands of rubato-study, and its exit codes."""

import sys
from argparse import Namespace
from enum import IntEnum
from pathlib import Path

from .arguments import parse_arguments
from .batch import run_job, submit_study, wait_for_jobs
from .curve import base_machine, write_machine
from .errors import Interrupted, UsageError, say
from .files import as_text, write_json
from .launchers import check_launcher
from .planning import plan_from
from .process import stop_on_signals
from .programs import check_programs
from .report.page import Part, write_page
from .results import Result, Status, all_results, write_results
from .runner import run_study
from .study import Study, claim_study, open_study, stored_plan


class Exit(IntEnum):
    OK = 0
    USAGE = 2
    RUN_FAILED = 3
    SYSTEM_FAILED = 4
    UNFINISHED = 75


def run(arguments: Namespace) -> Exit:
    plan = plan_from(arguments)
    check_programs(plan)
    check_launcher(plan)
    base = base_machine(plan) if plan.gpu_freq else None
    with claim_study(arguments.output, plan) as study:
        if base is not None:
            write_json(study.base_machine_file, base)
        if arguments.retry_failed:
            for result in all_results(study):
                if result.status == Status.FAILED:
                    study.forget(result.run)
        try:
            if plan.launcher != "sbatch":
                run_study(study, arguments.time_limit)
            else:
                submit_study(study, arguments.time_limit)
                if not arguments.no_wait:
                    wait_for_jobs(study)
        except Interrupted as signal_name:
            say(f"stopped by {signal_name}")
        return summarize(report(study), expect_all=not arguments.no_wait)


def report(study: Study) -> list[Result]:
    results = all_results(study)
    write_results(study, results)
    written = [study.results_file, write_page(study.folder, [Part(study, results)])]
    if study.plan.gpu_freq and write_machine(study, results):
        written.append(study.machine_file)
    print_paths(written)
    return results


def compare(folders: list[Path], output: Path) -> None:
    studies = [open_study(folder) for folder in folders]
    if len({study.folder for study in studies}) < len(studies):
        raise UsageError("a study is named twice")
    if stored_plan(output):
        raise UsageError(f"{output} holds a study, whose own report would be lost")
    names = [study.folder.name for study in studies]
    if len(set(names)) < len(names):
        names = [str(folder) for folder in folders]
    parts = [
        Part(study, all_results(study), as_text(name))
        for study, name in zip(studies, names, strict=True)
    ]
    output.mkdir(parents=True, exist_ok=True)
    print_paths([write_page(output.resolve(), parts)])


def print_paths(paths: list[Path]) -> None:
    for path in paths:
        sys.stdout.buffer.write(bytes(path) + b"\n")  # The name need not be text in this locale.


def summarize(results: list[Result], expect_all: bool) -> Exit:
    statuses = [result.status for result in results if result.library == "rubato"]
    failed, pending = statuses.count(Status.FAILED), statuses.count(Status.PENDING)
    if failed:
        say(f"error: {failed} of {len(statuses)} runs failed; --retry-failed does them again")
    if pending:
        say(f"{pending} of {len(statuses)} runs are not done; the same command resumes the study")
    if pending and expect_all:
        return Exit.UNFINISHED
    return Exit.RUN_FAILED if failed else Exit.OK


def main() -> Exit:
    stop_on_signals()
    try:
        arguments = parse_arguments(sys.argv[1:])
        if arguments.command == "run":
            return run(arguments)
        if arguments.command == "job":
            run_job(open_study(arguments.folder), arguments.point, arguments.time_limit)
        elif arguments.output:
            compare(arguments.folders, arguments.output)
        elif len(arguments.folders) == 1:
            report(open_study(arguments.folders[0]))
        else:
            raise UsageError("a report of several studies needs a folder of its own: give -o DIR")
        return Exit.OK
    except UsageError as error:
        say(f"error: {error}")
        return Exit.USAGE
    except OSError as error:
        say(f"error: {error}")
        return Exit.SYSTEM_FAILED
    except Interrupted as signal_name:
        say(f"stopped by {signal_name}")
        return Exit.UNFINISHED


if __name__ == "__main__":
    sys.exit(main())
