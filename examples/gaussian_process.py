"""Usage: [mpirun -n RANKS] python gaussian_process.py [SAMPLES]

Exact Gaussian-process regression. The default covariance matrix takes 115 GB, which is more than
one GPU holds. Several GPUs share it, and one GPU factors it out of core.
"""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import rubato

SAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 120_000
QUERIES = 50
LENGTH = 0.3
NOISE = 0.1

context = rubato.Context()
# Each rank computes its own covariances. On one GPU, CuPy does that faster than NumPy.
has_cupy = context.backend == "cuda" and context.size == 1 and importlib.util.find_spec("cupy")
xp: Any = importlib.import_module("cupy") if has_cupy else np


def truth(points: Any) -> Any:
    return np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])


def covariances(left: Any, right: Any) -> Callable[[Any, Any], Any]:
    """Returns the function that computes a block of the covariances between two sets of points."""

    def block(rows: Any, cols: Any) -> Any:
        x, y = xp.asarray(left[rows]), xp.asarray(right[cols])
        squares = sum((x[:, None, axis] - y[:, axis]) ** 2 for axis in range(2))
        return xp.exp(squares / (-2 * LENGTH**2))

    return block


# Every rank draws the same data.
random = np.random.default_rng(0)
samples = random.uniform(-1, 1, (SAMPLES, 2))
queries = random.uniform(-0.9, 0.9, (QUERIES, 2))
observed = truth(samples) + NOISE * random.standard_normal(SAMPLES)

k = rubato.Matrix(context, (SAMPLES, SAMPLES)).fill(covariances(samples, samples))
k.shift_diagonal(NOISE**2)
factors = rubato.cholesky(k, overwrite=True)

# With the weights w = inv(K) y and the covariances C between samples and queries, the means are
# C^T w, and the variances are the diagonal of I - C^T inv(K) C.
weights = factors.solve(rubato.Matrix.scatter(context, observed))
c = rubato.Matrix(context, (SAMPLES, QUERIES)).fill(covariances(samples, queries))
means = rubato.matmul(c.T, weights).gather()
variances = 1 - rubato.matmul(c.T, factors.solve(c)).diagonal()
fit, log_det = weights.gather(), factors.slogdet()[1]

if context.rank == 0:
    where = "out of core" if factors.out_of_core else "in core"
    print(f"{SAMPLES} samples, {where}, on {context.size} x {context.device}")
    print(f"log-likelihood {-(observed @ fit + log_det + SAMPLES * np.log(2 * np.pi)) / 2:.3f}")
    print(f"the mean errs by {abs(means - truth(queries)).max():.4f} at most")
    print(f"the largest standard deviation is {np.sqrt(variances.max()):.4f}")
