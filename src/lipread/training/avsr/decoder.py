"""Auto-AVSR's attention decoder and language model. Weights keep their published names.

Each takes whole sequences, to train, or one new token for each hypothesis and the `past` ones, to search. Its `mask` is
(tokens, past and new tokens): zero at each token's own sequence so far, and minus infinity elsewhere.
"""

import math
from collections.abc import Sequence

from torch import Tensor, nn

from lipread.engines.avsr.settings import LanguageModelShape, Shape
from lipread.training.avsr.layers import Attention, FeedForward, KeysValues, layer_norm, sinusoids

Scored = tuple[Tensor, list[KeysValues]]
"""Log probabilities of the next token, (positions, tokens), and each block's keys and values so far."""


class DecoderBlock(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.self_attn, self.src_attn = Attention(shape.width, shape.heads), Attention(shape.width, shape.heads)
        self.feed_forward = FeedForward(shape.width, shape.decoder_hidden)
        self.norm1, self.norm2, self.norm3 = (layer_norm(shape.width) for _ in range(3))

    def forward(
        self, states: Tensor, mask: Tensor, memory: KeysValues, past: KeysValues | None
    ) -> tuple[Tensor, KeysValues]:
        change, seen = self.self_attn.causal(self.norm1(states), past, mask)
        states = states + change
        states = states + self.src_attn(self.norm2(states), memory)
        return states + self.feed_forward(self.norm3(states)), seen


class Decoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width = shape.width
        self.embed = nn.Sequential(nn.Embedding(shape.tokens, shape.width))
        self.blocks = [DecoderBlock(shape) for _ in range(shape.decoder_blocks)]
        self.decoders = nn.ModuleList(self.blocks)
        self.after_norm, self.output_layer = layer_norm(shape.width), nn.Linear(shape.width, shape.tokens)

    def memory(self, encoded: Tensor) -> list[KeysValues]:
        return [block.src_attn.keys_values(encoded) for block in self.blocks]

    def forward(
        self, tokens: Tensor, mask: Tensor, memory: Sequence[KeysValues], past: Sequence[KeysValues] = ()
    ) -> Scored:
        positions = (mask == 0).sum(-1) - 1
        states, seen = math.sqrt(self.width) * self.embed(tokens) + sinusoids(positions, self.width), []
        for number, block in enumerate(self.blocks):
            states, own = block(states, mask, memory[number], past[number] if past else None)
            seen.append(own)
        return self.output_layer(self.after_norm(states)).float().log_softmax(-1), seen


class LanguageBlock(nn.Module):
    def __init__(self, shape: LanguageModelShape) -> None:
        super().__init__()
        self.self_attn, self.feed_forward = Attention(shape.width, shape.heads), FeedForward(shape.width, shape.hidden)
        self.norm_mha, self.norm_ff = layer_norm(shape.width), layer_norm(shape.width)

    def forward(self, states: Tensor, mask: Tensor, past: KeysValues | None) -> tuple[Tensor, KeysValues]:
        change, seen = self.self_attn.causal(self.norm_mha(states), past, mask)
        states = states + change
        return states + self.feed_forward(self.norm_ff(states)), seen


class LanguageEncoder(nn.Module):
    def __init__(self, shape: LanguageModelShape) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(shape.embedding, shape.width), nn.LayerNorm(shape.width), nn.ReLU())
        self.encoders = nn.ModuleList(LanguageBlock(shape) for _ in range(shape.blocks))
        self.after_norm = layer_norm(shape.width)


class LanguageModel(nn.Module):
    """A transformer with no positions."""

    def __init__(self, shape: LanguageModelShape) -> None:
        super().__init__()
        self.embed, self.encoder = nn.Embedding(shape.tokens, shape.embedding), LanguageEncoder(shape)
        self.decoder = nn.Linear(shape.width, shape.tokens)

    def forward(self, tokens: Tensor, mask: Tensor, past: Sequence[KeysValues] = ()) -> Scored:
        states, seen = self.encoder.embed(self.embed(tokens)), []
        for number, block in enumerate(self.encoder.encoders):
            states, own = block(states, mask, past[number] if past else None)
            seen.append(own)
        return self.decoder(self.encoder.after_norm(states)).float().log_softmax(-1), seen
