"""The front end by Winograd's minimal filtering (Lavin and Gray, 2016), which onnxruntime lacks.

Its features are the same to rounding, for half the multiplications.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from lipread.arrays import Floats
from lipread.engines.avsr.inputs import SIDE
from lipread.training.avsr.frontend import BasicBlock, Frontend

POINTS = (0, 1, -1, 2, -0.5, -2, 0.5)
"""Where polynomials are evaluated, besides at infinity. Larger ones would round worse."""
TILES = {(3, 1): 6, (3, 2): 3, (1, 2): 1}
"""By kernel and stride. Larger tiles save more multiplications, but take more weights and round worse."""
STEM_STRIDE = 4


class WinogradFrontend(nn.Module):
    """Its trunk keeps maps as (side, side, channels, frames), so that every step is one matrix product."""

    def __init__(self, frontend: Frontend) -> None:
        super().__init__()
        self.stem, self.trunk, side = frontend.frontend3D, deepcopy(frontend.trunk), SIDE // STEM_STRIDE
        for block in [module for module in self.trunk.modules() if isinstance(module, BasicBlock)]:
            if block.downsample:
                block.downsample = nn.Sequential(Winograd(fuse_conv_bn_eval(*block.downsample), side))
            first = Winograd(fuse_conv_bn_eval(block.conv1, block.bn1), side)
            side = first.after
            second = Winograd(fuse_conv_bn_eval(block.conv2, block.bn2), side)
            for name, module in {"conv1": first, "bn1": nn.Identity(), "conv2": second, "bn2": nn.Identity()}.items():
                setattr(block, name, module)

    def forward(self, stacks: Tensor) -> Tensor:
        maps = self.stem(stacks)
        channels, side = maps.shape[1:3]
        # As two plain transposes, which onnxruntime does several times faster than one of four axes.
        maps = maps.flatten(1).T.reshape(channels, side * side, -1).transpose(0, 1)
        features: Tensor = self.trunk(maps.reshape(side, side, channels, -1)).mean((0, 1))
        return features.T


class Winograd(nn.Module):
    """Stands in for a padded convolution on square maps of one size."""

    def __init__(self, convolution: nn.Conv2d, side: int) -> None:
        super().__init__()
        assert convolution.bias is not None
        kernel, stride = convolution.kernel_size[0], convolution.stride[0]
        after = -(-side // stride)
        tile = min(after, TILES[kernel, stride])
        spread, taps, gather = _minimal_filter(tile, kernel, stride)
        self.after, self.tiles, self.points = after, -(-after // tile), len(taps)
        # This works on a whole side, so that it also pads it and cuts it into tiles, which overlap.
        step = tile * stride
        sides = [np.pad(spread, ((0, 0), (n * step, (self.tiles - n) * step))) for n in range(self.tiles)]
        self.spread = nn.Buffer(torch.tensor(np.vstack(sides)[:, kernel // 2 :][:, :side]).float())
        self.gather = nn.Buffer(torch.tensor(gather).float())
        weight = torch.einsum("py,qx,oiyx->pqoi", *[torch.tensor(taps)] * 2, convolution.weight.double())
        self.weight = nn.Buffer(weight[:, None].float().contiguous())
        self.bias = nn.Buffer(convolution.bias.detach()[:, None])

    def forward(self, maps: Tensor) -> Tensor:
        (wide, before), after, channels = self.spread.shape, self.after, self.weight.shape[-1]
        rows = (self.spread @ maps.reshape(before, -1)).reshape(wide, before, -1)
        cells = (self.spread @ rows).reshape(self.tiles, self.points, self.tiles, self.points, channels, -1)
        rows = self.gather @ (self.weight @ cells).reshape(wide * self.tiles, self.points, -1)
        whole = self.tiles * len(self.gather)
        mixed = (self.gather @ rows.reshape(self.tiles, self.points, -1)).reshape(whole, whole, -1)
        mixed = (mixed[:after, :after] if whole > after else mixed).reshape(after * after, -1)
        return (mixed + self.bias.expand(-1, maps.shape[3]).flatten()).reshape(after, after, len(self.bias), -1)


def _minimal_filter(tile: int, kernel: int, stride: int) -> tuple[Floats, Floats, Floats]:
    """Matrices by which `gather @ ((taps @ filter) * (spread @ signal))` is `tile` outputs of the filter.

    With a stride, each phase of the filter meets only that phase of the signal, as a shorter filter with none.
    """
    spread, taps, gather = [], [], []
    for phase in range(min(stride, kernel)):
        own_taps, own_signal = (np.eye(length)[phase::stride] for length in (kernel, (tile - 1) * stride + kernel))
        points = len(own_signal)
        spread.append(np.linalg.inv(_powers(points, points)).T @ own_signal)
        taps.append(_powers(points, len(own_taps)) @ own_taps)
        gather.append(_powers(points, tile).T)
    return np.vstack(spread), np.vstack(taps), np.hstack(gather)


def _powers(points: int, count: int) -> Floats:
    """(points, count): evaluates a polynomial of `count` coefficients."""
    return np.vstack([np.vander(POINTS[: points - 1], count, increasing=True), np.eye(count)[-1]])
