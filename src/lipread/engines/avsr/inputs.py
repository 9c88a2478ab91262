"""Crops as the front end takes them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipread.arrays import Floats, Pixels

SIDE, STACKED_FRAMES = 88, 5
REACH = STACKED_FRAMES // 2
MEAN, DEVIATION = 0.421, 0.165


def stacks(crops: Pixels | Floats) -> Floats:
    """(frames, STACKED_FRAMES, SIDE, SIDE): the middle of each crop, with its neighbours. A view, not a copy."""
    top, left = ((side - SIDE) // 2 for side in crops.shape[1:])
    pixels = (crops[:, top : top + SIDE, left : left + SIDE].astype(np.float32) / 255 - MEAN) / DEVIATION
    padded = np.pad(pixels, ((REACH, REACH), (0, 0), (0, 0)))
    return sliding_window_view(padded, STACKED_FRAMES, axis=0).transpose(0, 3, 1, 2)
