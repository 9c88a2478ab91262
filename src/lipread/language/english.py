"""How likely a word is after two others: pocketsphinx's English trigrams, mixed with the user's own text."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from lipread.language.sphinx import sphinx_file, utf8_paths

BEGIN, FINISH = "<s>", "</s>"
History = tuple[str, str]
SPHINX_LOG_BASE = 1.0001
RAREST = 1e-9
"""For words that are in the dictionary but not in the trigrams."""
OWN_TEXT_SHARE = 0.7
FOLLOWER_SHARE = 0.8


@cache
def _trigrams() -> Any:
    from pocketsphinx import NGramModel, set_loglevel

    set_loglevel("FATAL")
    with utf8_paths():
        return NGramModel.readfile(str(sphinx_file("en-us.lm.bin")))


class English:
    def __init__(self, own_sentences: Iterable[list[str]] = ()) -> None:
        self._singles: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        for sentence in own_sentences:
            self._singles.update([*sentence, FINISH])
            self._pairs.update(zip([BEGIN, *sentence], [*sentence, FINISH], strict=True))
        self._total = self._singles.total()
        self._general = _trigrams()
        self.score = lru_cache(200_000)(self._score)

    @property
    def own_words(self) -> set[str]:
        return set(self._singles) - {FINISH}

    def _score(self, word: str, history: History = ("", "")) -> float:
        """The log probability. `history` holds the nearer word first."""
        general = max(float(SPHINX_LOG_BASE ** self._general.prob([word, *filter(None, history)])), RAREST)
        if not self._total:
            return math.log(general)
        own = self._singles[word] / self._total
        if seen := self._singles[FINISH if history[0] == BEGIN else history[0]]:
            own += FOLLOWER_SHARE * (self._pairs[history[0], word] / seen - own)
        return math.log(general + OWN_TEXT_SHARE * (own - general))
