"""Telling a term with a comma from two items of a list: "nasal bridge, narrow palate"."""

import re

import numpy as np

from gensim_hmt.text.analysis import ADJECTIVE, HAN, MAY_BE_NOUN, Analysis
from gensim_hmt.text.matching.matcher import Matches, Spelling
from gensim_hmt.text.matching.qualifiers import QUALIFIERS
from gensim_hmt.text.matching.spans import Spans

_COMMAS = ",、"
# A bracket that the match leaves open has only stood in for a term's comma.
_has_comma = re.compile(r"[,、]|\([^)]*\Z").search
# A part such as "type 2" or "stage IV" can only belong to what stands before it.
_is_graded = re.compile(r".*(?:\d|\b[IVX]+[A-Da-d]?|\b[A-Z]|[型期级度])\Z", re.DOTALL).match
# The rest of a sentence may follow an inverted term: "anemia, hemolytic requiring transfusion".
_may_be_verb = re.compile(r"\w{3,}(?:ed|ing)|since|over|due|last|seen|found|remains").fullmatch


def without_joined_items(analysis: Analysis, matches: Matches) -> Matches:
    """Less the matches that take words from two items of a list."""
    commas = [not each.is_bare and bool(_has_comma(each.text)) for each in matches.spellings]
    if not any(commas):
        return matches
    has_comma = np.array(commas)
    places = np.flatnonzero(has_comma[matches.numbers])
    items = matches.spans.take(matches.is_whole & ~has_comma[matches.numbers])
    is_kept = np.ones(len(matches.numbers), bool)
    for place, span in zip(places.tolist(), matches.spans.take(places).pairs(), strict=True):
        is_kept[place] = not _joins(
            analysis, span, matches.spellings[matches.numbers[place]], items
        )
    return matches.take(is_kept)


def _joins(analysis: Analysis, span: tuple[int, int], spelling: Spelling, items: Spans) -> bool:
    """`items` are the matches that have no comma, in order."""
    first, stop = span
    commas = [place for place in range(first, stop) if _word_at(analysis, place) in _COMMAS]
    if not commas:  # but for one within a number, as in 1,25-dihydroxyvitamin D
        text = analysis.text_of(first, stop)
        return text.count("(") > text.count(")")
    last_first = commas[-1] + 1
    last = analysis.text_of(last_first, stop)
    near = items.take(slice(*items.firsts.searchsorted([first - 8, stop]))).pairs()
    if any(start == last_first and end > stop for start, end in near):
        return True
    if _is_graded(last):
        return False
    if any(start < first and end == commas[0] for start, end in near):
        return True
    qualifies = last.lower() in QUALIFIERS or bool(analysis.traits[stop - 1] & ADJECTIVE)
    is_term = (last_first, stop) in near
    if len(commas) == 1 and is_term and not qualifies and (first, commas[0]) in near:
        # "Headache, cough" is two complaints, unless it stands alone as the terminology writes it.
        is_listed = _word_at(analysis, first - 1) in _COMMAS or _word_at(analysis, stop) in _COMMAS
        return is_listed or spelling.text != spelling.term or not spelling.text.istitle()
    is_inverted = stop - last_first < 3 and (qualifies or not is_term) and len(commas) == 1
    return is_inverted and _goes_on(analysis, stop)


def _goes_on(analysis: Analysis, stop: int) -> bool:
    """Whether a noun follows at once, which the words before `stop` then describe."""
    if stop in analysis.bounds or analysis.traits[stop] & (MAY_BE_NOUN | HAN) != MAY_BE_NOUN:
        return False
    word = _word_at(analysis, stop)
    return not _may_be_verb(word.lower()) and (word.islower() or not _has_wide_gap(analysis, stop))


def _has_wide_gap(analysis: Analysis, place: int) -> bool:
    return analysis.text[analysis.ends[place - 1] : analysis.starts[place]] != " "


def _word_at(analysis: Analysis, place: int) -> str:
    return analysis.text_of(place, place + 1) if 0 <= place < len(analysis.ids) else "."
