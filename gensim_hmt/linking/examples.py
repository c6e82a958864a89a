"""Checking users' examples, and naming their concepts by number."""

import reprlib
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from gensim_hmt.common.checks import listed
from gensim_hmt.common.errors import InputError
from gensim_hmt.linking.catalogue import Catalogue
from gensim_hmt.linking.lessons import Example
from gensim_hmt.text.spelling import MAX_TERM_LENGTH, pieces_of


def checked_phrase(phrase: Any, place: str = "A phrase") -> str:
    if not isinstance(phrase, str):
        raise InputError(f"{place} must be a string, not {reprlib.repr(phrase)}.")
    if len(phrase) > MAX_TERM_LENGTH:
        raise InputError(
            f"{place} can have {MAX_TERM_LENGTH:,} characters, but {reprlib.repr(phrase)} has "
            f"{len(phrase):,}. For running text, use annotate or `link text`."
        )
    return str(phrase).strip()


def concept_numbers(ids: Any, catalogue: Catalogue, place: str) -> tuple[int, ...]:
    """Of one id or several, sorted. `place` says where they stand, for errors."""
    numbers = set()
    for id_ in [ids] if isinstance(ids, str | Integral) else listed(f"{place}: the concepts", ids):
        name = str(id_).strip() if isinstance(id_, str | Integral) else None
        if name not in catalogue.number:
            hint = ""
            if name in catalogue.kb:
                hint = f" It is a term of {catalogue.kb.concepts_of(name)[0].id!r}: give that id."
            raise InputError(f"{place}: the terminology has no concept {reprlib.repr(id_)}.{hint}")
        numbers.add(catalogue.number[name])
    return tuple(sorted(numbers))


def checked_examples(examples: Iterable[Any], catalogue: Catalogue) -> list[Example]:
    """Those whose phrase has no letter or digit teach nothing, and are left out."""
    checked = []
    for number, example in enumerate(listed("examples", examples)):
        place = f"examples[{number}]"
        if (
            isinstance(example, str)
            or not isinstance(example, Iterable)
            or len(pair := [*example]) != 2
        ):
            raise InputError(
                f"{place} must be a phrase and a list of concept ids, not {reprlib.repr(example)}."
            )
        phrase = checked_phrase(pair[0], f"{place}: the phrase")
        concepts = concept_numbers(pair[1], catalogue, place)
        if pieces_of(phrase):
            checked.append((phrase, concepts))
    return checked
