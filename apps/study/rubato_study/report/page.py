"""Puts report.html together."""

import base64
from dataclasses import dataclass
from pathlib import Path

from ..errors import say
from ..files import write_atomically
from ..plan import Plan
from ..results import Result, Status
from ..series import NAMES, Series, gather, gather_sweeps
from ..study import Study
from .failures import failures_section
from .formatting import counted, listed
from .machine import machine_section
from .markup import Html, section, tag
from .table import points_table

TYPE_NAMES = {"s": "float", "d": "double", "c": "complex float", "z": "complex double"}
NO_MATPLOTLIB = (
    "The report has no figures, for lack of matplotlib. Install python3-matplotlib, or set "
    "RUBATO_PYTHON to a Python that has it, and run `rubato-study report` on this study."
)


@dataclass(frozen=True)
class Part:
    """One study of a report. It has a name if the report compares studies."""

    study: Study
    results: list[Result]
    name: str = ""


@dataclass(frozen=True)
class Contents:
    plans: list[Plan]
    series: list[Series]
    sweeps: list[Series]
    figures: dict[str, str] | None  # Each figure's SVG by name, or None without matplotlib.

    @property
    def simulated(self) -> bool:
        return all(plan.simulated for plan in self.plans)


def write_page(folder: Path, parts: list[Part]) -> Path:
    """Writes report.html and its figures, and returns the page's path."""
    contents = _contents_of(parts)
    for name, svg in (contents.figures or {}).items():
        (folder / "figures").mkdir(exist_ok=True)
        write_atomically(folder / "figures" / f"{name}.svg", svg)
    title = "; ".join(dict.fromkeys(map(_title, contents.plans)))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(Path(__file__).with_name("style.css").read_text())),
    )
    body = tag(
        "body",
        tag("h1", title),
        *(paragraph for part in parts for paragraph in _introduction(part)),
        tag("p", NO_MATPLOTLIB, class_="notice") if contents.figures is None else "",
        _scaling_section(contents),
        _cost_section(contents),
        _breakdown_section(contents),
        _energy_section(contents),
        _clocks_section(contents),
        section("Points", points_table(contents.series), _table_key(contents)),
        *(element for part in parts for element in _appendix(part)),
    )
    page = folder / "report.html"
    write_atomically(page, f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n")
    return page


def _contents_of(parts: list[Part]) -> Contents:
    plans = [part.study.plan for part in parts]
    series = [one for p in parts for one in gather(p.results, p.study.plan.simulated, p.name)]
    sweeps = [one for part in parts for one in gather_sweeps(part.results, part.name)]
    try:
        from .figures import draw_figures
    except ImportError as error:
        say(f"warning: {NO_MATPLOTLIB} ({error})")
        return Contents(plans, series, sweeps, None)
    return Contents(plans, series, sweeps, draw_figures(series, sweeps))


def _introduction(part: Part) -> list[Html]:
    name = tag("strong", f"{part.name}: ") if part.name else ""
    lead = tag("p", name, _problem(part.study.plan), class_="lead")
    return [lead, *_notices(part.study.plan, part.results)]


def _appendix(part: Part) -> list[str]:
    return [
        tag("h1", part.name) if part.name else "",
        failures_section(part.study, part.results),
        machine_section(part.study, part.results),
    ]


def _title(plan: Plan) -> str:
    kind = f"simulated {plan.scaling}" if plan.simulated else plan.scaling
    return f"{kind.capitalize()} scaling of {listed(NAMES[name] for name in plan.routines)}"


def _problem(plan: Plan) -> str:
    order = f"n = {plan.n}" + (" √ranks" if plan.scaling == "weak" else "")
    ranks = counted(plan.ranks[-1], "rank")
    if len(plan.ranks) > 1:
        ranks = f"{plan.ranks[0]} to {ranks}"
    threads = f" of {counted(plan.threads, 'thread')}" if plan.threads else ""
    repeats = "" if plan.simulated else f", {counted(plan.repeats, 'run')} of each point"
    return f"Rubato in {TYPE_NAMES[plan.type]}, {order}, on {ranks}{threads}{repeats}."


def _notices(plan: Plan, results: list[Result]) -> list[Html]:
    notices = []
    if plan.simulated:
        text = "Simulated: these are predictions from a model of the machine, not measurements."
        notices.append(tag("p", text, class_="notice simulated"))
    ours = [result for result in results if result.library == "rubato"]
    for status, label in ((Status.FAILED, "failed"), (Status.PENDING, "still pending")):
        if count := sum(result.status == status for result in ours):
            text = f"{count} of {counted(len(ours), 'run')} {label}."
            notices.append(tag("p", text, class_=f"notice {status}"))
    if overfull := sorted(result.run.point.ranks for result in ours if result.oversubscribed):
        text = (
            f"Oversubscribed: at ranks = {listed(overfull)} there were more threads than cores, "
            "so those points do not show how Rubato scales."
        )
        notices.append(tag("p", text, class_="notice"))
    if len({result.measurement.threads for result in ours if result.measurement}) > 1:
        text = "The threads per rank differ between points, so efficiency compares unequal ranks."
        notices.append(tag("p", text, class_="notice"))
    return notices


def _scaling_section(contents: Contents) -> Html:
    heading = "Rate and efficiency"
    baselines = {one.label: one.baseline.point.ranks for one in contents.series if one.baseline}
    if not baselines:
        return section(heading, tag("p", "No run has succeeded."))
    basis = listed(counted(ranks, "rank") for ranks in baselines.values())
    if len(set(baselines.values())) > 1:
        basis = "; ".join(f"{counted(r, 'rank')} for {label}" for label, r in baselines.items())
    caption = (
        "Efficiency is the rate per rank over that on the fewest ranks that succeeded in the same "
        f"series: {basis}."
    )
    if any(plan.repeats > 1 for plan in contents.plans):
        caption += " A point is the median of its runs, and its bar spans them all."
    return _figure_section(contents, heading, "scaling", caption)


def _cost_section(contents: Contents) -> str:
    if not any(one.baseline for one in contents.series):
        return ""
    heading, caption = "Time", "The time is that of one factorization, without input and solves."
    if any(sample.gpu_hours() for one in contents.series for sample in one.samples):
        heading += " and GPU-hours"
        caption += " GPU-hours count all of the job's GPUs for that time, even unused ones."
    return _figure_section(contents, heading, "time", caption)


def _breakdown_section(contents: Contents) -> Html:
    heading = "Where the time went"
    if not any(sample.time_fractions() for one in contents.series for sample in one.samples):
        has_peer = any(plan.peer for plan in contents.plans)
        reason = ": rubato-bench, which runs a study with a peer, times whole calls"
        return section(heading, tag("p", f"This was not measured{reason if has_peer else ''}."))
    caption = (
        "Shares of the factorization's time, as the mean over the working ranks. Under update, the "
        "trailing matrix was being updated; under panel, only panel work was running; an idle rank "
        "was waiting. Other is the rest, such as planning and allocating memory."
    )
    return _figure_section(contents, heading, "breakdown", caption)


def _energy_section(contents: Contents) -> Html:
    if not any(sample.joules() for one in contents.series for sample in one.samples):
        verb = "simulated" if contents.simulated else "measured"
        return section("Energy", tag("p", f"Energy was not {verb}."))
    caption = (
        "The sum over the working ranks. A point is left out unless each of them has a figure."
    )
    return _figure_section(contents, "Energy", "energy", caption)


def _clocks_section(contents: Contents) -> str:
    heading = "Time against energy"
    if not any(plan.gpu_freq for plan in contents.plans):
        return ""
    if not any(sample.joules() for one in contents.sweeps for sample in one.samples):
        return section(heading, tag("p", "No run has both its clock and its joules."))
    caption = "Each point is labelled with the clock in MHz that Slurm was asked for."
    return _figure_section(contents, heading, "clocks", caption)


def _figure_section(contents: Contents, heading: str, name: str, caption: str) -> Html:
    if contents.figures is None:
        return section(heading, tag("p", caption))
    label = "Simulated. " if contents.simulated else ""
    svg = base64.b64encode(contents.figures[name].encode()).decode()
    image = tag("img", src=f"data:image/svg+xml;base64,{svg}", alt=label + heading)
    return section(heading, tag("figure", image, tag("figcaption", label, caption)))


def _table_key(contents: Contents) -> str:
    if contents.simulated:
        return ""
    key = (
        "Figures are medians. The spread is the longest time less the shortest, over the median, "
        "and the residual is the worst backward error."
    )
    for peer in dict.fromkeys(plan.peer for plan in contents.plans if plan.peer):
        key += f" The speed-up is {NAMES[peer]}'s time over Rubato's in the same run."
    return tag("p", key, class_="key")
