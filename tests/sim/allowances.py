"""Compares `reclaim` with one clock for all GPUs, in simulated runs of 20 s or more.

As a program, it runs every case, prints a row for each, and fails if any misses a target.
"""

import itertools
import json
import sys
from typing import NamedTuple

from machines import run

ORDERS = {
    16: {"cholesky": 393216, "lu": 341504, "qr": 341504},
    64: {"cholesky": 683008, "lu": 683008, "qr": 683008},
}
SLOW_RANKS = {16: 5, 64: 36}
# These are in percentage points.
MOST_SHORTFALL = 0.5
LEAST_LEAD_BESIDE_A_SLOW_GPU = 8
MOST_OVERRUN = 0.5


class Case(NamedTuple):
    ranks: int
    routine: str
    has_slow_gpu: bool
    allowance: int
    seed: int


def misses_of(case: Case) -> list[str]:
    """Simulates a case with both switches and both exponents, and returns what it misses."""
    arguments = (
        f"{case.routine} -n {ORDERS[case.ranks][case.routine]} --ranks {case.ranks} "
        f"--machine 4xh100 --no-baseline --noise 2 --seed {case.seed} --exponents 1.5,2.4 "
        f"--switch-seconds 0.01,0.4 --max-slowdown {case.allowance} --power uniform,reclaim"
    )
    if case.has_slow_gpu:
        arguments += f" --straggler {SLOW_RANKS[case.ranks]},15"
    result = run("rubato-sim", f"{arguments} --json -")
    assert result.returncode == 0, result.stderr
    [prediction] = json.loads(result.stdout)["runs"]
    assert prediction["seconds"]["factor"] >= 20

    uniform, *reclaims = prediction["strategies"]
    least = LEAST_LEAD_BESIDE_A_SLOW_GPU if case.has_slow_gpu else -MOST_SHORTFALL
    misses = []
    for trial in reclaims:
        leads = [100 * (a - b) for a, b in zip(trial["saved"], uniform["saved"], strict=True)]
        row = (
            f"{case}, switch {trial['switch_seconds']}: {100 * trial['slowdown']:.2f}% slower, "
            f"saves {100 * trial['saved'][0]:.2f} and {100 * trial['saved'][1]:.2f}%, "
            f"leads by {leads[0]:.2f} and {leads[1]:.2f}"
        )
        is_in_time = 100 * trial["slowdown"] <= case.allowance + MOST_OVERRUN
        holds = is_in_time and leads[0] >= -MOST_SHORTFALL and leads[1] >= least
        print(row if holds else f"{row}: MISSED", flush=True)
        misses += [] if holds else [row]
    return misses


if __name__ == "__main__":
    values = itertools.product(
        ORDERS, ("cholesky", "lu", "qr"), (False, True), (1, 5, 15), range(3)
    )
    sys.exit(1 if [miss for case in values for miss in misses_of(Case(*case))] else 0)
