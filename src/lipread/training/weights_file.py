"""The named tensors in someone else's PyTorch file. No code from the file is run."""

import pickle
import warnings
from collections import OrderedDict
from io import BufferedReader
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lipread.errors import ModelError

Weights = dict[str, Tensor]
STORAGES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
}


def read_weights(path: Path) -> Weights:
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            is_pickle = file.peek(1).startswith(pickle.PROTO)
            weights = _before_zip(file) if is_pickle else torch.load(path, "cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: damaged, or holds more than tensors; lipread runs no code from a file") from error
    except (PermissionError, MemoryError):
        raise
    except Exception as error:
        raise ModelError(f"{path}: not a PyTorch checkpoint, or a damaged one") from error
    if not isinstance(weights, dict) or not all(isinstance(n, str) and torch.is_tensor(t) for n, t in weights.items()):
        raise ModelError(f"{path}: not a flat dictionary of tensors, as published checkpoints are")
    return dict(weights)


def _before_zip(file: BufferedReader) -> object:
    """The format before PyTorch 1.6, which PyTorch itself now opens only by trusting the file.

    Five pickles (a magic number, a version, system details, the content, its storages' keys), then those storages.
    """
    storages: dict[str, Tensor] = {}
    *_, content, keys = (_TensorUnpickler(file, storages).load() for _ in range(5))
    if sorted(keys) != sorted(storages):
        raise ValueError("storages are missing")
    for key in keys:
        count, target = int.from_bytes(file.read(8), "little"), storages[key].view(torch.uint8).numpy()
        if count != len(storages[key]) or file.readinto(target) != len(target):
            raise ValueError("a storage is cut off")
    return content


class _TensorUnpickler(pickle.Unpickler):
    """Makes dictionaries, and views of storages that are filled afterwards."""

    def __init__(self, file: BufferedReader, storages: dict[str, Tensor]) -> None:
        super().__init__(file)
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda storage, offset, size, stride, *_: torch.as_strided(storage, size, stride, offset)
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch" | "torch.cuda", _ if name in STORAGES:
                return STORAGES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed")

    def persistent_load(self, saved: Any) -> Tensor:
        _, dtype, key, _, count, view = saved
        storage = self._storages.setdefault(key, torch.empty(count, dtype=dtype))
        return storage[view[1] : view[1] + view[2]] if view else storage
