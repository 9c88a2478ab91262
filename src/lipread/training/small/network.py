"""The lip-reading network: 2D convolutions on each frame and its deltas, then 1D convolutions in time."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.engines.small.outputs import STEPS_PER_FRAME
from lipread.language.phonemes import PHONEMES
from lipread.spectrum import SPECTRA_PER_FRAME, SPECTRUM_SIZE

VIEW_HEIGHT, VIEW_WIDTH = 48, 64
"""The middle of a crop that the network sees. The rest is room for augmentation."""
FRAME_GAIN, DELTA_GAIN = 0.5, 2.0
VOICE_PULL = 0.25
RESTYLED_LAYERS, RESTYLED_SHARE, STYLE_NOISE = 6, 0.6, 0.15


@dataclass(frozen=True)
class NetworkShape:
    channels: tuple[int, ...] = (16, 32, 64, 64, 96)
    strides: tuple[int, ...] = (2, 2, 2, 1, 2)
    width: int = 192
    dilations: tuple[int, ...] = (1, 2, 3, 2, 1)
    mean_reach: int = 12
    """The face at rest is taken to be the mean of this many frames on each side."""
    dropout: float = 0.1
    deltas: bool = True
    """Off only to measure what they are worth."""

    @property
    def context(self) -> int:
        """How many frames on each side can affect an output."""
        return self.mean_reach + sum(self.dilations)


class TimeBlock(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, features: Tensor) -> Tensor:
        reach = self.dilation
        padded = functional.pad(self.norm(features), (0, 0, reach, reach))
        window = torch.cat([padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]], dim=-1)
        change: Tensor = self.dropout(self.out(self.mix(window).relu()))
        return features + change


class LipNetwork(nn.Module):
    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        layers: list[nn.Module] = []
        before, area = 4, VIEW_HEIGHT * VIEW_WIDTH
        for channels, stride in zip(shape.channels, shape.strides, strict=True):
            kernel = 3 if layers else 4
            layers += [
                nn.Conv2d(before, channels, kernel, stride, 1, bias=False),
                nn.BatchNorm2d(channels),
                nn.ReLU(True),
            ]
            before, area = channels, area // stride**2
        self.picture = nn.Sequential(*layers)
        self.project = nn.Sequential(nn.Dropout(shape.dropout), nn.Linear(before * area, shape.width))
        self.time = nn.ModuleList(TimeBlock(shape.width, dilation, shape.dropout) for dilation in shape.dilations)
        self.norm = nn.LayerNorm(shape.width)
        self.phonemes = nn.Linear(shape.width, STEPS_PER_FRAME * 3 * len(PHONEMES))
        self.spectrum = nn.Sequential(
            nn.Linear(shape.width, shape.width), nn.ReLU(), nn.Linear(shape.width, SPECTRA_PER_FRAME * SPECTRUM_SIZE)
        )

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """views: (batch, frames, VIEW_HEIGHT, VIEW_WIDTH) at any brightness. Gives the fields of `Outputs`."""
        batch = views.shape[0]
        with torch.autocast(views.device.type, enabled=False):
            inputs = self.inputs(views)
        maps = self.picture[:RESTYLED_LAYERS](inputs)
        maps = self.picture[RESTYLED_LAYERS:](_restyled(maps, batch) if self.training else maps)
        early = features = self.project(
            maps.permute(0, 2, 3, 1).reshape(batch, -1, self.project[1].in_features)
        ).float()
        for number, block in enumerate(self.time):
            features = block(features)
            early = features if number == 0 else early
        features = self.norm(features)
        phonemes = self.phonemes(features).float().reshape(batch, -1, STEPS_PER_FRAME, 3, len(PHONEMES))
        # The voice is harder to predict than phonemes, and would otherwise take over the layers that they share.
        shared = torch.lerp(features.detach(), features, VOICE_PULL) if self.training else features
        spectrum = self.spectrum(shared).float().reshape(batch, -1, SPECTRA_PER_FRAME, SPECTRUM_SIZE)
        return phonemes.log_softmax(-1), torch.cat([early, features], dim=-1), spectrum

    def inputs(self, views: Tensor) -> Tensor:
        """For each frame: itself, its difference from the face at rest, and its deltas to both neighbours."""
        middle = views[..., 8:-8:2, 12:-12:2]
        level = middle.mean((2, 3), keepdim=True)
        contrast = (middle - level).square().mean((2, 3), keepdim=True).sqrt() + 1
        frames = ((views - level) * (DELTA_GAIN / contrast)).flatten(2)
        times, reach = torch.arange(frames.shape[1], device=views.device), self.shape.mean_reach

        def away(steps: int) -> Tensor:
            return torch.minimum((times + steps).clamp(min=0), times[-1])

        # From running sums, so that the work grows only with the length.
        sums, start, stop = functional.pad(frames, (0, 0, 1, 0)).cumsum(1), away(-reach), away(reach) + 1
        resting = (sums[:, stop] - sums[:, start]) * (1 / (stop - start).float())[:, None]
        before, after = frames[:, away(-1)], frames[:, away(1)]
        planes = [frames * (FRAME_GAIN / DELTA_GAIN), frames - resting, frames - before, after - frames]
        planes = planes if self.shape.deltas else [frames / DELTA_GAIN] * 4
        if self.training:
            # Channels last, which trains fastest; onnxruntime prefers them first.
            return torch.stack(planes, dim=-1).reshape(-1, VIEW_HEIGHT, VIEW_WIDTH, 4).permute(0, 3, 1, 2)
        return torch.stack(planes, dim=2).reshape(-1, 4, VIEW_HEIGHT, VIEW_WIDTH)


def _restyled(maps: Tensor, windows: int) -> Tensor:
    """Give each window's channels some of another window's strengths, which carry the face and not the speech
    (MixStyle, by Zhou and others, 2021)."""
    by_window = torch.unflatten(maps.permute(0, 2, 3, 1), 0, (windows, -1))
    with torch.no_grad():
        strength = by_window[:, ::3].float().mean((1, 2, 3), keepdim=True) + 0.02
        share = torch.rand_like(strength[..., :1]) * (torch.rand_like(strength[..., :1]) < RESTYLED_SHARE)
        gain = (strength.roll(1, 0) / strength) ** share * (STYLE_NOISE * share * torch.randn_like(strength)).exp()
    restyled: Tensor = (by_window * gain.to(maps.dtype)).flatten(0, 1).permute(0, 3, 1, 2)
    return restyled


def middle_view(crops: Tensor) -> Tensor:
    top, left = (crops.shape[-2] - VIEW_HEIGHT) // 2, (crops.shape[-1] - VIEW_WIDTH) // 2
    return crops[..., top:-top, left:-left].float()
