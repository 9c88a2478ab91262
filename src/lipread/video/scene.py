"""Telling cheaply whether a new face could have come into the picture."""

import numpy as np

from lipread.video.picture import Box, Picture

CELLS = 40
CHANGED_SHARE, MIN_CHANGE = 0.22, 4
"""A cell has changed if it differs by this share of the picture's brightness, and by this many levels."""
MIN_CHANGED_CELLS = 3
HEAD_RADIUS, HAIR_RISE = 0.45, 0.22
"""In widths of a face's region. A head covers that circle, and another this far above it."""
_ALONG = (np.arange(CELLS) + 0.5) / CELLS - 0.5
_PLACES = _ALONG + 1j * _ALONG[:, None]


class Scene:
    def __init__(self) -> None:
        self._known = np.zeros((CELLS, CELLS), np.int16)

    def changed(self, picture: Picture, faces: list[Box]) -> bool:
        """Whether anything but these faces has changed since this last said so."""
        side = max(picture.width, picture.height)
        cells = picture.patch(Box(picture.centre, side), CELLS, CELLS).astype(np.int16)
        different = np.abs(cells - self._known) > max(CHANGED_SHARE * cells.mean(), MIN_CHANGE)
        places = picture.centre + side * _PLACES[different]
        for face in faces:
            on_face = (places - face.centre) / face.across
            places = places[np.minimum(np.abs(on_face), np.abs(on_face + 1j * HAIR_RISE)) > HEAD_RADIUS]
        if len(places) < MIN_CHANGED_CELLS:
            return False
        self._known = cells
        return True
