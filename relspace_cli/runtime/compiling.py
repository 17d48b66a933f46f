"""numba's options and its cache, set in one place.

`kernel` marks a function that Python calls. `step` marks one that only compiled code calls.
Both release the GIL, so joblib's threads run them side by side.
"""

import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import intrinsic

from relspace_cli.runtime.console import note

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_say_once = cache(note)


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code for later runs."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = _MachineCode(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate arrays, nor be called from Python.

    In return it counts no references. Those counts are atomic, so threads that share an array
    would otherwise contend for them at every call. It is merged into its callers, since a call
    copies every field of every array in its named tuples.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


class _MachineCode(NullCache):
    """One file for each signature and processor, named by all that the code depends on.

    numba's own cache numbers its files through an index without a lock. Two first runs can take
    one number for different signatures or processors, and a later run then loads the wrong code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.version = _source_hash(Path(inspect.getfile(function)).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own cache loads its whole compiler here, a quarter of a short run's time.
        rtsys.initialize(context)
        try:
            parts = pickle.loads(self._path(signature, context).read_bytes())
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses in this process
            return
        try:
            path = self._path(signature, result.target_context)
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                staged = Path(folder, path.name)
                staged.write_bytes(dumps(result._reduce()))
                staged.replace(path)
        except (OSError, RuntimeError):  # the latter if the user has no home folder
            _say_once("The compiled code cannot be kept. Set NUMBA_CACHE_DIR to a writable folder.")

    def _path(self, signature: Any, context: Any) -> Path:
        root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        tools = sys.implementation.cache_tag, numba.__version__, np.__version__
        key = repr((signature, context.codegen().magic_tuple(), tools))
        name = f"{self.name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
        return Path(root).expanduser() / "relspace" / self.version / name


@cache
def _source_hash(folder: Path) -> str:
    """A kernel holds the code of the steps that it imports from its folder."""
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


@intrinsic
def _ctpop(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


# The number of set bits in a 64-bit word, as one instruction. For compiled code only.
popcount = cast(Callable[[Any], int], _ctpop)


class _Announcer(event.Listener):
    def on_start(self, _event: Any) -> None:
        _say_once("Compiling for this machine, which takes up to 30 s. Later runs skip this.")

    def on_end(self, _event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
