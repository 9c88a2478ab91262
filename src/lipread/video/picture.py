"""One grey frame, from which upright patches are cut.

Points are complex numbers, x + iy, in the picture as it is shown: turned upright, with square pixels.
"""

import cmath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from lipread.arrays import Pixels
from lipread.errors import VideoError
from lipread.video.warping import Bounds, Grid, warped

LUMA_FIRST = frozenset(
    {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "yuv411p", "nv12", "nv21", "gray"}
)
FULL_RANGE = np.rint((np.arange(256) - 16) * 255 / 219).clip(0, 255).astype(np.uint8)


class Box(NamedTuple):
    """A turned rectangle. `across` runs along it from its left edge to its right."""

    centre: complex
    across: complex

    def distance(self, other: "Box") -> float:
        """How far, at most, the middle of a side moves from this box to the other, in widths."""
        return (abs(other.centre - self.centre) + abs(other.across - self.across) / 2) / abs(self.across)

    def towards(self, other: "Box", share: float) -> "Box":
        return Box(
            self.centre + (other.centre - self.centre) * share, self.across + (other.across - self.across) * share
        )


@dataclass(frozen=True)
class Layout:
    """Where a stored pixel's steps to the right and down lead when it is shown."""

    right: complex = 1
    down: complex = 1j

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: float) -> "Layout":
        # PyAV's `rotation` leaves out flips, and so shows a mirrored face upside down.
        matrix = frame.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        right = complex(1j ** round(cmath.phase(complex(a, b)) / (cmath.pi / 2)))
        return cls(right * pixel_aspect, right * (-1j if a * d < b * c else 1j))

    def stored(self, shown: complex) -> complex:
        return complex((shown / self.right).real, (shown / self.down).real)


AS_STORED = Layout()


class Picture:
    def __init__(
        self, frame: av.VideoFrame, time: float, layout: Layout = AS_STORED, reformatter: VideoReformatter | None = None
    ) -> None:
        self.frame = frame
        self.time = time
        self.layout = layout
        self._reformatter = reformatter or VideoReformatter()
        diagonal = frame.width * layout.right + frame.height * layout.down
        self.width, self.height = abs(diagonal.real), abs(diagonal.imag)
        self.centre = complex(self.width, self.height) / 2

    @classmethod
    def of(cls, pixels: Pixels, time: float) -> "Picture":
        """pixels: (height, width) grey or (height, width, 3) RGB."""
        pixels = np.asarray(pixels)
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
            raise VideoError(f"a frame must be grey or RGB bytes, not {pixels.dtype} of shape {pixels.shape}")
        layout = "gray" if pixels.ndim == 2 else "rgb24"
        return cls(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=layout), time)

    def colour(self) -> Image.Image:
        """The whole picture as it is shown."""
        pixels, diagonal = self.frame.to_ndarray(format="rgb24"), self.layout.right + self.layout.down
        pixels = pixels.swapaxes(0, 1) if self.layout.right.imag else pixels
        image = Image.fromarray(pixels[:: -1 if diagonal.imag < 0 else 1, :: -1 if diagonal.real < 0 else 1])
        return image.resize((round(self.width), round(self.height)))

    def patch(self, box: Box, width: int, height: int, repeat_edges: bool = False) -> Pixels:
        """The box's content as (height, width) grey pixels; black outside the picture unless edges repeat."""
        grid = self._stored(box, width, height)
        bounds, shrink, image = grid.bounds(width, height), self._shrink(grid), self._image
        inside = self._inside(bounds)
        if inside is None or (repeat_edges and inside != bounds):
            return np.asarray(patches([self], [box], width, height)[0])
        if shrink[1] > 1:
            image, grid = image.reduce(shrink, inside), grid.within(*inside[:2], *shrink)
        cut = image.transform((width, height), Image.Transform.AFFINE, grid.matrix, Image.Resampling.BILINEAR)
        return np.frombuffer(cut.tobytes(), np.uint8).reshape(height, width)

    def window(self, box: Box, width: int, height: int) -> tuple[Pixels, Grid]:
        """The grey pixels that a patch is sampled from, with the picture's edges repeated, and its place in them."""
        grid = self._stored(box, width, height)
        bounds, (x, y) = grid.bounds(width, height), self._shrink(grid)
        inside = self._inside(bounds)
        if inside is None:
            return np.zeros((2, 2), np.uint8), Grid(0, 0, 1 + 1j)
        left, top, right, bottom = inside
        pixels = np.asarray(self._image.reduce((x, y), inside)) if y > 1 else self._luma[top:bottom, left:right]
        if inside != bounds:
            margin = max(abs(a - b) for a, b in zip(inside, bounds, strict=True)) // x + 2
            pixels, left, top = np.pad(pixels, margin, "edge"), left - x * margin, top - y * margin
        return pixels, grid.within(left, top, x, y)

    def colour_patch(self, box: Box, side: int) -> Pixels:
        """(side, side, 3), sampled with no averaging: a detector's keypoints move by pixels otherwise."""
        matrix = self._stored(box, side, side).matrix
        plane = self._reformatter.reformat(self.frame, format="rgba", threads=1).planes[0]
        size = (self.frame.width, self.frame.height)
        # Four bytes a pixel, which Pillow uses in place.
        image = Image.frombuffer("RGBX", size, plane, "raw", "RGBX", plane.line_size, 1)  # type: ignore[arg-type]
        cut = image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return np.asarray(cut)[..., :3]

    def full_range(self, patch: Pixels) -> Pixels:
        """A patch with black at 0 and white at 255, where the video has them at 16 and 235."""
        limited = self._luma_plane and not self.frame.format.name.startswith(("yuvj", "gray"))
        return FULL_RANGE[patch] if limited and self.frame.color_range != ColorRange.JPEG else patch

    def _stored(self, box: Box, width: int, height: int) -> Grid:
        step = box.across / width
        origin = self.layout.stored(box.centre - step * complex(width, height) / 2 - self.centre)
        origin += complex(self.frame.width, self.frame.height) / 2
        return Grid(self.layout.stored(step), self.layout.stored(step * 1j), origin)

    def _inside(self, bounds: Bounds) -> Bounds | None:
        left, top = max(bounds[0], 0), max(bounds[1], 0)
        right, bottom = min(bounds[2], self.frame.width), min(bounds[3], self.frame.height)
        return (left, top, right, bottom) if left < right and top < bottom else None

    def _shrink(self, grid: Grid) -> tuple[int, int]:
        """Averaging first stops large faces from aliasing; two rows at least, to blend interlaced fields."""
        shrink = max(1, int(min(abs(grid.right), abs(grid.down)) + 0.25))
        return shrink, max(shrink, 2) if self.frame.interlaced_frame else shrink

    @cached_property
    def _luma(self) -> Pixels:
        """Rows may be padded."""
        if plane := self._luma_plane:
            return np.ndarray((self.frame.height, plane.line_size), np.uint8, plane)
        return np.ascontiguousarray(self._reformatter.reformat(self.frame, format="gray").to_ndarray(), np.uint8)

    @property
    def _luma_plane(self) -> VideoPlane | None:
        """Most video stores brightness as its first plane, from the top down, and that is used in place."""
        plane = self.frame.planes[0]
        return plane if self.frame.format.name in LUMA_FIRST and plane.line_size > 0 else None

    @cached_property
    def _image(self) -> Image.Image:
        size, stride = (self.frame.width, self.frame.height), self._luma.shape[1]
        return Image.frombuffer("L", size, self._luma, "raw", "L", stride, 1)


def patches(pictures: Sequence[Picture], boxes: Iterable[Box], width: int, height: int) -> Pixels:
    """(pictures, height, width) grey pixels, with each picture's edges repeated beyond it."""
    windows = [picture.window(box, width, height) for picture, box in zip(pictures, boxes, strict=True)]
    return warped(windows, width, height)
