"""The errors that users see. Each message names its cause and, where there is one, the fix."""

import math
from importlib.util import find_spec
from numbers import Real


class LipreadError(Exception):
    """Anything that the user can put right."""


class VideoError(LipreadError):
    """A video cannot be opened or used."""


class NoFaceError(VideoError):
    """A video shows no face."""


class TextError(LipreadError):
    """A script, alignment, sentence list or grammar cannot be used."""


class ModelError(LipreadError):
    """A model file is missing, damaged, foreign or too new."""


class MissingExtraError(LipreadError):
    """The operation needs packages that the base install leaves out."""


EXTRAS = {
    "plot": ("matplotlib",),
    "train": ("matplotlib", "torch", "onnx"),
    "papers": ("matplotlib", "torch", "onnx", "sklearn", "h5py", "huggingface_hub", "safetensors"),
    "talk": ("pynput", "sounddevice"),
    "transcribe": ("onnx_asr", "huggingface_hub"),
}


def require_extra(extra: str) -> None:
    if any(find_spec(module) is None for module in EXTRAS[extra]):
        raise MissingExtraError(
            f'this needs the "{extra}" extra: run  pip install ".[{extra}]"  in your clone of lipread'
        )


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise LipreadError(f"{name} must be a number above 0, not {value!r}")
