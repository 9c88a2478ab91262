import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from lipread.training.avsr.winograd import TILES, Winograd


@settings(max_examples=60)
@given(st.sampled_from(list(TILES)), st.integers(1, 25), st.integers(1, 3))
def test_minimal_filtering_gives_what_the_convolution_does(kind, side, frames):
    torch.manual_seed(side)
    kernel, stride = kind
    convolution = nn.Conv2d(3, 5, kernel, stride, kernel // 2).requires_grad_(False)
    maps = torch.randn(frames, 3, side, side)
    quick = Winograd(convolution, side)(maps.permute(2, 3, 1, 0)).permute(3, 2, 0, 1)
    torch.testing.assert_close(quick, convolution(maps), atol=1e-4, rtol=0)
