"""What the package needs from NumPy, CuPy, PyTorch and JAX. It imports none of the last three."""

import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from . import _core

Array: TypeAlias = Any
DType: TypeAlias = "np.dtype[Any]"


class Library:
    """Handles NumPy's arrays. Each subclass handles another library's arrays on one device."""

    memory = _core.Memory.host

    def accept(self, x: Any) -> Array:
        """Returns x as an array whose memory holds its values."""
        if isinstance(x, np.ma.MaskedArray) and x.mask.any():
            raise ValueError("the array has masked entries")
        if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
            return np.from_dlpack(x)
        array = np.asarray(x)
        if array.dtype == object:
            raise ValueError(f"the {type(x).__name__} is not a dense array of numbers")
        return array

    def dtype(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def supported(self, dtype: DType) -> DType:
        """Returns the nearest type that the library's arrays can have."""
        return dtype

    def is_writable(self, x: Array) -> bool:
        return bool(x.flags.writeable)

    def can_export(self, x: Array) -> bool:
        """Returns true if DLPack can describe x, and its entries are aligned."""
        return x.flags.aligned and not any(stride % x.itemsize for stride in x.strides)

    def export(self, x: Array) -> _core.Tensor:
        return _core.Tensor(x)

    def stream(self) -> int | None:
        """Returns the CUDA stream of the caller's work, or None if it may be any."""
        return None

    def row_major_copy(self, x: Array, dtype: DType) -> Array:
        return x.astype(dtype, order="C")

    def empty(self, m: int, n: int, dtype: DType) -> Array:
        """Returns a new array, which is column-major if the library allows that."""
        return np.empty((m, n), dtype, order="F")

    def from_numpy(self, x: Array) -> Array:
        return x


NUMPY = Library()


class CuPy(Library):
    memory = _core.Memory.device

    def __init__(self, x: Array) -> None:
        self._cupy: Any = sys.modules["cupy"]
        self._device = x.device

    def accept(self, x: Any) -> Array:
        return x

    def is_writable(self, x: Array) -> bool:
        return True

    def can_export(self, x: Array) -> bool:
        return all(stride >= 0 and stride % x.itemsize == 0 for stride in x.strides)

    def export(self, x: Array) -> _core.Tensor:
        # The stream -1 asks for no wait, because the context waits for the current stream itself.
        with self._device:
            return _core.Tensor(x.__dlpack__(stream=-1))

    def stream(self) -> int | None:
        with self._device:
            return int(self._cupy.cuda.get_current_stream().ptr)

    def row_major_copy(self, x: Array, dtype: DType) -> Array:
        with self._device:
            return x.astype(dtype, order="C")

    def empty(self, m: int, n: int, dtype: DType) -> Array:
        with self._device:
            return self._cupy.empty((m, n), dtype, order="F")

    def from_numpy(self, x: Array) -> Array:
        with self._device:
            return self._cupy.asarray(x)


class Torch(Library):
    def __init__(self, x: Array) -> None:
        self._torch: Any = sys.modules["torch"]
        self._device = x.device
        if x.device.type not in ("cpu", "cuda"):
            raise ValueError(f"the tensor is on {x.device}, and not on the CPU or a CUDA GPU")
        if x.is_cuda:
            self.memory = _core.Memory.device

    def accept(self, x: Any) -> Array:
        if x.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("Rubato computes no gradients; pass tensor.detach()")
        if x.layout != self._torch.strided:
            raise ValueError("the tensor is sparse; pass tensor.to_dense()")
        return x.detach().resolve_conj().resolve_neg()

    def dtype(self, x: Array) -> DType:
        name = str(x.dtype).removeprefix("torch.")
        return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))

    def is_writable(self, x: Array) -> bool:
        return True

    def can_export(self, x: Array) -> bool:
        """A complex32 tensor counts as complex64, but has to be converted."""
        return bool(x.element_size() == self.dtype(x).itemsize)

    def export(self, x: Array) -> _core.Tensor:
        if not x.is_cuda:
            return _core.Tensor(x.__dlpack__())
        with self._torch.cuda.device(self._device):
            return _core.Tensor(x.__dlpack__(stream=-1))

    def stream(self) -> int | None:
        return int(self._torch.cuda.current_stream(self._device).cuda_stream)

    def row_major_copy(self, x: Array, dtype: DType) -> Array:
        return self.empty(x.shape[1], x.shape[0], dtype).T.copy_(x)

    def empty(self, m: int, n: int, dtype: DType) -> Array:
        torch = self._torch
        try:
            return torch.empty((n, m), dtype=getattr(torch, dtype.name), device=self._device).T
        except RuntimeError as error:
            raise _as_memory_error(error) from None

    def from_numpy(self, x: Array) -> Array:
        return self._torch.from_numpy(x).to(self._device)


class Jax(Library):
    def __init__(self, x: Array) -> None:
        self._jax: Any = sys.modules["jax"]
        if isinstance(x, self._jax.core.Tracer):
            raise ValueError("Rubato cannot be traced by jax.jit, jax.grad or jax.vmap")
        if len(x.devices()) != 1:
            raise ValueError("the array is sharded; wrap each rank's part in a rubato.Matrix")
        (self._device,) = x.devices()
        if self._device.platform != "cpu":
            self.memory = _core.Memory.device

    def accept(self, x: Any) -> Array:
        return x

    def dtype(self, x: Array) -> DType:
        return np.dtype("float16" if x.dtype.name == "bfloat16" else x.dtype)

    def supported(self, dtype: DType) -> DType:
        nearest: DType = self._jax.dtypes.canonicalize_dtype(dtype)
        return nearest

    def is_writable(self, x: Array) -> bool:
        return False

    def can_export(self, x: Array) -> bool:
        return True

    def export(self, x: Array) -> _core.Tensor:
        return _core.Tensor(x.block_until_ready().__dlpack__())

    def row_major_copy(self, x: Array, dtype: DType) -> Array:
        self._require(dtype)
        return self._jax.numpy.array(x, dtype, copy=True)

    def empty(self, m: int, n: int, dtype: DType) -> Array:
        self._require(dtype)
        # Rubato writes to this array before any other code has seen it.
        try:
            return self._jax.numpy.zeros((m, n), dtype, device=self._device).block_until_ready()
        except RuntimeError as error:
            raise _as_memory_error(error) from None

    def from_numpy(self, x: Array) -> Array:
        return self._jax.device_put(x, self._device)

    def _require(self, dtype: DType) -> None:
        if self.supported(dtype) != dtype:
            raise ValueError(f"JAX has no {dtype} unless jax_enable_x64 is set")


def _as_memory_error(error: RuntimeError) -> Exception:
    return MemoryError(str(error)) if "memory" in str(error).lower() else error


_KINDS = (("cupy", "ndarray", CuPy), ("torch", "Tensor", Torch), ("jax", "Array", Jax))


def library_of(x: Any) -> Library:
    for module, name, kind in _KINDS:
        if isinstance(x, getattr(sys.modules.get(module), name, ())):
            return kind(x)
    return NUMPY


def common_stream(libraries: Iterable[Library]) -> int | None:
    """Returns the one stream that has the libraries' pending work, or None to wait for all."""
    streams = {each.stream() for each in libraries if each.memory == _core.Memory.device}
    return streams.pop() if len(streams) == 1 else None


def working_type(*dtypes: DType) -> DType:
    """Returns the smallest of Rubato's four types that holds them all. Integers count as double."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or not np.can_cast(dtype, np.complex128):
            raise ValueError(
                f"the entries must be numbers of at most double precision, not {dtype}"
            )
    common = np.result_type(*dtypes)
    return np.result_type(common, np.float32 if common.kind in "fc" else np.float64)
