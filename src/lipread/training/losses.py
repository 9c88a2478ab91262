"""How wrong the network is about a batch."""

import torch
from torch import Tensor

from lipread.spectrum import BANDS

CONTEXT_WEIGHT = 0.5
SMOOTHING = 0.05
SPECTRUM_WEIGHT = 1.0
ENVELOPE_WEIGHT = 1.0
ENVELOPE_STEPS = 40
HEARD_BANDS = slice(1, 39)
"""About 150 to 4,300 Hz, which carry intelligibility."""


def phoneme_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    """predicted: (..., 3, classes) log probabilities; targets: (..., 3)."""
    right = predicted.gather(-1, targets.unsqueeze(-1)).squeeze(-1)
    per_head = -torch.lerp(right, predicted.mean(-1), SMOOTHING).flatten(0, -2).mean(0)
    return per_head[0] + CONTEXT_WEIGHT * per_head[1:].sum()


def spectrum_loss(predicted: Tensor, targets: Tensor, voiced: Tensor) -> Tensor:
    """predicted and targets: (windows, frames, spectra, values); voiced: (windows, frames)."""
    distance = ((predicted - targets).abs().mean((2, 3)) * voiced).mean()
    # Speech is understood by how each band swells and fades, more than by its level.
    envelopes = [
        (0.7 * values.flatten(1, 2)[..., :BANDS][..., HEARD_BANDS])
        .exp()
        .unfold(1, ENVELOPE_STEPS, ENVELOPE_STEPS // 2)
        for values in (predicted, targets)
    ]
    in_time = [_unit(envelope, -1) for envelope in envelopes]
    in_both = [_unit(envelope, -2) for envelope in in_time]
    likeness = (in_time[0] * in_time[1]).sum(-1).mean((1, 2)) + (in_both[0] * in_both[1]).sum(-2).mean((1, 2))
    return SPECTRUM_WEIGHT * distance + ENVELOPE_WEIGHT * ((2 - likeness) * voiced.amin(1)).mean()


def _unit(values: Tensor, dim: int) -> Tensor:
    centred = values - values.mean(dim, keepdim=True)
    return centred * (centred.square().sum(dim, keepdim=True) + 1e-2).rsqrt()
