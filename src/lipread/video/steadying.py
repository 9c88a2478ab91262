"""Taking the shake out of mouth crops, by how the nose moves from each to the next.

The tracker follows a head only loosely, and a pixel of shake swamps the deltas that the network reads.
"""

import math

import numpy as np

from lipread.arrays import Complexes, Floats, Pixels

NOSE = np.s_[:, :18, 18:62]
CELL = 2
GAIN = 0.85
"""Slopes between cells come out too gentle, and so moves too large."""
DAMPING = 0.01
"""Holds a move back where there is little detail to judge it by."""
MAX_MOVE, MIN_SHIFT = 3.0, 0.5
"""In pixels of the crop."""
MEMORY_S = 0.16


class Steadier:
    """One face's shake. Slow movement is let through, so errors never add up."""

    def __init__(self) -> None:
        self._nose: Floats | None = None
        self._time, self._shift = -math.inf, 0j

    def shifts(self, times: list[float], crops: Pixels) -> list[complex]:
        """How far to move each of the next crops, in its own pixels; 0 where that is not worth doing."""
        noses = _cells(crops[NOSE])
        earlier = np.concatenate([noses[:1] if self._nose is None else self._nose, noses[:-1]])
        moves = GAIN * CELL * moves_between(earlier, noses, DAMPING)
        moves = moves.real.clip(-MAX_MOVE, MAX_MOVE) + 1j * moves.imag.clip(-MAX_MOVE, MAX_MOVE)
        self._nose, shifts = noses[-1:], []
        for time, move in zip(times, moves.tolist(), strict=True):
            self._shift = (self._shift + move) * math.exp((self._time - time) / MEMORY_S)
            self._time = time
            shifts.append(self._shift if abs(self._shift) > MIN_SHIFT else 0)
        return shifts


def _cells(pixels: Pixels) -> Floats:
    rows = np.add(pixels[:, ::CELL], pixels[:, 1::CELL], dtype=np.float32)
    cells = rows[..., ::CELL] + rows[..., 1::CELL] + 1
    return np.asarray(cells / cells.mean(axis=(1, 2), keepdims=True))


def moves_between(before: Floats, after: Floats, damping: float) -> Complexes:
    """Between each pair of pictures, in pixels, by least squares on their slopes (Lucas and Kanade)."""
    between, change = (before + after) / 4, (before - after)[:, 1:-1, 1:-1].reshape(len(before), -1)
    x = (between[:, 1:-1, 2:] - between[:, 1:-1, :-2]).reshape(change.shape)
    y = (between[:, 2:, 1:-1] - between[:, :-2, 1:-1]).reshape(change.shape)
    xx, yy, xy = np.vecdot(x, x) + damping, np.vecdot(y, y) + damping, np.vecdot(x, y)
    moves = np.vecdot(x, change) * (yy - 1j * xy) + np.vecdot(y, change) * (1j * xx - xy)
    return np.asarray(moves / (xx * yy - xy * xy), complex)
