from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.errors import TextError
from lipread.language.phonemes import PHONEMES
from lipread.language.prompts import prompts
from lipread.language.pronunciations import dictionary, pronunciations
from lipread.language.scripts import read_script
from lipread.language.words import spoken_words


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("“Don’t,” said Dr. Zoë—twice!", "don't said doctor zoe twice"),
        ("F2 now", "f two now"),
        ("the 21st of 1,200", "the twenty first of one thousand two hundred"),
        ("in 1984, 3.5% & $2.50", "in nineteen eighty four three point five percent and two dollars fifty"),
        ("-5 or .5 or 1/2 or 1½ or 3/4", "minus five or point five or one half or one and a half or three quarters"),
        ("$5 million, £1.5bn and $1 more", "five million dollars one point five billion pounds and one dollar more"),
        ("the 1990s and '80s don‘t", "the nineteen nineties and eighties don't"),
        ("10:05, 9:00, 24/7", "ten oh five nine o'clock twenty four seven"),
        ("COVID-19, 3-5, no.5", "covid nineteen three five no five"),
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


def test_scripts_as_people_type_them(tmp_path):
    script = "1. Hello there. It is 5.\n\n2) \x1b[32mSay 你好 twice\x1b[0m"
    (tmp_path / "s").write_text(script, encoding="utf-8")
    assert read_script(tmp_path / "s") == [["hello", "there"], ["it", "is", "five"], ["say", "twice"]]


def test_other_alphabets_are_refused():
    with pytest.raises(TextError, match="Latin letters"):
        pronunciations("привет")


def test_the_script_has_every_phoneme_several_times():
    words = [word for prompt in prompts() for word in spoken_words(prompt)]
    assert set(words) <= set(dictionary())
    counts = Counter(phoneme for word in words for phoneme in pronunciations(word)[0])
    assert min(counts[phoneme] for phoneme in PHONEMES[1:]) >= 8


def test_hundreds_have_their_and_and_a_chinese_zero_is_the_spoken_one():
    assert " ".join(spoken_words("101, 103rd")) == "one hundred and one one hundred and third"
    assert "".join(spoken_words("105", "zh")) == "一百零五"
