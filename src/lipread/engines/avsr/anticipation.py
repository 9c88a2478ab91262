"""Running the front end while someone is still speaking, so that less is left to do when they stop."""

from collections.abc import Callable, Sequence
from hashlib import sha256

import numpy as np

from lipread.arrays import Floats, Pixels
from lipread.engines.avsr.inputs import REACH, STACKED_FRAMES

MIN_FRAMES = 12
"""Fewer are not worth reading the front end's weights for."""
MAX_KEPT = 2000


class Anticipation:
    """Features are kept under a digest of the crops that they come from, so any face or session may share them."""

    def __init__(self, frontend: Callable[[Pixels, Sequence[int]], Floats]) -> None:
        self._frontend = frontend
        self._kept: dict[bytes, Floats] = {}

    def extend(self, crops: Pixels) -> None:
        """The last few are left, since their later neighbours have yet to come."""
        if new := self._missing(crops, _keys(crops)[:-REACH], self._kept, MIN_FRAMES):
            # Replaced and never changed, since other threads may be reading it.
            self._kept = dict(list((self._kept | new).items())[-MAX_KEPT:])

    def features(self, crops: Pixels) -> Floats:
        keys, kept = _keys(crops), self._kept
        known = kept | self._missing(crops, keys, kept, 1)
        return np.array([known[key] for key in keys])

    def _missing(self, crops: Pixels, keys: list[bytes], kept: dict[bytes, Floats], least: int) -> dict[bytes, Floats]:
        frames = [frame for frame, key in enumerate(keys) if key not in kept]
        if len(frames) < least:
            return {}
        return {keys[frame]: row for frame, row in zip(frames, self._frontend(crops, frames), strict=True)}


def _keys(crops: Pixels) -> list[bytes]:
    beyond = [sha256().digest()] * REACH
    digests = [*beyond, *(sha256(crop.tobytes()).digest() for crop in crops), *beyond]
    return [b"".join(digests[frame : frame + STACKED_FRAMES]) for frame in range(len(crops))]
