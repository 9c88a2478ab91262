"""Reading taught phrases. `benchmarks/calibrate.py` fits the weights, leaving out one take at a time."""

from collections.abc import Sequence

import numpy as np

from lipread.arrays import Flags, Floats
from lipread.decoding.movement import moving, trimmed
from lipread.decoding.readings import Decoder, Reading
from lipread.decoding.takes import Match, Takes
from lipread.model.calibration import logistic
from lipread.model.outputs import Outputs, Runner
from lipread.model.takes import Take
from lipread.transcript import Candidate, Word
from lipread.video.crops import Views
from lipread.video.source import FPS

SURELY_SPEAKING = 0.8
CANDIDATES = 3
OTHER_DISTANCE, OTHER_WEIGHT = 1.25, 2
"""What other phrases are taken to differ by, and how many measured ones that counts for."""
TAUGHT_WEIGHTS = (-3.15, -26.44, 21.59)
MANY_PHRASES, PRIOR_SLOPE = 20, 0.4
VOTE_SLOPE = 40.0
MIN_CONFIDENCE = 0.7
"""The least at which under 3% of untaught phrases are spoken, however few are taught."""


class PhraseDecoder(Decoder[Outputs]):
    pause_frames = 12
    one_per_clip = True
    advice = "it is not a taught phrase, or not clear enough; add it, or more takes of it, with `lipread teach`"

    def __init__(self, takes: Sequence[Take], runner: Runner) -> None:
        self.takes = Takes(takes, runner)

    def speaking(self, views: Views, outputs: Outputs | None) -> Flags:
        return moving(views) if outputs is None else moving(views) | (outputs.speech > SURELY_SPEAKING)

    def decode(self, views: Views, outputs: Outputs) -> list[Reading]:
        matches = self.takes.matches(views, outputs.embedding)
        candidates = tuple(
            map(Candidate, (match.phrase for match in matches), chances_of(matches)[:CANDIDATES].tolist())
        )
        spoken, best = trimmed(views, 0), candidates[0]
        # A phrase is matched whole, so its words share its time by their lengths.
        parts = best.text.split()
        edges = np.cumsum([0, *(len(part) + 1 for part in parts)]) / (len(best.text) + 1)
        times = ((spoken.start + edges * (spoken.stop - spoken.start)) / FPS).tolist()
        words = tuple(Word(part, times[i], times[i + 1], best.probability) for i, part in enumerate(parts))
        return [Reading(words, best.probability, best.probability >= MIN_CONFIDENCE, candidates=candidates, whole=True)]


def chances_of(matches: list[Match]) -> Floats:
    choice = np.exp([VOTE_SLOPE * (match.vote - matches[0].vote) for match in matches])
    # The fewer phrases are taught, the likelier it is that what is said is none of them.
    prior = PRIOR_SLOPE * np.log(min(len(matches) / MANY_PHRASES, 1))
    return np.asarray(choice / choice.sum() * logistic(taught_evidence(matches) @ TAUGHT_WEIGHTS + prior))


def taught_evidence(matches: list[Match]) -> Floats:
    """That it is a taught phrase at all: a constant, and the log distances to the best phrase and to the others."""
    best, *rest = matches
    others = (sum(match.distance for match in rest) + OTHER_WEIGHT * OTHER_DISTANCE) / (len(rest) + OTHER_WEIGHT)
    return np.array([1, *np.log(np.maximum([best.distance, others], 1e-3))])
