"""Phrases that the terminology or the examples hold as they are."""

from collections.abc import Container, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.lists import Lists
from gensim_hmt.common.normalize import normalize
from gensim_hmt.linking.phrases.catalogue import Catalogue, Choices
from gensim_hmt.linking.phrases.rules import Rules
from gensim_hmt.text.matching.forms import OWN, UNBRACKETED
from gensim_hmt.text.matching.matcher import may_spell
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.spelling import pieces_of, stem, stems_of

Votes = dict[tuple[int, ...], float]  # for each answer, which is some concepts or none

EXACT_LOGIT = 8.0
# So many made-up examples agree with the term that they match, or a few slips would seem the rule.
_TRUSTING_EXAMPLES = 50
# Up to this length, case and a last s may be all that tells an acronym from a word.
_SHORT = 5


class Hit(NamedTuple):
    concept: int
    probability: float
    logit: float  # before the candidates compete
    term: int  # the row of the nearest term
    is_exact: bool


class ExactMatches:
    """`trie` has the terms and then the examples' phrases. `terms` lists each concept's."""

    def __init__(
        self,
        trie: TermTrie,
        catalogue: Catalogue,
        terms: Lists,
        choices: Choices,
        rules: Rules,
    ) -> None:
        self.trie, self.catalogue = trie, catalogue
        self._rules = rules
        self._concepts_of_term = Lists.of_pairs(terms.items, terms.owners, len(catalogue.kb))
        self._is_named = (self._concepts_of_term.sizes > 0).tolist()
        self._answers: dict[int, Votes] = {}
        entries = zip(
            choices.phrases.tolist(),
            choices.concepts.tolist(),
            choices.counts.tolist(),
            strict=True,
        )
        for phrase, concepts, count in entries:
            if count:
                answers = self._answers.setdefault(len(catalogue.kb) + phrase, {})
                answers[tuple(concepts)] = rules.example_vote * count
        self._standing = 1 - rules.category_cost * catalogue.is_category

    def within(self, is_allowed: NDArray[np.bool_]) -> Self:
        """One that knows only these concepts."""
        other, concepts = copy(self), self._concepts_of_term
        other._concepts_of_term = concepts.keeping(is_allowed[concepts.items])
        other._is_named = (other._concepts_of_term.sizes > 0).tolist()
        other._answers = {}
        for row, answers in self._answers.items():
            for answer, vote in answers.items():
                if (inside := tuple(filter(is_allowed.item, answer))) or not answer:
                    votes = other._answers.setdefault(row, {})
                    votes[inside] = votes.get(inside, 0) + vote
        return other

    def rows(self, text: str) -> list[int]:
        """Those that spell `text` most nearly. A title without its brackets comes after all."""
        return self._choose(text, self.trie.forms_spelled_by(text))

    def rows_of_each(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self._choose, texts, self.trie.forms_spelled_by_each(texts)))

    def _choose(self, text: str, forms: list[tuple[int, int]]) -> list[int]:
        forms = forms and [form for form in forms if self._is_known(form[1])]
        if not forms:
            return []
        if own := self._nearest(text, [row for kind, row in forms if kind == OWN]):
            return own
        titles = (row for kind, row in forms if kind == UNBRACKETED)
        return [
            row
            for row in titles
            if may_spell(text, self.trie.text_of(UNBRACKETED, row, text), True)
        ]

    def holds(self, run: str) -> bool:
        """Whether these Han characters are a term or an example."""
        forms = self.trie.forms_at(self.trie.trie.entry(run))
        return any(kind == OWN and self._is_known(row) for kind, row in forms)

    def votes(self, rows: Sequence[int], banned: Container[int] = ()) -> Votes:
        """Several spellings of a term have one vote, but each example has its own."""
        of_terms: Votes = {}
        for row in rows:
            for concept in () if row in self._answers else self._concepts_of_term.row(row):
                is_name = self.catalogue.name_rows.item(concept) == row
                vote = self._standing.item(concept) + self._rules.name_vote * is_name
                of_terms[concept,] = max(of_terms.get((concept,), 0), vote)
        for row in rows:
            for answer, vote in self._answers.get(row, {}).items():
                of_terms[answer] = of_terms.get(answer, 0) + vote
        if not banned:
            return of_terms
        return {a: vote for a, vote in of_terms.items() if not any(c in banned for c in a)}

    def hits(
        self, rows: list[int], doubt: float, banned: Container[int] = ()
    ) -> tuple[list[Hit], float]:
        """The concepts of these terms or examples, best first, and the probability that is left."""
        if not rows or not (votes := self.votes(rows, banned)):
            return [], 1.0
        total = sum(votes.values()) + doubt
        shares: dict[int, float] = {}
        for answer, vote in votes.items():
            for concept in answer:
                shares[concept] = min(shares.get(concept, 0) + vote / total, 1.0)
        hits = [
            Hit(concept, shares[concept], EXACT_LOGIT, self.term_among(rows, concept), True)
            for concept in sorted(shares, key=shares.__getitem__, reverse=True)
        ]
        return hits, doubt / total

    def term_among(self, rows: Sequence[int], concept: int) -> int:
        """The first of `rows` that is a term of `concept`, or else its name."""
        for row in rows:
            if row not in self._answers and concept in self._concepts_of_term.row(row):
                return row
        return self.catalogue.name_rows.item(concept)

    def fit_doubt(self) -> float:
        """The vote for anything else that best foretells each example from all the rest."""
        won, cast, weights = [True], [1.0], [float(_TRUSTING_EXAMPLES)]
        each = self._rules.example_vote
        for row, answers in self._answers.items():
            votes = self.votes(self.rows(self.trie.terms[row]))
            for answer, vote in answers.items():
                if (others := sum(votes.values()) - each) > 0:
                    # A term is right if its concept is one of several that the example gave.
                    agreed = sum(v for a, v in votes.items() if a == answer or {*a} & {*answer})
                    won.append(agreed > each)
                    cast.append(others)
                    weights.append(vote / each)
        doubts = np.linspace(0, 0.5, 51)[:, None]
        chances = (np.array(cast) / (cast + doubts)).clip(max=1 - 1e-6)
        return float(doubts[np.argmax(np.log(np.where(won, chances, 1 - chances)) @ weights), 0])

    def _nearest(self, text: str, rows: list[int]) -> list[int]:
        texts = self.trie.terms
        if len(rows) == 1 and texts[rows[0]].lower() == text.lower():
            return rows
        pieces = pieces_of(text)
        stems = list(map(stem, pieces))
        length = len(" ".join(stems))
        if len(rows) < 2 and length > _SHORT:
            return rows
        plain = _plain(text)
        if length <= _SHORT and (same := [row for row in rows if _plain(texts[row]) == plain]):
            return same
        if same := [row for row in rows if _plain(texts[row]).casefold() == plain.casefold()]:
            return same
        same = [row for row in rows if pieces_of(texts[row]) == pieces]
        if same or length < _SHORT:
            return same
        return [row for row in rows if stems_of(texts[row]) == stems] or rows

    def _is_known(self, row: int) -> bool:
        return row in self._answers or (row < len(self._is_named) and self._is_named[row])


def _plain(text: str) -> str:
    return " ".join(normalize(text).split())
