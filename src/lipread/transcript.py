"""The typed results of reading and labelling. Times are seconds from the first frame."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    word: str
    start: float
    end: float
    confidence: float = 1.0


@dataclass(frozen=True)
class Candidate:
    """One possible reading of a phoneme or a segment."""

    text: str
    probability: float


@dataclass(frozen=True)
class Phoneme:
    """An ARPAbet phoneme without stress. `alternatives` holds the likeliest ones, best first."""

    phoneme: str
    start: float
    end: float
    alternatives: tuple[Candidate, ...] = ()


@dataclass(frozen=True)
class Segment:
    """One sentence or phrase of one face. Speech that could not be read has no words, and has `advice`."""

    start: float
    end: float
    face: int = 0
    confidence: float = 0.0
    words: tuple[Word, ...] = ()
    phonemes: tuple[Phoneme, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    advice: str = ""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class Transcript:
    file: str
    duration: float
    segments: tuple[Segment, ...]
    warnings: tuple[str, ...] = ()

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)
