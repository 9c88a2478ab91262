"""The front end's features for each example, worked out once, since adapting leaves the front end alone."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipread.arrays import Floats
from lipread.corpus.alignments import TimedWord
from lipread.corpus.cache import entry_path, filled
from lipread.corpus.examples import Example
from lipread.decoding.readings import MAX_UTTERANCE_FRAMES
from lipread.engines.avsr.ctc import align
from lipread.engines.avsr.engine import Engine
from lipread.engines.avsr.sentences import word_times
from lipread.errors import TextError
from lipread.video.source import FPS

MAX_SHIFT = 4
"""The crop is this much wider than the front end's view, on each side."""


def features_of(example: Example, engine: Engine, variant: int) -> Floats:
    """(frames, features). Variant 0 is the example as it is; the rest are shifted, and every other one mirrored."""

    def extract(folder: Path) -> None:
        crops = example.crops()
        if variant:
            shift = np.random.default_rng([variant, example.frames]).integers(-MAX_SHIFT, MAX_SHIFT + 1, 2)
            crops = np.roll(crops[..., :: -1 if variant % 2 else 1], shift.tolist(), (1, 2))
        np.save(folder / "features.npy", engine.graphs.features(crops).astype(np.float16))

    entry = entry_path("features", str(example.track), example.start, example.stop, engine.network.base, variant)
    return np.asarray(np.load(filled(entry, extract) / "features.npy"), np.float32)


def utterances_in(example: Example, engine: Engine) -> list[Example]:
    """A long silent recording has no times yet, so the model's own CTC finds them, and it is cut at its pauses."""
    spellings = [engine.tokens.required(word.word, place == 0)[0] for place, word in enumerate(example.words)]
    if example.timed or example.frames <= MAX_UTTERANCE_FRAMES:
        return [example]
    tokens = [token for spelling in spellings for token in spelling]
    if len(tokens) + np.count_nonzero(np.diff(tokens) == 0) > example.frames:
        raise TextError(f"{example.video}: its script is too long to have been said in it")
    chunks = np.array_split(example.crops(), 1 + example.frames // MAX_UTTERANCE_FRAMES)
    frames = align(np.concatenate([engine.outputs(chunk).ctc for chunk in chunks]), tokens)
    edges = np.cumsum([0, *map(len, spellings)]).tolist()
    marked = [range(frames[first].start, frames[last - 1].stop) for first, last in itertools.pairwise(edges)]
    times = (example.start / FPS + np.array(word_times(marked, example.frames))).tolist()
    words = tuple(TimedWord(word.word, *span) for word, span in zip(example.words, times, strict=True))
    return replace(example, words=words).cut_at_pauses()
