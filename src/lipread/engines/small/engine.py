"""Running the small network."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lipread.arrays import Pixels
from lipread.engines.small.outputs import OUTPUTS, STEPS_PER_FRAME, PhonemeOutputs
from lipread.engines.small.search import SearchSettings
from lipread.engines.small.sentences import EnglishDecoder, GrammarDecoder
from lipread.language.grammar import Grammar
from lipread.language.phonemes import PHONEMES
from lipread.model.file import Model
from lipread.model.network import GRAPH, Network
from lipread.model.outputs import Runner
from lipread.runtime import session

CHUNK_FRAMES = 400
MAX_CONTEXT = 1000

_shared_session = lru_cache(4)(session)
"""Teaching makes a new model after every take, but leaves its graph alone."""


def in_chunks(crops: Pixels, context: int) -> Iterator[tuple[Pixels, slice]]:
    """Overlapping chunks, and the part of each chunk's outputs to keep."""
    for start in range(0, len(crops), CHUNK_FRAMES):
        lead = min(start, context)
        yield crops[start - lead : start + CHUNK_FRAMES + context], slice(lead, lead + CHUNK_FRAMES)


class Engine(Runner):
    def __init__(self, network: Network) -> None:
        self.network = network
        self.context = int(network.settings["context"])
        self._search = SearchSettings(**network.settings["search"])
        self._session = _shared_session(network.parts[GRAPH])
        trial = self.outputs(np.zeros((2, *network.crop.shape), np.uint8))
        fits = network.symbols == PHONEMES and trial.steps.shape == (2 * STEPS_PER_FRAME, 3, len(PHONEMES))
        if np.shape(network.settings["log_priors"]) != (3, len(PHONEMES)):
            raise ValueError
        if not fits or not 0 <= self.context < MAX_CONTEXT:
            raise ValueError

    def outputs(self, crops: Pixels) -> PhonemeOutputs:
        parts = []
        for chunk, kept in in_chunks(crops, self.context):
            phonemes, embedding, spectrum = self._session.run(OUTPUTS, {"crops": chunk})
            parts.append(PhonemeOutputs(self.network.symbols, embedding, phonemes, spectrum)[kept])
        return parts[0].followed_by(parts[1:])

    def grammar_decoder(self, model: Model, grammar: Grammar) -> GrammarDecoder:
        return GrammarDecoder(model, grammar, self._search)

    def open_decoder(self, model: Model, own_sentences: list[list[str]]) -> EnglishDecoder:
        return EnglishDecoder(model, own_sentences, self._search)
