"""Auto-AVSR's conformer encoder, with places for one person's low-rank updates. Weights keep their published names."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.engines.avsr.settings import Shape
from lipread.training.avsr.layers import Attention, FeedForward, layer_norm, sinusoids

Update = tuple[Tensor, Tensor]
"""(width, rank) and (rank, width)."""


class RelativeAttention(Attention):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape.width, shape.heads)
        self.linear_pos = nn.Linear(shape.width, shape.width, bias=False)
        self.pos_bias_u = nn.Parameter(torch.zeros(self.heads, self.channels))
        self.pos_bias_v = nn.Parameter(torch.zeros(self.heads, self.channels))

    def relative(self, states: Tensor, places: Tensor) -> Tensor:
        queries, (keys, values) = self.by_head(self.linear_q(states)), self.keys_values(states)
        by_content = (queries + self.pos_bias_u[:, None]) @ keys.transpose(-2, -1)
        by_place = (queries + self.pos_bias_v[:, None]) @ places
        # Padding each row by one and reading the rows at their old length slides each one place on from the last.
        frames = states.shape[-2]
        shifted = functional.pad(by_place, (1, 0)).flatten(-2)[..., frames:].reshape_as(by_place)
        return self.mixed(by_content + shifted[..., :frames], values)


class ConvolutionModule(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        # As linear maps, which can be quantised, and a 2D convolution, for which onnxruntime has a fast kernel.
        self.pointwise_cov1, self.pointwise_cov2 = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.depthwise_conv = nn.Conv2d(width, width, (1, kernel), padding=(0, kernel // 2), groups=width)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, states: Tensor) -> Tensor:
        gated = functional.glu(self.pointwise_cov1(states)).transpose(-2, -1)
        mixed = self.norm(self.depthwise_conv(gated.reshape(-1, gated.shape[-2], 1, gated.shape[-1])))
        mixed = mixed.reshape_as(gated).transpose(-2, -1)
        change: Tensor = self.pointwise_cov2(functional.silu(mixed))
        return change


class ConformerBlock(nn.Module):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        self.feed_forward_macaron, self.feed_forward = (FeedForward(shape.width, shape.hidden) for _ in range(2))
        self.self_attn, self.conv_module = RelativeAttention(shape), ConvolutionModule(shape.width, shape.kernel)
        self.norm_ff_macaron, self.norm_mha, self.norm_conv, self.norm_ff, self.norm_final = (
            layer_norm(shape.width) for _ in range(5)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, places: Tensor, updates: list[Update]) -> Tensor:
        normed = self.norm_ff_macaron(states)
        states = states + self.dropout(0.5 * self.feed_forward_macaron(normed) + _low_rank(normed, updates[0]))
        states = states + self.dropout(self.self_attn.relative(self.norm_mha(states), places))
        states = states + self.dropout(self.conv_module(self.norm_conv(states)))
        normed = self.norm_ff(states)
        states = states + self.dropout(0.5 * self.feed_forward(normed) + _low_rank(normed, updates[1]))
        final: Tensor = self.norm_final(states)
        return final


class Encoder(nn.Module):
    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.embed = nn.Sequential(nn.Linear(shape.channels[-1], shape.width))
        self.blocks = [ConformerBlock(shape, dropout) for _ in range(shape.blocks)]
        self.encoders = nn.ModuleList(self.blocks)
        self.after_norm = layer_norm(shape.width)

    def places(self, distances: Tensor) -> list[Tensor]:
        """For each block, (heads, channels, distances): the keys of the distances between frames."""
        positions, attentions = sinusoids(distances, self.shape.width), (block.self_attn for block in self.blocks)
        return [attention.by_head(attention.linear_pos(positions)).transpose(1, 2) for attention in attentions]

    def forward(self, features: Tensor, down: Tensor, up: Tensor, places: Sequence[Tensor] = ()) -> Tensor:
        """features: (frames, features). down and up: an adapter's arrays. Gives (frames, width)."""
        shape = self.shape
        updates = [(down[site], up[site]) for site in range(shape.adapter_sites)]
        places = places or self.places(torch.tensor(shape.distances(features.shape[-2]), device=features.device))
        states = math.sqrt(shape.width) * self.embed(features)
        states = states + _low_rank(states, updates[-1])
        for number, block in enumerate(self.blocks):
            states = block(states, places[number], updates[2 * number : 2 * number + 2])
        encoded: Tensor = self.after_norm(states)
        return encoded


def _low_rank(states: Tensor, update: Update) -> Tensor:
    return states @ update[0] @ update[1]
