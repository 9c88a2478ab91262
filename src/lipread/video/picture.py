"""One grey frame, from which upright patches are cut.

Points are complex numbers, x + iy, in the picture as it is shown: turned upright, with square pixels.
"""

import cmath
from dataclasses import dataclass

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from lipread.arrays import Pixels
from lipread.errors import VideoError

LUMA_FIRST = frozenset(
    {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "yuv411p", "nv12", "nv21", "gray"}
)
FULL_RANGE = np.rint((np.arange(256) - 16) * 255 / 219).clip(0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Box:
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
        self._grey: Image.Image | None = None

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
        right, down, origin = self._stored(box, width, height)
        image = self._luma()
        middle = origin + (right * width + down * height) / 2
        x = (abs(right.real) * width + abs(down.real) * height) / 2
        y = (abs(right.imag) * width + abs(down.imag) * height) / 2
        bounds = (
            int(middle.real - x) - 2,
            int(middle.imag - y) - 2,
            int(middle.real + x) + 3,
            int(middle.imag + y) + 3,
        )
        inside = (max(bounds[0], 0), max(bounds[1], 0), min(bounds[2], image.width), min(bounds[3], image.height))
        if inside[0] >= inside[2] or inside[1] >= inside[3]:
            return np.zeros((height, width), np.uint8)
        # Averaging first stops large faces from aliasing; two rows at least, to blend interlaced fields.
        shrink = max(1, int(min(abs(right), abs(down)) + 0.25))
        shrink_x, shrink_y = shrink, max(shrink, 2) if self.frame.interlaced_frame else shrink
        if shrink_y > 1:
            image = image.reduce((shrink_x, shrink_y), inside)
            origin -= complex(*inside[:2])
        if repeat_edges and inside != bounds:
            margin = max(abs(a - b) for a, b in zip(inside, bounds, strict=True)) // shrink + 1
            image = Image.fromarray(np.pad(np.asarray(image), margin, "edge"))
            origin += complex(shrink_x, shrink_y) * margin
        matrix = [right.real / shrink_x, down.real / shrink_x, origin.real / shrink_x]
        matrix += [right.imag / shrink_y, down.imag / shrink_y, origin.imag / shrink_y]
        cut = image.transform((width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return np.frombuffer(cut.tobytes(), np.uint8).reshape(height, width)

    def colour_patch(self, box: Box, side: int) -> Pixels:
        """(side, side, 3), sampled with no averaging: a detector's keypoints move by pixels otherwise."""
        points = self._stored(box, side, side)
        plane = self._reformatter.reformat(self.frame, format="rgba", threads=1).planes[0]
        size = (self.frame.width, self.frame.height)
        # Four bytes a pixel, which Pillow uses in place.
        image = Image.frombuffer("RGBX", size, plane, "raw", "RGBX", plane.line_size, 1)  # type: ignore[arg-type]
        matrix = [*(point.real for point in points), *(point.imag for point in points)]
        cut = image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return np.asarray(cut)[..., :3]

    def full_range(self, patch: Pixels) -> Pixels:
        """A patch with black at 0 and white at 255, where the video has them at 16 and 235."""
        name = self.frame.format.name
        limited = name in LUMA_FIRST and not name.startswith(("yuvj", "gray"))
        return FULL_RANGE[patch] if limited and self.frame.color_range != ColorRange.JPEG else patch

    def _stored(self, box: Box, width: int, height: int) -> tuple[complex, complex, complex]:
        """In stored pixels: a patch's steps to the right and down, and its top left corner."""
        step = box.across / width
        origin = self.layout.stored(box.centre - step * complex(width, height) / 2 - self.centre)
        origin += complex(self.frame.width, self.frame.height) / 2
        return self.layout.stored(step), self.layout.stored(step * 1j), origin

    def _luma(self) -> Image.Image:
        # Most video stores brightness as its first plane, which is used in place with no conversion.
        if self._grey is None:
            frame = self.frame
            if frame.format.name not in LUMA_FIRST:
                frame = self._reformatter.reformat(frame, format="gray")
            plane = frame.planes[0]
            size = (frame.width, frame.height)
            self._grey = Image.frombuffer("L", size, plane, "raw", "L", plane.line_size, 1)  # type: ignore[arg-type]
        return self._grey
