"""How well a network does on the sentences that were kept back."""

from dataclasses import replace

import numpy as np
import torch

from lipread.corpus.examples import Example
from lipread.corpus.metrics import Pair, Rate, word_error
from lipread.corpus.targets import phoneme_targets
from lipread.model.file import Model
from lipread.parallel import in_threads
from lipread.reader import Reader
from lipread.training.losses import phoneme_loss
from lipread.training.network import LipNetwork
from lipread.training.timing import phoneme_steps

LOSS_SAMPLE = 40


def validation_figures(network: LipNetwork, examples: list[Example]) -> dict[str, float]:
    def loss(example: Example) -> float:
        targets = torch.from_numpy(phoneme_targets(example.words, example.start, example.frames)).long()
        return phoneme_loss(torch.from_numpy(phoneme_steps(network, example))[None], targets[None]).item()

    return {"validation_loss": float(np.mean(list(map(loss, examples[:LOSS_SAMPLE]))))} if examples else {}


def guessed_word_error(model: Model, examples: list[Example]) -> Rate | None:
    reader = Reader(replace(model, takes=()), guess=True)

    def said_and_read(example: Example) -> Pair:
        return example.text, " ".join(segment.text for segment in reader.read_crops(example.crops()) if segment.text)

    return word_error(list(in_threads(said_and_read, examples))) if examples else None
