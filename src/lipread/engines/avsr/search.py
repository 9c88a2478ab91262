"""Joint CTC and attention beam search (Watanabe and others, 2017)."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, Protocol

import numpy as np

from lipread.arrays import Floats, Ints
from lipread.engines.avsr.ctc import PrefixScorer
from lipread.engines.avsr.guides import Guide
from lipread.engines.avsr.settings import BeamSettings
from lipread.language.tokens import BLANK

MAX_LETTERS = 500
PROPOSALS_PER_BEAM = 1.5
HOPELESS, HOPELESS_LENGTHS = 10.0, 3
"""The search ends once sentences of this many lengths in a row have ended this far behind the best."""


class Scorer(Protocol):
    def step(self, tokens: Ints, parents: Ints) -> Floats: ...


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]
    """Without the start or the end."""
    log_probs: tuple[float, ...]
    """The decoder's, for each token."""
    score: float
    place: Any
    """Where it stands in the guide."""


def search(
    ctc_log_probs: Floats, decoder: Scorer, language_model: Scorer | None, settings: BeamSettings, guide: Guide
) -> list[Hypothesis]:
    """The finished hypotheses, best first."""
    scorers = [decoder, language_model] if language_model and settings.lm_weight else [decoder]
    with ThreadPoolExecutor(len(scorers)) as pool:
        return _search(ctc_log_probs, lambda *step: pool.map(methodcaller("step", *step), scorers), settings, guide)


def _search(
    ctc_log_probs: Floats, scored: Callable[[Ints, Ints], Iterable[Floats]], settings: BeamSettings, guide: Guide
) -> list[Hypothesis]:
    frames, end = len(ctc_log_probs), ctc_log_probs.shape[1] - 1
    ctc, running = PrefixScorer(ctc_log_probs), [Hypothesis((), (), 0.0, guide.start)]
    finished: list[Hypothesis] = []
    tokens: Ints = np.array([end], np.int64)
    parents: Ints = np.zeros(1, np.int64)
    prefix_scores: Floats = np.zeros(1)
    steps = int(np.ceil(frames * settings.pieces_per_frame)) if end > MAX_LETTERS else frames
    for step in range(steps):
        attention, *fluency = scored(tokens, parents)
        gains = (1 - settings.ctc_weight) * attention + settings.lm_weight * sum(fluency) + settings.length_bonus
        places = [hypothesis.place for hypothesis in running]
        parents, tokens = _proposals(guide.preferences(places, attention), int(PROPOSALS_PER_BEAM * settings.beam))
        extended = ctc.scores(parents, tokens)
        scores = np.array([hypothesis.score for hypothesis in running])[parents]
        scores += guide.adjusted(places, gains)[parents, tokens]
        scores += settings.ctc_weight * (extended - prefix_scores[parents])
        before, running, kept = running, [], []
        for choice in np.argsort(-scores, kind="stable")[: settings.beam]:
            if not np.isfinite(scores[choice]):
                break
            parent, token, score = before[parents[choice]], int(tokens[choice]), float(scores[choice])
            if token == end:
                finished.append(Hypothesis(parent.tokens, parent.log_probs, score, parent.place))
                continue
            log_probs = (*parent.log_probs, float(attention[parents[choice], token]))
            place = guide.after(parent.place, token, float(gains[parents[choice], token]))
            running.append(Hypothesis((*parent.tokens, token), log_probs, score, place))
            kept.append(choice)
        if step == steps - 1:
            finished += [hypothesis for hypothesis in running if guide.may_end(hypothesis.place)]
        elif not running or _settled(finished, running[0], step, settings):
            break
        else:
            parents, tokens, prefix_scores = parents[kept], tokens[kept], extended[kept]
            ctc.advance(parents, tokens)
    return sorted(finished, key=lambda hypothesis: -hypothesis.score)


def _proposals(preferences: Floats, count: int) -> tuple[Ints, Ints]:
    """Each hypothesis's favourite tokens and the end, as pairs. The blank may take a place, and is then dropped."""
    count = min(count, preferences.shape[1])
    chosen = np.zeros(preferences.shape, bool)
    np.put_along_axis(chosen, np.argpartition(preferences, -count, axis=1)[:, -count:], True, axis=1)
    chosen[:, -1], chosen[:, BLANK] = True, False
    parents, tokens = np.divmod(np.flatnonzero(chosen), preferences.shape[1])
    return parents.astype(np.int64), tokens.astype(np.int64)


def _settled(finished: list[Hypothesis], leader: Hypothesis, step: int, settings: BeamSettings) -> bool:
    best = max((hypothesis.score for hypothesis in finished), default=-np.inf)
    # With no bonus, scores only fall.
    if settings.length_bonus <= 0 and best > leader.score:
        return True
    # The published rule counts the start and the end in a length, and so looks two steps back.
    lengths = range(step - 2, step - 2 - HOPELESS_LENGTHS, -1)
    bests = [max((h.score for h in finished if len(h.tokens) == length), default=np.inf) for length in lengths]
    return max(bests) < best - HOPELESS
