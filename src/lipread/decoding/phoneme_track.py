"""The phonemes that the network saw, with no grammar."""

import numpy as np

from lipread.arrays import Floats, runs
from lipread.language.phonemes import PHONEMES, SILENCE_ID
from lipread.model.outputs import STEPS_PER_S
from lipread.transcript import Candidate, Phoneme

ALTERNATIVES = 5


def phonemes_seen(steps: Floats, first_step: int) -> tuple[Phoneme, ...]:
    """steps: (steps, 3, classes) log probabilities. Each run of one likeliest phoneme becomes one entry."""
    probabilities = np.exp(steps[:, 0])
    best = probabilities.argmax(axis=1)
    phonemes = []
    for start, stop in runs(best):
        if best[start] != SILENCE_ID:
            mean = probabilities[start:stop].mean(axis=0)
            likeliest = tuple(Candidate(PHONEMES[i], float(mean[i])) for i in np.argsort(-mean)[:ALTERNATIVES])
            times = ((first_step + start) / STEPS_PER_S, (first_step + stop) / STEPS_PER_S)
            phonemes.append(Phoneme(PHONEMES[best[start]], *times, likeliest))
    return tuple(phonemes)
