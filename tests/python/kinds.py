"""Converts NumPy arrays to and from each array library that is installed, and `rubato.Matrix`."""

import importlib
import importlib.util
import os

import numpy as np
import rubato

# JAX would otherwise reserve most of the GPU, and would have no double precision.
os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_ENABLE_X64="1")

TYPES = [np.float32, np.float64, np.complex64, np.complex128]
LAYOUTS = ["C", "F", "C part", "F part", "steps", "reversed"]


class NumPy:
    name = "numpy"
    is_mutable = True

    def convert(self, x):
        return x.copy()

    def to_numpy(self, x):
        return np.array(x)

    def place(self, x):
        """Returns what a result must have in common with its input."""
        return type(x), str(getattr(x, "device", ""))

    def reversed(self, x):
        return self.convert(x[::-1])[::-1]

    def array(self, x, layout="C"):
        """Returns x with the strides of a layout. The gaps between its entries hold NaN."""
        if layout.startswith("F") and x.ndim == 2:
            return self.array(x.T, layout.replace("F", "C")).T
        if layout == "reversed":
            return self.reversed(x)
        if layout in ("C", "F"):
            return self.convert(x)
        step = 2 if layout == "steps" else 1
        inside = tuple(slice(1, 1 + step * size, step) for size in x.shape)
        outer = np.full([step * size + 3 for size in x.shape], np.nan, x.dtype)
        outer[inside] = x
        return self.convert(outer)[inside]


class CuPy(NumPy):
    name = "cupy"

    def __init__(self):
        self.cupy = importlib.import_module("cupy")

    def convert(self, x):
        return self.cupy.asarray(x.copy())

    def to_numpy(self, x):
        return x.get()


class Torch(NumPy):
    def __init__(self, device):
        self.torch = importlib.import_module("torch")
        self.device = device
        self.name = f"torch-{device}"

    def convert(self, x):
        return self.torch.tensor(x.copy(), device=self.device)

    def to_numpy(self, x):
        return x.resolve_conj().cpu().numpy().copy()

    def reversed(self, x):
        """PyTorch has no negative strides, but has views that it conjugates lazily."""
        return self.convert(x.conj()).conj()


class Jax(NumPy):
    name = "jax"
    is_mutable = False

    def __init__(self):
        self.jax = importlib.import_module("jax")

    def convert(self, x):
        return self.jax.device_put(x.copy())

    def array(self, x, layout="C"):
        return self.convert(x)


class Distributed:
    """Scatters a library's arrays from the last rank, and gathers the results on every rank."""

    def __init__(self, library, context):
        self.library, self.context = library, context
        self.name = f"matrix-{library.name}"

    def array(self, x, layout="C"):
        root = self.context.size - 1
        array = self.library.array(x, layout) if self.context.rank == root else None
        return rubato.Matrix.scatter(self.context, array, root)

    def to_numpy(self, x):
        if not isinstance(x, rubato.Matrix):
            return np.array(x)
        return [x.gather(root) for root in range(self.context.size)][self.context.rank]

    def place(self, x):
        return type(x), x.memory


def installed_libraries():
    libraries = [NumPy()]
    if importlib.util.find_spec("cupy"):
        libraries.append(CuPy())
    if importlib.util.find_spec("torch"):
        libraries.append(Torch("cpu"))
        if libraries[-1].torch.cuda.is_available():
            libraries.append(Torch("cuda"))
    if importlib.util.find_spec("jax"):
        libraries.append(Jax())
    return libraries


def random_matrix(random, shape, dtype):
    x = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * random.standard_normal(shape)
    return x.astype(dtype)


def assert_close(found, expected, condition=1.0, size=0.0):
    """Compares shapes and types, and the largest error with the largest entry. NaN fails.

    `size` is what the entries would be without cancellation.
    """
    expected = np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    limit = 20 * max(*found.shape, 1, 1) * np.finfo(found.dtype).eps * condition
    assert np.abs(found - expected).max(initial=0) <= limit * np.abs(expected).max(initial=size)
