"""Placing crops as Auto-AVSR's own code does: eyes, nose and mouth are fitted onto a mean face."""

import numpy as np

from lipread.arrays import Complexes
from lipread.video.crops import Crop
from lipread.video.faces import keypoints_near
from lipread.video.picture import Box, Picture

MEAN_FACE = np.array([102.0739 + 94.2723j, 156.3613 + 93.5782j, 129.0037 + 135.9034j, 129.3134 + 157.8230j])
"""In pixels of the crop. The mouth is last."""
DETECT_EVERY = 4
"""In between, the keypoints move with the tracked head."""
SMOOTHING_FRAMES = 6
MIN_VIEW_SHARE, CLOSE_VIEW = 1 / 8, 4
"""With an eye span under this share of the picture, the detector is shown this many eye spans and not all of it."""


class KeypointFitter:
    """One face's crop boxes. The tracker says which face it is, and stands in where the detector finds none."""

    def __init__(self, crop: Crop) -> None:
        self._crop = crop
        self._on_face: Complexes = (MEAN_FACE - MEAN_FACE[-1]) / crop.width * crop.span + 1j * crop.drop
        """The last keypoints seen, in eye spans from the tracker's mouth."""
        self._earlier: Complexes = np.zeros((0, len(MEAN_FACE)), complex)

    def boxes(self, pictures: list[Picture], mouths: list[Box]) -> list[Box]:
        frames = range(len(pictures))
        known = {-1: self._on_face} if len(self._earlier) else {}
        known |= {frame: self._detected(pictures[frame], mouths[frame]) for frame in frames[::-DETECT_EVERY][::-1]}
        on_face = np.array([np.interp(frames, list(known), point) for point in zip(*known.values(), strict=True)]).T
        placed = (mouth.centre + own * mouth.across for mouth, own in zip(mouths, on_face, strict=True))
        points = np.vstack([self._earlier, *placed])
        boxes = []
        for frame in range(len(self._earlier), len(points)):
            # The face's shape is smoothed, as far as it is known yet, but not its place.
            shape = points[max(frame - SMOOTHING_FRAMES, 0) : frame + SMOOTHING_FRAMES + 1].mean(axis=0)
            shape -= shape.mean()
            pixel = complex(np.vdot(shape, shape) / np.vdot(shape, MEAN_FACE))
            centre = complex(points[frame].mean() + shape[-1]) - pixel * (0.5 + 0.5j)
            boxes.append(Box(centre, pixel * self._crop.width))
        self._earlier = points[-SMOOTHING_FRAMES:]
        return boxes

    def _detected(self, picture: Picture, mouth: Box) -> Complexes:
        view = Box(picture.centre, max(picture.width, picture.height))
        if abs(mouth.across) < MIN_VIEW_SHARE * abs(view.across):
            view = Box(mouth.centre, CLOSE_VIEW * mouth.across)
        found = keypoints_near(picture, view, mouth)
        if found is not None:
            self._on_face = (found - mouth.centre) / mouth.across
        return self._on_face
