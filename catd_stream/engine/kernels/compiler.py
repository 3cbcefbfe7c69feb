"""How kernels are compiled and cached, and the types of their arguments."""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba import extending, types
from numba.core.registry import CPUDispatcher
from numba.misc.appdirs import user_cache_dir
from numpy.typing import NDArray

from catd_stream.engine import layout
from catd_stream.engine.kernels import pointers
from catd_stream.engine.state import Lexicon, State

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
Object = Annotated[Any, pointers.OBJECT]  # only for a kernel that is called `unchecked`
Indexes = Annotated[NDArray[np.int32], types.int32[::1]]
Headers = Annotated[NDArray[np.uint16], types.uint16[::1]]
Words = Annotated[NDArray[np.uint32], types.uint32[::1]]
WordRows = Annotated[NDArray[np.uint32], types.uint32[:, ::1]]
Characters = Annotated[NDArray[np.uint8], types.uint8[::1]]
Ints = Annotated[NDArray[np.int64], types.int64[::1]]
Flags = Annotated[NDArray[np.bool_], types.bool_[::1]]
Floats = Annotated[NDArray[np.float64], types.float64[::1]]
Matrix = Annotated[NDArray[np.float64], types.float64[:, ::1]]
Claims = Annotated[NDArray[Any], numba.from_dtype(layout.CLAIM)[::1]]
Items = Annotated[NDArray[Any], numba.from_dtype(layout.ITEM)[::1]]
Polls = Annotated[NDArray[Any], numba.from_dtype(layout.POLL)[::1]]
# Columns of a batch, which may be read-only or one value repeated.
Offsets = Annotated[NDArray[np.int64], types.Array(types.int64, 1, "C", readonly=True)]
Bytes = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "A", readonly=True)]
Codes = Annotated[NDArray[np.int32], types.Array(types.int32, 1, "A", readonly=True)]
Singles = Annotated[NDArray[np.float32], types.Array(types.float32, 1, "A", readonly=True)]
Doubles = Annotated[NDArray[np.float64], types.Array(types.float64, 1, "A", readonly=True)]
Truths = Annotated[NDArray[Any], numba.from_dtype(layout.TRUTH)[::1]]

# Without numba's runtime there is no reference counting, which would cost more than the sums.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_KERNELS: list[Callable[..., Any]] = []
_UNLOCKED: set[Callable[..., Any]] = set()


_ARGUMENTS = {int: types.int64, float: types.float64, bool: types.bool_}
_ARGUMENTS |= {tables: pointers.declare(tables) for tables in (Lexicon, State)}
extending.overload_attribute(type(Lexicon._numba_type_), "use", jit_options=_OPTIONS)(
    lambda lexicon: lambda lexicon: lexicon.uses[0]
)
extending.overload_attribute(type(State._numba_type_), "run", jit_options=_OPTIONS)(
    lambda state: lambda state: state.runs[0]
)


class _Step(CPUDispatcher):  # type: ignore[misc]
    """Takes every integer as an int64, or each width and each literal would be compiled apart."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        widened = [types.int64 if isinstance(one, types.Integer) else one for one in arguments]
        return super().get_call_template(tuple(map(types.unliteral, widened)), keywords)


def _step(function: Function, **options: Any) -> Function:
    plain = {"nopython": True, "no_cpython_wrapper": True, "forceinline": False, "fastmath": False}
    return cast(Function, _Step(function, targetoptions=_OPTIONS | plain | options))


def step(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return _step(function)


def inline(function: Function) -> Function:
    """As `step`, for one so small and hot that a call would show."""
    return _step(function, forceinline=True)


def reordering(function: Function) -> Function:
    """As `step`, but sums may be added in any order, so that they vectorise."""
    return _step(function, fastmath={"reassoc", "nsz"})


def pasted(function: Function) -> Function:
    """Copy a function into its callers before compiling.

    For one that returns an array, which a call cannot without numba's runtime, or one with many
    callees and one caller: numba optimises all callees again at each level of calls.
    """
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, for the types in its annotations."""
    _KERNELS.append(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return _dispatcher(function)(*arguments)

    return cast(Function, call)


def unlocked(function: Function) -> Function:
    """A kernel that lets other threads run, as the one that fetches the next shard."""
    _UNLOCKED.add(function)
    return kernel(function)


def unchecked(function: Callable[..., Any]) -> Any:
    """A kernel without its check of argument types, which takes longer than a claim does."""
    dispatcher = _dispatcher(inspect.unwrap(function))
    return dispatcher.get_overload(dispatcher.signatures[0])


@functools.cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
    signature = tuple(_ARGUMENTS.get(hint) or hint.__metadata__[0] for hint in hints)
    with _own_cache():
        return numba.njit([signature], cache=True, nogil=function in _UNLOCKED, **_OPTIONS)(
            function
        )


@functools.cache
def prepare() -> None:
    """Compile every kernel now if this install has not yet, so that none stalls a stream later."""
    with _own_cache():
        marker = Path(numba.njit(cache=True)(_KERNELS[0]).stats.cache_path) / _fingerprint()
    if not marker.exists():
        print("catd: compiling the engine, once for this install...", file=sys.stderr, flush=True)
        for function in _KERNELS:
            _dispatcher(function)
        marker.touch()


@contextlib.contextmanager
def _own_cache() -> Iterator[None]:
    """Cache under a hash of all the sources: numba notices changes to a kernel's own file only."""
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(usual or user_cache_dir("catd-stream"), _fingerprint()))
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual


@functools.cache
def _fingerprint() -> str:
    here = Path(__file__).parent
    files = [*sorted(here.rglob("*.py")), here.parent / "layout.py", here.parent / "state.py"]
    files += [here.parent / "tables.py", *sorted(here.parents[1].glob("claims/*.py"))]  # constants
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for file in files:
        digest.update(file.read_bytes() + str(file.stat().st_mtime).encode())
    return digest.hexdigest()[:16]
