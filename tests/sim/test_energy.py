"""Tests the coordinator and the other clock strategies on simulated machines."""

import json

import pytest
from allowances import Case, misses_of
from machines import SHIPPED, machine, predictions

POWER = {
    "idle_watts": 100,
    "states": [{"speed": 1, "watts": 500}],
    "clock_step": 0.01,
    "switch_seconds": 0.001,
}
# The delay is only estimated, so a run may exceed its allowance of 1% by half a point.
WITH_OVERRUN = 0.015
NOISY_GPUS = "-n 300000 --ranks 16 --noise 2 --exponents 2.4 --no-baseline"


def trials(file, arguments):
    [run] = predictions(file, arguments)
    return {trial["mode"]: trial for trial in run["strategies"]}


def test_beside_a_rank_at_half_speed_the_other_needs_half_of_its_clock():
    file = machine(1e9, speeds=[1, 0.5], power=POWER)
    run = "lu -n 24576 --blocks 192 --ranks 2 --grids 1x2 --exponents 3"
    off, bound, foresight, reclaim = trials(
        file, f"{run} --power off,bound,foresight,reclaim"
    ).values()
    watts, least_watts = 500 + (500 + 100) / 2, 500 + 100 + 400 / 2**3
    assert off["joules"][0] == pytest.approx(watts * off["seconds"], rel=0.01)
    for trial in bound, foresight, reclaim:
        assert trial["saved"][0] == pytest.approx(1 - least_watts / watts, abs=0.025)
        assert trial["slowdown"] <= 0.01


def test_a_uniform_clock_uses_up_the_slowdown_allowed():
    run = "lu -n 1024 --ranks 1 --exponents 2 --power uniform --max-slowdown 25"
    uniform = trials(machine(1e9, power=POWER), run)["uniform"]
    assert 0.2 <= uniform["slowdown"] <= 0.25
    assert uniform["mean_clock"] == pytest.approx(1 / (1 + uniform["slowdown"]))


@pytest.mark.parametrize(
    "case",
    [
        Case(16, "cholesky", False, 15, 0),
        Case(16, "lu", True, 5, 0),
        Case(16, "lu", False, 5, 0),
        Case(16, "qr", True, 1, 0),
        Case(64, "lu", True, 1, 0),
    ],
    ids=str,
)
def test_reclaim_beats_one_clock_for_all_within_its_allowance(case):
    assert misses_of(case) == []


@pytest.mark.parametrize("settings", ["--pivoting tournament", "--arithmetic native"])
def test_reclaim_saves_beside_a_slow_gpu_with_other_settings(settings):
    run = f"lu {NOISY_GPUS} {settings} --straggler 5,15 --power reclaim"
    reclaim = trials("4xh100", run)["reclaim"]
    assert reclaim["saved"][0] >= 0.09
    assert reclaim["slowdown"] <= WITH_OVERRUN
    assert max(reclaim["planning_shares"]) > 0


@pytest.mark.parametrize("routine", ["cholesky", "lu", "qr"])
def test_the_advised_clock_does_what_was_estimated(routine):
    run = f"{routine} {NOISY_GPUS} --max-slowdown 15 --power advised"
    advised = trials("4xh100", run)["advised"]
    assert advised["estimate"]["slowdown"] == pytest.approx(0.15)
    assert 0.14 <= advised["slowdown"] <= 0.155
    assert advised["saved"][0] == pytest.approx(advised["estimate"]["saved"], abs=0.01)


def test_a_run_that_is_too_short_for_its_switch_stays_at_full_speed():
    run = "cholesky -n 131072 --ranks 16 --no-baseline --straggler 5,15 --max-slowdown 15"
    [prediction] = predictions("4xh100", f"{run} --switch-seconds 0.01,0.4 --power reclaim")
    quick, slow = prediction["strategies"]
    assert quick["saved"][0] > 0.1
    assert (slow["mean_clock"], slow["slowdown"]) == pytest.approx((1, 0), abs=1e-6)


def test_ranks_whose_transfers_wait_are_not_taken_for_busy():
    run = f"cholesky {NOISY_GPUS} --spread 2 --power reclaim,foresight,bound"
    reclaim, foresight, bound = (trial["saved"][0] for trial in trials("4xh100", run).values())
    assert 0.025 < reclaim < foresight < bound


@pytest.mark.parametrize("waiting", [0, 0.12])
def test_the_allowance_holds_if_waiting_transfers_take_more_or_less_than_expected(waiting):
    file = json.loads(SHIPPED.read_text())
    file["message_load"]["value"]["waiting"] = waiting
    reclaim = trials(file, f"qr {NOISY_GPUS} --straggler 5,15 --power reclaim")["reclaim"]
    assert reclaim["saved"][0] >= 0.09
    assert reclaim["slowdown"] <= WITH_OVERRUN


def test_a_straggler_that_recovers_is_followed():
    run = f"cholesky {NOISY_GPUS} --straggler 5,15,0,20 --power reclaim,foresight"
    reclaim, foresight = trials("4xh100", run).values()
    assert foresight["saved"][0] > 0.03
    assert reclaim["saved"][0] >= 0.6 * foresight["saved"][0]
    # The others stay slow for three more steps, which take about a tenth of this run.
    assert reclaim["slowdown"] <= 0.01 + 0.15 / 10


def test_a_straggler_that_appears_late_may_end_the_saving_but_keeps_the_allowance():
    run = f"cholesky {NOISY_GPUS} --straggler 5,15,20,100 --power reclaim"
    reclaim = trials("4xh100", run)["reclaim"]
    assert reclaim["saved"][0] > 0.02
    assert reclaim["slowdown"] <= WITH_OVERRUN


def test_a_gpu_that_waits_for_its_host_is_slowed():
    run = "lu -n 65536 --ranks 4 --exponents 2.4 --no-baseline"
    off, reclaim = trials("4xh100", f"{run} --panel host --power off,reclaim").values()
    assert off["seconds"] > 1.2 * trials("4xh100", f"{run} --power off")["off"]["seconds"]
    assert reclaim["saved"][0] > 0.1
    assert reclaim["slowdown"] <= WITH_OVERRUN


def test_a_run_out_of_core_keeps_its_allowance():
    run = "lu -n 65536 --ranks 4 --device-memory 2G --no-baseline --power reclaim"
    assert trials("4xh100", run)["reclaim"]["slowdown"] <= WITH_OVERRUN


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_host_panels_keep_a_noisy_run_near_its_allowance(seed):
    run = f"qr -n 65536 --ranks 4 --panel host --noise 2 --seed {seed} --no-baseline"
    reclaim = trials("4xh100", f"{run} --power reclaim")["reclaim"]
    assert reclaim["saved"][0] > 0.04
    assert reclaim["slowdown"] <= WITH_OVERRUN


def test_a_race_does_not_stake_a_brief_run_on_an_untimed_switch():
    run = "cholesky -n 65536 --ranks 4 --panel host --no-baseline --switch-seconds 0.2"
    assert trials("4xh100", f"{run} --power race")["race"]["slowdown"] <= 0.01


def test_the_seed_decides_the_noise():
    run = "cholesky -n 32768 --ranks 4 --noise 5 --spread 5 --seed"
    first, again, other = (predictions("4xh100", f"{run} {seed}") for seed in (1, 1, 2))
    assert first[0]["seconds"] == again[0]["seconds"] != other[0]["seconds"]
