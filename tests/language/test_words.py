from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.errors import TextError
from lipread.language.phonemes import PHONEMES
from lipread.language.prompts import prompts
from lipread.language.pronunciations import dictionary, pronunciations
from lipread.language.scripts import sentences_in
from lipread.language.words import spoken_words


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("“Don’t,” said Dr. Zoë—twice!", "don't said doctor zoe twice"),
        ("F2 now", "f two now"),
        ("the 21st of 1,200", "the twenty first of one thousand two hundred"),
        ("in 1984, 3.5% & $2.50", "in nineteen eighty four three point five percent and two dollars fifty"),
        ("007", "zero zero seven"),
        ("\ufb01ne\u00a0soft\u00adware", "fine software"),
    ],
)
def test_text_becomes_what_is_said(typed, said):
    assert spoken_words(typed) == said.split()


@given(st.text())
def test_any_text_gives_words_without_spaces(text):
    assert all(word and len(word.split()) == 1 for word in spoken_words(text))


@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=60))
def test_any_name_gets_a_pronunciation(name):
    assert all(way and set(way) <= set(PHONEMES) for way in pronunciations(name))


def test_scripts_as_people_type_them():
    script = "1. Hello there. It is 5.\n\n2) \x1b[32mSay 你好 twice\x1b[0m"
    assert sentences_in(script) == [["hello", "there"], ["it", "is", "five"], ["say", "twice"]]


def test_other_alphabets_are_refused():
    with pytest.raises(TextError, match="Latin letters"):
        pronunciations("привет")


def test_the_script_has_every_phoneme_several_times():
    words = [word for prompt in prompts() for word in spoken_words(prompt)]
    assert set(words) <= set(dictionary())
    counts = Counter(phoneme for word in words for phoneme in pronunciations(word)[0])
    assert min(counts[phoneme] for phoneme in PHONEMES[1:]) >= 8
