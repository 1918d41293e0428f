"""Tests the reports and summaries of `rubato solve` and `rubato info`."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from oracle import random
from program import PROGRAM, launch, rubato, saved, solve

TIMES = ["idle_seconds", "panel_seconds", "update_seconds"]
JOULES = ["joules", "gpu_joules", "cpu_joules"]
USES = ["mean_clock", "advised_clock", "slack"]
CLOCKS = [*USES, *(f"host_{key}" for key in USES), "speed", "megahertz"]


def test_the_report_has_every_field_and_the_summary_is_short():
    a = random((200, 200))
    arguments = saved("a", a), "--grid", "2x2", "--block", 32, "--json", "report.json"
    run = rubato("solve", *arguments, ranks=4)
    assert (run.code, run.messages("error")) == (0, [])
    # Ranks that share cores may be named as slow, and may take long enough to get advice.
    summary = re.sub(r"^(slowest|estimates|advice| ).*\n", "", run.stdout, flags=re.MULTILINE)
    assert len(summary.splitlines()) < 12
    for label in ["solved", "seconds", "rate", "idle", "backward error", "condition"]:
        assert run.stdout.count(label) == 1

    report = json.loads(Path("report.json").read_text())
    facts = {"schema": 1, "method": "lu", "type": "d", "m": 200, "n": 200, "nrhs": 1}
    facts |= {"grid": "2x2", "block": 32, "pivoting": "partial", "info": 0, "warnings": []}
    facts |= {"rank": None, "rank_tolerance": None, "inertia": None}
    facts |= {"precision": "full", "iterations": None, "fell_back": None}
    facts |= {"arithmetic": "native", "emulated_share": 0}
    facts |= {"scaling": "none", "abandoned": []}
    assert {key: report.pop(key) for key in facts} == facts
    assert report.pop("backend") in {"cpu", "cuda"}
    assert report.pop("transport") in {"mpi", "cuda-mpi", "nccl"}

    seconds = report.pop("seconds")
    assert seconds.pop("write") is None
    assert 0 < seconds["read"] + seconds["factor"] + seconds["solve"] < seconds["total"]
    operations = 2 / 3 * 200**3
    assert report.pop("gflops") == pytest.approx(operations / seconds["factor"] / 1e9, rel=0.01)
    assert 0 < report.pop("backward_error") < 1e-14
    assert 0 < report.pop("error_estimate") < 1e-11
    assert report.pop("refinement_steps") in {0, 1, 2}
    assert 0.99 < report.pop("rcond") * np.linalg.cond(a, 1) < 3
    assert report.pop("log_abs_det") == pytest.approx(np.linalg.slogdet(a)[1], rel=1e-12)

    assert report.pop("out_of_core") == {"slabs": 1, "bytes_moved": 0}
    assert report.pop("resumed_from_column") is None
    assert report.pop("memory_needed")["scratch_bytes"] == 0

    assert report.pop("power")["mode"] == "observe"
    for key in [*JOULES, "gflop_per_joule"]:
        assert (value := report.pop(key)) is None or value > 0

    ranks = report.pop("ranks")
    assert len(ranks) == 4
    for rank in ranks:
        peaks = ["peak_host_bytes", "peak_device_bytes"]
        names = ["host", "device", "device_uuid"]
        assert list(rank) == [*names, "threads", *peaks, *TIMES, *JOULES, *CLOCKS]
        assert rank["peak_host_bytes"] > a.nbytes / 5
    assert report == {}


@pytest.mark.parametrize("method", ["cholesky", "lu", "qr"])
def test_each_ranks_times_fit_in_the_factorization_and_the_summary_spans_the_idle_ones(method):
    settings = "--method", method, "--backend", "cpu", "--grid", "2x2", "--block", 32
    run = rubato("solve", "gen:spd:200", *settings, "--json", "report.json", ranks=4)
    assert run.code == 0, run.stderr
    report = json.loads(Path("report.json").read_text())
    for rank in report["ranks"]:
        assert all(rank[key] > 0 for key in TIMES)
        assert sum(rank[key] for key in TIMES) < report["seconds"]["factor"]
    idle = [rank["idle_seconds"] for rank in report["ranks"]]
    line = f"idle            {min(idle):.3f} to {max(idle):.3f} s on each rank"
    assert line in run.stdout.splitlines()


def test_a_lone_rank_has_its_times_in_the_report_only():
    run = rubato("solve", "gen:random:200", "--block", 32, "--json", "report.json")
    assert run.code == 0, run.stderr
    assert "idle" not in run.stdout
    (rank,) = json.loads(Path("report.json").read_text())["ranks"]
    assert all(rank[key] > 0 for key in TIMES)


def test_a_run_that_factors_nothing_has_no_times_of_ranks():
    assert rubato("factor", "gen:random:20", "-o", "a.rubato").code == 0
    for arguments in [("--factors", "a.rubato", "gen:random:20x1"), ("gen:random:20", "--dry-run")]:
        run = rubato("solve", *arguments, "--json", "-", ranks=2)
        assert run.code == 0, run.stderr
        ranks = json.loads(run.stdout)["ranks"]
        assert [rank[key] for rank in ranks for key in TIMES] == [None] * 6


def test_least_squares_adds_the_largest_residual_norm():
    a, b = random((50, 10)), random((50, 3), seed=1) * [1, 100, 10]
    x, report = solve(saved("a", a), saved("b", b), ranks=2)
    assert report["residual_norm"] == pytest.approx(np.linalg.norm(b - a @ x, axis=0).max())
    assert report["log_abs_det"] is None


def test_what_is_not_measured_is_null():
    _, report = solve("gen:kernel:50", "--no-check")
    assert (report["backward_error"], report["rcond"]) == (None, None)
    assert report["seconds"]["write"] > 0


def test_a_matrix_singular_to_working_precision_draws_one_warning():
    _, report = solve(saved("a", scipy.linalg.hilbert(14)), "--method", "lu", ranks=3)
    (warning,) = report["warnings"]
    assert f"singular to working precision (reciprocal condition {report['rcond']:.1e})" in warning


def test_a_very_tall_matrix_draws_no_false_warning():
    x, report = solve(saved("a", abs(random((1_000_000, 2)))), ranks=2)
    assert abs(x - 1).max() < 1e-12
    assert report["warnings"] == []


def test_the_check_needs_no_memory_for_a_second_matrix():
    limited = "sh", "-c", 'ulimit -d 700000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh", PROGRAM
    if launch(*limited, "--version").code != 0:
        pytest.skip("this build does not start under a memory limit, as with a sanitizer")
    settings = "--backend", "cpu", "--threads", 1, "--block", 8
    run = launch(*limited, "solve", "gen:random:500000x80", *settings, "--json", "-")
    assert run.code == 0, run.stderr
    report = json.loads(run.stdout)
    assert report["ranks"][0]["peak_host_bytes"] < 2 * 500000 * 80 * 8
    assert report["backward_error"] < 1e-11


def test_a_flag_beats_the_environment_which_beats_the_default():
    environment = {"RUBATO_GRID": "2x1", "RUBATO_BLOCK": "12"}
    _, report = solve("gen:random:40x90", "--block", 20, ranks=2, env=environment)
    assert (report["grid"], report["block"]) == ("2x1", 20)


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_threads_do_not_exceed_the_cores(ranks, monkeypatch):
    for variable in [name for name in os.environ if name.endswith("_THREADS")]:
        monkeypatch.delenv(variable)
    _, report = solve("gen:spd:10", ranks=ranks)
    threads = sum(rank["threads"] for rank in report["ranks"])
    assert ranks <= threads <= max(ranks, len(os.sched_getaffinity(0)))


def test_info_lists_the_build_and_every_rank():
    run = rubato("info", "--threads", 1, ranks=3)
    assert run.code == 0
    for label in ["version", "MPI", "BLAS", "backend", "transports", "ranks +3", "GPUs"]:
        assert len(re.findall(f"^{label} ", run.stdout, re.MULTILINE)) == 1
    assert re.findall(r"^ +(\d) +\S+ +\d+ +1 ", run.stdout, re.MULTILINE) == ["0", "1", "2"]


def test_help_is_printed_once_and_names_the_variables():
    run = rubato("solve", "--help", ranks=2)
    assert run.code == 0
    assert run.stdout.count("--backend") == run.stdout.count("RUBATO_BACKEND") == 1
