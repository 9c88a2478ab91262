"""Where the picture itself fails: a mouth that cannot be seen, or a cut."""

import numpy as np

from lipread.arrays import Flags, standardised
from lipread.decoding.movement import LIPS, cells_of
from lipread.video.crops import Views

MIN_CONTRAST_SHARE, MAX_LEVEL_CHANGE = 0.35, 0.5
"""Of the lips' usual contrast; as a log of their usual brightness."""
MIN_LIKENESS, LIKE_SHARE, SAMPLE_FRAMES = 0.03, 0.25, 24
"""However lips move, they correlate at least this well with this share of the other frames."""
BLANK_CONTRAST = 0.015
PLAIN_JUMP, SLIGHT_JUMP = (3.0, 0.06), (1.5, 0.03)
"""How many times its neighbours' a change must be, and how large."""


def hidden(views: Views) -> Flags:
    """The frames in which something is in front of the mouth, or the picture has gone."""
    lips = cells_of(views)[LIPS]
    contrast, level, units = lips.std(axis=(1, 2)), lips.mean(axis=(1, 2)), standardised(lips)
    likeness = np.sort(units @ units[:: 1 + len(units) // SAMPLE_FRAMES].T)
    unlike = likeness[:, int((1 - LIKE_SHARE) * likeness.shape[1])] < MIN_LIKENESS
    flat = contrast < max(MIN_CONTRAST_SHARE * float(np.median(contrast)), BLANK_CONTRAST)
    return np.asarray(flat | unlike | (np.abs(level - np.median(level)) > MAX_LEVEL_CHANGE))


def jumps(views: Views, size: tuple[float, float] = PLAIN_JUMP) -> Flags:
    """The frames that differ from the next far more than those around them do."""
    changes = np.abs(np.diff(cells_of(views), axis=0)).mean(axis=(1, 2))
    found = np.zeros(len(views), bool)
    found[1:-2] = changes[1:-1] > np.maximum(size[0] * np.maximum(changes[:-2], changes[2:]), size[1])
    return found
