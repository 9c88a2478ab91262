"""Drawing captions onto a picture's own planes, so that nothing else in it changes."""

import textwrap
from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import ColorRange, ColorTrc
from PIL import Image, ImageDraw, ImageFont

from lipread.arrays import Floats
from lipread.files import DATA
from lipread.video.picture import Layout

CAPTION_SHARE = 0.06
HDR_WHITES = {ColorTrc.SMPTE2084: 0.58, ColorTrc.ARIB_STD_B67: 0.75}
"""The level of white paper in each kind of HDR (ITU-R BT.2408). Full white would dazzle."""


def draw_caption(frame: av.VideoFrame, layout: Layout, lines: tuple[str, ...]) -> None:
    """frame: planar YUV, of 8 bits or more."""
    frame.make_writable()
    bits = frame.format.components[0].bits
    black, span = (0, 255) if frame.color_range == ColorRange.JPEG else (16, 219)
    white = next((level for curve, level in HDR_WHITES.items() if curve == frame.color_trc), 1.0)
    for number, plane in enumerate(frame.planes):
        cover, ink = _masks(lines, layout, (frame.width, frame.height), (plane.width, plane.height))
        pixels = np.frombuffer(plane, np.uint8 if bits == 8 else np.uint16).reshape(plane.height, -1)
        drawn = np.nonzero(cover)
        levels = (128 if number else black + span * white * ink[drawn]) * 2.0 ** (bits - 8)
        pixels[drawn] = np.rint(pixels[drawn] + cover[drawn] * (levels - pixels[drawn]))


@lru_cache(4)
def _masks(
    lines: tuple[str, ...], layout: Layout, size: tuple[int, int], plane: tuple[int, int]
) -> tuple[Floats, Floats]:
    """How much each of a plane's pixels is covered by the letters or their outline, and how white it is there."""
    diagonal = size[0] * layout.right + size[1] * layout.down
    image = Image.new("LA", (round(abs(diagonal.real)), round(abs(diagonal.imag))))
    height = max(round(min(image.size) * CAPTION_SHARE), 10)
    text = "\n".join(textwrap.fill(line, max(int(1.6 * image.width / height), 1)) for line in lines)
    ImageDraw.Draw(image).multiline_text(
        (image.width / 2, image.height - height / 2),
        text,
        (255, 255),
        _font(height),
        "md",
        align="center",
        stroke_width=max(height // 10, 1),
        stroke_fill=(0, 255),
    )
    # From the picture as it is shown to the picture as it is stored.
    pixels = np.asarray(image)[:: -1 if diagonal.imag < 0 else 1, :: -1 if diagonal.real < 0 else 1]
    stored = Image.fromarray(pixels.swapaxes(0, 1) if layout.right.imag else pixels).resize(plane, Image.Resampling.BOX)
    shares = np.asarray(stored, np.float32) / 255
    return shares[..., 1], shares[..., 0]


@lru_cache(4)
def _font(size: int) -> ImageFont.FreeTypeFont:
    # DejaVu covers far more scripts than Pillow's own font.
    return ImageFont.truetype(DATA / "font" / "DejaVuSans.ttf", size)
