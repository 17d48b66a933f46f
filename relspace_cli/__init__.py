"""Relational-space classification and HyperCube rule mining."""

from typing import Any

__version__ = "0.4.0"

_API = ("AntigenSelector", "CodeEncoder", "RelationalClassifier", "RuleMiner", "analyse")


def __getattr__(name: str) -> Any:
    """The API loads on first use, since scikit-learn takes a second to import."""
    if name not in _API:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from relspace_cli import api

    return getattr(api, name)
