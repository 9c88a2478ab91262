"""When a mouth moves, judged from pixels alone, so that it works for any face and any language."""

from functools import lru_cache

import numpy as np

from lipread.arrays import Flags, Floats, true_runs
from lipread.video.crops import STEADY, Views

CELL = 4
LIPS, NOSE = np.s_[:, 5:12, 5:15], np.s_[:, :4, 4:16]
BUSIEST_SHARE = 0.2
HEAD_SHARE = 0.7
"""How much of the change around the nose is put down to the whole head moving, and taken off."""
MOVING_ABOVE, FAINT = 0.27, 0.15
"""Clear movement, and the least that can be told from a still face."""
MIN_MOVEMENT_FRAMES = 2


# An utterance is checked for cuts, for a hidden mouth and for advice, one after the other.
@lru_cache(1)
def cells_of(views: Views) -> Floats:
    """(frames, rows, columns): the log brightness of the steady crop, in coarse cells."""
    cells = views.view(STEADY).reshape(-1, STEADY.height // CELL, CELL, STEADY.width).sum(axis=2, dtype=np.uint16)
    means = sum(cells[..., column::CELL] for column in range(CELL)) * np.float32(1 / CELL**2)
    return np.asarray(np.log(means + 8))


def movement(views: Views) -> Floats:
    """(frames,): how much the lips change, as a share of their contrast."""
    if len(views) < 3:
        return np.zeros(len(views))
    cells = cells_of(views)
    change = np.pad(np.abs(cells[2:] - cells[:-2]), ((1, 1), (0, 0), (0, 0)), "edge")
    ranked = (np.sort(change[part].reshape(len(views), -1)) for part in (LIPS, NOSE))
    lips, nose = (part[:, -round(BUSIEST_SHARE * part.shape[1]) :].mean(axis=1) for part in ranked)
    return np.asarray((lips - HEAD_SHARE * nose) / (cells[LIPS].std(axis=(1, 2)) + 0.05))


def moving(views: Views, above: float = MOVING_ABOVE) -> Flags:
    flags = movement(views) > above
    for start, stop in true_runs(flags):
        flags[start:stop] = stop - start >= MIN_MOVEMENT_FRAMES
    return flags


def trimmed(views: Views, margin: int) -> slice:
    """The frames from the first movement to the last, with a margin; all of them if nothing moves."""
    frames = np.flatnonzero(moving(views))
    if not len(frames):
        return slice(0, len(views))
    return slice(max(int(frames[0]) - margin, 0), min(int(frames[-1]) + 1 + margin, len(views)))
