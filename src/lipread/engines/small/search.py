"""The best path through a grammar, given per-step phoneme scores (Viterbi), and its closest rivals."""

from dataclasses import dataclass

import numpy as np

from lipread.arrays import Floats, Ints, runs
from lipread.language.grammar import END, START, Grammar
from lipread.language.jsgf import Arc
from lipread.language.phonemes import LONG, PHONEMES, SILENCE, Lexicon, in_context

IMPOSSIBLE = -1e30
NEARBY_STEPS = 8
ALTERNATIVES, FAR_BEHIND = 3, 40
PRIOR_FLOOR = 1.3e-3


@dataclass(frozen=True)
class SearchSettings:
    context_weight: float = 0.5
    """How much the network's guesses at each phoneme's neighbours count, beside the phoneme itself."""
    min_steps: int = 2
    long_steps: int = 3
    """The least time for a phoneme, and for a long one."""
    sentence_cost: float = 100.0
    pause_cost: float = 10.0
    grammar_weight: float = 4.0
    prior_weight: float = 0.75
    """How far each probability is divided by its phoneme's prior. A network that is unsure of phonemes would
    otherwise find silence the cheapest account of any speech, and so choose the shortest sentence."""


@dataclass(frozen=True)
class PathWord:
    """Times are steps."""

    word: str
    phonemes: tuple[str, ...]
    edges: tuple[int, ...]
    """The start of each phoneme, and the end of the last."""
    margin: float
    """How much worse the best path with another word here scores."""
    presence: float
    """How much worse the path scores with this word left out."""
    fit: float
    """The score, a step."""
    misfit: float
    """How much worse, a step, this scores than the best phonemes with no grammar."""
    doubt: float
    """How unsure the network is, a step, of even those."""
    stray: float = 0.0
    """The total misfit of the pauses on each side: speech that the grammar had to call silence."""
    alternatives: tuple[str, ...] = ()


class Search:
    """Each arc is a chain of states. Scores for the states and then the nodes share one array.

    A network never predicts neighbours that it has not seen together, which would rule out every new word.
    So given the words that it has `learned`, phonemes in other company are judged on their own.
    """

    def __init__(
        self,
        grammar: Grammar,
        lexicon: Lexicon,
        settings: SearchSettings,
        repeat: bool = True,
        learned: Lexicon | None = None,
        log_priors: Floats | None = None,
    ) -> None:
        self._settings = settings
        # (3, classes). Training's smoothing puts a floor under every probability, so the priors need one too.
        priors = np.ones((3, 1)) if log_priors is None else np.exp(log_priors) + PRIOR_FLOOR
        self._lift = (-settings.prior_weight * np.log(priors)).astype(np.float32)
        arcs = [arc._replace(score=arc.score * settings.grammar_weight) for arc in grammar.arcs]
        if repeat:
            arcs += [Arc(END, a.target, a.word, a.score - settings.sentence_cost) for a in arcs if a.source == START]
        self._nodes = 1 + max(max(arc.source, arc.target) for arc in arcs)
        arcs += [Arc(n, n, "", 0.0 if n in (START, END) else -settings.pause_cost) for n in range(self._nodes)]
        self._chains = [
            (arc, pronunciation)
            for arc in sorted(arcs, key=lambda arc: arc.target)
            for pronunciation in (lexicon[arc.word] if arc.word else [(SILENCE,)])
        ]
        units = [unit for _, pronunciation in self._chains for unit in in_context(pronunciation)]
        # (units, 3): each distinct phoneme with its neighbours.
        self._units, unit_of = np.unique(units, axis=0, return_inverse=True)
        # (units,): whether its neighbours can be trusted.
        self._familiar = np.ones(len(self._units), bool)
        if learned is not None:
            known = {unit for said in (*learned.values(), [(SILENCE,)]) for one in said for unit in in_context(one)}
            self._familiar = np.array([tuple(unit) in known for unit in self._units.tolist()])
        least = {name: settings.long_steps if name in LONG else settings.min_steps for name in PHONEMES}
        steps = [[least[name] for name in pronunciation] for _, pronunciation in self._chains]
        lengths = np.array(list(map(sum, steps)))
        sources, targets, words, scores = map(np.array, zip(*(arc for arc, _ in self._chains), strict=True))
        # (chains,): its last state, and its first.
        self._lasts = np.cumsum(lengths) - 1
        self._firsts = firsts = self._lasts - lengths + 1
        # (states,): its place among all the chains' phonemes, its unit, its chain and its word.
        self._phoneme_of = np.repeat(np.arange(len(units)), np.concatenate(steps))
        self._unit_of = unit_of.ravel()[self._phoneme_of]
        self._chain_of = np.repeat(np.arange(len(lengths)), lengths)
        self._words, word_of = np.unique(words, return_inverse=True)
        self._word_of = word_of[self._chain_of]
        self._states = len(self._unit_of)
        # (states,): what entering it costs, and the state or node before it and after it.
        self._entry_score = np.zeros(self._states, np.float32)
        self._entry_score[firsts] = scores
        self._previous = np.arange(self._states) - 1
        self._previous[firsts] = self._states + sources
        self._next = np.arange(self._states) + 1
        self._next[self._lasts] = self._states + targets
        # (nodes + 1,): where the chains into each node begin.
        self._into = np.searchsorted(targets, np.arange(self._nodes + 1))
        # (chains,): first states in order of their source; (nodes,): where those out of each node begin.
        by_source = np.argsort(sources, kind="stable")
        self._firsts_by_source = firsts[by_source]
        self._out_of = np.searchsorted(sources[by_source], np.arange(self._nodes))

    def sentences(self, phonemes: Floats) -> list[list[PathWord]]:
        """phonemes: (steps, 3, classes). The likeliest sentences, at least one unless there are too few steps."""
        weight, scores = self._settings.context_weight, self._scores(phonemes)
        heads = np.array([1, weight, weight])
        forward = self._forward(scores)
        total = float(forward[-1, self._states + END])
        if total < IMPOSSIBLE / 2:
            return []
        path, entered = self._trace(forward)
        rivals, backward = self._rivals(scores, forward, path)
        free, surest = (phonemes + self._lift).max(axis=2) @ heads, phonemes.max(axis=2) @ heads
        taken = self._unit_of[path]
        fits = scores[np.arange(len(path)), taken]
        # A phoneme judged on its own answers for its neighbours too, or new words would seem to fit anything.
        misfits = (free - fits) * np.where(self._familiar[taken], 1, 1 + 2 * weight)
        spans = [slice(*span) for span in runs(np.cumsum(entered))]
        chains = [self._chains[self._chain_of[path[span.start]]] for span in spans]
        strays = [0.0 if arc.word else float(misfits[span].sum()) for span, (arc, _) in zip(spans, chains, strict=True)]
        sentences: list[list[PathWord]] = [[]]
        for number, (span, (arc, pronunciation)) in enumerate(zip(spans, chains, strict=True)):
            if not arc.word:
                continue
            nearby = slice(max(span.start - NEARBY_STEPS, 0), span.stop + NEARBY_STEPS)
            without = forward[nearby, self._states + arc.source] + backward[nearby, arc.target] + arc.score
            word = PathWord(
                arc.word,
                pronunciation,
                edges=(*(span.start + first for first, _ in runs(self._phoneme_of[path[span]])), span.stop),
                margin=total - float(rivals[span].min()),
                presence=total - float(without.max()),
                fit=float(fits[span].mean()),
                misfit=float(misfits[span].mean()),
                doubt=-float(surest[span].mean()),
                stray=sum(strays[max(number - 1, 0) : number + 2]),
                alternatives=self._alternatives(forward[1 + (span.start + span.stop) // 2], arc.word),
            )
            sentences[-1].append(word)
            sentences += [[]] if arc.target == END else []
        return sentences[:-1]

    def shortfall(self, phonemes: Floats) -> float:
        """How much better the speech fits the start of a sentence than any whole ones."""
        nodes = self._forward(self._scores(phonemes))[-1, self._states :]
        return float(nodes[END + 1 :].max(initial=IMPOSSIBLE) + self._settings.pause_cost - nodes[: END + 1].max())

    def _alternatives(self, through: Floats, word: str) -> tuple[str, ...]:
        """through: the score of the best whole path through each state at one step, as `_rivals` leaves it."""
        best = np.full(len(self._words), IMPOSSIBLE, np.float32)
        np.maximum.at(best, self._word_of, through[: self._states])
        ranked = (
            str(self._words[n]) for n in np.argsort(-best)[: ALTERNATIVES + 2] if best[n] > best.max() - FAR_BEHIND
        )
        return tuple(other for other in ranked if other not in ("", word))[:ALTERNATIVES]

    def _scores(self, phonemes: Floats) -> Floats:
        """(steps, units)"""
        phonemes = phonemes + self._lift
        context = phonemes[:, 1, self._units[:, 1]] + phonemes[:, 2, self._units[:, 2]]
        context = np.where(self._familiar, context, phonemes[:, 1:].max(axis=2).sum(axis=1, keepdims=True))
        return np.asarray(phonemes[:, 0, self._units[:, 0]] + np.float32(self._settings.context_weight) * context)

    def _forward(self, scores: Floats) -> Floats:
        states, into = self._states, self._into[:-1]
        table = np.empty((len(scores) + 1, states + self._nodes), np.float32)
        table[0] = IMPOSSIBLE
        table[0, states + START] = 0
        in_states = table[0, :states]
        for before, now, at_nodes, step in zip(table, table[1:, :states], table[1:, states:], scores, strict=False):
            moved = before[self._previous]
            moved += self._entry_score
            np.maximum(moved, in_states, out=moved)
            in_states = np.add(moved, step[self._unit_of], out=now)
            np.maximum.reduceat(in_states[self._lasts], into, out=at_nodes)
        return table

    def _trace(self, forward: Floats) -> tuple[Ints, Ints]:
        """The state at each step, and whether an arc was entered there."""
        path, entered = np.zeros((2, len(forward) - 1), np.intp)
        state = self._states + END
        for step in reversed(range(len(path))):
            if state >= self._states:
                node = state - self._states
                lasts = self._lasts[self._into[node] : self._into[node + 1]]
                state = int(lasts[forward[step + 1, lasts].argmax()])
            path[step] = state
            previous = int(self._previous[state])
            if forward[step, previous] + self._entry_score[state] >= forward[step, state]:
                state, entered[step] = previous, previous >= self._states
        return path, entered

    def _rivals(self, scores: Floats, forward: Floats, path: Ints) -> tuple[Floats, Floats]:
        """(steps,): the best score of a whole path that is in another word there. (steps + 1, nodes): the best score
        from each node to the end."""
        states = self._states
        ahead = np.full(states + self._nodes, IMPOSSIBLE, np.float32)
        ahead[states + END] = 0
        in_states, at_nodes, entry_scores = ahead[:states], ahead[states:], self._entry_score[self._firsts_by_source]
        through, backward = forward[1:, :states], np.tile(at_nodes, (len(forward), 1))
        for whole, from_nodes, step in zip(through[::-1], backward[-2::-1], scores[::-1], strict=True):
            np.maximum(in_states, ahead[self._next], out=in_states)
            whole += in_states
            in_states += step[self._unit_of]
            np.maximum.reduceat(ahead[self._firsts_by_source] + entry_scores, self._out_of, out=at_nodes)
            from_nodes[:] = at_nodes
        by_chain = np.maximum.reduceat(through, self._firsts, axis=1)
        other = self._word_of[self._firsts] != self._word_of[path][:, None]
        return np.asarray(np.where(other, by_chain, np.float32(IMPOSSIBLE)).max(axis=1)), backward
