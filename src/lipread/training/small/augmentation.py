"""Making a few faces look like many: other shapes, skins, lights, cameras and ways of speaking."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from lipread.training.small.network import VIEW_HEIGHT, VIEW_WIDTH

MOUTH_HEIGHT, MOUTH_WIDTH = 12, 20
"""About how far a mouth reaches from its middle, in pixels."""


@dataclass(frozen=True)
class AugmentSettings:
    """Lengths are in pixels of the crop; the rest are deviations of logs or shares."""

    plain_strength: float = 0.35
    blended_share: float = 0.5
    shift: float = 2.0
    turn: float = 0.06
    zoom: float = 0.08
    squash: float = 0.07
    warp: float = 1.5
    mouth_size: float = 0.15
    smile: float = 1.5
    drift: float = 0.5
    shake: float = 0.25
    shaken_share: float = 0.3
    gamma: float = 0.3
    tone: float = 0.5
    shading: float = 0.12
    blemishes: float = 0.04
    motion_gain: float = 0.2
    uneven_motion: float = 0.25
    held_pose: float = 0.3
    sluggishness: float = 0.15
    other_face_share: float = 0.5
    hidden_share: float = 0.4
    filter: float = 0.4
    blur_share: float = 0.3
    noise: float = 1.5


class _Chance:
    """Random values for each window, shaped to apply to all its frames."""

    def __init__(self, plain: Tensor, plain_strength: float) -> None:
        self.plain = plain.reshape(-1, 1, 1, 1)
        self._strength = (0.5 + 0.75 * self.uniform()) * torch.where(self.plain, plain_strength, 1)

    def uniform(self) -> Tensor:
        return torch.rand(self.plain.shape, device=self.plain.device)

    def normal(self, deviation: float, *shape: int) -> Tensor:
        values = torch.randn(len(self.plain), *(shape or (1, 1, 1)), device=self.plain.device)
        return deviation * self._strength * values

    def field(self, deviation: float, cells: int) -> Tensor:
        coarse = self.normal(deviation, 1, cells, cells * 4 // 3)
        return functional.interpolate(coarse, (VIEW_HEIGHT, VIEW_WIDTH), mode="bicubic", align_corners=True)

    def sometimes(self, share: float) -> Tensor:
        """1 for this share of the windows that are not plain, and 0 for the rest."""
        return ((self.uniform() < share) & ~self.plain).float()

    def places(self) -> tuple[Tensor, Tensor]:
        """Each pixel's x and y, from the middle of the view."""
        x, y = (torch.arange(side, device=self.plain.device) - (side - 1) / 2 for side in (VIEW_WIDTH, VIEW_HEIGHT))
        return x, y[:, None]


def augment(crops: Tensor, plain: Tensor, settings: AugmentSettings) -> Tensor:
    """crops: (windows, frames, height, width) from 0 to 255. Gives the network's views of them."""
    chance = _Chance(plain, settings.plain_strength)
    for change in (_reshaped, _retoned, _restyled, _refilmed):
        crops = change(crops, chance, settings)
    return crops


def _reshaped(crops: Tensor, chance: _Chance, settings: AugmentSettings) -> Tensor:
    windows, frames, height, width = crops.shape
    x, y = chance.places()
    x = x * torch.where(chance.uniform() < 0.5, -1, 1)
    zoom, squash, turn = map(chance.normal, (settings.zoom, settings.squash, settings.turn))
    x, y = (zoom + squash).exp() * x - turn * y, (zoom - squash).exp() * y + turn * x
    x, y = (axis + chance.normal(settings.shift) + chance.field(settings.warp, 4) for axis in (x, y))
    mouth = (-((x / MOUTH_WIDTH) ** 2 + (y / MOUTH_HEIGHT) ** 2) / 2).exp()
    x, y = (axis * (mouth * chance.normal(settings.mouth_size)).exp() for axis in (x, y))
    y = y + mouth * chance.normal(settings.smile) * (2 * x / MOUTH_WIDTH) ** 2
    place = torch.stack([x * 2 / width, y * 2 / height], dim=-1)
    # The tracker follows the head in straight lines, so the crop wanders a little.
    drift = functional.interpolate(
        chance.normal(settings.drift * 2 / width, 1, 6, 2), (frames, 2), mode="bilinear", align_corners=True
    )
    drift += chance.sometimes(settings.shaken_share) * chance.normal(settings.shake * 2 / width, 1, frames, 2)
    # A row at a time, since PyTorch is slow to broadcast over pairs.
    grid = (place.flatten(3) + drift.reshape(windows, frames, 1, 2).tile(VIEW_WIDTH)).reshape(-1, *place.shape[2:])
    views = functional.grid_sample(
        crops.reshape(-1, 1, height, width), grid, padding_mode="border", align_corners=False
    )
    return views.reshape(windows, frames, VIEW_HEIGHT, VIEW_WIDTH)


def _retoned(views: Tensor, chance: _Chance, settings: AugmentSettings) -> Tensor:
    """Another exposure, with the teeth and the dark of the mouth each standing out more or less."""
    views = views.clamp_min_(1).div_(255).log_().mul_(chance.normal(settings.gamma).exp()).exp_().mul_(255)
    contrast, level = torch.std_mean(views[:, ::4, 8:-8:2, 12:-12:2], (1, 2, 3), keepdim=True)
    for side in (1, -1):
        beyond = views - (level + side * contrast * (0.3 + 1.2 * chance.uniform()))
        beyond = beyond.clamp_min_(0) if side > 0 else beyond.clamp_max_(0)
        views.addcmul_(beyond, chance.normal(settings.tone).exp() - 1)
    return views


def _restyled(views: Tensor, chance: _Chance, settings: AugmentSettings) -> Tensor:
    """Change the face at rest and its movement apart."""
    resting = views.mean(1, keepdim=True)
    level = resting.mean((2, 3), keepdim=True)
    motion = views.sub_(resting)
    other = (resting / level).roll(1, 0) * level
    appearance = torch.lerp(resting, other, chance.sometimes(settings.other_face_share) * chance.uniform() * 0.8)
    # Some people keep their teeth bared or their lips pursed throughout.
    appearance += chance.normal(settings.held_pose) * motion[:, motion.shape[1] // 2, None]
    appearance += level * chance.field(settings.blemishes, 12)
    motion[:, 1:-1].addcmul_(motion.diff(2, dim=1), chance.normal(settings.sluggishness))
    x, y = chance.places()
    hidden = chance.sometimes(settings.hidden_share)
    for axis, side in ((x, VIEW_WIDTH), (y, VIEW_HEIGHT)):
        hidden = hidden * ((axis - 0.8 * side * (chance.uniform() - 0.5)).abs() < 4 + 6 * chance.uniform())
    gain = (chance.normal(settings.motion_gain) + chance.field(settings.uneven_motion, 5)).exp() * (1 - hidden)
    return motion.mul_(gain).add_(appearance).mul_(chance.field(settings.shading, 3).exp())


def _refilmed(views: Tensor, chance: _Chance, settings: AugmentSettings) -> Tensor:
    """A random filter changes how edges look, and so leaves the network only their shapes to go by."""
    kernels = chance.normal(settings.filter, 1, 3, 3)
    kernels -= kernels.mean((2, 3), keepdim=True)
    kernels[..., 1, 1] += 1
    filtered, blurred = (chance.sometimes(share).flatten().nonzero()[:, 0] for share in (0.6, settings.blur_share))
    for window in filtered.tolist():
        padded = functional.pad(views[window, None], (1, 1, 1, 1), "replicate")
        kernel = kernels[window].expand(views.shape[1], 1, 3, 3)
        views[window] = functional.conv2d(padded, kernel, groups=len(kernel))[0]
    for window in blurred.tolist():
        small = functional.interpolate(
            views[window, None], scale_factor=0.35 + 0.4 * float(torch.rand(())), mode="bilinear"
        )
        views[window] = functional.interpolate(small, (VIEW_HEIGHT, VIEW_WIDTH), mode="bilinear")[0]
    return views.addcmul_(chance.normal(settings.noise), torch.randn(views.shape[1:], device=views.device))


def blend(views: Tensor, plain: Tensor, settings: AugmentSettings) -> tuple[Tensor, Tensor]:
    """Lay a faint copy of the window before over some windows (mixup). Also gives each copy's weight."""
    chosen = (torch.rand(len(views), device=views.device) < settings.blended_share) & ~plain
    weights = chosen * torch.rand(len(views), device=views.device) / 2
    return torch.lerp(views, views.roll(1, 0), weights.reshape(-1, 1, 1, 1)), weights
