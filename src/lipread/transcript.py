"""The typed results of reading and labelling. Times are seconds from the first frame."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

GAP_MARK = "[…]"
HAN_CHARACTER = re.compile("[\u3400-\u9fff]")


def joined_words(words: Iterable[str]) -> str:
    """With spaces, except between single Chinese characters, which are read as words."""
    parts: list[str] = []
    after_han = False
    for word in words:
        han = HAN_CHARACTER.fullmatch(word) is not None
        parts += [word] if not parts or (han and after_han) else [" ", word]
        after_han = han
    return "".join(parts)


@dataclass(frozen=True)
class Word:
    """A word, when it was said, and the chance that it is right."""

    word: str
    start: float
    end: float
    confidence: float = 1.0
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gap:
    """Where words were left out of a sentence, because they could not be read."""

    start: float
    end: float
    alternatives: tuple[str, ...] = ()
    """Guesses at what was said."""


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
    gaps: tuple[Gap, ...] = ()

    @property
    def written(self) -> list[Word]:
        """The words in order, with a "[…]" for each gap."""
        marks = (Word(GAP_MARK, gap.start, gap.end, 0.0) for gap in self.gaps)
        return sorted([*self.words, *marks], key=lambda word: word.start)

    @property
    def text(self) -> str:
        """The words, with a "[…]" for each gap."""
        return joined_words(word.word for word in self.written)


@dataclass(frozen=True)
class Transcript:
    """All that was read in one video."""

    file: str
    duration: float
    segments: tuple[Segment, ...]
    warnings: tuple[str, ...] = ()
    offset: float = 0.0
    """When the first frame comes on a player's clock, which starts with the sound if that is earlier."""
    names: tuple[str, ...] = ()
    """Of the faces in order, where someone has named them."""

    @property
    def labels(self) -> dict[int, str]:
        """What goes before each face's words: nothing, if only one speaks and has no name."""
        several = len({segment.face for segment in self.segments if segment.words}) > 1
        names = {segment.face: "".join(self.names[segment.face : segment.face + 1]) for segment in self.segments}
        return {face: f"[{name or f'face {face}'}] " if name or several else "" for face, name in names.items()}

    @property
    def words(self) -> tuple[Word, ...]:
        """The stated words of every segment."""
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def text(self) -> str:
        """Every segment's text, on one line."""
        return joined_words(word.word for segment in self.segments for word in segment.written)
