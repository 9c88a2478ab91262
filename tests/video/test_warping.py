import cmath

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from lipread.video.picture import Box, Picture, patches


@given(st.integers(0, 2**32), st.integers(1, 12), st.sampled_from([2, 256]))
def test_patches_are_bilinear_samples_with_edges_repeated(seed, count, levels):
    random = np.random.default_rng(seed)
    frames = random.integers(levels, size=(count, 90, 130), dtype=np.uint8)
    boxes = [
        Box(complex(*random.uniform(0, 90, 2)), cmath.rect(random.uniform(20, 135), random.uniform(-4, 4)))
        for _ in frames
    ]
    found = patches([Picture.of(frame, 0) for frame in frames], boxes, 80, 64)
    offsets = (np.arange(80) - 39.5 + 1j * (np.arange(64)[:, None] - 31.5)) / 80
    for frame, box, patch in zip(frames, boxes, found, strict=True):
        places = box.centre + offsets * box.across
        exact = map_coordinates(frame / 1, [places.imag - 0.5, places.real - 0.5], order=1, mode="nearest")
        # Places are rounded to a 128th of a pixel in each direction, and brightness to a level.
        assert np.abs(patch - exact).max() <= 1.5 + 2 * levels / 128


@given(st.integers(0, 2**32))
def test_a_large_face_is_averaged_down_as_in_a_single_patch(seed):
    random = np.random.default_rng(seed)
    picture = Picture.of(random.integers(256, size=(700, 700), dtype=np.uint8), 0)
    box = Box(complex(*random.uniform(341, 359, 2)), cmath.rect(random.uniform(140, 480), random.uniform(-4, 4)))
    assert np.abs(patches([picture], [box], 80, 64)[0] - picture.patch(box, 80, 64).astype(int)).max() <= 2
