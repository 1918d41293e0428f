#!/usr/bin/env python3
"""Times the Python package beside CuPy, or beside SciPy without a GPU, and checks both answers.

It draws random cases as `rubato-bench survey` does, or takes square matrices of the given sizes.
"""

import argparse
import importlib
import json
import math
import random
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rubato

TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
RESIDUAL_LIMIT = 10  # In units of eps times the square root of the larger dimension.

CONTEXT = rubato.configure()
ON_GPU = CONTEXT.backend == "cuda"
xp: Any = importlib.import_module("cupy" if ON_GPU else "numpy")
scipy: Any = importlib.import_module("cupyx.scipy.linalg" if ON_GPU else "scipy.linalg")
linalg: Any = xp.linalg if ON_GPU else scipy
PEER = "cupy" if ON_GPU else "scipy"


def norm(x: Any) -> float:
    return float(xp.linalg.norm(x))


def solves(a: Any, b: Any, x: Any) -> float:
    return norm(a @ x - b) / (norm(a) * norm(x))


def fits(a: Any, b: Any, x: Any) -> float:
    return norm(a.conj().T @ (a @ x - b)) / (norm(a) * (norm(a) * norm(x) + norm(b)))


def multiplies(a: Any, b: Any, *factors: Any) -> float:
    """Compares A with a product of factors, on the vector b."""
    product = b
    for factor in reversed(factors):
        product = factor @ product
    return solves(a, product, b)


def peer_qr(a: Any) -> Any:
    return xp.linalg.qr(a) if ON_GPU else scipy.qr(a, mode="economic")


@dataclass
class Routine:
    """Each side has a call on A and B, and a residual of A, B and its result."""

    ours: Callable[..., Any]
    theirs: Callable[[Any, Any], Any]
    residual: Callable[[Any, Any, Any], float]
    their_residual: Callable[[Any, Any, Any], float] | None = None
    cost: float = 1  # The operations, relative to those of LU.
    is_definite: bool = False
    is_rectangular: bool = False
    has_b: bool = False


ROUTINES = {
    "solve": Routine(lambda a, b, _: rubato.solve(a, b), linalg.solve, solves, has_b=True),
    "lstsq": Routine(
        lambda a, b, _: rubato.lstsq(a, b).x,
        lambda a, b: linalg.lstsq(a, b, None)[0],
        fits,
        cost=30,
        is_rectangular=True,
        has_b=True,
    ),
    "cholesky": Routine(
        lambda a, _, overwrite: rubato.cholesky(a, overwrite=overwrite, check_finite=False),
        lambda a, _: linalg.cholesky(a) if ON_GPU else scipy.cholesky(a, True, check_finite=False),
        lambda a, b, factors: solves(a, b, factors.solve(b)),
        lambda a, b, lower: multiplies(a, b, lower, lower.conj().T),
        is_definite=True,
    ),
    "lu": Routine(
        lambda a, _, overwrite: rubato.lu(a, overwrite=overwrite, check_finite=False),
        lambda a, _: scipy.lu_factor(a, check_finite=False),
        lambda a, b, factors: solves(a, b, factors.solve(b)),
        lambda a, b, factors: solves(a, b, scipy.lu_solve(factors, b)),
    ),
    "qr": Routine(
        lambda a, _, overwrite: tuple(rubato.qr(a, overwrite=overwrite)),
        lambda a, _: peer_qr(a),
        lambda a, b, factors: multiplies(a, a[0].conj(), *factors),
        cost=4,
        is_rectangular=True,
    ),
    "inv": Routine(
        lambda a, _, overwrite: rubato.inv(a, overwrite=overwrite),
        lambda a, _: linalg.inv(a),
        lambda a, b, inverse: norm(inverse @ (a @ b) - b) / (norm(a) * norm(inverse) * norm(b)),
        cost=3,
    ),
    "matmul": Routine(
        lambda a, b, _: rubato.matmul(a, b),
        lambda a, b: a @ b,
        lambda a, b, product: solves(a, product, b),
        has_b=True,
    ),
    "eigh": Routine(
        lambda a, *_: rubato.eigh(a),
        lambda a, _: linalg.eigh(a),
        lambda a, b, found: multiplies(a, b, found[1] * found[0], found[1].conj().T),
        cost=10,
        is_definite=True,
    ),
    "svd": Routine(
        lambda a, *_: rubato.svd(a),
        lambda a, _: linalg.svd(a, full_matrices=False),
        lambda a, b, found: multiplies(a, a[0].conj(), found[0] * found[1], found[2]),
        cost=30,
        is_rectangular=True,
    ),
}


def draw_case(options: argparse.Namespace, draws: random.Random) -> dict[str, Any]:
    """Draws odd, log-uniform sizes, with no more operations or entries than an LU of the bound."""
    name = draws.choice(options.routines)
    routine, letter = ROUTINES[name], options.type or draws.choice(list(TYPES))

    def size(low: float, high: float) -> int:
        return (round(low * math.pow(high / low, draws.random())) - 1) | 1

    cost = routine.cost * (4 if letter in "cz" else 1)
    most = max(options.n / cost ** (1 / 3), 3)
    m = n = size(min(31, most), most)
    if routine.is_rectangular and (form := draws.randrange(3)):
        longer = size(n, min(most**2 / n, 3e6))
        m, n = (longer, n) if form == 1 else (m, longer)
    nrhs = size(1, min(m, n)) if routine.has_b else None
    return {"routine": name, "type": letter, "m": m, "n": n, "nrhs": nrhs}


def random_array(m: int, n: int, letter: str) -> Any:
    dtype: Any = np.dtype(TYPES[letter])
    parts = 2 if dtype.kind == "c" else 1
    generator = xp.random.default_rng(m + n)
    return generator.standard_normal((m, parts * n), dtype=np.finfo(dtype).dtype).view(dtype)


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    wait = xp.cuda.runtime.deviceSynchronize if ON_GPU else lambda: None
    wait()
    began = time.perf_counter()
    result = call(*arguments)
    wait()
    return time.perf_counter() - began, result


def measure(case: dict[str, Any], options: argparse.Namespace) -> dict[str, Any]:
    """Times the two sides in turn. The first round only warms them up, and checks their answers."""
    routine = ROUTINES[case["routine"]]
    a = random_array(case["m"], case["n"], case["type"])
    if routine.is_definite:
        a = a + a.conj().T
        xp.fill_diagonal(a, 8 * math.sqrt(len(a)))
    a = xp.asarray(a, order=options.order)
    b = random_array(case["m"], case["nrhs"] or 1, case["type"])
    if ON_GPU:
        xp.get_default_memory_pool().free_all_blocks()
    sides = [
        ("ours", "rubato", lambda x: routine.ours(x, b, options.overwrite), routine.residual),
        (
            "theirs",
            PEER,
            lambda x: routine.theirs(x, b),
            routine.their_residual or routine.residual,
        ),
    ]
    results: dict[str, Any] = {}
    for _ in range(options.repeats + 1):
        for side, library, call, residual in sides:
            seconds, result = timed(call, a.copy(options.order) if options.overwrite else a)
            if side in results:
                results[side]["samples"].append(seconds)
            else:
                error = residual(a, b, result) / float(np.finfo(a.dtype).eps * max(a.shape) ** 0.5)
                results[side] = {
                    "library": library,
                    "samples": [],
                    "residual": error if math.isfinite(error) else None,
                    "passed": error < RESIDUAL_LIMIT,
                }
            del result
    for each in results.values():
        samples = each["samples"]
        median = statistics.median(samples)
        each["seconds"] = {"median": median, "min": min(samples), "max": max(samples)}
    return results


def outcome_of(case: dict[str, Any], options: argparse.Namespace) -> dict[str, Any]:
    outcome = {"interface": "python", **case, "peer": PEER, "bound": options.n}
    outcome |= dict.fromkeys(["ratio", "error", "ours", "theirs"])
    try:
        outcome |= measure(case, options)
    except (ValueError, MemoryError, RuntimeError) as error:
        return outcome | {"error": str(error)}
    ours, theirs = outcome["ours"], outcome["theirs"]
    if ours["passed"] and theirs["passed"]:
        return outcome | {"ratio": theirs["seconds"]["median"] / ours["seconds"]["median"]}
    return outcome | {"error": f"{PEER if ours['passed'] else 'rubato'} is wrong"}


def row_of(outcome: dict[str, Any]) -> str:
    start = "{routine:<9} {type:<4} {m:>7} {n:>7} ".format(**outcome)
    start += f"{outcome['nrhs'] or '-':>5}"
    if outcome["error"]:
        return f"{start} FAILED: {outcome['error']}"
    ours, theirs = (1e3 * outcome[side]["seconds"]["median"] for side in ("ours", "theirs"))
    return f"{start} {ours:>10.3f} {theirs:>10.3f}  {outcome['ratio']:.3f}"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--routines", nargs="+", choices=ROUTINES, default=list(ROUTINES))
    add("--sizes", nargs="+", type=positive, help="orders to time in place of random cases")
    add("--cases", type=positive, default=30)
    add("--seed", type=int, default=1)
    add("-n", type=positive, default=16384 if ON_GPU else 3000, help="the bound on random cases")
    add("--type", choices=TYPES, help="by default d for --sizes, and otherwise random")
    add("--order", choices=["C", "F"], default="C")
    add("--overwrite", action="store_true", help="let Rubato work in A, as rubato-bench does")
    add("--repeats", type=positive, default=3)
    add("--json", type=Path, help="write the JSON of `rubato-bench survey` to this file")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    draws = random.Random(options.seed)
    cases = [
        {"routine": name, "type": options.type or "d", "m": n, "n": n}
        | {"nrhs": 1 if ROUTINES[name].has_b else None}
        for name in options.routines
        for n in options.sizes or []
    ] or [draw_case(options, draws) for _ in range(options.cases)]
    outcomes = sorted((outcome_of(case, options) for case in cases), key=lambda o: o["ratio"] or 0)

    print(f"{CONTEXT.device}, threads {CONTEXT.threads}, beside {PEER}, order {options.order}\n")
    print("routine   type       m       n  nrhs     our ms  peer's ms  ratio")
    print("\n".join(map(row_of, outcomes)))
    if options.json:
        survey = {"schema": 1, "version": rubato.__version__, "backend": CONTEXT.backend}
        survey |= {"device": CONTEXT.device, "ranks": 1, "threads": CONTEXT.threads}
        options.json.write_text(json.dumps(survey | {"seed": options.seed, "cases": outcomes}))
    return 3 if any(outcome["error"] for outcome in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
