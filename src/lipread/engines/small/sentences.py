"""Reading sentences from phonemes, through a grammar or with any English words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lipread.arrays import Flags, Floats
from lipread.decoding.readings import Decoder, Reading
from lipread.decoding.visibility import SLIGHT_JUMP, jumps
from lipread.engines.small.evidence import cut_evidence, word_evidence
from lipread.engines.small.open_vocabulary import BeamSettings, OpenVocabulary
from lipread.engines.small.outputs import STEPS_PER_S, PhonemeOutputs
from lipread.engines.small.search import PathWord, Search, SearchSettings
from lipread.language.english import English
from lipread.language.grammar import Grammar
from lipread.language.pronunciations import lexicon_for
from lipread.model.calibration import GRAMMAR, OPEN, Calibration
from lipread.model.file import Model
from lipread.transcript import Word
from lipread.video.crops import Views

SPEAKING_ABOVE = 0.5
MIN_SHORTFALL, MIN_PAUSE_S = 10.0, 0.25
FRAMES_PER_WORD, MAX_SENTENCE_FRAMES = 18, 1500
RICH_LEXICON = 150
"""A network that has learned this many words can predict neighbours in others too."""
LARGE_MODEL = "for free English, run `lipread models get auto-avsr`"


class SentenceDecoder(Decoder[PhonemeOutputs], ABC):
    calibration: Calibration
    pause_frames = 18

    def speaking(self, views: Views, outputs: PhonemeOutputs | None) -> Flags:
        assert outputs is not None
        return outputs.speech > SPEAKING_ABOVE

    def decode(self, views: Views, outputs: PhonemeOutputs) -> list[Reading]:
        cuts = jumps(views, SLIGHT_JUMP)
        return sure_together([self._reading(sentence, cuts) for sentence in self.sentences(outputs.steps)])

    @abstractmethod
    def sentences(self, steps: Floats) -> list[list[PathWord]]: ...

    def _reading(self, sentence: list[PathWord], cuts: Flags) -> Reading:
        evidence = {**word_evidence(sentence), **cut_evidence(sentence, cuts)}
        confidences = self.calibration.confidences(evidence).tolist()
        words = tuple(
            Word(word.word, word.edges[0] / STEPS_PER_S, word.edges[-1] / STEPS_PER_S, confidence, word.alternatives)
            for word, confidence in zip(sentence, confidences, strict=True)
        )
        return Reading.of_sentence(words, self.calibration, self.calibration.sentence_chance(evidence))


class GrammarDecoder(SentenceDecoder):
    def __init__(self, model: Model, grammar: Grammar, settings: SearchSettings) -> None:
        self.calibration, self.advice = model.calibration[GRAMMAR], _grammar_advice(model, grammar)
        self.max_frames = int(np.clip(FRAMES_PER_WORD * grammar.longest(), self.max_frames, MAX_SENTENCE_FRAMES))
        learned = model.lexicon if len(model.lexicon) < RICH_LEXICON else None
        priors = np.array(model.network.settings["log_priors"], np.float32)
        self._search = Search(grammar, lexicon_for(grammar.words, model.lexicon), settings, True, learned, priors)

    def sentences(self, steps: Floats) -> list[list[PathWord]]:
        return self._search.sentences(steps)

    def unfinished(self, outputs: PhonemeOutputs) -> bool:
        return self._search.shortfall(outputs.steps) > MIN_SHORTFALL


class EnglishDecoder(SentenceDecoder):
    pause_frames = 9

    def __init__(self, model: Model, own_sentences: Iterable[list[str]], settings: SearchSettings) -> None:
        self.calibration, self._lexicon = model.calibration[OPEN], model.lexicon
        self.advice = (
            f"this model reads free speech poorly; give --grammar the sentences that may occur or, {LARGE_MODEL}"
        )
        self._settings = replace(settings, grammar_weight=1.0, pause_cost=0.0)
        self._beam = OpenVocabulary(English(own_sentences), model.lexicon, BeamSettings())

    def sentences(self, steps: Floats) -> list[list[PathWord]]:
        # The beam's few best sentences become a grammar, which gives their times and margins.
        likeliest = self._beam.likeliest(steps)
        if not likeliest:
            return []
        grammar = Grammar.of_sentences(likeliest, list(likeliest.values()))
        return Search(grammar, lexicon_for(grammar.words, self._lexicon), self._settings, repeat=False).sentences(steps)


def sure_together(readings: list[Reading]) -> list[Reading]:
    """Sentences with no pause between them may be one that was misread. The search is free to cut that wherever a
    short sentence happens to fit, so each is only as sure as the rest."""
    groups = [readings[:1]]
    for before, reading in pairwise(readings):
        if reading.words[0].start - before.words[-1].end >= MIN_PAUSE_S:
            groups.append([])
        groups[-1].append(reading)
    return [replace(reading, sure=all(r.sure for r in group)) for group in groups for reading in group]


def _grammar_advice(model: Model, grammar: Grammar) -> str:
    if grammar == model.grammar:
        return (
            f"this model knows only its own sentences; {LARGE_MODEL}, or adapt to this person with `lipread train`,"
            " or teach their phrases with `lipread teach`"
        )
    unlearned = grammar.words - set(model.lexicon)
    if len(model.lexicon) < RICH_LEXICON and len(unlearned) > len(grammar.words) / 3:
        words = f'{len(unlearned)} of the words in the grammar, such as "{min(unlearned)}"'
        return f"this model never learned {words}; {LARGE_MODEL}"
    return "no sentence in the grammar fits it clearly; check that the grammar has what was said"
