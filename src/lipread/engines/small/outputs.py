"""What the small network says about each moment. Sentences, phonemes, phrases and voice all come from this."""

from dataclasses import dataclass

import numpy as np

from lipread.arrays import Floats, runs
from lipread.language.phonemes import SILENCE_ID
from lipread.model.outputs import Outputs
from lipread.transcript import Candidate, Phoneme
from lipread.video.source import FPS

OUTPUTS = ("phonemes", "embedding", "spectrum")
STEPS_PER_FRAME = 2
STEPS_PER_S = FPS * STEPS_PER_FRAME
ALTERNATIVES = 5


@dataclass(frozen=True)
class PhonemeOutputs(Outputs):
    phonemes: Floats
    """(frames, STEPS_PER_FRAME, 3, symbols): log probabilities of the phoneme, the one before, the one after."""
    spectrum: Floats
    """(frames, SPECTRA_PER_FRAME, SPECTRUM_SIZE)"""

    @property
    def steps(self) -> Floats:
        """(steps, 3, symbols)"""
        return self.phonemes.reshape(-1, *self.phonemes.shape[2:])

    @property
    def log_probs(self) -> Floats:
        return self.steps[:, 0]

    def phonemes_between(self, start: float, end: float, offset: float) -> tuple[Phoneme, ...]:
        """Each run of one likeliest phoneme becomes one entry, whatever the grammar."""
        origin = round(start * STEPS_PER_S)
        probabilities = np.exp(self.log_probs[origin : round(end * STEPS_PER_S)])
        best, seen = probabilities.argmax(axis=1), []
        spans = runs(best)
        totals = np.add.reduceat(probabilities, [first for first, _ in spans])
        ranks = np.argsort(-totals)[:, :ALTERNATIVES].tolist()
        for (first, last), total, ranked in zip(spans, totals.tolist(), ranks, strict=True):
            if best[first] != SILENCE_ID:
                likeliest = tuple(Candidate(self.symbols[i], total[i] / (last - first)) for i in ranked)
                times = (offset + (origin + first) / STEPS_PER_S, offset + (origin + last) / STEPS_PER_S)
                seen.append(Phoneme(self.symbols[best[first]], *times, likeliest))
        return tuple(seen)
