"""English words as a reworded term needs them: the root of each, and its role in a clause."""

import re
from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.text.analysis import BREAK, HAN, PAUSE, STOP, UnitTable
from gensim_hmt.text.analysis import MARK as SIGN
from gensim_hmt.text.spelling import stem
from gensim_hmt.text.stopwords import STOP_WORDS

# The roles, as cython_ext/_proposing.pyx reads them. Up to NUMBER they say something, and from
# NORMAL on no mention skips them. From COLON on they end a sentence.
WORD, DEGREE, NUMBER, ARTICLE, OF, PLACE, VERB, WITH, MARK, COMMA, AND, NORMAL, TURN = range(13)
COLON, END, LINE_END = range(13, 16)

_WORDS_OF_ROLES = {
    TURN: " ".join(sorted(filter(str.isascii, STOP_WORDS))) + " versus vs except despite",
    DEGREE: """
        left right bilateral bilaterally unilateral unilaterally mild mildly slight slightly
        moderate moderately severe severely marked markedly somewhat quite rather relatively
        significant significantly extremely notably subtle subtly minimal minimally fairly
    """,
    ARTICLE: "a an the his her their its my your our both very also some",
    OF: "of",
    PLACE: "in on at to for from by",
    VERB: """
        is are was were be been being has have had appear appears appeared appearing seem seems
        seemed look looks looked remain remains remained became become becomes noted that which
    """,
    WITH: "with",
    COMMA: ",",
    AND: "and or &",
    NORMAL: """
        no not non nor neither never none without normal normally unremarkable intact negative
        denies denied typical typically appropriate appropriately regular healthy unaffected
        unchanged preserved spared free well good wnl isn't aren't wasn't weren't doesn't don't
        didn't hasn't haven't cannot
    """,
    COLON: ":",
}
_ROLES = {word: role for role, words in _WORDS_OF_ROLES.items() for word in words.split()}
_ROLES |= {"A": WORD}  # as in vitamin A

_IRREGULAR = """
    feet=foot teeth=tooth children=child women=woman men=man calve=calf halve=half
    nevi=nevus nevoid=nevus first=1st second=2nd third=3rd fourth=4th fifth=5th
    absence=absent width=wide length=long depth=deep breadth=broad
"""
_REGULAR = dict(pair.split("=") for pair in _IRREGULAR.split())
# A stem's ending is respelled as in its relatives: helices and helix, hypoplastic and hypoplasia.
_RESPELLINGS = """
    ice=ix ange=anx angeal=anx yngeal=ynx astic=as otic=os ytic=ys cular=cl bular=bl usion=ud
    uction=uc ility=l omata=om omatous=om ified=if ification=if aly=alic yly=ylic
"""
# Then one of these goes, by the number of letters that must be left.
_ENDINGS = {
    3: "e y ed ely ing ial ened ening eness edly",
    4: """
        a i o al ar ic ia um us ly er ae ary ous ism ity ion ive ate ent ant eal ish ure ful oid
        ical ally ness ment ated ence ance ency ancy ious eous ating ation ative ently ically
        ality ously arly ively ization ized arity osity iness
    """,
}

# The words are read backwards and all at once, so that each pattern is tried at one place in each.
_NEW_ENDINGS = {
    old[::-1]: f"\n{new[::-1]}" for old, new in (pair.split("=") for pair in _RESPELLINGS.split())
}
_RESPELLED = re.compile(f"\n({'|'.join(_NEW_ENDINGS)})(?=[a-z]{{2}})")
_LEAST_LEFT = {end[::-1]: least for least, ends in _ENDINGS.items() for end in ends.split()}
_LONGEST_FIRST = sorted(_LEAST_LEFT, key=len, reverse=True)
_ENDING = re.compile(
    "\n(?:" + "|".join(f"{end}(?=[a-z]{{{_LEAST_LEFT[end]}}})" for end in _LONGEST_FIRST) + ")"
)
_DOUBLED = re.compile(r"\n([bdglmnprt])(?=\1[a-z]{2})")


def roots_of(words: Sequence[str]) -> list[str]:
    """The same for the forms of a word, such as scar and scarring. `words` are in small letters."""
    stems = [stem(word) if word.endswith(("s", "ae")) else word for word in words]
    text = "\n".join([*map(_REGULAR.get, stems, stems), ""])[::-1]
    text = _RESPELLED.sub(lambda found: _NEW_ENDINGS[found[1]], text)
    return _DOUBLED.sub("\n", _ENDING.sub("\n", text))[::-1].split("\n")[:-1]


def words_of(table: UnitTable, ids: Sequence[int]) -> tuple[list[str], NDArray[np.uint8]]:
    """The word and the role of each of these units. One that can be no part of a term has ""."""
    units = list(map(table.store.strings.__getitem__, ids))
    lowered = [unit if unit == "A" else unit.lower() for unit in units]
    listed = np.fromiter(map(_ROLES.get, lowered, repeat(-1)), np.int8, len(units))
    words = list(map("".join, map(table.pieces.__getitem__, ids)))
    is_number = np.array([word[:1].isdigit() for word in words], bool)
    traits = table.traits[np.asarray(ids, np.intp)]
    # A later rule overrides an earlier.
    roles = np.full(len(units), WORD, np.uint8)
    roles[is_number] = NUMBER
    roles[traits & SIGN > 0] = TURN  # -4 is not 4
    roles[traits & PAUSE > 0] = MARK
    roles[traits & (STOP | HAN) > 0] = END
    roles[listed >= 0] = listed[listed >= 0]
    roles[traits & BREAK > 0] = LINE_END
    for place in np.flatnonzero(~may_be_in_term(roles)).tolist():
        words[place] = ""
    return words, roles


def may_be_in_term(roles: np.ndarray) -> NDArray[np.bool_]:
    return (roles <= NUMBER) | (roles == NORMAL) | (roles == TURN)
