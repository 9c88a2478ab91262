"""What the network says about each moment. Sentences, phonemes, phrases and voice all come from this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipread.arrays import Floats
from lipread.language.phonemes import SILENCE_ID
from lipread.video.source import FPS

STEPS_PER_FRAME = 2
STEPS_PER_S = FPS * STEPS_PER_FRAME


@dataclass(frozen=True)
class Outputs:
    phonemes: Floats
    """(frames, STEPS_PER_FRAME, 3, classes): log probabilities of the phoneme, the one before, the one after."""
    embedding: Floats
    """(frames, features)"""
    spectrum: Floats
    """(frames, SPECTRA_PER_FRAME, SPECTRUM_SIZE)"""

    def __len__(self) -> int:
        return len(self.embedding)

    def __getitem__(self, frames: slice) -> "Outputs":
        return Outputs(self.phonemes[frames], self.embedding[frames], self.spectrum[frames])

    @classmethod
    def join(cls, parts: Sequence["Outputs"]) -> "Outputs":
        return cls(*(np.concatenate([getattr(p, name) for p in parts]) for name in cls.__dataclass_fields__))

    @property
    def steps(self) -> Floats:
        """(steps, 3, classes)"""
        return self.phonemes.reshape(-1, *self.phonemes.shape[2:])

    @property
    def speech(self) -> Floats:
        """(frames,): the probability that the face is speaking."""
        return np.asarray(1 - np.exp(self.phonemes[:, :, 0, SILENCE_ID]).mean(axis=1))
