"""Reads the JSON of rubato, rubato-bench and rubato-sim into one form."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .plan import Plan

Json = dict[str, Any]

PHASES = ("update", "panel", "idle")
EPSILON = {"s": 2.0**-23, "c": 2.0**-23, "d": 2.0**-52, "z": 2.0**-52}


class BadReport(Exception):
    """The program exited with 0, but what it wrote cannot be used."""


@dataclass(frozen=True)
class Measurement:
    """The figures of one library in one run. A figure that was not measured is None."""

    seconds: float
    gflops: float
    grid: str | None
    block: int | None
    backend: str
    devices: list[str]
    residual: float | None = None
    threads: int | None = None
    hosts: list[str] = field(default_factory=list)  # The host of each rank, if known.
    phases: dict[str, float] | None = None  # Seconds, as the mean over the working ranks.
    joules: float | None = None
    gpu_joules: float | None = None
    gpus: int | None = None  # The job's GPUs, including any that did not work.
    megahertz: list[float] | None = None  # The clock of each working rank's GPU.
    speedup: float | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def gpu_hours(self) -> float | None:
        return self.gpus * self.seconds / 3600 if self.gpus else None


def read_measurements(plan: Plan, path: Path, libraries: list[str]) -> list[Measurement]:
    try:
        document = json.loads(path.read_bytes())
        if plan.simulated:
            return [_simulated(document)]
        if plan.peer:
            return [_compared(document, library) for library in libraries]
        return [_solved(document)]
    except FileNotFoundError:
        raise BadReport("the program wrote no report") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise BadReport(f"{path.name} is unreadable: {type(error).__name__} {error}") from error


def _solved(report: Json) -> Measurement:
    ranks = report["ranks"]
    limit = 30 * math.sqrt(report["n"]) * EPSILON[report["type"]]  # Above this limit, rubato warns.
    slabs = report["out_of_core"]["slabs"]
    return Measurement(
        seconds=_positive("time", report["seconds"]["factor"]),
        gflops=_positive("rate", report["gflops"]),
        grid=report["grid"],
        block=report["block"],
        backend=report["backend"],
        devices=sorted({rank["device"] for rank in ranks}),
        residual=_checked_residual(report["backward_error"], limit),
        threads=max(rank["threads"] for rank in ranks),
        hosts=[rank["host"] for rank in ranks],
        phases=_phases(ranks),
        joules=report.get("joules"),
        gpu_joules=report.get("gpu_joules"),
        gpus=_gpus(report["backend"], ranks),
        megahertz=_readings(ranks, "megahertz"),
        notes=report["warnings"] + ([f"out of core in {slabs} slabs"] if slabs > 1 else []),
    )


def _compared(document: Json, library: str) -> Measurement:
    result = {entry["library"]: entry for entry in document["results"]}[library]
    return Measurement(
        seconds=_positive("time", result["seconds"]["median"]),
        gflops=_positive("rate", result["gflops"]),
        grid=result["grid"],
        block=result["block"],
        backend=document["backend"],
        devices=[document["device"]],
        residual=_checked_residual(result["residual"], result["residual_limit"]),
        threads=document["threads"],
        gpus=document["ranks"] if document["backend"] == "cuda" else None,
        speedup=result["speedup"] and result["speedup"]["median"],
    )


def _simulated(document: Json) -> Measurement:
    fastest = document["runs"][0]
    return Measurement(
        seconds=_positive("time", fastest["seconds"]["factor"]),
        gflops=_positive("rate", fastest["gflops"]),
        grid=fastest["grid"],
        block=fastest["block"],
        backend=fastest["backend"],
        devices=[document["machine"]["device"]],
        phases=_phases(fastest["ranks"]),
        joules=fastest["joules"],
        gpus=_gpus(fastest["backend"], fastest["ranks"]),
    )


def _gpus(backend: str, ranks: list[Json]) -> int | None:
    """Counts a job's GPUs. A rank without a UUID is taken to have its own."""
    names = {rank.get("device_uuid") or place for place, rank in enumerate(ranks)}
    return len(names) if backend == "cuda" else None


def _positive(name: str, value: float | None) -> float:
    if value is None or not 0 < value < math.inf:
        raise BadReport(f"the {name} is {json.dumps(value)}")
    return value


def _checked_residual(residual: float | None, limit: float) -> float:
    if residual is None or math.isnan(residual):
        raise BadReport("the residual is missing or not a number")
    if not 0 <= residual <= limit:
        raise BadReport(f"the residual is {residual:.1e}, and may be at most {limit:.1e}")
    return residual


def _working(ranks: list[Json]) -> list[Json]:
    """Returns the ranks that worked.

    An unused rank has no times. If no rank has any, they were not measured, and all ranks are
    returned.
    """
    return [rank for rank in ranks if rank.get("idle_seconds") is not None] or ranks


def _readings(ranks: list[Json], key: str) -> list[float] | None:
    """Returns a reading from every working rank, or None, as a partial set would mislead."""
    values = [rank.get(key) for rank in _working(ranks)]
    usable = [value for value in values if value is not None and math.isfinite(value)]
    return usable if usable and len(usable) == len(values) else None


def _phases(ranks: list[Json]) -> dict[str, float] | None:
    readings = {phase: _readings(ranks, f"{phase}_seconds") for phase in PHASES}
    means = {phase: sum(times) / len(times) for phase, times in readings.items() if times}
    return means if len(means) == len(PHASES) else None
