"""What Auto-AVSR's encoder, decoder and language model share."""

import math

import torch
from torch import Tensor, nn

KeysValues = tuple[Tensor, Tensor]
"""Each (heads, positions, channels). Here and in all the layers, a batch may come first."""


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """(positions, width), with sines and cosines in turn."""
    rates = (torch.arange(0, width, 2, device=positions.device) * -(math.log(10_000) / width)).exp()
    angles = positions.float()[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def causal_mask(length: int, device: torch.device | None = None) -> Tensor:
    """(length, length): zero where a position may look, which is at itself and those before it."""
    return torch.full((length, length), -torch.inf, device=device).triu(1)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.w_1, self.w_2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, states: Tensor) -> Tensor:
        change: Tensor = self.w_2(self.w_1(states).relu())
        return change


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.channels = heads, width // heads
        self.linear_q, self.linear_k = nn.Linear(width, width), nn.Linear(width, width)
        self.linear_v, self.linear_out = nn.Linear(width, width), nn.Linear(width, width)

    def by_head(self, states: Tensor) -> Tensor:
        return states.reshape(*states.shape[:-2], -1, self.heads, self.channels).transpose(-3, -2)

    def keys_values(self, states: Tensor) -> KeysValues:
        return self.by_head(self.linear_k(states)), self.by_head(self.linear_v(states))

    def forward(self, states: Tensor, seen: KeysValues, mask: Tensor | None = None) -> Tensor:
        """`mask` is added to the scores."""
        return self.mixed(self.by_head(self.linear_q(states)) @ seen[0].transpose(-2, -1), seen[1], mask)

    def causal(self, states: Tensor, past: KeysValues | None, mask: Tensor) -> tuple[Tensor, KeysValues]:
        """Self-attention over the `past` positions and then these."""
        keys, values = self.keys_values(states)
        if past:
            keys, values = torch.cat([past[0], keys], dim=-2), torch.cat([past[1], values], dim=-2)
        return self(states, (keys, values), mask), (keys, values)

    def mixed(self, scores: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        scores = scores / math.sqrt(self.channels)
        weights = (scores if mask is None else scores + mask).softmax(-1)
        mixed = (weights @ values).transpose(-3, -2)
        change: Tensor = self.linear_out(mixed.reshape(*mixed.shape[:-3], -1, self.heads * self.channels))
        return change
