"""English numerals and amounts, spelt out as people say them."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
SCALES = {"k": "thousand", "m": "million", "bn": "billion", "b": "billion"}
PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
MAX_DIGITS = 15
NUMERAL = re.compile(
    r"""(?P<minus>(?<![\w.,%-])[-−](?=[$£€]?\.?\d))?
    (?: (?<![\d/])(?:(?P<units>\d{1,3})\ )?(?P<above>[1-9]\d?)[/⁄](?P<below>[2-9]|1[026]|100)(?![\d/])
      | (?<![\d:])(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?![\d:])
      | (?P<decade>(?:1\d|20)?\d0)'?s\b
      | (?P<currency>[$£€])?
        (?:(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+)|(?<![\w.])(?=\.\d))
        (?:\.(?P<decimals>\d+))?
        (?P<ordinal>(?:st|nd|rd|th)\b)?
        (?(currency)(?:\ ?(?P<scale>thousand|million|billion|trillion|bn|(?<!\ )[kmb])\b)?)
    )""",
    re.ASCII | re.VERBOSE,
)


def spelt_out(text: str) -> str:
    return NUMERAL.sub(lambda match: f" {'minus ' if match['minus'] else ''}{_numeral(match)} ", text)


@cache
def speller(language: str) -> "RbnfEngine | None":
    """Unicode's rules for spelling out numbers, if it has them for the language."""
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None


def in_words(number: int | str, purpose: str = "CARDINAL", language: str = "en") -> str:
    from unicode_rbnf import FormatPurpose

    rules = speller(language)
    assert rules
    # English's verbose rules have the "and" of "one hundred and one".
    verbose = [f"spellout-{purpose.lower()}-verbose"] if language == "en" and purpose != "YEAR" else None
    return rules.format_number(int(number), FormatPurpose[purpose], verbose).text.replace("〇", "零")


def _numeral(match: re.Match[str]) -> str:
    if match["above"]:
        return _fraction(match["units"], int(match["above"]), int(match["below"]))
    if match["hour"]:
        minute = int(match["minute"])
        return f"{in_words(match['hour'])} " + (("oh " * (minute < 10) + in_words(minute)) if minute else "o'clock")
    if match["decade"]:
        return re.sub("y$", "ie", in_words(match["decade"], "YEAR")) + "s"
    return _amount(match["currency"], match["whole"] or "", match["decimals"], bool(match["ordinal"]), match["scale"])


def _fraction(units: str | None, above: int, below: int) -> str:
    if above >= below:
        return " ".join(in_words(number) for number in (units, above, below) if number)
    one = in_words(below, "ORDINAL").removeprefix("one ")
    name = PARTS.get(below, (one, f"{one}s"))[above > 1]
    if units:
        return f"{in_words(units)} and {'a' if above == 1 else in_words(above)} {name}"
    return f"{in_words(above)} {name}"


def _amount(currency: str | None, written: str, decimals: str | None, ordinal: bool, scale: str | None) -> str:
    digits = written.replace(",", "")
    if not digits or len(digits) > MAX_DIGITS or (digits[0] == "0" and len(digits) > 1):
        words = list(map(in_words, digits))
    else:
        is_year = not currency and not decimals and len(written) == 4 and 1100 <= int(digits) < 2100
        words = [in_words(digits, "ORDINAL" if ordinal else "YEAR" if is_year else "CARDINAL")]
    unit = [CURRENCIES[currency] + ("" if digits == "1" and not scale else "s")] if currency else []
    if digits and decimals and currency and len(decimals) == 2 and not scale:
        return " ".join([*words, *unit, *([in_words(decimals)] if int(decimals) else [])])
    words += ["point", *map(in_words, decimals)] if decimals else []
    return " ".join([*words, *([SCALES.get(scale, scale)] if scale else []), *unit])
