"""The sizes of an Auto-AVSR network, and how to search with it."""

from dataclasses import dataclass, replace

import numpy as np

from lipread.arrays import Floats

QUICK_BEAM, USUAL_LM_WEIGHT = 10, 0.3
FASTEST_PIECES = 0.4
"""Ten a second is past any speech, and stops a looping decoder from filling memory with keys and values."""
LEGACY_LAST_POSITION = 4999
Adapter = tuple[Floats, Floats]
"""One person's low-rank updates: (sites, width, rank) and (sites, rank, width)."""


@dataclass(frozen=True)
class Shape:
    channels: tuple[int, ...]
    width: int
    heads: int
    hidden: int
    blocks: int
    kernel: int
    decoder_hidden: int
    decoder_blocks: int
    tokens: int
    legacy_positions: bool = False

    @property
    def adapter_sites(self) -> int:
        """Beside each feed-forward module of the encoder, and on its input."""
        return 2 * self.blocks + 1

    def distances(self, frames: int) -> range:
        """The positions that the encoder's attention is given for a clip."""
        if self.legacy_positions:
            return range(LEGACY_LAST_POSITION, LEGACY_LAST_POSITION - frames, -1)
        return range(frames - 1, -frames, -1)


@dataclass(frozen=True)
class LanguageModelShape:
    embedding: int
    width: int
    heads: int
    hidden: int
    blocks: int
    tokens: int


@dataclass(frozen=True)
class BeamSettings:
    beam: int
    ctc_weight: float = 0.1
    lm_weight: float = 0.0
    length_bonus: float = 0.0
    pieces_per_frame: float = 1.0
    """The most that a sentence may have, where tokens are pieces of words and not letters."""


PUBLISHED = {
    "es": BeamSettings(30, lm_weight=0.4),
    "fr": BeamSettings(30, lm_weight=0.3),
    "pt": BeamSettings(30, lm_weight=0.3),
    "zh": BeamSettings(20, lm_weight=0.3, length_bonus=0.3),
}
LARGE_WIDTH = 768


def no_adapter(shape: Shape) -> Adapter:
    sites = shape.adapter_sites
    return np.zeros((sites, shape.width, 1), np.float32), np.zeros((sites, 1, shape.width), np.float32)


def published_search(shape: Shape, language: str, base_layout: bool, has_lm: bool) -> BeamSettings:
    """The authors' settings for the model that this most resembles. A small English one with no LM is GRID's."""
    if base_layout:
        return BeamSettings(40)
    if language in PUBLISHED:
        search = PUBLISHED[language]
    elif shape.width >= LARGE_WIDTH:
        search = BeamSettings(40, lm_weight=USUAL_LM_WEIGHT)
    else:
        search = BeamSettings(40, lm_weight=0.6, length_bonus=0.5) if has_lm else BeamSettings(20)
    return search if has_lm else replace(search, lm_weight=0.0, length_bonus=0.0)


def quick_search(published: BeamSettings, has_lm: bool) -> BeamSettings:
    lm_weight = published.lm_weight or USUAL_LM_WEIGHT * has_lm
    return replace(published, beam=QUICK_BEAM, lm_weight=lm_weight, pieces_per_frame=FASTEST_PIECES)
