"""Keeping some examples back from training, to validate on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from lipread.corpus.examples import Example
from lipread.corpus.recordings import fingerprint
from lipread.errors import LipreadError
from lipread.model.file import Model

VALIDATION_SHARE, MAX_VALIDATION = 0.06, 200
SMALL_SHARE, ENOUGH = 0.12, 16
"""A short recording gives up a larger share, up to this many, or its confidence could not be fitted."""


def check_speakers(examples: list[Example], held_out: tuple[str, ...]) -> None:
    speakers = {example.speaker for example in examples}
    if unknown := set(held_out) - speakers:
        raise LipreadError(f"cannot hold out {', '.join(sorted(unknown))}: no folder of videos has that name")
    if speakers <= set(held_out):
        raise LipreadError("there is nothing to train on")


def split(
    examples: list[Example], held_out: tuple[str, ...], start: Model | None = None
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples. Speakers with very little keep all of it for training."""
    speakers = defaultdict(list)
    for example in examples:
        if example.speaker not in held_out:
            speakers[example.speaker].append(example)
    pool = [e for own in speakers.values() for e in own if e.whole and len(own) * VALIDATION_SHARE >= 3]
    pool = pool or [e for own in speakers.values() for e in own]
    wanted = max(len(pool) * VALIDATION_SHARE, min(len(pool) * SMALL_SHARE, ENOUGH), 2)
    size = min(round(wanted), MAX_VALIDATION, len(pool) // 3)
    # What the starting model was trained on would flatter it, and part of a sentence fits no grammar. Both come last.
    seen = start.trained_on() if start else set()
    flattering = {video for video in {example.video for example in pool} if fingerprint(video) in seen}
    shuffled = [pool[i] for i in np.random.default_rng(0).permutation(len(pool))]
    chosen = set(map(id, sorted(shuffled, key=lambda e: (e.video in flattering, not e.whole))[:size]))
    chosen |= {id(example) for example in examples if example.speaker in held_out}
    return [e for e in examples if id(e) not in chosen], in_turn([e for e in examples if id(e) in chosen])


def in_turn(examples: list[Example]) -> list[Example]:
    """Speakers take turns, so that any first few cover them all."""
    counters: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(examples, key=lambda example: next(counters[example.speaker]))
