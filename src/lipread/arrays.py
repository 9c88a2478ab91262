"""Names for the kinds of array that cross module borders."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Flags = NDArray[np.bool_]


def runs(values: Ints | Flags) -> list[tuple[int, int]]:
    """The start and stop of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(itertools.pairwise(edges)) if len(values) else []


def true_runs(flags: Flags, max_gap: int = 0) -> list[tuple[int, int]]:
    """The start and stop of each run of true values, joined across gaps of up to `max_gap`."""
    joined: list[tuple[int, int]] = []
    for start, stop in runs(flags):
        if flags[start]:
            if joined and start - joined[-1][1] <= max_gap:
                start = joined.pop()[0]
            joined.append((start, stop))
    return joined


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + 1e-6))


def standardised(pictures: Pixels | Floats) -> Floats:
    """Each (height, width) picture as a unit vector, so that the dot product of two is their correlation."""
    rows = pictures.reshape(*pictures.shape[:-2], -1).astype(np.float32)
    return unit(rows - rows.sum(axis=-1, keepdims=True) / rows.shape[-1])
