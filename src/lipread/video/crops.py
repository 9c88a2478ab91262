"""The ways of cutting a mouth from a face, and frames that have been cut in several of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lipread.arrays import Pixels
from lipread.video.picture import Box, Picture, patches


class Alignment(StrEnum):
    head = "head"
    """Fixed to the rigid part of the face and steadied, with brightness as the video stores it."""
    keypoints = "keypoints"
    """Auto-AVSR's: fitted to the face detector's eyes, nose and mouth, with brightness from 0 to 255."""


@dataclass(frozen=True)
class Crop:
    width: int
    height: int
    alignment: Alignment
    span: float
    """Its width, in eye spans. With keypoints, only the usual one."""
    drop: float
    """How far below the parting of the lips it is centred, in eye spans."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def around(self, mouth: Box) -> Box:
        """mouth: centred between the lips, and an eye span wide."""
        return Box(mouth.centre + 1j * self.drop * mouth.across, self.span * mouth.across)

    def mouth_in(self, box: Box) -> Box:
        return Box(box.centre - 1j * self.drop * box.across / self.span, box.across / self.span)

    def cut(self, pictures: Sequence[Picture], boxes: Iterable[Box]) -> Pixels:
        if self.alignment == Alignment.head:
            return patches(pictures, boxes, self.width, self.height)
        pairs = zip(pictures, boxes, strict=True)
        return np.array([picture.full_range(picture.patch(box, self.width, self.height)) for picture, box in pairs])


STEADY = Crop(80, 64, Alignment.head, 1.15, 0.06)
"""Cut whatever the model, since movement is judged on it."""
FITTED = Crop(96, 96, Alignment.keypoints, 1.04, 0.02)
TAKE_CROPS = (STEADY, FITTED)


@dataclass(frozen=True, eq=False)
class Views:
    """The same frames in one or more crops, each (frames, height, width)."""

    by_crop: Mapping[Crop, Pixels]

    @property
    def first(self) -> Pixels:
        return next(iter(self.by_crop.values()))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, frames: slice) -> "Views":
        return Views({crop: pixels[frames] for crop, pixels in self.by_crop.items()})

    @classmethod
    def join(cls, parts: Sequence["Views"]) -> "Views":
        return cls({crop: np.concatenate([part.by_crop[crop] for part in parts]) for crop in parts[0].by_crop})

    def view(self, crop: Crop) -> Pixels:
        """A crop that was not cut from the video is made, less exactly, from the first that was."""
        if crop in self.by_crop:
            return self.by_crop[crop]
        source = next(iter(self.by_crop))
        box = crop.around(source.mouth_in(Box(complex(source.width, source.height) / 2, source.width)))
        return patches([Picture.of(pixels, 0) for pixels in self.first], [box] * len(self), crop.width, crop.height)
