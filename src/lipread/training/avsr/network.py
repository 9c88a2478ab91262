"""The Auto-AVSR network after its front end, and how wrong it is about some sentences."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.engines.avsr.settings import Shape
from lipread.training.avsr.decoder import Decoder
from lipread.training.avsr.encoder import Encoder
from lipread.training.avsr.layers import causal_mask

CTC_SHARE, SMOOTHING = 0.3, 0.1
IGNORED = -1


class Recogniser(nn.Module):
    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.encoder, self.decoder = Encoder(shape, dropout), Decoder(shape)
        self.ctc = nn.ModuleDict({"ctc_lo": nn.Linear(shape.width, shape.tokens)})

    def ctc_log_probs(self, encoded: Tensor) -> Tensor:
        scores: Tensor = self.ctc["ctc_lo"](encoded)
        return scores.float().log_softmax(-1)

    def loss(self, encoded: Tensor, sentences: Sequence[Sequence[int]]) -> Tensor:
        """CTC and attention together, for each token. encoded: (sentences, frames, width), none of it padding."""
        end, lengths = self.shape.tokens - 1, [len(sentence) for sentence in sentences]
        rows = [torch.tensor([end, *sentence, end], device=encoded.device) for sentence in sentences]
        tokens = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=IGNORED)
        mask = causal_mask(max(lengths) + 1, encoded.device)
        predicted = self.decoder(tokens[:, :-1].clamp_min(0), mask, self.decoder.memory(encoded))[0]
        attention = functional.cross_entropy(
            predicted.flatten(0, 1), tokens[:, 1:].flatten(), ignore_index=IGNORED, label_smoothing=SMOOTHING
        )
        # On the CPU, since Apple's GPU has no CTC loss.
        ctc = functional.ctc_loss(
            self.ctc_log_probs(encoded).transpose(0, 1).cpu(),
            tokens[:, 1:].clamp_min(0).cpu(),
            torch.full((len(rows),), encoded.shape[1]),
            torch.tensor(lengths),
            reduction="sum",
            zero_infinity=True,
        )
        return torch.lerp(attention, ctc.to(encoded.device) / (sum(lengths) + len(rows)), CTC_SHARE)


def take_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Fill a module made on the "meta" device. Published convolutions differ from ours by axes of length one."""
    own = module.state_dict()
    module.load_state_dict(
        {name: weights[name].reshape(like.shape).to(like.dtype) for name, like in own.items()}, assign=True
    )
    module.eval().requires_grad_(False)
