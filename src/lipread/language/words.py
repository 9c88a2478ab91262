"""Text as people type it, turned into the words that they would say."""

import re
import unicodedata

from lipread.errors import TextError
from lipread.language.numerals import MAX_DIGITS, in_words, speller, spelt_out
from lipread.transcript import HAN_CHARACTER

ENGLISH = "en"
SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "prof": "professor", "etc": "etcetera"}
APOSTROPHES = str.maketrans(dict.fromkeys("’‘´`ʼ′", "'"))
DIGITS = re.compile(rf"\d{{1,{MAX_DIGITS}}}")
FRACTION_SIGN = re.compile("[¼-¾⅐-⅞]")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*|[&%+=@°]")


def spoken_words(text: str, language: str = ENGLISH) -> list[str]:
    """Lower-case words with no punctuation, and with numerals spelt out. English ones lose their accents."""
    text = FRACTION_SIGN.sub(r" \g<0>", COLOUR_CODE.sub("", text).translate(APOSTROPHES))
    if language != ENGLISH:
        return _foreign_words(text, language)
    plain = unicodedata.normalize("NFKD", text).casefold()
    plain = "".join(c for c in plain if unicodedata.category(c) not in ("Mn", "Cf"))
    return [SYMBOLS.get(word) or TITLES.get(word, word) for word in WORD.findall(spelt_out(plain))]


def _foreign_words(text: str, language: str) -> list[str]:
    """Each Chinese character counts as a word."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    if (digits := DIGITS.search(plain)) and not speller(language):
        raise TextError(f'"{digits[0]}" cannot be spelt out in this language; write it as it is said')
    plain = DIGITS.sub(lambda digits: f" {in_words(digits[0], language=language)} ", plain)
    return WORD.findall(HAN_CHARACTER.sub(r" \g<0> ", plain))
