"""VGG-16's convolutions, with VGG-Face or ImageNet weights, as a feature extractor."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from lipread.arrays import Floats
from lipread.errors import ModelError
from lipread.hub import silence_hub
from lipread.training.devices import best_device, has_bfloat16
from lipread.training.weights_file import read_weights

BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))
CHANNELS = {f"conv{b}_{i}": width for b, (width, depth) in enumerate(BLOCKS, 1) for i in range(1, depth + 1)}
POOLED = {f"conv{b}_{depth}" for b, (_, depth) in enumerate(BLOCKS, 1)}
LAYERS = tuple(CHANNELS)
FACE_MEAN_RGB = (129.186, 104.762, 93.594)
IMAGENET_MEAN, IMAGENET_DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
BATCH = 4


class Vgg(nn.Module):
    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        widths = [3, *CHANNELS.values()]
        self.convolutions = nn.ModuleDict(
            {name: nn.Conv2d(widths[i], widths[i + 1], 3, padding=1) for i, name in enumerate(LAYERS)}
        )
        self.mean = torch.tensor(FACE_MEAN_RGB if weights else IMAGENET_MEAN)
        self.deviation = torch.tensor((1.0, 1.0, 1.0) if weights else IMAGENET_DEVIATION)
        try:
            self.convolutions.load_state_dict(_face_weights(weights) if weights else _imagenet_weights())
        except Exception as error:
            source = weights or "ImageNet VGG-16"
            raise ModelError(f"{source}: cannot load VGG layers conv1_1 to conv5_3 ({error})") from error
        self.device = best_device()
        self.dtype = torch.bfloat16 if has_bfloat16(self.device) else torch.float32
        self.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def forward(self, images: Sequence[Image.Image]) -> dict[str, Tensor]:
        """Each layer's maps, (images, channels, height, width), after its ReLU and any pooling."""
        pixels = (torch.from_numpy(np.stack([np.asarray(image) for image in images])) - self.mean) / self.deviation
        maps, results = pixels.permute(0, 3, 1, 2).to(self.device, self.dtype), {}
        for name, convolution in self.convolutions.items():
            maps = convolution(maps).relu_()
            results[name] = maps = nn.functional.max_pool2d(maps, 2) if name in POOLED else maps
        return results

    def features(self, images: Sequence[Image.Image]) -> dict[str, Floats]:
        """Each layer's maps averaged over the picture: (images, channels)."""
        batches = [
            {name: maps.mean((2, 3), dtype=torch.float32).cpu().numpy() for name, maps in self(batch).items()}
            for batch in (images[i : i + BATCH] for i in range(0, len(images), BATCH))
        ]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in LAYERS}


def weights_name(weights: Path | None) -> str:
    return f"VGG-Face ({weights.name})" if weights else "ImageNet VGG-16 (timm/vgg16.tv_in1k)"


def _imagenet_weights() -> dict[str, Tensor]:
    silence_hub()
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"), "pt") as file:
        names = list(file.keys())
        numbers = sorted({int(name.split(".")[1]) for name in names if name.startswith("features.")})
        return {
            f"{layer}.{part}": file.get_tensor(f"features.{number}.{part}")
            for layer, number in zip(LAYERS, numbers, strict=True)
            for part in ("weight", "bias")
        }


def _face_weights(path: Path) -> dict[str, Tensor]:
    if path.suffix.lower() != ".h5":
        saved = read_weights(path)
        return {f"{layer}.{part}": saved[f"{layer}.{part}"] for layer in LAYERS for part in ("weight", "bias")}
    import h5py

    weights = {}

    def collect(name: str, item: object) -> None:
        layer = next((part for part in name.split("/") if part in CHANNELS), None)
        if layer and isinstance(item, h5py.Dataset):
            values = torch.from_numpy(item[()])
            if values.ndim == 1:
                weights[f"{layer}.bias"] = values
            else:
                weights[f"{layer}.weight"] = values.permute(3, 2, 0, 1)

    with h5py.File(path) as file:
        file.visititems(collect)
    # Keras's copy expects BGR pictures.
    weights["conv1_1.weight"] = weights["conv1_1.weight"].flip(1)
    return weights
