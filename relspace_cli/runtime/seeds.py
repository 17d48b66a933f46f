"""Random numbers that depend on the seed and on what they are for, never on scheduling."""

import zlib

import numpy as np


def generator(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """An independent stream for one purpose, such as `generator(seed, "permutation", 17)`."""
    key = (zlib.crc32(purpose.encode()), *numbers)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
