"""Builds the report's section on the machine, the launcher and the versions."""

import json
import shlex

from ..files import read_or_empty
from ..plan import Plan
from ..results import Result
from ..study import Study
from .formatting import counted, listed
from .markup import Html, facts, section, tag


def machine_section(study: Study, results: list[Result]) -> Html:
    if study.plan.simulated:
        return section("Simulated machine and versions", facts(_simulated(study, results)))
    info = read_or_empty(study.info_file).strip()
    source = "From ", tag("code", "rubato info"), ", on the ranks of the first point to run:"
    return section(
        "Machine and versions",
        facts(_real(study.plan, results) | _history(results)),
        tag("p", *source) if info else "",
        tag("pre", info)
        if info
        else tag("p", "The versions are unknown: rubato info has not run."),
    )


def _real(plan: Plan, results: list[Result]) -> dict[str, str]:
    measurements = [result.measurement for result in results if result.measurement]
    nodes = sorted({host for run in measurements for host in run.hosts})
    hosts = (result.outcome.host for result in results if result.outcome)
    return {
        "Nodes": listed(nodes),
        "Devices": listed(device for run in measurements for device in run.devices),
        "Threads per rank": listed(run.threads for run in measurements),
        "Launcher": shlex.join([plan.launcher, *plan.launcher_args]),
        "Launched from": listed(
            (f"{h.name} ({h.processor}, {counted(h.cores, 'core')}, {h.system})" for h in hosts),
            at_most=3,
        ),
    }


def _simulated(study: Study, results: list[Result]) -> dict[str, str]:
    description = {"Machine file": study.plan.machine or ""}
    if done := next((result for result in results if result.measurement), None):
        document = json.loads(study.json_file(done.run).read_bytes())
        machine = document["machine"]
        # The first release of the simulator gave only the names of the assumed figures.
        assumed = "\n".join(machine.get("assumptions", [])) or ", ".join(machine["assumed"])
        description |= {
            "Machine": machine["name"],
            "Device": machine["device"],
            "Ranks per node": str(machine["ranks_per_node"]),
            "Measured": ", ".join(machine["measured"]) or "nothing",
            "Assumed": assumed or "nothing",
            "Simulator": f"rubato-sim {document['version']}",
        }
    return description | _history(results)


def _history(results: list[Result]) -> dict[str, str]:
    outcomes = [result.outcome for result in results if result.outcome]
    if not outcomes:
        return {}
    times = sorted(outcome.ended[:16].replace("T", " ") for outcome in outcomes)
    return {
        "Time (UTC)": " to ".join(dict.fromkeys([times[0], times[-1]])),
        "First command": shlex.join(outcomes[0].command),
    }
