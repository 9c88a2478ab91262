"""The first paper's word classifier, and one training run of it."""

import time
import zlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from lipread.arrays import Floats, Ints
from lipread.papers.study import remembered
from lipread.training.devices import best_device

UNITS, BATCH = 128, 32


class WordLstm(nn.Module):
    """Initialised as Keras does it, and like Keras with one bias for each gate."""

    def __init__(self, features: int, words: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, UNITS, num_layers=2, batch_first=True)
        self.dense = nn.Linear(UNITS, words)
        for name, weight in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(weight)
                weight.requires_grad = "bias_hh" not in name
                if "bias_ih" in name:
                    nn.init.ones_(weight[UNITS : 2 * UNITS])
            else:
                (nn.init.orthogonal_ if "weight_hh" in name else nn.init.xavier_uniform_)(weight)

    def forward(self, blocks: Tensor) -> Tensor:
        """blocks: (batch, frames, features)"""
        return torch.tanh(self.dense(self.lstm(blocks)[0][:, -1]))


@dataclass(frozen=True)
class Split:
    training: Ints
    validation: Ints
    test: Ints


@dataclass(frozen=True)
class Run:
    """Accuracy after each epoch."""

    validation: list[float]
    test: list[float]
    seconds_per_epoch: float

    def best(self, honest: bool) -> tuple[float, int]:
        """Test accuracy and its epoch, chosen on validation words or, as the paper does, on the test words."""
        epoch = int(np.argmax(self.validation if honest else self.test))
        return self.test[epoch], epoch + 1


def fit(blocks: Floats, labels: Ints, split: Split, epochs: int) -> Run:
    def run() -> tuple[list[float], list[float], float]:
        torch.manual_seed(0)
        device = best_device()
        x, y = torch.from_numpy(blocks).to(device), torch.from_numpy(labels).long().to(device)
        model = WordLstm(blocks.shape[2], int(labels.max()) + 1).to(device)
        optimiser = torch.optim.Adam([weight for weight in model.parameters() if weight.requires_grad], fused=True)
        training, targets = torch.from_numpy(split.training), nn.functional.one_hot(y).float()
        curves: tuple[list[float], list[float]] = ([], [])
        began = time.process_time()
        for _ in range(epochs):
            for batch in torch.split(training[torch.randperm(len(training))], BATCH):
                optimiser.zero_grad()
                torch.autograd.backward(nn.functional.mse_loss(model(x[batch]), targets[batch]))
                optimiser.step()
            with torch.no_grad():
                for curve, part in zip(curves, (split.validation, split.test), strict=True):
                    curve.append((model(x[part]).argmax(1) == y[part]).float().mean().item())
        return *curves, (time.process_time() - began) / epochs

    key = [zlib.crc32(np.ascontiguousarray(part).data) for part in (blocks, labels, split.training, split.test)]
    return Run(*remembered(run, "lstm", key, epochs))
