"""The network as the graphs that the engine runs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lipread.engines.avsr.inputs import SIDE, STACKED_FRAMES
from lipread.engines.avsr.settings import LanguageModelShape, no_adapter
from lipread.training.avsr.decoder import Decoder, LanguageModel
from lipread.training.avsr.encoder import Encoder
from lipread.training.avsr.frontend import Frontend
from lipread.training.avsr.layers import KeysValues
from lipread.training.avsr.network import Recogniser
from lipread.training.avsr.winograd import WinogradFrontend
from lipread.training.onnx_export import exported


class _Encode(nn.Module):
    def __init__(self, recogniser: Recogniser) -> None:
        super().__init__()
        self.recogniser = recogniser

    def forward(self, features: Tensor, down: Tensor, up: Tensor, *places: Tensor) -> tuple[Tensor, ...]:
        encoded = self.recogniser.encoder(features, down, up, places)
        return encoded, self.recogniser.ctc_log_probs(encoded), *_flat(self.recogniser.decoder.memory(encoded))


class _Places(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, distances: Tensor) -> list[Tensor]:
        return self.encoder.places(distances)


class _Step(nn.Module):
    """One token for each hypothesis. Of the past tokens, only those `kept` are still in any."""

    def __init__(self, scorer: Decoder | LanguageModel, blocks: int) -> None:
        super().__init__()
        self.scorer, self.blocks = scorer, blocks

    def forward(self, tokens: Tensor, mask: Tensor, kept: Tensor, *caches: Tensor) -> tuple[Tensor, ...]:
        past = _paired([cache.index_select(1, kept) for cache in caches[: 2 * self.blocks]])
        memory = _paired(caches[2 * self.blocks :])
        scores, seen = self.scorer(tokens, mask, memory, past) if memory else self.scorer(tokens, mask, past)
        return scores, *_flat(seen)


def frontend_graph(frontend: Frontend) -> bytes:
    inputs = {"stacks": (torch.zeros(2, STACKED_FRAMES, SIDE, SIDE), [0])}
    return exported(WinogradFrontend(frontend), inputs, ["features"])


def encoder_graph(recogniser: Recogniser) -> bytes:
    shape = recogniser.shape
    down, up = map(torch.from_numpy, no_adapter(shape))
    inputs = {"features": (torch.zeros(5, shape.channels[-1]), [0]), "down": (down, [2]), "up": (up, [1])}
    places = torch.zeros(shape.heads, shape.width // shape.heads, len(shape.distances(5)))
    inputs |= {name: (places.clone(), [2]) for name in _place_names(shape.blocks)}
    return exported(_Encode(recogniser), inputs, ["embedding", "log_probs", *_names("memory", shape.decoder_blocks)])


def places_graph(encoder: Encoder) -> bytes:
    return exported(_Places(encoder), {"distances": (torch.arange(3), [0])}, _place_names(encoder.shape.blocks))


def decoder_graph(recogniser: Recogniser) -> bytes:
    shape = recogniser.shape
    return _step_graph(recogniser.decoder, shape.decoder_blocks, shape.heads, shape.width)


def language_model_graph(model: LanguageModel, shape: LanguageModelShape) -> bytes:
    return _step_graph(model, shape.blocks, shape.heads, shape.width)


def _step_graph(scorer: Decoder | LanguageModel, blocks: int, heads: int, width: int) -> bytes:
    inputs = {"tokens": (torch.arange(3), [0]), "mask": (torch.zeros(3, 5), [0, 1]), "kept": (torch.arange(2), [0])}
    inputs |= {name: (torch.zeros(heads, 4, width // heads), [1]) for name in _names("past", blocks)}
    if isinstance(scorer, Decoder):
        inputs |= {name: (torch.zeros(heads, 5, width // heads), [1]) for name in _names("memory", blocks)}
    return exported(_Step(scorer, blocks), inputs, ["log_probs", *_names("seen", blocks)])


def _names(kind: str, blocks: int) -> list[str]:
    return [f"{kind}_{part}{block}" for block in range(blocks) for part in ("keys", "values")]


def _place_names(blocks: int) -> list[str]:
    return [f"places{block}" for block in range(blocks)]


def _flat(pairs: Sequence[KeysValues]) -> list[Tensor]:
    return [tensor for pair in pairs for tensor in pair]


def _paired(tensors: Sequence[Tensor]) -> list[KeysValues]:
    return list(zip(tensors[::2], tensors[1::2], strict=True))
