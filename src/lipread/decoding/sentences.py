"""Reading sentences, through a grammar or with any English words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from lipread.arrays import Flags, Floats, Pixels
from lipread.decoding.confidence import ENGLISH, GRAMMAR, Calibration
from lipread.decoding.open_vocabulary import BeamSettings, OpenVocabulary
from lipread.decoding.readings import Reading
from lipread.decoding.search import PathWord, Search, SearchSettings
from lipread.language.english import English
from lipread.language.grammar import Grammar
from lipread.language.phonemes import Lexicon
from lipread.language.pronunciations import lexicon_for
from lipread.model.outputs import STEPS_PER_S, Outputs
from lipread.transcript import Candidate, Word

SPEAKING_ABOVE = 0.5


class SentenceDecoder(ABC):
    calibration: Calibration
    pause_frames = 18
    one_per_clip = False
    advice = "not read: adapt to this person with `lipread train`, or teach their phrases with `lipread teach`"

    def speaking(self, crops: Pixels, outputs: Outputs) -> Flags:
        return outputs.speech > SPEAKING_ABOVE

    def decode(self, crops: Pixels, outputs: Outputs) -> list[Reading]:
        return [_reading(sentence, self.calibration) for sentence in self.sentences(outputs.steps)]

    @abstractmethod
    def sentences(self, steps: Floats) -> list[list[PathWord]]: ...


class GrammarDecoder(SentenceDecoder):
    calibration = GRAMMAR

    def __init__(self, grammar: Grammar, lexicon: Lexicon) -> None:
        self._search = Search(grammar, lexicon_for(grammar.words, lexicon), SearchSettings(), learned=lexicon)

    def sentences(self, steps: Floats) -> list[list[PathWord]]:
        return self._search.sentences(steps)


class EnglishDecoder(SentenceDecoder):
    calibration = ENGLISH
    pause_frames = 9

    def __init__(self, lexicon: Lexicon, own_sentences: Iterable[list[str]]) -> None:
        self._lexicon = lexicon
        self._beam = OpenVocabulary(English(own_sentences), lexicon, BeamSettings())

    def sentences(self, steps: Floats) -> list[list[PathWord]]:
        # The beam's few best sentences become a grammar, which gives their times and margins.
        likeliest = self._beam.likeliest(steps)
        if not likeliest:
            return []
        grammar = Grammar.of_sentences(likeliest, list(likeliest.values()))
        settings = SearchSettings(grammar_weight=1.0, pause_cost=0.0)
        return Search(grammar, lexicon_for(grammar.words, self._lexicon), settings, repeat=False).sentences(steps)


def _reading(sentence: list[PathWord], calibration: Calibration) -> Reading:
    confidences = calibration.confidences(sentence)
    words = tuple(
        Word(word.word, word.edges[0] / STEPS_PER_S, word.edges[-1] / STEPS_PER_S, confidence)
        for word, confidence in zip(sentence, confidences.tolist(), strict=True)
    )
    confidence = float(confidences.mean())
    guess = Candidate(" ".join(word.word for word in words), confidence)
    floor = calibration.min_word if confidence < calibration.whole_sentence else 0
    doubtful = tuple(word for word in words if word.confidence < floor)
    return Reading(words, confidence, confidence >= calibration.min_sentence, doubtful, (guess,))
