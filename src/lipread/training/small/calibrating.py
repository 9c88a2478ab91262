"""Fitting a model's confidence on sentences that it was not trained on.

Each is read as users will have it read: with the model's own grammar, with long and short lists that have it or
lack it, and with a word put in, changed or cut out. Played backwards, it stands for speech that is new to the model.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lipread.arrays import Flags, Floats, Pixels
from lipread.corpus.metrics import matched_words
from lipread.engines.small.engine import Engine
from lipread.engines.small.evidence import CUT_FLOOR, word_evidence
from lipread.engines.small.outputs import STEPS_PER_FRAME
from lipread.engines.small.sentences import SentenceDecoder
from lipread.language.grammar import Grammar
from lipread.model.calibration import GRAMMAR, OPEN, Calibration, Evidence, logistic
from lipread.model.file import Model

SHARES = {
    "own": 3.0,
    "listed": 3.0,
    "unlisted": 1.0,
    "few": 1.0,
    "few others": 1.0,
    "altered": 1.0,
    "cut": 1.0,
    "backwards": 1.0,
}
"""How much each kind of trial counts."""
MAX_LISTED, FEW, MAX_OPEN = 150, 3, 12
PRIOR_SENTENCES = 0.3
"""How many sentences' worth of belief there is in the weights that the model had before."""
MOSTLY = 0.6
MIN_SENTENCE, MIN_WORD = 0.85, 0.5
ABSENT_SHARE = 0.005
"""The share of right words that may seem absent, for a model too weak to see every word."""
ABSENT_LEEWAY = 1.5
"""The faintest of the few words kept back is not the faintest that will be said."""
Sentence = Sequence[str]
Sample = tuple[Pixels, Sentence]
"""Crops, and the words said in them."""


@dataclass(frozen=True)
class Trial:
    kind: str
    evidence: Evidence
    right: Flags


def calibrated(model: Model, samples: Sequence[Sample], others: Sequence[Sentence]) -> Model:
    """`others` are more sentences of the same kind, to make lists from."""
    if not samples:
        return model
    engine = Engine(model.network)
    decoder = engine.open_decoder(model, [])
    free = [t for c, said in samples[:MAX_OPEN] for t in trials_of("own", decoder, engine.outputs(c).steps, said)]
    trials = {GRAMMAR: list(grammar_trials(engine, model, samples, others)), OPEN: free}
    counts = {GRAMMAR: len(samples), OPEN: min(len(samples), MAX_OPEN)}
    return replace(model, calibration={way: fitted(model.calibration[way], trials[way], counts[way]) for way in trials})


def grammar_trials(
    engine: Engine, model: Model, samples: Sequence[Sample], others: Sequence[Sentence]
) -> Iterator[Trial]:
    random = np.random.default_rng(0)
    known = [said for _, said in samples if said]
    pool = [others[number] for number in random.permutation(len(others))[:MAX_LISTED].tolist()] or known
    vocabulary = sorted({word for sentence in pool for word in sentence})

    def listing(sentences: Sequence[Sentence]) -> SentenceDecoder:
        return engine.grammar_decoder(model, Grammar.of_sentences(sentences))

    listed, unlisted = listing([*known, *pool]), listing(pool)
    own = engine.grammar_decoder(model, model.grammar) if model.grammar else listed
    for crops, said in samples:
        steps, few = engine.outputs(crops).steps, [pool[number] for number in random.integers(len(pool), size=FEW)]
        decoders = [
            ("own", own),
            ("unlisted", unlisted),
            ("few others", listing(few)),
            ("few others", listing(few[:1])),
        ]
        if said:
            place, word = int(random.integers(len(said))), vocabulary[random.integers(len(vocabulary))]
            alone = listing([said])
            decoders += [("listed", listed), ("few", listing([said, *few])), ("few", alone)]
            decoders += [("altered", listing([[*said[:place], word, *said[place + skip :]]])) for skip in (0, 1)]
            for spoken in alone.sentences(steps)[:1]:
                first, last = (spoken[place].edges[edge] // STEPS_PER_FRAME for edge in (0, -1))
                cut = (
                    engine.outputs(np.delete(crops, slice(first, last), axis=0)).steps
                    if last - first < len(crops)
                    else steps
                )
                yield from trials_of("cut", own, cut, [*said[:place], *said[place + 1 :]])
        for kind, decoder in decoders:
            yield from trials_of(kind, decoder, steps, said)
        yield from trials_of("backwards", own, engine.outputs(crops[::-1].copy()).steps, [])


def trials_of(kind: str, decoder: SentenceDecoder, steps: Floats, said: Sentence) -> Iterator[Trial]:
    found = decoder.sentences(steps)
    right = np.zeros(sum(map(len, found)), bool)
    right[[place for _, place in matched_words(said, [word.word for sentence in found for word in sentence])]] = True
    for sentence in found:
        yield Trial(kind, word_evidence(sentence), right[: len(sentence)])
        right = right[len(sentence) :]


def fitted(before: Calibration, trials: list[Trial], sentences: int) -> Calibration:
    """Logistic regression, drawn towards the weights before, so that a few sentences move them only a little."""
    if not trials:
        return before
    names, counts = list(trials[0].evidence), Counter(trial.kind for trial in trials)
    rows = np.vstack([np.column_stack([trial.evidence[name] for name in names]) for trial in trials])
    lengths = [len(trial.right) for trial in trials]
    right = np.concatenate([trial.right for trial in trials])
    mostly_right = np.repeat([trial.right.mean() >= MOSTLY for trial in trials], lengths)
    shares = (
        np.repeat([SHARES[t.kind] / counts[t.kind] / len(t.right) for t in trials], lengths)
        * sentences
        / PRIOR_SENTENCES
    )
    floors = before.floors
    if spoken := [t.evidence["presence"] for t in trials if t.kind in ("listed", "few") and t.right.all()]:
        faintest = np.sinh(np.quantile(np.concatenate(spoken), ABSENT_SHARE))
        floors = {"presence": min(float(np.arcsinh(ABSENT_LEEWAY * faintest)), 0.0)}
        floors |= CUT_FLOOR if floors["presence"] == 0 else {}
    present = rows[:, names.index("presence")] >= floors.get("presence", -np.inf)

    def regressed(start: dict[str, float], used: list[str], outcomes: Flags, counted: Floats) -> dict[str, float]:
        columns, prior = [names.index(name) for name in used], np.array([start.get(name, 0.0) for name in used])
        return dict(zip(used, _regression(rows[:, columns], outcomes, counted, prior).round(3).tolist(), strict=True))

    of_sentence = [name for name in names if name.startswith(("constant", "sentence_"))]
    return replace(
        before,
        weights=regressed(before.weights, names, right, shares * mostly_right * present),
        sentence_weights=regressed(before.sentence_weights, of_sentence, mostly_right, shares),
        floors=floors,
        min_sentence=MIN_SENTENCE,
        min_word=MIN_WORD,
    )


def _regression(rows: Floats, outcomes: Flags, shares: Floats, start: Floats) -> Floats:
    """With a unit Gaussian prior around `start`. Curvature is taken at its bound, so that no step overshoots."""
    weights, inverse = start, np.linalg.inv((rows.T * shares) @ rows / 4 + np.eye(len(start)))
    for _ in range(300):
        weights = weights + inverse @ (rows.T @ (shares * (outcomes - logistic(rows @ weights))) - (weights - start))
    return weights
