"""Relational-space classification and HyperCube rule mining."""

__version__ = "0.2.0"

_ESTIMATORS = ("AntigenSelector", "CodeEncoder", "RelationalClassifier", "RuleMiner")


def __getattr__(name: str) -> type:
    """The estimators load on first use, since scikit-learn takes a second to import."""
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from relspace_cli import api

    return getattr(api, name)
