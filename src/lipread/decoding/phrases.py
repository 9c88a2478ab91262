"""Reading taught phrases, by comparing an utterance with each take."""

from collections import defaultdict
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from lipread.arrays import Flags, Floats, Pixels
from lipread.decoding.confidence import logistic
from lipread.decoding.movement import moving, trimmed
from lipread.decoding.readings import Reading
from lipread.decoding.take_features import Whitening, frame_features, unit, warped_distances
from lipread.model.file import Take
from lipread.model.outputs import Outputs
from lipread.model.runtime import Network
from lipread.transcript import Candidate, Word
from lipread.video.source import FPS

SURELY_SPEAKING = 0.8
SHORTLIST, LOOKALIKE_SHORTLIST = 100, 15
CANDIDATES = 3
MARGIN_FRAMES = 8
USUAL_DISTANCE, USUAL_WEIGHT = 0.68, 2
"""What two takes of one phrase are taken to differ by, and how many measured pairs that counts for."""
OTHER_DISTANCE, OTHER_WEIGHT = 1.25, 2
"""The same for takes of different phrases. This and the distances below are in usual distances."""
KNOWN_BELOW, KNOWN_SLOPE = 0.445, 30.0
"""An utterance is likely taught when its distance, less half that to the other phrases, is below this."""
CHOICE_SLOPE = 40.0
LOOKALIKE_BELOW = 1.05
MIN_CONFIDENCE = 0.5

_features: WeakKeyDictionary[Take, tuple[Network, list[Floats]]] = WeakKeyDictionary()


class PhraseDecoder:
    pause_frames = 12
    one_per_clip = True
    advice = "not a taught phrase, or not clear enough: add it, or more takes of it, with `lipread teach`"

    def __init__(self, takes: Sequence[Take], network: Network) -> None:
        features = [_features_of(take, network) for take in takes]
        self._whitening = Whitening(features)
        self._templates = [self._whitening(groups) for groups in features]
        self._outlines = np.stack([_outline(template) for template in self._templates])
        self._phrases = [take.phrase for take in takes]
        pairs = [self._distances(t, self._siblings(i)) for i, t in enumerate(self._templates)]
        own = [distance for distances in pairs for distance in distances.values()]
        self._usual = (sum(own) + USUAL_WEIGHT * USUAL_DISTANCE) / (len(own) + USUAL_WEIGHT)

    def speaking(self, crops: Pixels, outputs: Outputs) -> Flags:
        return moving(crops) | (outputs.speech > SURELY_SPEAKING)

    def decode(self, crops: Pixels, outputs: Outputs) -> list[Reading]:
        kept = trimmed(crops, MARGIN_FRAMES)
        distances = self.distances(self._whitening(frame_features(crops[kept], outputs[kept])))
        relative = np.array(list(distances.values()))
        choice = np.exp(CHOICE_SLOPE * (relative.min() - relative))
        others = (relative[1:].sum() + OTHER_WEIGHT * OTHER_DISTANCE) / (len(relative) - 1 + OTHER_WEIGHT)
        chances = choice / choice.sum() * logistic(KNOWN_SLOPE * (KNOWN_BELOW - relative[0] + others / 2))
        candidates = tuple(map(Candidate, distances, chances[:CANDIDATES].tolist()))
        spoken, best = trimmed(crops, 0), candidates[0]
        # A phrase is matched whole, so its words share its time by their lengths.
        parts = best.text.split()
        edges = np.cumsum([0, *(len(part) + 1 for part in parts)]) / (len(best.text) + 1)
        times = ((spoken.start + edges * (spoken.stop - spoken.start)) / FPS).tolist()
        words = tuple(Word(part, times[i], times[i + 1], best.probability) for i, part in enumerate(parts))
        return [Reading(words, best.probability, best.probability >= MIN_CONFIDENCE, candidates=candidates)]

    def distances(self, query: Floats, shortlist: int = SHORTLIST) -> dict[str, float]:
        """The nearest phrases first, each with its distance in usual distances."""
        distances = self._distances(query, np.argsort(-self._outlines @ _outline(query))[:shortlist].tolist())
        return {phrase: distances[phrase] / self._usual for phrase in sorted(distances, key=distances.__getitem__)}

    def lookalikes(self) -> list[tuple[str, str]]:
        """Pairs of phrases whose takes are about as near each other as takes of one phrase are."""
        between = defaultdict(list)
        for phrase, template in zip(self._phrases, self._templates, strict=True):
            for other, distance in self.distances(template, LOOKALIKE_SHORTLIST).items():
                if other != phrase:
                    between[min(phrase, other), max(phrase, other)].append(distance)
        return [pair for pair, distances in between.items() if np.mean(distances) < LOOKALIKE_BELOW]

    def _siblings(self, take: int) -> list[int]:
        return [i for i, phrase in enumerate(self._phrases) if phrase == self._phrases[take] and i != take][-4:]

    def _distances(self, query: Floats, takes: list[int]) -> dict[str, float]:
        by_phrase = defaultdict(list)
        for take, distance in zip(
            takes, warped_distances(query, [self._templates[i] for i in takes]) if takes else (), strict=True
        ):
            by_phrase[self._phrases[take]].append(float(distance))
        # The nearest few, so that one poor take does not spoil its phrase.
        return {phrase: (min(ds) + float(np.mean(sorted(ds)[:3]))) / 2 for phrase, ds in by_phrase.items()}


def _features_of(take: Take, network: Network) -> list[Floats]:
    """Remembered, since the page makes a new decoder after every take."""
    if take not in _features or _features[take][0] is not network:
        kept = trimmed(take.crops, MARGIN_FRAMES)
        _features[take] = (network, frame_features(take.crops[kept], network.run(take.crops)[kept]))
    return _features[take][1]


def _outline(frames: Floats) -> Floats:
    """A rough summary of fixed size, to shortlist takes before warping."""
    return unit(np.concatenate([part.sum(axis=0) for part in np.array_split(frames, 3)]))
