"""How near an utterance is to each taught phrase."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lipread.arrays import Floats, unit
from lipread.decoding.movement import trimmed
from lipread.decoding.take_features import Whitening, frame_features, warped_distances
from lipread.model.outputs import Runner
from lipread.model.takes import Take
from lipread.video.crops import STEADY, Views

SHORTLIST, LOOKALIKE_SHORTLIST = 100, 15
VOTERS, RIDGE = 24, 0.05
MARGIN_FRAMES = 8
MAX_SIBLINGS = 4
USUAL_DISTANCE, USUAL_WEIGHT = 0.72, 2
"""What two takes of one phrase are taken to differ by, and how many measured pairs that counts for."""
LOOKALIKE_BELOW = 1.05

_features: WeakKeyDictionary[Take, tuple[str, list[Floats]]] = WeakKeyDictionary()


class Match(NamedTuple):
    phrase: str
    vote: float
    """About 1 for a copy of one of the phrase's takes, and 0 for a copy of another's."""
    distance: float
    """In usual distances."""


class Takes:
    def __init__(self, takes: Sequence[Take], runner: Runner) -> None:
        features = [_features_of(take, runner) for take in takes]
        self._whitening = Whitening(features)
        self._templates = [self._whitening(groups) for groups in features]
        self._outlines = np.stack([_outline(template) for template in self._templates])
        self._phrases = [take.phrase for take in takes]
        self._between = np.where(np.eye(len(takes), dtype=bool), np.float32(0), np.float32("nan"))
        own = [
            d for take in range(len(takes)) for d in self._by_phrase(self._from(take, self._siblings(take))).values()
        ]
        self._usual = (sum(own) + USUAL_WEIGHT * USUAL_DISTANCE) / (len(own) + USUAL_WEIGHT)

    def matches(self, views: Views, embedding: Floats) -> list[Match]:
        """The likeliest first."""
        query = self._whitening(_trimmed_features(views, embedding))
        shortlist = self._shortlist(query, SHORTLIST)
        return self._ranked(dict(zip(shortlist, self._warped(query, shortlist), strict=True)))

    def matches_of_take(self, take: int) -> list[Match]:
        """As if it had not been taught."""
        others = [other for other in self._shortlist(self._templates[take], SHORTLIST) if other != take]
        return self._ranked(self._from(take, others))

    def _ranked(self, distances: dict[int, float]) -> list[Match]:
        votes = self._votes(distances)
        found = [Match(phrase, votes[phrase], d / self._usual) for phrase, d in self._by_phrase(distances).items()]
        return sorted(found, key=lambda match: (-match.vote, match.distance))

    def lookalikes(self) -> list[tuple[str, str]]:
        """Pairs of phrases whose takes are about as near each other as takes of one phrase are."""
        between = defaultdict(list)
        for take, phrase in enumerate(self._phrases):
            nearby = self._from(take, self._shortlist(self._templates[take], LOOKALIKE_SHORTLIST))
            for other, distance in self._by_phrase(nearby).items():
                if other != phrase:
                    between[min(phrase, other), max(phrase, other)].append(distance / self._usual)
        return [pair for pair, distances in between.items() if np.mean(distances) < LOOKALIKE_BELOW]

    def _votes(self, distances: dict[int, float]) -> dict[str, float]:
        """Kernel regression on the nearest takes, so that one which looks a little like everything gains nothing."""
        voters = sorted(distances, key=distances.__getitem__)[:VOTERS]
        likeness = np.exp(-np.array([list(self._from(take, voters).values()) for take in voters]))
        weights = np.linalg.solve(likeness + RIDGE * np.eye(len(voters)), np.exp([-distances[t] for t in voters]))
        votes: dict[str, float] = defaultdict(float)
        for take, weight in zip(voters, weights.tolist(), strict=True):
            votes[self._phrases[take]] += weight
        return votes

    def _from(self, take: int, others: list[int]) -> dict[int, float]:
        """Distances between takes, each worked out when it is first needed."""
        missing = [other for other in others if np.isnan(self._between[take, other])]
        self._between[take, missing] = self._between[missing, take] = self._warped(self._templates[take], missing)
        return dict(zip(others, self._between[take, others].tolist(), strict=True))

    def _warped(self, frames: Floats, takes: list[int]) -> list[float]:
        return warped_distances(frames, [self._templates[take] for take in takes]).tolist() if takes else []

    def _shortlist(self, frames: Floats, size: int) -> list[int]:
        return list(map(int, np.argsort(-self._outlines @ _outline(frames))[:size]))

    def _siblings(self, take: int) -> list[int]:
        same = [other for other, phrase in enumerate(self._phrases) if phrase == self._phrases[take] and other != take]
        return same[-MAX_SIBLINGS:]

    def _by_phrase(self, distances: dict[int, float]) -> dict[str, float]:
        grouped = defaultdict(list)
        for take, distance in distances.items():
            grouped[self._phrases[take]].append(distance)
        # The nearest few, so that one poor take does not spoil its phrase.
        return {phrase: (min(ds) + float(np.mean(sorted(ds)[:3]))) / 2 for phrase, ds in grouped.items()}


def embedding_of(take: Take, runner: Runner) -> Floats:
    network = runner.network
    if network.identity not in take.embeddings:
        take.embeddings.clear()
        take.embeddings[network.identity] = runner.outputs(take.views.view(network.crop)).embedding
    return take.embeddings[network.identity]


def _features_of(take: Take, runner: Runner) -> list[Floats]:
    """Remembered, since the page makes a new decoder after every take."""
    if take not in _features or _features[take][0] != runner.network.identity:
        _features[take] = (runner.network.identity, _trimmed_features(take.views, embedding_of(take, runner)))
    return _features[take][1]


def _trimmed_features(views: Views, embedding: Floats) -> list[Floats]:
    kept = trimmed(views, MARGIN_FRAMES)
    return frame_features(views[kept].view(STEADY), embedding[kept])


def _outline(frames: Floats) -> Floats:
    """A rough summary of fixed size, to shortlist takes before warping."""
    return unit(np.concatenate([part.sum(axis=0) for part in np.array_split(frames, 3)]))
