"""Checks rubato-sim's predictions against closed forms."""

import json

import pytest
from machines import SHIPPED, machine, predictions, seconds, simulate

N, BLOCK = 2048, 128
LU = f"lu -n {N} --blocks {BLOCK}"
LU_ON_TWO = f"{LU} --ranks 2 --grids 1x2"
UPDATE_FLOPS = sum(2 * BLOCK * rest**2 for rest in range(0, N, BLOCK))
PANEL_BYTES = sum(8 * BLOCK * height for height in range(BLOCK, N + 1, BLOCK))


def link(bytes_per_second=1e18, hop_seconds=0):
    return {"bytes_per_second": bytes_per_second, "hop_seconds": hop_seconds}


def test_one_rank_takes_its_flops_over_its_rate():
    [run] = predictions(machine(1e9), f"{LU} --ranks 1")
    assert run["seconds"]["factor"] == pytest.approx(UPDATE_FLOPS / 1e9, rel=1e-4)
    assert run["gflops"] * run["seconds"]["factor"] == pytest.approx(2 / 3 * N**3 / 1e9, rel=0.01)
    assert run["idle_share"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("grid", ["1x4", "2x2", "4x1"])
def test_ranks_share_the_flops_and_are_idle_for_the_rest(grid):
    [run] = predictions(machine(1e9), f"{LU} --ranks 4 --grids {grid}")
    busy = sum(rank["update_seconds"] + rank["panel_seconds"] for rank in run["ranks"])
    assert busy == pytest.approx(UPDATE_FLOPS / 1e9, rel=1e-3)
    assert run["idle_share"] == pytest.approx(1 - busy / 4 / run["seconds"]["factor"])
    assert 0 < run["idle_share"] < 0.2


@pytest.mark.parametrize(("ranks_per_node", "rate"), [(2, 1e8), (1, 1e6)])
def test_panels_travel_at_the_rate_of_the_link_between_the_ranks(ranks_per_node, rate):
    file = machine(ranks_per_node=ranks_per_node, within_node=link(1e8), between_nodes=link(1e6))
    assert seconds(file, LU_ON_TWO) == pytest.approx(PANEL_BYTES / rate, rel=0.01)


def test_each_step_pays_for_the_hops_of_its_broadcast():
    file = machine(ranks_per_node=1, between_nodes=link(hop_seconds=1))
    steps = N // BLOCK
    taken = seconds(file, f"cholesky -n {N} --blocks {BLOCK} --ranks 8 --grids 1x8")
    assert 7 * (steps - 1) <= taken <= 7 * steps + 3 * steps


def test_messages_hide_behind_the_update():
    alone = seconds(machine(1e9), LU_ON_TWO)
    slow = link(PANEL_BYTES / (alone / 4))
    assert alone < seconds(machine(1e9, within_node=slow), LU_ON_TWO) < 1.1 * alone


def test_a_slow_rank_keeps_the_others_waiting():
    [run] = predictions(machine(1e9, speeds=[1, 0.5]), LU_ON_TWO)
    fast, slow = (rank["idle_seconds"] / run["seconds"]["factor"] for rank in run["ranks"])
    assert fast > 0.45
    assert slow < 0.05


def test_a_power_state_trades_time_for_watts():
    states = [{"speed": 1, "watts": 100}, {"speed": 0.5, "watts": 30}]
    power = {"idle_watts": 10, "states": states, "clock_step": 0.01, "switch_seconds": 0.01}
    file = machine(1e9, power=power)
    [run] = predictions(file, f"{LU} --ranks 1 --power-state 1")
    assert run["seconds"]["factor"] == pytest.approx(2 * UPDATE_FLOPS / 1e9, rel=1e-4)
    assert run["joules"] == pytest.approx(30 * run["seconds"]["factor"], rel=1e-4)


def test_grids_and_blocks_are_ranked():
    runs = predictions("4xh100", "cholesky -n 32768 --ranks 4 --all-grids --blocks 512,1024")
    assert len({(run["grid"], run["block"]) for run in runs}) == 6
    times = [run["seconds"]["factor"] for run in runs]
    assert times == sorted(times)
    assert all(run["simulated"] for run in runs)


def test_the_text_says_that_it_is_simulated_and_what_is_assumed():
    table, assumed = simulate("4xh100", "qr -n 8192 --ranks 8").stdout.split("Assumed:")
    assert table.startswith("Simulated: qr")
    assert "Between nodes" in assumed
    assert "kernels" not in assumed


@pytest.mark.parametrize("routine", ["cholesky", "qr", "lu", "lu --pivoting tournament"])
def test_the_schedule_keeps_sixteen_full_gpus_busy(routine):
    [run] = predictions("4xh100", f"{routine} -n 368640 --ranks 16 --arithmetic native")
    # A grid's steps may be deeper than one GPU's.
    assert 0.87 < run["weak_efficiency"] < 1.03


@pytest.mark.parametrize("routine", ["cholesky", "qr"])
def test_emulation_speeds_up_gpus_that_have_room_for_it(routine):
    run = f"{routine} -n 170000 --ranks 4 --no-baseline"
    assert seconds("4xh100", f"{run} --arithmetic native") > 1.25 * seconds("4xh100", run)


@pytest.mark.parametrize("routine", ["cholesky", "qr", "lu"])
def test_more_gpus_are_never_much_slower(routine):
    runs = [
        predictions("4xh100", f"{routine} -n 40000 --ranks {ranks} --no-baseline")[0]
        for ranks in (1, 2, 4, 7, 8, 20, 64, 1024)
    ]
    times = [run["seconds"]["factor"] for run in runs]
    assert all(time < 1.05 * min(times[:k]) for k, time in enumerate(times) if k > 0)
    assert times[-1] < 0.5 * times[0]
    assert len(runs[-1]["ranks"]) == 1024
    assert runs[-1]["ranks"][-1]["idle_seconds"] == times[-1]


def test_the_eigensolver_gains_from_more_gpus():
    times = [seconds("4xh100", f"eig -n 65536 --ranks {ranks} --no-baseline") for ranks in (16, 64)]
    assert times[1] < times[0] < 11


def test_a_file_of_format_1_opens():
    file = json.loads(SHIPPED.read_text()) | {"format": 1}
    del file["host_hop_seconds"], file["pivot_seconds"]
    del file["message_load"]["value"]["start_seconds"]
    tables = file["kernels"]["value"]
    tables["nominate"] = tables["elect"] = tables["potrf"]
    run = "lu -n 100000 --ranks 4 --grids 2x2 --no-baseline"
    assert seconds(file, run) == pytest.approx(seconds("4xh100", run), rel=0.03)


@pytest.mark.parametrize(("letter", "factor"), [("s", 0.5), ("d", 1), ("c", 2), ("z", 4)])
def test_another_type_scales_the_kernels(letter, factor):
    [run] = predictions(machine(1e9), f"{LU} --ranks 1 --type {letter}")
    assert run["type"] == letter
    assert run["seconds"]["factor"] == pytest.approx(factor * UPDATE_FLOPS / 1e9, rel=1e-4)


def test_the_assumed_values_are_spelled_out_for_eight_gpus_a_node():
    result = simulate("8xh100", "qr -n 65536 --ranks 8 --type z --no-baseline")
    assert result.returncode == 0, result.stderr
    for words in ("Ranks per node: 8.", "scaled from those of type d", "moves 25 GB/s each way"):
        assert words in result.stdout
