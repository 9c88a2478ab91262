"""Making a few faces look like many: other shapes, skins, lights and cameras."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from lipread.training.network import VIEW_HEIGHT, VIEW_WIDTH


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
    drift: float = 0.5
    gamma: float = 0.3
    shading: float = 0.12
    motion_gain: float = 0.2
    other_face_share: float = 0.5
    blur_share: float = 0.3
    noise: float = 1.5


def augment(crops: Tensor, plain: Tensor, settings: AugmentSettings) -> Tensor:
    """crops: (windows, frames, height, width) from 0 to 255. Gives the network's views of them."""
    windows, frames, height, width = crops.shape
    device = crops.device
    plain = plain.reshape(windows, 1, 1, 1)
    strength = (0.5 + 0.75 * torch.rand(windows, 1, 1, 1, device=device)) * torch.where(
        plain, settings.plain_strength, 1
    )

    def normal(deviation: float, *shape: int) -> Tensor:
        return deviation * strength * torch.randn(windows, *(shape or (1, 1, 1)), device=device)

    def smooth(deviation: float, planes: int, cells: int) -> Tensor:
        field = normal(deviation, planes, cells, cells + 1)
        return functional.interpolate(field, (VIEW_HEIGHT, VIEW_WIDTH), mode="bicubic", align_corners=True)

    def sometimes(share: float) -> Tensor:
        return ((torch.rand_like(strength) < share) & ~plain).float()

    x = (torch.arange(VIEW_WIDTH, device=device) - (VIEW_WIDTH - 1) / 2) * (2 * torch.randint_like(strength, 2) - 1)
    y = torch.arange(VIEW_HEIGHT, device=device)[:, None] - (VIEW_HEIGHT - 1) / 2
    zoom, squash, turn = normal(settings.zoom), normal(settings.squash), normal(settings.turn)
    x, y = (zoom + squash).exp() * x - turn * y, (zoom - squash).exp() * y + turn * x
    x, y = (axis + normal(settings.shift) + smooth(settings.warp, 1, 4) for axis in (x, y))
    place = torch.stack([x * 2 / width, y * 2 / height], dim=-1)
    # The tracker follows the head in straight lines, so the crop wanders a little.
    drift = functional.interpolate(
        normal(settings.drift * 2 / width, 1, 6, 2), (frames, 2), mode="bilinear", align_corners=True
    )
    grid = (place + drift.reshape(windows, frames, 1, 1, 2)).flatten(0, 1)
    views = functional.grid_sample(
        crops.reshape(-1, 1, height, width), grid, padding_mode="border", align_corners=False
    )
    views = views.reshape(windows, frames, VIEW_HEIGHT, VIEW_WIDTH)

    views = 255 * (views.clamp_min(1) / 255).log().mul(normal(settings.gamma).exp()).exp()
    resting = views.mean(1, keepdim=True)
    # One face's movement on another's resting looks.
    other = resting.roll(1, 0) * resting.mean((2, 3), keepdim=True) / resting.roll(1, 0).mean((2, 3), keepdim=True)
    looks = torch.lerp(resting, other, sometimes(settings.other_face_share) * torch.rand_like(strength) * 0.8)
    views = (
        torch.addcmul(looks, views - resting, normal(settings.motion_gain).exp()) * smooth(settings.shading, 1, 3).exp()
    )
    for window in sometimes(settings.blur_share).flatten().nonzero().flatten().tolist():
        small = functional.interpolate(
            views[window, None], scale_factor=0.35 + 0.4 * float(torch.rand(())), mode="bilinear"
        )
        views[window] = functional.interpolate(small, (VIEW_HEIGHT, VIEW_WIDTH), mode="bilinear")[0]
    return views + normal(settings.noise) * torch.randn(frames, VIEW_HEIGHT, VIEW_WIDTH, device=device)


def blend(views: Tensor, plain: Tensor, settings: AugmentSettings) -> tuple[Tensor, Tensor]:
    """Lay a faint copy of the window before over some windows (mixup). Also gives each copy's weight."""
    chosen = (torch.rand(len(views), device=views.device) < settings.blended_share) & ~plain
    weights = chosen * torch.rand(len(views), device=views.device) / 2
    return torch.lerp(views, views.roll(1, 0), weights.reshape(-1, 1, 1, 1)), weights
