"""numba's options, set in one place.

`kernel` and `lean_kernel` mark functions that Python calls. `step`, `large_step` and `section` mark
those that only compiled code calls. All release the GIL, so threads run them side by side.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from relspace_cli.runtime.kernel_cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
# numba does not document these. They spare a step its reference counts and its entry from Python.
_BARE = {"_nrt": False, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code for later runs."""
    return cast(Function, cached(function, _OPTIONS))


def lean_kernel(function: Function) -> Function:
    """A kernel that, like a step, allocates no arrays and counts no references."""
    return cast(Function, cached(function, _OPTIONS | {"_nrt": False}))


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate arrays, nor be called from Python.

    In return it counts no references. Those counts are atomic, so threads that share an array
    would otherwise contend for them at every call. It is merged into its callers, since a call
    copies every field of every array in its named tuples.
    """
    return cast(Function, numba.njit(forceinline=True, **_BARE, **_OPTIONS)(function))


def large_step(function: Function) -> Function:
    """A step that works long enough to repay a call, so that it is not merged into its callers.

    Each merged copy is optimised anew, which for large steps is most of the time to compile.
    numba would otherwise take `forceinline` over from the first caller.
    """
    return cast(Function, numba.njit(forceinline=False, **_BARE, **_OPTIONS)(function))


def section(function: Function) -> Function:
    """A part that a kernel calls in one place, compiled with its caller and under its options.

    Each step is compiled with all that it calls, so a long chain of steps compiles its last link
    many times. A section adds no link.
    """
    return cast(Function, numba.njit(inline="always")(function))


@intrinsic
def _ctpop(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


# The number of set bits in a 64-bit word, as one instruction. For compiled code only.
popcount = cast(Callable[[Any], int], _ctpop)
