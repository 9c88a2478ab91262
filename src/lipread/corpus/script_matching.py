"""Deciding which words of a script were really said, given what a recogniser heard.

Readers skip, repeat and ad-lib, so each stretch of speech is matched alone, near its place in the script.
"""

from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from lipread.corpus.alignments import UNKNOWN
from lipread.language.pronunciations import pronunciations

SEARCH_WORDS, MAX_DISPLACEMENT = 40, 3
ANCHOR_WORDS = 7
"""So many words heard exactly are believed anywhere in the script."""
MIN_EXACT_WORDS = 3
MIN_EXACT_SHARE = 0.65
MAX_MISHEARD_WORDS = 2
MAX_EXTRA_PHONEMES = 2
DISTANCE_COST = 0.004


@dataclass(frozen=True)
class Match:
    """The heard words in `heard` are the script's words in `script`."""

    heard: range
    script: range
    doubted: tuple[int, ...] = ()
    """Places in `script` where something else was heard, which the sound must settle."""


def match_script(stretches: list[list[str]], script: list[str]) -> list[list[Match]]:
    heard = [word for stretch in stretches for word in stretch]
    places = [0] * (len(heard) + 1)
    for step in Levenshtein.opcodes(heard, script):
        for i in range(step.src_start, step.src_end):
            places[i] = min(step.dest_start + i - step.src_start, step.dest_end)
    anchors = {tuple(script[i : i + ANCHOR_WORDS]): i for i in range(len(script) - ANCHOR_WORDS + 1)}
    matches, first = [], 0
    for stretch in stretches:
        whole = range(len(stretch))
        expected = sorted(places[first + i] - i for i in whole)
        found = _match_within(stretch, whole, script, expected[len(expected) // 2]) if stretch else []
        far = [anchors[words] - i for i in whole if (words := tuple(stretch[i : i + ANCHOR_WORDS])) in anchors]
        matches.append(_match_within(stretch, whole, script, far[0]) if far and not found else found)
        first += len(stretch)
    return matches


def _match_within(heard: list[str], part: range, script: list[str], expected: int) -> list[Match]:
    """The best match in a part, and then those in what is left of it: the reader may have jumped."""
    if len(part) < (1 if len(part) == len(heard) else MIN_EXACT_WORDS):
        return []
    steps = _steps(heard, part, script, expected)
    candidates: list[list[Match]] = [[]]
    for step in steps:
        if _may_be_misheard([heard[i] for i in step.heard], [script[i] for i in step.script]):
            candidates[-1].append(step)
        else:
            candidates.append([])

    def exact(candidate: list[Match]) -> int:
        return sum(len(step.script) - len(step.doubted) for step in candidate)

    best = max(candidates, key=exact)
    if not best:
        return []
    match = Match(
        range(best[0].heard.start, best[-1].heard.stop),
        range(best[0].script.start, best[-1].script.stop),
        tuple(place for step in best for place in step.doubted),
    )
    if exact(best) < max(min(MIN_EXACT_WORDS, len(heard)), MIN_EXACT_SHARE * len(match.script)):
        return []
    # Out of its place, a short and imperfect match is as likely to be a similar sentence.
    displaced = abs(match.script.start - match.heard.start - expected) > MAX_DISPLACEMENT
    if displaced and match.doubted and exact(best) < ANCHOR_WORDS:
        return []
    before = _match_within(heard, range(part.start, match.heard.start), script, expected)
    return [*before, match, *_match_within(heard, range(match.heard.stop, part.stop), script, expected)]


def _steps(heard: list[str], part: range, script: list[str], expected: int) -> list[Match]:
    """Align the part with any passage of the script nearby, as alternating equal and unequal runs."""
    low = min(max(expected + part.start - SEARCH_WORDS, 0), len(script))
    window = script[low : max(expected + part.stop + SEARCH_WORDS, 0)]
    costs = [[DISTANCE_COST * abs(low + j - expected - part.start) for j in range(len(window) + 1)]]
    for i in part:
        above, row = costs[-1], [costs[-1][0] + 1]
        for j, word in enumerate(window):
            row.append(min(above[j] + 0.99 * (word != heard[i]), above[j + 1] + 1, row[j] + 1))
        costs.append(row)
    i, j = len(part), costs[-1].index(min(costs[-1]))
    moves = []
    while i:
        equal = j > 0 and heard[part[i - 1]] == window[j - 1]
        if j and costs[i][j] == costs[i - 1][j - 1] + 0.99 * (not equal):
            moves.append((equal, 1, 1))
        else:
            moves.append((False, 1, 0) if costs[i][j] == costs[i - 1][j] + 1 else (False, 0, 1))
        i, j = i - moves[-1][1], j - moves[-1][2]
    steps, i, j = [], part.start, low + j
    for equal, group in groupby(reversed(moves), key=lambda move: move[0]):
        _, in_heard, in_script = map(sum, zip(*group, strict=True))
        written = range(j, j + in_script)
        steps.append(Match(range(i, i + in_heard), written, () if equal else tuple(written)))
        i, j = i + in_heard, j + in_script
    return steps


def _may_be_misheard(heard: list[str], written: list[str]) -> bool:
    """Whether the difference is small enough to be the recogniser's slip and not the reader's."""
    if UNKNOWN in heard:
        return False
    if written:
        return heard == written or max(len(heard), len(written)) <= MAX_MISHEARD_WORDS
    return sum(len(pronunciations(word)[0]) for word in heard) <= MAX_EXTRA_PHONEMES
