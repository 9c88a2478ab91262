"""The chance that a word is right. `benchmarks/calibrate.py` fits the weights on validation data."""

import numpy as np

from lipread.arrays import Floats
from lipread.decoding.search import PathWord

WORD_WEIGHTS = np.array([0.0, 1.0, -0.3, -1.0, 0.0])
MAX_MARGIN = 100
MIN_SENTENCE_CONFIDENCE = 0.7


def word_evidence(sentence: list[PathWord]) -> Floats:
    """(words, weights): a constant, the word's margin and misfit, and the sentence's misfit and mean margin."""
    margins = np.log1p(np.clip([word.margin for word in sentence], 0, MAX_MARGIN))
    misfits = np.array([word.misfit for word in sentence])
    overall = np.average(misfits, weights=[word.edges[-1] - word.edges[0] for word in sentence])
    return np.column_stack(
        np.broadcast_arrays(1, margins, np.sqrt(misfits.clip(0)), np.sqrt(max(overall, 0)), margins.mean())
    )


def word_confidences(sentence: list[PathWord]) -> Floats:
    return logistic(word_evidence(sentence) @ WORD_WEIGHTS)


def logistic(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
