import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import steps_of

from lipread.decoding.readings import Reading
from lipread.decoding.take_features import STRETCH_COST, unit, warped_distances
from lipread.engines.small.evidence import word_evidence
from lipread.engines.small.search import PathWord, Search, SearchSettings
from lipread.engines.small.sentences import sure_together
from lipread.language.grammar import Grammar
from lipread.model.calibration import Calibration
from lipread.training.small.calibrating import Trial, fitted
from lipread.transcript import Word

LEXICON = {"bin": (("B", "IH", "N"),), "pin": (("P", "IH", "N"),), "go": (("G", "OW"),)}
SEARCH = Search(Grammar.of_sentences([["go", "bin"], ["go", "pin"]]), LEXICON, SearchSettings())


@given(st.lists(st.sampled_from(["bin", "pin"]), min_size=1, max_size=4), st.integers(3, 6))
def test_clear_outputs_give_their_sentences_and_times(endings, each):
    ways = [way for word in endings for way in ("SIL", "G OW", " ".join(LEXICON[word][0]))]
    sentences = SEARCH.sentences(steps_of(*ways, each=each))
    assert [[word.word for word in sentence] for sentence in sentences] == [["go", word] for word in endings]
    assert sentences[-1][-1].edges == tuple(each * (6 * len(endings) - n) for n in (3, 2, 1, 0))


def test_a_word_with_a_close_rival_has_no_margin():
    torn = np.logaddexp(steps_of("G OW", "B IH N"), steps_of("G OW", "P IH N")) - np.log(2)
    go, ending = SEARCH.sentences(torn)[0]
    assert ending.margin == pytest.approx(0, abs=1e-2) and go.margin > 10


def test_a_new_word_is_read_by_its_phonemes_though_its_neighbours_are_never_predicted():
    lexicon = LEXICON | {"gin": (("G", "IH", "N"),)}
    steps = steps_of("B IH N")
    steps[:, 0] = np.logaddexp(steps[:, 0] - 1, steps_of("G IH N")[:, 0] - 0.5)
    grammar = Grammar.of_sentences([["bin"], ["gin"]])
    for learned, expected in ((lexicon, "bin"), (LEXICON, "gin")):
        assert Search(grammar, lexicon, SearchSettings(), learned=learned).sentences(steps)[0][0].word == expected


def test_too_few_steps_give_nothing():
    assert SEARCH.sentences(steps_of("G", each=3)) == []


def test_open_vocabulary_finds_english_and_the_users_names(reader):
    steps = steps_of("SIL", "G UH D", "M AO R N IH NG", "Z AO R B IY", "SIL")
    (sentence,) = reader.engine.open_decoder(reader.model, [["hello", "zorbee"]]).sentences(steps)
    assert [word.word for word in sentence] == ["good", "morning", "zorbee"]


@given(st.integers(1, 6), st.lists(st.integers(1, 6), min_size=1, max_size=3))
def test_warping_agrees_with_the_plain_recurrence(length, lengths):
    query, *templates = (unit(np.random.default_rng(n).normal(size=(n, 4))) for n in [length, *lengths])
    for template, distance in zip(templates, warped_distances(query, templates), strict=True):
        cost, best = 1 - query @ template.T, np.full((length + 1, len(template) + 1), np.inf)
        best[0, 0] = 0
        for i, j in itertools.product(range(length), range(len(template))):
            best[i + 1, j + 1] = cost[i, j] + min(
                best[i, j] + cost[i, j], min(best[i, j + 1], best[i + 1, j]) + STRETCH_COST
            )
        assert distance == pytest.approx(best[-1, -1] / (length + len(template)), abs=1e-4)


def test_a_weak_network_does_not_fall_back_on_the_shortest_sentence():
    priors = np.full((3, 40), 0.4 / 39)
    priors[:, 0] = 0.6
    speech = 0.9 * priors + 0.1 * np.exp(steps_of("G OW", "B IH N", "G OW", "P IH N"))
    grammar = Grammar.of_sentences([["bin"], ["go", "bin", "go", "pin"]])
    for log_priors, length in ((None, 1), (np.log(priors), 4)):
        (sentence,) = Search(grammar, LEXICON, SearchSettings(), log_priors=log_priors).sentences(np.log(speech))
        assert len(sentence) == length


def test_a_word_that_was_not_said_fits_worse_than_leaving_it_out():
    search = Search(Grammar.of_sentences([["go", "pin", "go"]]), LEXICON, SearchSettings())
    (sentence,) = search.sentences(steps_of("G OW", "G OW", each=12))
    assert [word.presence > 0 for word in sentence] == [True, False, True]


def test_calibration_learns_that_a_long_sentence_seldom_fits_by_chance():
    word = PathWord("bin", ("B", "IH", "N"), (0, 4, 8, 12), 20.0, 30.0, 0.0, 2.0, 1.0, 0.0, ())
    short, long = (word_evidence([word] * count) for count in (2, 12))
    trials = [Trial("listed", short, np.zeros(2, bool)), Trial("listed", long, np.ones(12, bool))]
    calibration = fitted(Calibration({}, 0, 0), trials, 13)
    assert calibration.sentence_chance(short) < 0.15 and calibration.sentence_chance(long) > calibration.min_sentence


def test_a_weak_model_allows_for_words_fainter_than_any_kept_back():
    def sentence(presence):
        return word_evidence([PathWord("bin", ("B", "IH", "N"), (0, 4, 8, 12), 20.0, presence, 0.0, 2.0, 1.0)])

    def stated(faintest, presence):
        calibration = fitted(Calibration({}, 0, 0), [Trial("listed", sentence(faintest), np.ones(1, bool))], 13)
        return calibration.confidences(sentence(presence))[0] > 0

    assert stated(-40, -55) and not stated(-40, -65)
    assert stated(10, 1) and not stated(10, -1)


def test_a_sentence_that_runs_on_from_an_unread_one_is_not_sure():
    spans = [(0.0, 1.0, False), (1.1, 2.0, True), (2.5, 3.0, True), (3.0, 4.0, True), (5.0, 6.0, False)]
    readings = [Reading((Word("go", start, end),), 0.9, sure) for start, end, sure in spans]
    assert [reading.sure for reading in sure_together(readings)] == [False, False, True, True, False]
    assert sure_together([]) == []
