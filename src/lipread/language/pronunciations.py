"""How words are said: the CMU dictionary that ships with pocketsphinx, and a guess for the rest."""

import re
from collections.abc import Iterable
from functools import cache

from lipread.errors import TextError
from lipread.language.phonemes import Lexicon, Pronunciation
from lipread.language.sphinx import sphinx_file

BRITISH = {"z": "Z EH D"}
MIN_PART_LETTERS = 4
SPELLING = dict(
    rule.split(":")
    for rule in (
        "tion:SH AH N,sion:ZH AH N,ture:CH ER,ough:OW,eigh:EY,igh:AY,tch:CH,sch:SH,dge:JH,ch:CH,sh:SH,th:TH,"
        "ph:F,wh:W,ck:K,ng:NG,qu:K W,gh:G,kh:K,zh:ZH,ce:S EH,ci:S IH,cy:S IY,ee:IY,ea:IY,ie:IY,oo:UW,ou:AW,"
        "ow:OW,oa:OW,oi:OY,oy:OY,ai:EY,ay:EY,ei:EY,ey:IY,au:AO,aw:AO,ew:UW,ue:UW,ar:AA R,or:AO R,er:ER,ir:ER,"
        "ur:ER,ya:Y AA,yo:Y OW,yu:Y UW,a:AA,b:B,c:K,d:D,e:EH,f:F,g:G,h:HH,i:IH,j:JH,k:K,l:L,m:M,n:N,o:OW,p:P,"
        "q:K,r:R,s:S,t:T,u:UW,v:V,w:W,x:K S,y:IY,z:Z,æ:AE,ø:ER,œ:ER,ł:W,đ:D,ð:DH,þ:TH,ı:IH"
    ).split(",")
)
SPELLING_PATTERN = re.compile("|".join(sorted(SPELLING, key=len, reverse=True)))


@cache
def dictionary() -> dict[str, list[str]]:
    """Each word's pronunciations, as phonemes joined by spaces."""
    entries: dict[str, list[str]] = {}
    for line in sphinx_file("cmudict-en-us.dict").read_text(encoding="utf-8").splitlines():
        word, _, phonemes = line.partition(" ")
        entries.setdefault(word.partition("(")[0], []).append(phonemes)
    for word, phonemes in BRITISH.items():
        entries[word].append(phonemes)
    return entries


def pronunciations(word: str) -> tuple[Pronunciation, ...]:
    found = tuple(dict.fromkeys(tuple(way.split()) for way in dictionary().get(word) or [_guess(word)]))
    if not found[0]:
        raise TextError(f'cannot tell how "{word}" is said: spell it in Latin letters, or teach it as a phrase')
    return found


def can_be_said(word: str) -> bool:
    return SPELLING_PATTERN.search(word) is not None


def lexicon_for(words: Iterable[str], preferred: Lexicon) -> Lexicon:
    return {word: preferred.get(word) or pronunciations(word) for word in words}


def _guess(word: str) -> str:
    """Use the longest dictionary word inside this one, and sound out the rest."""
    if word.endswith("'s") and word[:-2] in dictionary():
        return dictionary()[word[:-2]][0] + " Z"
    word = word.replace("'", "")
    if re.fullmatch("[b-df-hj-np-tv-xz]{2,5}", word):
        return " ".join(dictionary()[letter][0] for letter in word)
    return _sound_out(word[:40])


def _sound_out(letters: str) -> str:
    for length in range(len(letters), MIN_PART_LETTERS - 1, -1):
        for start in range(len(letters) - length + 1):
            if known := dictionary().get(letters[start : start + length]):
                return f"{_sound_out(letters[:start])} {known[0]} {_sound_out(letters[start + length :])}"
    letters = re.sub(r"([^aeiou])\1", r"\1", re.sub(r"(?<=\w\w[^aeiou])e$", "", letters))
    return " ".join(SPELLING[part] for part in SPELLING_PATTERN.findall(letters))
