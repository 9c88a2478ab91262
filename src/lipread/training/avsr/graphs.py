"""The network as the four graphs that the engine runs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lipread.engines.avsr.inputs import SIDE, STACKED_FRAMES
from lipread.engines.avsr.settings import LanguageModelShape, no_adapter
from lipread.training.avsr.decoder import Decoder, LanguageModel
from lipread.training.avsr.frontend import Frontend
from lipread.training.avsr.layers import KeysValues
from lipread.training.avsr.network import Recogniser
from lipread.training.avsr.winograd import WinogradFrontend
from lipread.training.onnx_export import exported


class _Encode(nn.Module):
    def __init__(self, recogniser: Recogniser) -> None:
        super().__init__()
        self.recogniser = recogniser

    def forward(self, features: Tensor, down: Tensor, up: Tensor) -> tuple[Tensor, ...]:
        encoded = self.recogniser.encoder(features[None], down, up)
        memory = self.recogniser.decoder.memory(encoded)
        return encoded[0], self.recogniser.ctc_log_probs(encoded)[0], *_flat(memory)


class _Step(nn.Module):
    """One token for each hypothesis, which continues row `parents` of the past keys and values."""

    def __init__(self, scorer: Decoder | LanguageModel, blocks: int) -> None:
        super().__init__()
        self.scorer, self.blocks = scorer, blocks

    def forward(self, tokens: Tensor, parents: Tensor, *caches: Tensor) -> tuple[Tensor, ...]:
        past = _paired([cache.index_select(0, parents) for cache in caches[: 2 * self.blocks]])
        memory = _paired(caches[2 * self.blocks :])
        scores, seen = self.scorer(tokens[:, None], memory, past) if memory else self.scorer(tokens[:, None], past)
        return scores[:, 0], *_flat(seen)


def frontend_graph(frontend: Frontend) -> bytes:
    inputs = {"stacks": (torch.zeros(2, STACKED_FRAMES, SIDE, SIDE), [0])}
    return exported(WinogradFrontend(frontend), inputs, ["features"])


def encoder_graph(recogniser: Recogniser) -> bytes:
    shape = recogniser.shape
    down, up = map(torch.from_numpy, no_adapter(shape))
    inputs = {"features": (torch.zeros(5, shape.channels[-1]), [0]), "down": (down, [2]), "up": (up, [1])}
    return exported(_Encode(recogniser), inputs, ["embedding", "log_probs", *_names("memory", shape.decoder_blocks)])


def decoder_graph(recogniser: Recogniser) -> bytes:
    shape = recogniser.shape
    return _step_graph(recogniser.decoder, shape.decoder_blocks, shape.heads, shape.width)


def language_model_graph(model: LanguageModel, shape: LanguageModelShape) -> bytes:
    return _step_graph(model, shape.blocks, shape.heads, shape.width)


def _step_graph(scorer: Decoder | LanguageModel, blocks: int, heads: int, width: int) -> bytes:
    inputs = {name: (torch.zeros(3, dtype=torch.long), [0]) for name in ("tokens", "parents")}
    inputs |= {name: (torch.zeros(2, heads, 4, width // heads), [0, 2]) for name in _names("past", blocks)}
    if isinstance(scorer, Decoder):
        inputs |= {name: (torch.zeros(1, heads, 5, width // heads), [2]) for name in _names("memory", blocks)}
    return exported(_Step(scorer, blocks), inputs, ["log_probs", *_names("seen", blocks)])


def _names(kind: str, blocks: int) -> list[str]:
    return [f"{kind}_{part}{block}" for block in range(blocks) for part in ("keys", "values")]


def _flat(pairs: Sequence[KeysValues]) -> list[Tensor]:
    return [tensor for pair in pairs for tensor in pair]


def _paired(tensors: Sequence[Tensor]) -> list[KeysValues]:
    return list(zip(tensors[::2], tensors[1::2], strict=True))
