"""A terminology's terms, by their stems and closed up, in arrays that can be saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.parts import Folder, in_folder
from gensim_hmt.text._tries import Trie, roll
from gensim_hmt.text.analysis import (
    CLOSED,
    CLOSED_STEM,
    PUNCTUATION,
    STEMS,
    UNIT_KEYS,
    WORD,
    Analysis,
)
from gensim_hmt.text.matching.forms import OWN, UNBRACKETED, forms_of
from gensim_hmt.text.matching.tries import Paths, read_trie
from gensim_hmt.text.spelling import units_of
from gensim_hmt.text.units import MAX_TERM_LENGTH, without_punctuation

# Closed-up entries start with this, which no key holds.
_CLOSED_MARK = "~"
CLOSED_START = int(roll([_CLOSED_MARK])[0, 0])
_ROW_BITS = 28
_MANY_PHRASES = 16
_LEAST_TERMS_ENDED = 3


@dataclass(frozen=True, eq=False)
class TermTrie:
    """A term is an entry with its own punctuation and with none, and so is each of its forms."""

    terms: Sequence[str]
    trie: Trie
    forms: Lists  # for each entry, the kind of each form above the row of its term
    endings: NDArray[np.uint64]  # the stems that end several terms
    is_shouting: bool  # whether capitals are the terminology's habit, and no sign of an acronym

    @classmethod
    def of(cls, terms: Sequence[str], n_titles: int | None = None) -> Self:
        """Only the first `n_titles` have other forms; the rest are phrases as people wrote them."""
        texts = [term if len(term) <= MAX_TERM_LENGTH else "" for term in terms]
        rows, kinds = list(range(len(texts))), [OWN] * len(texts)
        for row, title in enumerate(texts[:n_titles]):
            for text, kind in forms_of(title):
                texts.append(text)
                rows.append(row)
                kinds.append(kind)
        analysis = Analysis(texts)
        forms = np.array(kinds, np.int32) << _ROW_BITS | np.array(rows, np.int32)
        paths, owners = zip(*_paths_of(analysis), strict=True)
        is_sound = ~_are_shared_brackets(paths[0].wholes, forms)
        every, owned = Paths.joined(paths), np.concatenate(owners)
        is_kept = is_sound[owned] & (every.wholes != 0)
        wholes, entries = np.unique(every.wholes[is_kept], return_inverse=True)
        return cls(
            terms,
            Paths(wholes, every.starts).trie(np.arange(len(wholes))),
            Lists.of_pairs(entries, forms[owned[is_kept]], len(wholes)),
            _endings(analysis, len(terms)),
            _is_shouting(texts[: len(terms)][:n_titles]),
        )

    def with_phrases(self, terms: Sequence[str], n_kept: int) -> Self:
        """For `terms` that start with `n_kept` of this one's. The rest have no other forms."""
        is_kept = self.forms.items & 2**_ROW_BITS - 1 < n_kept
        entries, forms = self.forms.owners[is_kept], self.forms.items[is_kept]
        if len(terms) == n_kept:
            return replace(self, terms=terms, forms=self.forms.keeping(is_kept))
        paths, owners = zip(*_paths_of(Analysis(terms[n_kept:])), strict=True)
        every, rows = Paths.joined(paths), n_kept + np.concatenate(owners)
        wholes, places = np.unique(every.wholes[every.wholes != 0], return_inverse=True)
        numbers = self.trie.entries(wholes)
        n_new = int(np.count_nonzero(numbers < 0))
        numbers[numbers < 0] = len(self.forms) + np.arange(n_new)
        entries = np.append(entries, numbers[places])
        forms = np.append(forms, OWN << _ROW_BITS | rows[every.wholes != 0])
        return replace(
            self,
            terms=terms,
            trie=Paths(wholes, every.starts).trie(numbers, self.trie),
            forms=Lists.of_pairs(entries, forms, len(self.forms) + n_new),
        )

    def to_parts(self, folder: str) -> Parts:
        saved = {
            "hashes": self.trie.hashes,
            "values": self.trie.values,
            "forms": self.forms,
            "endings": self.endings,
            "is_shouting": self.is_shouting,
        }
        return in_folder(folder, saved)

    @classmethod
    def from_parts(cls, folder: str, parts: Parts, terms: Sequence[str]) -> Self:
        saved = Folder(parts, folder)
        forms, endings = saved.lists("forms", None, 2**31), saved.array("endings", np.uint64, None)
        saved.require("forms", (forms.items & 2**_ROW_BITS - 1).max(initial=-1) < len(terms))
        return cls(terms, read_trie(saved, len(forms)), forms, endings, bool(saved["is_shouting"]))

    def forms_at(self, entry: int) -> list[tuple[int, int]]:
        """The kind and the row of each form that it stands for, the terms' own first."""
        return [divmod(form, 2**_ROW_BITS) for form in self.forms.row(entry)] if entry >= 0 else []

    def forms_spelled_by(self, phrase: str) -> list[tuple[int, int]]:
        """`forms_at` for a whole phrase, whatever its punctuation and wherever it is cut."""
        keys = [each for each in UNIT_KEYS.map(units_of(phrase)) if without_punctuation(each.stems)]
        if not keys:
            return []
        stems = "".join([each.stems for each in keys])
        closed = "".join([_CLOSED_MARK, *[each.closed for each in keys[:-1]], keys[-1].closed_stem])
        by_stems, by_letters = self.trie.entry(stems), self.trie.entry(closed)
        if by_stems < 0 and by_letters < 0:
            return []
        return sorted({*self.forms_at(by_stems), *self.forms_at(by_letters)})

    def forms_spelled_by_each(self, phrases: Sequence[str]) -> list[list[tuple[int, int]]]:
        """`forms_spelled_by` for each, in a third of the time if they are many."""
        if len(phrases) < _MANY_PHRASES:
            return list(map(self.forms_spelled_by, phrases))
        analysis = Analysis(phrases)
        plain = analysis.units.keeping(analysis.traits & PUNCTUATION == 0)
        rows = np.flatnonzero(plain.sizes)
        paths = Paths.of(analysis.steps(STEMS), plain.take(rows)), _closed(analysis, plain, rows)
        entries = self.trie.entries(Paths.joined(paths).wholes)
        forms, owners = self.forms.take(entries[entries >= 0]), np.tile(rows, 2)[entries >= 0]
        found = Lists.of_pairs(owners[forms.owners], forms.items, len(phrases))
        pairs = list(map(divmod, found.items.tolist(), repeat(2**_ROW_BITS)))
        return [pairs[start:stop] for start, stop in pairwise(found.starts.tolist())]

    def are_endings(self, analysis: Analysis, units: np.ndarray) -> NDArray[np.bool_]:
        """Whether each of these units ends several terms."""
        stems = analysis.steps(STEMS)[analysis.ids[units], 0]
        return self.endings.searchsorted(stems) < self.endings.searchsorted(stems, "right")

    def text_of(self, kind: int, row: int, like: str) -> str:
        """The term's form of that kind which is nearest in length to `like`."""
        term = self.terms[row]
        if kind == OWN:
            return term
        texts = [text for text, own in forms_of(term) if own == kind]
        return min(texts, key=lambda text: abs(len(text) - len(like)), default=term)


def _paths_of(analysis: Analysis) -> Iterator[tuple[Paths, np.ndarray]]:
    """With the text that each is of. The first are those of all texts' stems."""
    units, is_content = analysis.units, analysis.traits & PUNCTUATION == 0
    plain, owners = units.keeping(is_content), units.owners
    n_before = np.cumsum(is_content)
    is_inner = (n_before > plain.starts[owners]) & (n_before < plain.starts[owners + 1])
    written = units.keeping(is_content | is_inner)
    has_word = units.maxima(analysis.traits & WORD) > 0
    for lists, is_new in (
        (plain, np.ones(len(units), bool)),
        (written, written.sizes > plain.sizes),
    ):
        rows = np.flatnonzero(is_new)
        yield Paths.of(analysis.steps(STEMS), lists.take(rows)), rows
        rows = np.flatnonzero(is_new & has_word)
        yield _closed(analysis, lists, rows), rows


def _closed(analysis: Analysis, units: Lists, rows: np.ndarray) -> Paths:
    """These `rows` of `units` closed up. None of them may be empty."""
    closed = units.take(rows)
    steps, lasts = analysis.steps(CLOSED)[closed.items], closed.starts[1:] - 1
    steps[lasts] = analysis.steps(CLOSED_STEM)[closed.items[lasts]]
    return Paths.of(
        steps, Lists(np.arange(len(steps), dtype=np.int32), closed.starts), CLOSED_START
    )


def _are_shared_brackets(stems: NDArray[np.uint64], forms: np.ndarray) -> NDArray[np.bool_]:
    """If several titles come to one form without their brackets, those told them apart."""
    places = np.flatnonzero(forms >> _ROW_BITS == UNBRACKETED)
    titles = stems[forms[places] & 2**_ROW_BITS - 1]
    pairs = np.unique(np.column_stack([stems[places], titles]), axis=0)
    distinct, counts = np.unique(pairs[:, 0], return_counts=True)
    found = np.zeros(len(forms), bool)
    found[places] = np.isin(stems[places], distinct[counts > 1])
    return found


def _endings(analysis: Analysis, n_terms: int) -> NDArray[np.uint64]:
    units = analysis.units
    lasts = units.lasts(analysis.steps(STEMS)[analysis.ids, 0])
    is_plain = (units.maxima(analysis.traits & PUNCTUATION) == 0) & (units.sizes > 0)
    stems, counts = np.unique(lasts[:n_terms][is_plain[:n_terms]], return_counts=True)
    return stems[counts >= _LEAST_TERMS_ENDED]


def _is_shouting(terms: list[str]) -> bool:
    """Most terms are in capitals, or a good many that are too long for acronyms."""
    shouted = list(filter(str.isupper, filter(str.isascii, terms)))
    n_long = sum(len(term) > 15 for term in shouted)
    return len(shouted) > max(len(terms) / 2, 1) or n_long > len(terms) / 50
