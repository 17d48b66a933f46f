"""The panel in two dimensions (the paper's Figure 6). These are pictures, not estimates."""

import numpy as np

MAX_COMPONENTS = 200


def project(calls: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row on the first two principal components, and on the first two discriminants.

    A direction that does not exist, such as two groups' second discriminant, is all zeros.
    """
    centred = np.nan_to_num(calls - np.nanmean(calls, axis=0))  # a missing call moves no point
    if centred.shape[1] > len(centred):  # the same points, in no more dimensions than rows
        centred = np.linalg.qr(centred.T).R.T
    components = _leading(centred, centred.T @ centred, MAX_COMPONENTS)
    means = np.array(
        [components[groups == group].mean(axis=0) for group in range(groups.max() + 1)]
    )
    within = components - means[groups]
    spread, axes = np.linalg.eigh(within.T @ within)
    whitening = axes / np.sqrt((spread + spread.max() / 1000 + 1e-9) / len(calls))
    between = means[groups] @ whitening
    discriminants = _leading(components @ whitening, between.T @ between, 2)
    return _two_columns(components), _two_columns(discriminants)


def _leading(points: np.ndarray, scatter: np.ndarray, count: int) -> np.ndarray:
    spread, axes = np.linalg.eigh(scatter)
    return (points @ axes[:, ::-1][:, :count]) * (spread[::-1][:count] > 1e-6)


def _two_columns(points: np.ndarray) -> np.ndarray:
    return np.hstack([points, np.zeros_like(points)])[:, :2]
