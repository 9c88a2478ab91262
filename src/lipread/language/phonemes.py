"""The 39 ARPAbet phonemes without stress, and silence."""

SILENCE = "SIL"
PHONEMES = (
    SILENCE,
    *"AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH".split(),
)
LONG = frozenset("AA AO AW AY EY IY OW OY UW ER CH JH S SH Z F".split())
PHONEME_IDS = {name: number for number, name in enumerate(PHONEMES)}
SILENCE_ID = PHONEME_IDS[SILENCE]

Pronunciation = tuple[str, ...]
Lexicon = dict[str, tuple[Pronunciation, ...]]


def in_context(pronunciation: Pronunciation) -> list[tuple[int, int, int]]:
    """The ids of each phoneme, the one before it and the one after. Silence stands for a word's edge."""
    ids = [SILENCE_ID, *(PHONEME_IDS[name] for name in pronunciation), SILENCE_ID]
    return list(zip(ids[1:], ids, ids[2:], strict=False))
