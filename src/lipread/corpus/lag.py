"""How far a recording's picture lags its sound, found from the lips.

A webcam's lag is longer than a phoneme, and differs from clip to clip. Labels are timed by the sound, so each
example's are slid along a network's outputs until the groups of phonemes that look alike match best.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from lipread.arrays import Floats
from lipread.corpus.examples import Example
from lipread.corpus.targets import phoneme_targets
from lipread.engines.small.outputs import STEPS_PER_FRAME, STEPS_PER_S
from lipread.language.phonemes import PHONEMES

LOOKALIKES = ("SIL", "P B M", "F V", "W UW OW OY AO UH R ER", "AA AE AH AY AW EH EY HH")
"""Every other phoneme is in a last group, in which mostly teeth show."""
GROUP_OF = np.array([next((g for g, own in enumerate(LOOKALIKES) if p in own.split()), -1) for p in PHONEMES])
MEMBERS = np.eye(len(LOOKALIKES) + 1)[GROUP_OF]
MAX_LAG_FRAMES = 12
LAGS = np.arange(-MAX_LAG_FRAMES * STEPS_PER_FRAME, MAX_LAG_FRAMES * STEPS_PER_FRAME + 1)
"""In steps."""
OWN_COST, CHANGE_COST = 0.25, 0.5
"""For each step by which a recording departs from its speaker's usual lag, and an example from the one before."""


def synchronised(
    examples: Sequence[Example], log_probs: Callable[[Example], Floats], by_speaker: bool = False
) -> list[Example]:
    """The examples, with any timed labels moved onto the lips. `log_probs` gives an example's (steps, phonemes)."""
    result = [example.with_lag(0) for example in examples]
    speakers: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, example in enumerate(result):
        # With no phonemes, every lag would fit alike.
        if example.timed and any(word.phonemes for word in example.words):
            speakers[example.speaker][example.video].append(number)
    for videos in speakers.values():
        fits = {number: _fits(result[number], log_probs) for numbers in videos.values() for number in numbers}
        usual = int(LAGS[np.sum(list(fits.values()), axis=0).argmax()])
        for numbers in videos.values():
            numbers.sort(key=lambda number: result[number].start)
            lags = [usual] * len(numbers) if by_speaker else _course([fits[number] for number in numbers], usual)
            for number, lag in zip(numbers, lags, strict=True):
                result[number] = result[number].with_lag(int(lag) / STEPS_PER_S)
    return result


def median_lag(examples: Sequence[Example]) -> float:
    return float(np.median([example.lag for example in examples if example.timed] or [0]))


def _fits(example: Example, log_probs: Callable[[Example], Floats]) -> Floats:
    """For each of LAGS: the groups' mean correlation with the labels, times the root of the number of steps."""
    seen = np.exp(log_probs(example)) @ MEMBERS
    seen = (seen - seen.mean(axis=0)) / (seen.std(axis=0) + 0.05)
    targets = phoneme_targets(example.words, example.start - MAX_LAG_FRAMES, example.frames + 2 * MAX_LAG_FRAMES)
    labels = MEMBERS[targets[:, 0]]
    labels = labels / (labels[LAGS[-1] : LAGS[0]].std(axis=0) + 0.05)
    slid = (labels[LAGS[-1] - lag :][: len(seen)] for lag in LAGS)
    return np.array([np.vdot(own, seen) / np.sqrt(len(seen)) for own in slid])


def _course(fits: list[Floats], usual: int) -> list[int]:
    """The best lag for each of a recording's examples in turn, given that it seldom changes much (Viterbi)."""
    changes = CHANGE_COST * np.abs(LAGS[:, None] - LAGS)
    pull = OWN_COST * np.abs(LAGS - usual) / len(fits)
    best, origins = np.zeros(len(LAGS)), []
    for fit in fits:
        origins.append((best - changes).argmax(axis=1))
        best = (best - changes).max(axis=1) + fit - pull
    places = [int(best.argmax())]
    for origin in reversed(origins[1:]):
        places.append(int(origin[places[-1]]))
    return [int(LAGS[place]) for place in reversed(places)]
