"""Bilinear sampling of many small pictures at once, in fixed point. Pillow takes twice as long over one at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipread.arrays import Pixels

Bounds = tuple[int, int, int, int]
"""Left, top, right and bottom."""
BITS = 7
"""Of a pixel's fraction: the most that keeps a weighted brightness within 16 bits."""
CHUNK_PIXELS = 2**16 - 1
"""Of the windows at a time, so that the work stays in the processor's cache and each pixel's place fits 16 bits."""


class Grid(NamedTuple):
    """Where a patch lies in a picture: its steps to the right and down, and its top left corner."""

    right: complex
    down: complex
    origin: complex

    @property
    def matrix(self) -> tuple[float, ...]:
        """As Pillow takes it."""
        right, down, origin = self
        return right.real, down.real, origin.real, right.imag, down.imag, origin.imag

    def bounds(self, width: int, height: int) -> Bounds:
        """Around a patch of this size, with two pixels to spare."""
        right, down = self.right * width / 2, self.down * height / 2
        middle, x, y = self.origin + right + down, abs(right.real) + abs(down.real), abs(right.imag) + abs(down.imag)
        return int(middle.real - x) - 2, int(middle.imag - y) - 2, int(middle.real + x) + 3, int(middle.imag + y) + 3

    def within(self, left: int, top: int, x: int, y: int) -> "Grid":
        """In the part of the picture from this corner, shrunk by `x` and `y`."""
        right, down, origin = self
        return Grid(
            complex(right.real / x, right.imag / y),
            complex(down.real / x, down.imag / y),
            complex((origin.real - left) / x, (origin.imag - top) / y),
        )


def warped(placed: Sequence[tuple[Pixels, Grid]], width: int, height: int) -> Pixels:
    """(len(placed), height, width). Each grid's samples must lie between the centres of its window's outer pixels."""
    patches = np.empty((len(placed), height, width), np.uint8)
    if not placed:
        return patches
    windows, grids = zip(*placed, strict=True)
    stack = np.empty((len(windows), *map(max, zip(*(window.shape for window in windows), strict=True))), np.uint8)
    for place, window in zip(stack, windows, strict=True):
        place[: window.shape[0], : window.shape[1]] = window
    right, down, origin = np.array(grids, complex).T[..., None] * (1 << BITS)
    along = np.rint(right * (np.arange(width) + 0.5))[:, None]
    starts = np.rint(down * (np.arange(height) + 0.5) + origin - (0.5 + 0.5j) * (1 << BITS))[..., None]
    chunk = max(CHUNK_PIXELS // stack[0].size, 1)
    # Nearly always 16 bits. Steps up or to the left wrap around, and their sums come out right.
    unsigned = np.min_scalar_type(max(chunk * stack[0].size, max(stack.shape[1:]) << BITS))
    along, starts = (np.array([part.real, part.imag], np.int64).astype(unsigned) for part in (along, starts))
    for first in range(0, len(stack), chunk):
        some = slice(first, first + chunk)
        patches[some] = _sampled(stack[some], along[:, some] + starts[:, some])
    return patches


def _sampled(stack: Pixels, points: NDArray[np.unsignedinteger[Any]]) -> NDArray[np.int16]:
    """points: (2, windows, height, width), x and y in fixed point."""
    across, below = (points & (1 << BITS) - 1).astype(np.uint16, copy=False).view(np.int16)
    points >>= BITS
    x, y = points
    y += np.arange(len(stack), dtype=y.dtype)[:, None, None] * stack.shape[1]
    y *= stack.shape[2]
    y += x
    places = y.astype(np.intp)
    # Each pixel with its right neighbour, which halves the look-ups.
    pixels = stack.ravel().astype(np.uint16)
    pairs = pixels[1:] * 256
    pairs += pixels[:-1]
    top, bottom = (_between(rows.take(places, mode="clip"), across) for rows in (pairs, pairs[stack.shape[2] :]))
    bottom -= top
    bottom += 1 << BITS - 1
    bottom >>= BITS
    bottom *= below
    bottom += top
    bottom >>= BITS
    # Rounding can dip to -1. This lifts it, several times faster than `maximum` would.
    bottom -= bottom >> 15
    return bottom


def _between(pairs: NDArray[np.uint16], share: NDArray[np.int16]) -> NDArray[np.int16]:
    left, right = (pairs & 255).view(np.int16), (pairs >> 8).view(np.int16)
    right -= left
    right *= share
    left *= 1 << BITS
    right += left
    return right
