"""Tests the clocks and the energy report of real solves, on the made-up node."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from job import Job
from node import FULL, wait_for
from program import rubato, solve

CORES = sorted(os.sched_getaffinity(0))[:2]
FAST = CORES[0]


@pytest.fixture
def uneven_job(node):
    """Starts two ranks on a core each. Busy processes compete for the second core."""
    if len(CORES) < 2:
        pytest.skip("needs two cores")
    on_core = {rank: ["taskset", "-c", str(core)] for rank, core in enumerate(CORES)}
    for _ in range(2):
        busy = node.enter_context(
            subprocess.Popen([*on_core[1], "sh", "-c", "while :; do :; done"])
        )
        node.callback(busy.kill)

    def start(clocks, *more, mode="reclaim", allowance=100):
        # The made-up clocks slow nothing, so the limit on the delay is lifted.
        power = "--power", mode, "--clocks", clocks, "--max-slowdown", allowance
        problem = "gen:spd:3200", "--method", "lu", "--block", 128, "--no-check", *more
        return Job("solve", *problem, *power, "--json", "report.json", ranks=2, before=on_core)

    return start


def is_lowered(node):
    return node.limit(FAST) not in (FULL, None)


@pytest.mark.parametrize("clocks", ["direct", "daemon"])
def test_the_fast_ranks_cores_are_lowered_and_restored(node, uneven_job, clocks):
    node.start_daemon("--cpus", ",".join(map(str, CORES)))
    with uneven_job(clocks) as job:
        job.wait_until(lambda: is_lowered(node))
        run = job.finish()
    assert (run.code, run.messages("warning")) == (0, [])
    assert [node.limit(core) for core in CORES] == [FULL] * 2
    report = json.loads(Path("report.json").read_text())
    assert (report["power"]["clocks"], report["power"]["slowest_ranks"]) == (clocks, [1])
    assert report["ranks"][0]["mean_clock"] < 1


@pytest.mark.parametrize(
    ("clocks", "number"),
    [("direct", signal.SIGTERM), ("direct", signal.SIGSEGV), ("daemon", signal.SIGKILL)],
)
def test_clocks_are_restored_after_a_signal(node, uneven_job, clocks, number):
    node.start_daemon("--cpus", ",".join(map(str, CORES)))
    with uneven_job(clocks) as job:
        job.wait_until(lambda: is_lowered(node))
        job.send(number, 0)
        wait_for(lambda: not Path(f"/proc/{job.pids[0]}").exists())
        wait_for(lambda: node.limit(FAST) == FULL)
    assert not Path("report.json").exists()


def test_an_emulated_clock_is_lowered_and_changes_no_factor(uneven_job):
    def report_by(clocks):
        with uneven_job(clocks, "-o", f"{clocks}.npy") as job:
            assert job.finish().code == 0
        return json.loads(Path("report.json").read_text())

    assert report_by("emulate")["ranks"][0]["mean_clock"] < 1
    assert report_by("none")["ranks"][0]["mean_clock"] == 1
    assert Path("emulate.npy").read_bytes() == Path("none.npy").read_bytes()


def test_no_daemon_means_one_warning_and_a_solve():
    _, report = solve("gen:random:300", "--power", "reclaim", "--clocks", "daemon", ranks=2)
    (warning,) = report["warnings"]
    assert "cannot reach rubato-clockd" in warning
    assert report["backward_error"] < 1e-14
    assert report["power"]["clocks"] == "none"


def test_the_report_has_the_processors_joules(node):
    node.count_to(0)
    problem = "gen:random:3000", "--no-check", "--json", "report.json"
    with Job("solve", *problem, ranks=2) as job:
        joules = 0
        while job.launcher.poll() is None:
            joules += 1
            node.count_to(joules * 1_000_000)
            time.sleep(0.02)
    report = json.loads(Path("report.json").read_text())
    assert 0 < report["joules"] == report["cpu_joules"] <= joules
    assert report["gpu_joules"] is None
    assert report["joules"] == pytest.approx(sum(rank["joules"] for rank in report["ranks"]))
    assert report["gflop_per_joule"] == pytest.approx(2 / 3 * 27 / report["joules"], rel=0.01)


def test_info_and_observe_write_nothing(node):
    node.count_to(1)
    files = list(node.sysfs.glob("devices/system/cpu/cpufreq/*/scaling_max_freq"))
    written = [file.stat().st_mtime_ns for file in files]
    lines = rubato("info", "--clocks", "direct", "--power", "reclaim", ranks=2).stdout.splitlines()
    assert {"meters      RAPL", "clocks      direct, emulate"} <= set(lines)
    _, report = solve("gen:random:600", "--clocks", "direct", ranks=2)
    assert (report["power"]["mode"], report["power"]["clocks"]) == ("observe", "none")
    assert [file.stat().st_mtime_ns for file in files] == written


def test_observe_names_the_slow_rank_and_labels_its_estimates(uneven_job):
    with uneven_job("none", mode="observe", allowance=15) as job:
        run = job.finish()
    power = json.loads(Path("report.json").read_text())["power"]
    assert re.search(
        r"slowest +rank 1 \(on .+\) at .* leaving it out would .* estimated", run.stdout
    )
    assert len(power["estimated_gains_without"]) == 1
    assert [row["speed"] for row in power["estimates"]] == [0.95, 0.9, 0.8, 0.7, 0.6]
    assert 0 <= power["advised"]["slowdown"] <= 0.15
    assert power["gpu_freq"] is None


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "not a machine file"), ('{"power": null}', "at least two states")]
)
def test_a_machine_without_a_curve_is_refused(text, cause):
    Path("machine.json").write_text(text)
    rubato("solve", "gen:spd:10", "--machine", "machine.json", ranks=2).assert_fails(2, cause)


@pytest.mark.parametrize(
    "flag", ["--power=on", "--max-slowdown=-1", "--power-margin=nan", "--gpu-lock=1400,1200"]
)
def test_bad_settings_are_refused(flag):
    rubato("solve", "gen:spd:10", flag).assert_fails(2, *flag.split("="))
