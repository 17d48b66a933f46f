"""numba's options and its cache, set in one place.

`kernel` marks a function that Python calls. `step` marks one that only compiled code calls.
Both release the GIL, so joblib's threads run them side by side.
"""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

from relspace_cli.runtime.console import note

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code for later runs."""
    users_folder = numba.config.CACHE_DIR
    root = users_folder or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    version = _source_hash(Path(inspect.getfile(function)).parent)
    numba.config.CACHE_DIR = str(Path(root) / "relspace" / version)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no folder that it may write to
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate arrays, nor be called from Python.

    In return it counts no references. Those counts are atomic, so threads that share an array
    would otherwise contend for them at every call.
    """
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


@cache
def _source_hash(folder: Path) -> str:
    """numba notices a change to a kernel's own file only, not to the steps that it imports."""
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


@intrinsic
def _ctpop(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


# The number of set bits in a 64-bit word, as one instruction. For compiled code only.
popcount = cast(Callable[[Any], int], _ctpop)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _event: Any) -> None:
        if not self.announced:
            self.announced = True
            note("Compiling for this machine, which takes up to 30 s. Later runs skip this.")

    def on_end(self, _event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
