"""Making numba's cache safe for upgrades and for simultaneous first runs.

numba notices a change to a kernel's own file, but not to the steps that it imports. So each
version of those sources has a folder of its own. It also numbers its files without a lock: two
first runs can take one number for different signatures, and a later run then loads the wrong
code. So one process at a time loads or compiles a kernel, which spares the others the work.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event

from relspace_cli.runtime.console import note
from relspace_cli.runtime.locks import locked

_NOT_KEPT = "The compiled code cannot be kept. Set NUMBA_CACHE_DIR to a writable folder."
_IMPORT = re.compile(r"^(?:from|import) ([\w.]+)", re.MULTILINE)
_say_once = cache(note)
_one_thread = threading.RLock()  # taken before any file's lock, so that threads cannot deadlock


def cached(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """`numba.njit(cache=True)`, or no cache at all where none can be written."""
    folder = _folder(function.__module__)
    with _one_thread:
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder or users_folder)  # numba reads it while decorating
        try:
            compiled = numba.njit(cache=folder is not None, **options)(function)
        finally:
            numba.config.CACHE_DIR = users_folder
    compiled.compile = partial(_load_or_compile, compiled.compile, function.__name__, folder)
    return compiled


def _load_or_compile(
    compile_for: Callable[[Any], Any], name: str, folder: Path | None, signature: Any
) -> Any:
    with _one_thread, event.install_listener("numba:compile", _Announcer()), ExitStack() as stack:
        if folder is None:
            _say_once(_NOT_KEPT)
            return compile_for(signature)
        try:
            stack.enter_context(locked(folder / f"{name}.lock"))
            try:
                return compile_for(signature)
            except (EOFError, pickle.UnpicklingError):  # a crash of the machine cut a file short
                for path in folder.glob(f"*/*.{name}-*"):
                    path.unlink()
                return compile_for(signature)
        except OSError:  # a full disk; numba holds on to the code that it could not save
            _say_once(_NOT_KEPT)
        with suppress(OSError):
            return compile_for(signature)
        return compile_for(signature)


@cache
def _folder(module: str) -> Path | None:
    """Named by all that a module's machine code depends on, but for what numba tells apart."""
    sources = [_text(name) for name in sorted(_imported(module))]
    key = hashlib.sha256(repr((sources, numba.__version__, np.__version__)).encode())
    root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        folder = Path(root).expanduser() / "relspace" / key.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # the latter if the user has no home folder
        return None
    return folder


def _imported(module: str) -> set[str]:
    """A module and all that it imports from its own package, directly or not."""
    package = module.partition(".")[0]
    found, waiting = {"relspace_cli.runtime.compiling"}, [module]
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] == package and name in sys.modules:
            found.add(name)
            waiting += _IMPORT.findall(_text(name))
            names = vars(sys.modules[name])
            if "__path__" not in names:  # a package holds whichever modules have been loaded
                waiting += [value.__name__ for value in names.values() if inspect.ismodule(value)]
    return found


@cache
def _text(module: str) -> str:
    path = getattr(sys.modules[module], "__file__", None)
    return Path(path).read_text(encoding="utf-8") if path else ""


class _Announcer(event.Listener):
    def on_start(self, _event: Any) -> None:
        _say_once("Compiling for this machine, which takes up to 30 s. Later runs skip this.")

    def on_end(self, _event: Any) -> None:
        pass
