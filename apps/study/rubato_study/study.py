"""Reads and writes a study's folder, which holds all of the study's state."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from .errors import UsageError, say
from .files import write_json
from .host import Host
from .plan import Plan, Point, Run

FORMAT = 1


@dataclass(frozen=True)
class Outcome:
    """How a run ended. It is written last, so a run without one has yet to be done."""

    command: list[str]
    ended: str
    host: Host
    failure: str | None


@dataclass(frozen=True)
class Study:
    folder: Path
    plan: Plan

    @property
    def results_file(self) -> Path:
        return self.folder / "results.csv"

    @property
    def page_file(self) -> Path:
        return self.folder / "report.html"

    @property
    def info_file(self) -> Path:
        return self.folder / "info.txt"

    @property
    def base_machine_file(self) -> Path:
        return self.folder / "runs" / "base-machine.json"

    @property
    def machine_file(self) -> Path:
        return self.folder / "measured-machine.json"

    def log_file(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.name}.log"

    def json_file(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.name}.json"

    def outcome_file(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.name}.outcome.json"

    def job_log_file(self, point: Point) -> Path:
        return self.folder / "runs" / f"{point.name}.job.log"

    def outcome(self, run: Run) -> Outcome | None:
        path = self.outcome_file(run)
        if not path.exists():
            return None
        with _reading(path):
            fields = json.loads(path.read_bytes())
            return Outcome(**fields | {"host": Host(**fields["host"])})

    def record(self, run: Run, outcome: Outcome) -> None:
        write_json(self.outcome_file(run), asdict(outcome))

    def forget(self, run: Run) -> None:
        for path in (self.outcome_file(run), self.json_file(run), self.log_file(run)):
            path.unlink(missing_ok=True)

    def runs_left(self, point: Point | None = None) -> list[Run]:
        runs = (run for run in self.plan.runs() if point in (None, run.point))
        return [run for run in runs if not self.outcome_file(run).exists()]


def stored_plan(folder: Path) -> Plan | None:
    path = folder / "plan.json"
    if not path.is_file():
        return None
    with _reading(path):
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise UsageError(f"{path} has format {document['format']}; this release reads {FORMAT}")
        plan = Plan(**document["plan"])
        if not plan.is_valid():
            raise ValueError("it holds a value that `run` would refuse")
        return plan


def open_study(folder: Path) -> Study:
    plan = stored_plan(folder)
    if plan is None:
        raise UsageError(f"{folder} holds no study: it has no plan.json")
    return Study(folder.resolve(), plan)


@contextmanager
def claim_study(folder: Path, plan: Plan) -> Iterator[Study]:
    """Starts or resumes the study of `plan`, and keeps other processes from running it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    except OSError as error:
        raise UsageError(f"cannot keep a study in {folder}: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another rubato-study is running in {folder}") from None
        except OSError as error:  # Some parallel file systems are mounted without locks.
            say(f"warning: cannot lock {folder} ({error.strerror}); start no second study there")
        study = Study(folder.resolve(), plan)
        if stored := stored_plan(folder):
            _check_same(folder, stored, plan)
        else:
            _begin(study)
        (folder / "runs").mkdir(exist_ok=True)
        yield study


def _begin(study: Study) -> None:
    own = [study.results_file, study.page_file, study.info_file, study.folder / "runs"]
    for path in own + ([study.machine_file] if study.plan.gpu_freq else []):
        if path.exists():
            raise UsageError(f"{path} is in the way, and belongs to no plan; choose another folder")
    write_json(study.folder / "plan.json", {"format": FORMAT, "plan": asdict(study.plan)})


def _check_same(folder: Path, stored: Plan, wanted: Plan) -> None:
    changes = [
        f"{name} is {json.dumps(old)} there and {json.dumps(getattr(wanted, name))} here"
        for name, old in asdict(stored).items()
        if old != getattr(wanted, name)
    ]
    if changes:
        raise UsageError(f"{folder} holds a different plan: {'; '.join(changes)}")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error
