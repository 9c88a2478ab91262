"""The chance that a word is right. `benchmarks/calibrate.py` fits the weights on validation data."""

from dataclasses import dataclass

import numpy as np

from lipread.arrays import Floats
from lipread.decoding.search import PathWord

MAX_MARGIN = 100


@dataclass(frozen=True)
class Calibration:
    weights: tuple[float, ...]
    min_sentence: float = 0.55
    """A sentence whose words average less is declined."""
    whole_sentence: float = 0.85
    """One that averages this much is stated whole."""
    min_word: float = 0.85
    """In between, words below this are left out."""

    def confidences(self, sentence: list[PathWord]) -> Floats:
        return logistic(word_evidence(sentence) @ self.weights)


GRAMMAR = Calibration((-0.54, 1.41, 0.02, -0.11, 0.44, -3.78, -0.94))
ENGLISH = Calibration((2.93, 0.21, -2.3, -0.62, 0.11, -1.01, -1.87), min_sentence=0.5, whole_sentence=0.6, min_word=0.4)


def word_evidence(sentence: list[PathWord]) -> Floats:
    """(words, 7): a constant; each word's margin, misfit and doubt; and the sentence's means of those."""
    margins, misfits, doubts = np.array([(w.margin, w.misfit, w.doubt) for w in sentence]).clip(0, MAX_MARGIN).T
    lengths = [word.edges[-1] - word.edges[0] for word in sentence]
    misfit = (misfits @ lengths + max(sum(word.stray for word in sentence), 0)) / sum(lengths)
    means = np.log1p(margins).mean(), np.sqrt(misfit), np.average(doubts, weights=lengths)
    return np.column_stack(np.broadcast_arrays(1, np.log1p(margins), np.sqrt(misfits), doubts, *means))


def logistic(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
