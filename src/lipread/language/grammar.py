"""What may be said, as a graph of words, from JSGF or from a list of sentences."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike

from lipread.errors import TextError
from lipread.files import StrPath, read_text
from lipread.language.foreign import require_english
from lipread.language.jsgf import MAX_ARCS, Arc, expand_jsgf, too_large
from lipread.language.pronunciations import can_be_said
from lipread.language.scripts import SENTENCE_END, naming, spoken_lines
from lipread.language.words import ENGLISH, spoken_words

START, END = 0, 1
PARAGRAPH_SENTENCES, PARAGRAPH_WORDS = 3, 40
MAX_SENTENCE_WORDS = 150
JSGF_SIGNS = re.compile(r"\A\s*#\s*JSGF|^[ \t]*(public\s*)?<[^<>\n]+>\s*=", re.IGNORECASE | re.MULTILINE)
JSGF_SYNTAX = re.compile(r"<[^<>\n]*>|//.*|[=+]|^[ \t]*(#.*|grammar .*|public)", re.MULTILINE)
GivenGrammar = StrPath | Sequence[str]


@dataclass(frozen=True)
class Grammar:
    """A sentence is a path from START to END. No arc enters START or leaves END."""

    arcs: tuple[Arc, ...]

    @property
    def words(self) -> set[str]:
        return {arc.word for arc in self.arcs}

    @classmethod
    def load(cls, path: StrPath, language: str = ENGLISH) -> "Grammar":
        text = read_text(path)
        with naming(path):
            return cls.of_text(text, language)

    @classmethod
    def of_text(cls, text: str, language: str = ENGLISH) -> "Grammar":
        if JSGF_SIGNS.search(text):
            if language == ENGLISH:
                require_english(JSGF_SYNTAX.sub("", text))
            grammar = cls(_without_empty_arcs(expand_jsgf(text, START, END, language)))
        else:
            grammar = cls.of_sentences(_listed(spoken_lines(text, language), language))
        if language == ENGLISH and (foreign := [word for word in grammar.words if not can_be_said(word)]):
            raise TextError(f'"{min(foreign)}" is not in Latin letters; `lipread teach` takes any language')
        return grammar

    @classmethod
    def of_sentences(cls, sentences: Iterable[Sequence[str]], scores: Sequence[float] = ()) -> "Grammar":
        """Sentences that begin alike share arcs. `scores` are their log probabilities."""
        nodes: dict[tuple[int, str], int] = {}
        endings: dict[tuple[int, str], float] = {}
        for number, words in enumerate(sentences):
            node = START
            for word in words[:-1]:
                node = nodes.setdefault((node, word), len(nodes) + 2)
            if words:
                endings.setdefault((node, words[-1]), scores[number] if scores else 0.0)
            if len(nodes) + len(endings) > MAX_ARCS:
                raise too_large()
        if not endings:
            raise TextError("holds no sentences")
        arcs = [Arc(source, target, word, 0.0) for (source, word), target in nodes.items()]
        return cls((*arcs, *(Arc(source, END, word, score) for (source, word), score in endings.items())))

    def longest(self) -> int:
        """The most words that a sentence needs, taking the shortest way to each place in the grammar."""
        leaving = defaultdict(list)
        for arc in self.arcs:
            leaving[arc.source].append(arc.target)
        reached, frontier, words = {START, END}, {START}, 0
        while frontier:
            frontier = {target for node in frontier for target in leaving[node]} - reached
            reached |= frontier
            words += 1
        return words

    def accepts(self, words: Sequence[str]) -> bool:
        """Whether the words make one or more whole sentences."""
        nodes = {START}
        for word in words:
            nodes = {arc.target for arc in self.arcs if arc.word == word and arc.source in nodes}
            nodes |= {START} if END in nodes else set()
        return END in nodes


def _listed(lines: list[str], language: str) -> Iterator[list[str]]:
    """A line is a sentence. But prose is taken sentence by sentence too, however its lines are broken."""
    lines = [line.strip() for line in lines if line.strip()]
    breaks = [before[-1] not in ".!?" and after[0].islower() for before, after in pairwise(lines)]
    wrapped = sum(breaks) > len(breaks) / 3 and lines[0][0].isupper() and lines[-1][-1] in ".!?"
    for line in [" ".join(lines)] if wrapped else lines:
        parts = [words for part in SENTENCE_END.split(line) if (words := spoken_words(part, language))]
        whole = [word for words in parts for word in words]
        prose = len(lines) == 1 or wrapped or len(parts) >= PARAGRAPH_SENTENCES or len(whole) > PARAGRAPH_WORDS
        if max(map(len, parts), default=0) > MAX_SENTENCE_WORDS:
            raise TextError(
                f"has a sentence of over {MAX_SENTENCE_WORDS} words; put each sentence on a line of its own"
            )
        yield from parts if prose else ()
        yield from [whole] if len(whole) <= MAX_SENTENCE_WORDS else ()


def _without_empty_arcs(arcs: list[Arc]) -> tuple[Arc, ...]:
    leaving: dict[int, list[Arc]] = defaultdict(list)
    for arc in arcs:
        leaving[arc.source].append(arc)
    closures: dict[int, dict[int, float]] = {}
    work = 0

    def closure(origin: int) -> dict[int, float]:
        """The nodes that can be reached without a word, and the best score of getting there."""
        nonlocal work
        if origin not in closures:
            reached, waiting = {origin: 0.0}, [origin]
            while waiting:
                node = waiting.pop()
                work += len(leaving[node])
                if work > 50 * MAX_ARCS:
                    raise too_large()
                for arc in leaving[node]:
                    if not arc.word and reached[node] + arc.score > reached.get(arc.target, -math.inf):
                        reached[arc.target] = reached[node] + arc.score
                        waiting.append(arc.target)
            closures[origin] = reached
        return closures[origin]

    kept: list[Arc] = []
    numbers, sources = {START: START, END: END}, [START]
    for source in sources:
        for node, score in closure(source).items():
            for arc in (arc for arc in leaving[node] if arc.word):
                after = closure(arc.target)
                if END in after:
                    kept.append(Arc(numbers[source], END, arc.word, score + arc.score + after[END]))
                if any(onward.word for later in after for onward in leaving[later]):
                    if arc.target not in numbers:
                        numbers[arc.target] = len(numbers)
                        sources.append(arc.target)
                    kept.append(Arc(numbers[source], numbers[arc.target], arc.word, score + arc.score))
                if len(kept) > MAX_ARCS:
                    raise too_large()
    if not any(arc.target == END for arc in kept):
        raise TextError("allows no sentence with a word in it")
    return tuple(kept)


def grammar_of(given: GivenGrammar, language: str = ENGLISH) -> Grammar:
    if isinstance(given, str | PathLike):
        return Grammar.load(given, language)
    lines = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(line, str) for line in lines):
        raise TextError("a grammar is a file's path, or a list of sentences, each a string")
    return Grammar.of_text("\n".join(lines), language)
