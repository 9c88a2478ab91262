"""What every kind of decoder offers to the stream."""

from dataclasses import dataclass
from typing import Protocol

from lipread.arrays import Flags, Pixels
from lipread.model.outputs import Outputs
from lipread.transcript import Candidate, Word


@dataclass(frozen=True)
class Reading:
    """A decoder's best guess at one sentence or phrase. Times count from the first frame that it was given."""

    words: tuple[Word, ...]
    confidence: float
    sure: bool
    doubtful: tuple[Word, ...] = ()
    """Words to withhold even though the rest is sure."""
    candidates: tuple[Candidate, ...] = ()


class Decoder(Protocol):
    pause_frames: int
    """Stillness this long always ends an utterance."""
    one_per_clip: bool
    """Whether a short clip is taken to hold one utterance when a guess is asked for."""
    advice: str
    """What the user can do about speech that could not be read."""

    def speaking(self, crops: Pixels, outputs: Outputs) -> Flags: ...

    def decode(self, crops: Pixels, outputs: Outputs) -> list[Reading]: ...
