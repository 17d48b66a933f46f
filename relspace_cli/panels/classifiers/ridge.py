"""Kernel ridge regression of the groups, factorised once for any number of labellings."""

from dataclasses import dataclass

import numpy as np

RIDGES = np.array([0.03, 0.1, 0.3, 1, 3, 10])  # for a kernel with about 1 on its diagonal
MAX_BLOCK = 64  # rows; a larger unit is left out a part at a time


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """A row's scores are its basis times the coefficients, plus the intercept."""

    coefficients: np.ndarray  # [basis column, labelling, group]
    intercept: np.ndarray  # [labelling, group]
    ridges: np.ndarray  # [labelling]


class Ridge:
    """The groups are balanced through the targets, so that the kernel never depends on them.

    With U and d the eigenvectors and eigenvalues of the centred kernel, the hat matrix is
    H = U diag(d / (d + ridge)) U' + 1/n. The residuals of a unit's rows, had the fit left them
    out, are exactly (I - H[unit, unit])⁻¹ times their ordinary residuals.
    """

    def __init__(self, basis: np.ndarray, root: np.ndarray | None, units: np.ndarray) -> None:
        """The kernel is (basis root)(basis root)', or with no `root` the basis itself."""
        self.centre = basis.mean(axis=0, dtype=float)
        centred = basis - self.centre
        if root is None:
            self.values, vectors = positive_spectrum(centred - centred.mean(axis=1)[:, None])
            self.to_coefficients = vectors
        else:
            self.values, axes = positive_spectrum(root.T @ (centred.T @ centred) @ root)
            vectors = centred @ (root @ axes / np.sqrt(self.values))
            self.to_coefficients = root @ axes * np.sqrt(self.values)
        shrinkage = self.values / (self.values + RIDGES[:, None])
        # Most units are single rows, for which that matrix is a number.
        self.alone = 1 / (1 - 1 / len(basis) - shrinkage @ (vectors**2).T)[:, :, None]
        self.alone, self.blocks = self.alone.astype(basis.dtype), []
        for rows in _blocks(units):
            self.alone[:, rows] = 1
            inflation = _inflation(vectors[rows], shrinkage, len(basis))
            self.blocks.append((rows, inflation.astype(basis.dtype)))
        self.vectors, self.shrinkage = vectors.astype(basis.dtype), shrinkage.astype(basis.dtype)

    def solve(self, members: np.ndarray, centring: float = 1.0) -> RidgeFit:
        """`members` is [row, labelling, group]. Each labelling gets its own best ridge.

        With full `centring`, each left-out score averages 0 over groups of equal weight. That puts
        a boundary midway between two groups, whatever their sizes.
        """
        sizes = members.sum(axis=0)
        shares = members / (np.maximum(sizes, 1) * np.count_nonzero(sizes, axis=1)[:, None])
        targets = (len(members) * (shares - shares.mean(axis=0))).astype(self.vectors.dtype)
        projections = self.vectors.T @ targets.reshape(len(targets), -1)
        residuals = self.left_out_residuals(targets, projections)
        flat = residuals.reshape(len(RIDGES), len(targets), -1)
        errors = np.einsum("krc,krc->kc", flat, flat).reshape(len(RIDGES), *sizes.shape)
        best = errors.sum(axis=2).argmin(axis=0)
        left_out = targets - residuals[best, :, np.arange(len(best))].swapaxes(0, 1)
        offset = centring * np.einsum("rl,rlg->lg", shares.sum(axis=2), left_out)
        damped = projections / (self.values[:, None] + np.repeat(RIDGES[best], sizes.shape[1]))
        coefficients = (self.to_coefficients @ damped).reshape(-1, *sizes.shape)
        intercept = -np.tensordot(self.centre, coefficients, 1) - offset
        return RidgeFit(coefficients, intercept, RIDGES[best])

    def left_out_residuals(self, targets: np.ndarray, projections: np.ndarray) -> np.ndarray:
        """[ridge, row, labelling, group], each from a fit without the row's unit."""
        fitted = self.vectors @ (self.shrinkage[:, :, None] * projections)
        residuals = np.subtract(targets.reshape(len(targets), -1), fitted, out=fitted)
        residuals *= self.alone
        for rows, inflation in self.blocks:
            residuals[:, rows] = inflation @ residuals[:, rows]
        return residuals.reshape(len(RIDGES), *targets.shape)


def inverse_root(kernel: np.ndarray) -> np.ndarray:
    """What turns similarities to landmarks into Nyström features, given those among landmarks."""
    values, vectors = positive_spectrum(kernel.astype(float), least=1e-4)
    return vectors / np.sqrt(values)


def positive_spectrum(matrix: np.ndarray, least: float = 1e-6) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[values > least], vectors[:, values > least]


def _blocks(units: np.ndarray) -> list[np.ndarray]:
    """For each size above 1 that units have, their rows as [unit, row]."""
    order = np.argsort(units, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(units[order], units[order])
    starts = np.flatnonzero(place % MAX_BLOCK == 0)
    sizes = np.diff(starts, append=len(order))
    return [
        order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])
    ]


def _inflation(vectors: np.ndarray, shrinkage: np.ndarray, rows: int) -> np.ndarray:
    """[ridge, unit, row, row]: (I - H[unit, unit])⁻¹, from [unit, row, eigenvalue] vectors."""
    size = vectors.shape[1]
    hats = np.array([(vectors * factors) @ vectors.swapaxes(1, 2) for factors in shrinkage])
    return np.linalg.inv((1 + 1e-9) * np.eye(size) - 1 / rows - hats)  # singular for a lone unit
