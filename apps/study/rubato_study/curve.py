"""Derives a GPU's power curve from a sweep of its clock, and writes it into a machine file."""

import json
import statistics
from pathlib import Path

from .errors import UsageError, say
from .files import write_json
from .measurement import Json, Measurement
from .plan import Plan
from .programs import own_path
from .results import Result
from .series import Sample, Series, gather_sweeps
from .study import Study

DEFAULT_BASE = "4xh100"
# A sweep cannot measure these. Idle power is taken as this fraction of the power at full speed.
IDLE_FRACTION = 125 / 700
CLOCK_STEP = 0.01
SWITCH_SECONDS = 0.5
# Clocks above a power cap all give one speed, so a state must be slower than this part of the last.
DISTINCT_SPEED = 0.99


def base_machine(plan: Plan) -> Json:
    """Returns the machine that gets the curve. A build without the simulator ships none."""
    name = plan.machine or DEFAULT_BASE
    shipped = own_path().parents[1] / "share/rubato/machines" / f"{name}.json"
    is_file = plan.machine and ("/" in name or Path(name).is_file() or not shipped.is_file())
    if not is_file and not shipped.is_file():
        return {}
    return _read_machine(Path(name) if is_file else shipped)


def write_machine(study: Study, results: list[Result]) -> bool:
    """Writes the curve of the first sweep that gives one, and returns whether there was one."""
    for sweep in gather_sweeps(results):
        if power := _power_of(sweep):
            break
    else:
        say("warning: there is no power curve, as no two clocks gave joules at different speeds")
        return False
    base = _read_machine(study.base_machine_file) if study.base_machine_file.exists() else {}
    device = ", ".join(sweep.samples[0].measurements[0].devices)
    if base.get("device", device) != device:
        say(
            f"warning: the curve is for {device}, but the other figures in {study.machine_file} "
            f"are for {base['device']}; the simulator needs them from `rubato-bench calibrate`"
        )
    origin = f"The busy power states are from a sweep of {sweep.label}, on {device}."
    base["origin"] = f"{base['origin']}. {origin}" if base.get("origin") else origin
    write_json(study.machine_file, base | {"power": {"source": "measured", "value": power}})
    return True


def _read_machine(path: Path) -> Json:
    try:
        machine = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"{path} is not a machine file: {error}") from error
    if not isinstance(machine, dict) or (machine and "kernels" not in machine):
        raise UsageError(f"{path} is not a machine file: it has no kernels")
    return machine


def _power_of(sweep: Series) -> Json | None:
    """Solves joules = idle watts * idle time + busy watts * busy time for each clock."""
    samples = [sample for sample in sweep.samples if all(map(_is_metered, sample.measurements))]
    if not samples:
        return None
    top_seconds, top_busy, top_joules = _medians(samples[0])
    idle = IDLE_FRACTION * top_joules / (top_busy + IDLE_FRACTION * (top_seconds - top_busy))
    states: list[Json] = []
    for sample in samples:
        seconds, busy, joules = _medians(sample)
        speed, watts = top_busy / busy, (joules - idle * (seconds - busy)) / busy
        clock = sample.megahertz()
        if clock and watts > idle and (not states or speed < DISTINCT_SPEED * states[-1]["speed"]):
            states.append({"speed": speed, "watts": watts, "megahertz": clock.median})
    rest = {"clock_step": CLOCK_STEP, "switch_seconds": SWITCH_SECONDS}
    return {"idle_watts": idle, "states": states, **rest} if len(states) > 1 else None


def _is_metered(run: Measurement) -> bool:
    return (run.gpu_joules or 0) > 0 and _busy_seconds(run) > 0


def _busy_seconds(run: Measurement) -> float:
    return run.phases["update"] + run.phases["panel"] if run.phases else 0


def _medians(sample: Sample) -> tuple[float, float, float]:
    """Returns the seconds, the busy seconds and the joules of one GPU."""
    figures = []
    for run in sample.measurements:
        working = len(run.megahertz or []) / sample.point.ranks
        joules = (run.gpu_joules or 0) / (run.gpus or 1)
        figures.append((run.seconds, working * _busy_seconds(run), joules))
    seconds, busy, joules = (statistics.median(row[k] for row in figures) for k in range(3))
    return seconds, busy, joules
