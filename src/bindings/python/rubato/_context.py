"""Contexts, the lock around calls, warnings, and errors that reach every rank."""

import functools
import json
import os
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._arrays import Array

P = ParamSpec("P")
T = TypeVar("T")
Pair: TypeAlias = tuple[int, int]

# An error travels between ranks as the first of these types that it has.
_ERRORS = (MemoryError, ValueError, TypeError, OSError, Exception)

_lock = threading.RLock()
_process: int | None = None  # The process that made the first call.
_array_context: "Context | None" = None


class RubatoWarning(RuntimeWarning):
    """A result may be inaccurate, or a setting could not be followed."""


def warn(message: str) -> None:
    """Issues a warning from the caller's line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RubatoWarning, stacklevel=level)


def exclusive(function: Callable[P, T]) -> Callable[P, T]:
    """Lets one thread at a time use MPI and the contexts."""

    @functools.wraps(function)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        global _process
        _process = _process or os.getpid()
        if _process != os.getpid():
            raise RuntimeError("MPI does not survive a fork; use the start method 'spawn'")
        with _lock:
            return function(*args, **kwargs)

    return locked


def choose(name: str, value: str, choices: dict[str, T]) -> T:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, and must be one of {', '.join(choices)}")
    return choices[value]


def _communicator(comm: Any) -> _core.Communicator:
    if comm is None:
        return _core.Communicator.world()
    if isinstance(comm, _core.Communicator):
        return comm
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    theirs = mpi.Get_library_version()
    if not theirs.startswith(_core.mpi_version):
        raise ValueError(f"Rubato uses {_core.mpi_version}, but mpi4py {theirs.splitlines()[0]}")
    return _core.Communicator.from_fortran(comm.py2f())


class Context:
    """A grid of MPI ranks, with the GPU and threads of each. Making one is collective.

    `comm` is an mpi4py communicator, and by default holds all ranks. The settings are those of the
    command line, as in `grid="2x2"` or `device_memory="8G"`. A context of several ranks lasts until
    the process ends, so make one and reuse it.
    """

    @exclusive
    def __init__(self, comm: Any = None, **settings: object) -> None:
        self._comm = _communicator(comm)
        options = _core.Options()

        def parse() -> None:
            for name, value in settings.items():
                if value is not None:
                    options.parse(name, str(value))

        self._agree(parse)
        self._core = _core.Context.create(self._comm, options)
        self._warnings_issued = 0
        self._issue_warnings()

        self.rank: int = self._core.rank
        self.size: int = self._comm.size
        self.grid: Pair = self._core.grid
        self.backend: str = self._core.backend
        """This is "cpu" or "cuda"."""
        info = self._core.ranks()[self.rank]
        self.device: str = info.device
        """The name of this rank's GPU, or "cpu"."""
        self.device_uuid: str = info.device_uuid
        self.threads: int = info.threads

    def __repr__(self) -> str:
        return f"<rubato.Context: rank {self.rank} of {self.size} on {self.device}>"

    def indices(self, shape: Pair, block: Pair | None = None) -> tuple[Array, Array]:
        """Returns the global rows and columns that this rank passes to `Matrix.wrap`."""
        rows, cols = self._core.indices(self._layout(shape, block))
        return np.array(rows, np.int64), np.array(cols, np.int64)

    def _layout(self, shape: Pair, block: Pair | None) -> _core.Layout:
        """By default, each rank has one block."""
        if block is not None and np.shape(block) != (2,):
            raise ValueError(f"the block must be a pair of sizes, not {block!r}")
        (m, n), (p, q) = shape, self.grid
        row_block, col_block = block or (max(-(-m // p), 1), max(-(-n // q), 1))
        return _core.Layout(m, n, row_block, col_block, 0, 0)

    def _agree(self, work: Callable[[], Any]) -> list[Any]:
        """Runs `work`, and returns each rank's result, which must suit JSON.

        If it fails on any rank, it fails on all.
        """
        if self._comm.size == 1:
            return [work()]
        try:
            text = json.dumps({"result": work()})
        except Exception as error:
            kind = [isinstance(error, each) for each in _ERRORS].index(True)
            self._comm.allgather(json.dumps({"error": kind, "message": str(error)}))
            raise
        outcomes = [json.loads(each) for each in self._comm.allgather(text)]
        for rank, outcome in enumerate(outcomes):
            if "error" in outcome:
                raise _ERRORS[outcome["error"]](f"rank {rank}: {outcome['message']}")
        return [outcome["result"] for outcome in outcomes]

    def _issue_warnings(self) -> None:
        for message in self._core.warnings[self._warnings_issued :]:
            self._warnings_issued += 1
            warn(message)


@exclusive
def configure(**settings: object) -> Context:
    """Replaces the context in which this process works on plain arrays, and returns the new one.

    The settings are those of `Context`. Existing factorizations keep their context.
    """
    global _array_context
    _array_context = Context(_core.Communicator.alone(), **settings)
    return _array_context


def array_context() -> Context:
    return _array_context or configure()


def end_job_on_uncaught_exception() -> None:
    """Makes an uncaught exception abort the other ranks, which would otherwise wait for ever."""
    print_exception = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        try:
            print_exception(kind, error, trace)
            sys.stderr.flush()
            sys.stdout.flush()
        finally:
            _core.abort_job(1)

    sys.excepthook = hook
