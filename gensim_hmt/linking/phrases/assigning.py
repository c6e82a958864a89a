"""Which concepts a phrase is given. It is scored once, and thresholds are applied afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from gensim_hmt.linking.phrases.chooser import Chooser
from gensim_hmt.linking.phrases.codes import Typed
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.parts import completions, is_coordinated, items_of, split_into_terms
from gensim_hmt.linking.phrases.ranking import BroaderHit, Ranker
from gensim_hmt.text.quantities import contradict, may_start_quantity
from gensim_hmt.text.spelling import pieces_of
from gensim_hmt.text.units import is_han

SURE = 0.8  # the least probability of an answer that needs no checking
_TOPN = 5
_LEAST_EVEN = 0.05  # of a term that has the phrase's own words
_LEAST_SHARE = 0.05  # of a candidate that speaks for its category


@dataclass(frozen=True)
class Assigner:
    """A threshold of None stands for `default`, and also lets rivals reach it together."""

    ranker: Ranker
    chooser: Chooser | None
    default: float

    def assign(
        self, phrases: Sequence[str], thresholds: Sequence[float | None]
    ) -> list[list[list[Hit]]]:
        """For each phrase, what it is given at each of `thresholds`."""
        given, rest = {}, []
        for phrase in phrases:
            if (exact := self._exact_answer(phrase)) is not None:
                given[phrase] = [_reaching(exact, threshold or 0) for threshold in thresholds]
            elif (typed := self.ranker.codes.find(phrase)) is not None:
                given[phrase] = self._by_codes(typed, thresholds)
            elif any(map(str.isalpha, phrase)):
                rest.append(phrase)
            else:
                given[phrase] = [[] for _ in thresholds]  # a stray number names nothing
        spellings = {phrase: self._spell_items(phrase) for phrase in rest}
        if self.chooser is not None and rest:
            for phrase, hits in zip(rest, self.chooser.weigh(self.ranker, rest), strict=True):
                exact = self._agreeing(phrase, self._exact_items(phrase, spellings[phrase]))
                hits = self._agreeing(phrase, hits)
                given[phrase] = [self._by_chooser(phrase, hits, exact, t) for t in thresholds]
        else:
            of_items = (text for items in spellings.values() for texts in items for text in texts)
            rankings = self._rank(list(dict.fromkeys(chain(rest, of_items))))
            for phrase, items in spellings.items():
                given[phrase] = [self._by_rule(phrase, items, rankings, t) for t in thresholds]
        return [given[phrase] for phrase in phrases]

    def _exact_answer(self, phrase: str) -> list[Hit] | None:
        """The concepts of the exact match with the most votes, or None if it has to be scored."""
        exact = self.ranker.index.exact
        votes = exact.votes(rows := exact.rows(phrase))
        if not votes:
            return None
        answer = max(votes, key=votes.__getitem__)
        hits = self.ranker.hits_of(rows, ())[0]
        folded = {hit.concept: hit for hit in self._without_twins(hits)}
        return self._in_order(
            phrase, [folded.get(h.concept, h) for h in hits if h.concept in answer]
        )

    def _by_codes(self, typed: Typed, thresholds: Sequence[float | None]) -> list[list[Hit]]:
        """The words beside the codes give concepts too, unless they only describe them."""
        coded = self.ranker.hits_of_codes(typed.concepts)
        if (
            not typed.rest
            or not self.ranker.accountant.account(typed.rest, typed.concepts).left_out
        ):
            return [coded for _ in thresholds]
        return [_distinct(coded + hits) for hits in self.assign([typed.rest], thresholds)[0]]

    def _without_twins(self, hits: list[Hit]) -> list[Hit]:
        """A category leaves its probability to the likelier codes that have the same name."""
        catalogue = self.ranker.index.catalogue
        for twin in [hit for hit in hits if catalogue.is_category[hit.concept]][::-1]:
            name = catalogue.name_rows[twin.concept]
            codes = [
                hit
                for hit in hits[: hits.index(twin) if twin in hits else 0]
                if catalogue.name_rows[hit.concept] == name
                and not catalogue.is_category[hit.concept]
            ]
            if total := sum(hit.probability for hit in codes):
                gain = 1 + twin.probability / total
                hits = [
                    hit._replace(probability=min(gain * hit.probability, 1.0))
                    if hit in codes
                    else hit
                    for hit in hits
                    if hit is not twin
                ]
        return hits

    def _spell_items(self, phrase: str) -> list[list[str]]:
        """For each item of a compound, its completions and then itself. Others have none."""
        holds = self.ranker.index.exact.holds
        items = [term for item in items_of(phrase) for term in split_into_terms(item, holds)]
        if len(items) < 2:
            return []
        return [[item, *completions(items, place)][::-1] for place, item in enumerate(items)]

    def _exact_items(self, phrase: str, spellings: list[list[str]]) -> list[Hit]:
        """The concepts of a compound if every item is an exact match, or else none."""
        hits = []
        for texts in spellings:
            found = {text: self._without_twins(self.ranker.match(text)[0])[:1] for text in texts}
            if (hit := self._of_item(phrase, texts[-1], found)) is None:
                return []
            hits.append(hit)
        return _distinct(hits)

    def _of_item(self, phrase: str, item: str, given: Mapping[str, list[Hit]]) -> Hit | None:
        """The best of the concepts that the item and its completions were `given`."""
        own = given[item][0] if given[item] else None
        completed = {text: hits[0] for text, hits in given.items() if hits and text != item}
        exact = [text for text, hit in completed.items() if hit.is_exact]
        best = completed[self._best_completion(phrase, item, exact)] if exact else None
        if own is not None and own.is_exact:
            # A term needs no completing, unless it is of another kind, as an organ is.
            types_of = self.ranker.index.catalogue.types_of
            is_part = (
                best and is_coordinated(phrase) and types_of(best.concept) != types_of(own.concept)
            )
            return best if is_part else own
        if best is not None:
            return best
        # The borrowed words alone may fit a term well, so it must hold the item's own too.
        account = self.ranker.accountant.account
        fitting = [
            hit
            for hit in completed.values()
            if is_coordinated(phrase) and not account(item, [hit.concept], {}).left_out
        ]
        return max([*fitting, *given[item]], key=lambda hit: hit.probability, default=None)

    def _best_completion(self, phrase: str, item: str, texts: list[str]) -> str:
        """Of several that are terms, the one that borrows whole words: 胆囊(管)及胆总管结石."""
        if len(texts) < 2 or not is_han(item[-1]):
            return texts[0]
        others = items_of(phrase)

        def n_sequels(text: str) -> int:
            borrowed = text.removeprefix(item)
            heads = [each.removesuffix(borrowed) for each in others if each.endswith(borrowed)]
            return self.ranker.index.catalogue.n_sequels(heads[-1]) if heads else 0

        return max(sorted(texts, key=len), key=n_sequels)

    def _by_chooser(
        self, phrase: str, hits: list[Hit], exact_items: list[Hit], threshold: float | None
    ) -> list[Hit]:
        least = self.default if threshold is None else threshold
        if threshold is None and not self._knows_wording:
            best = hits[:_TOPN] + _reaching(hits[_TOPN:], least)
            hits = [hit for hit in best if not self.ranker.accountant.narrows(phrase, hit.concept)]
        chosen, plain = _distinct(_reaching(hits, least)), _reaching(exact_items, least)
        # The chooser knows only phrases like its examples, but terms in a row are plain to all.
        if plain and _concepts(chosen) <= _concepts(plain):
            return plain
        if chosen or threshold is not None:
            return self._in_order(phrase, chosen)
        # Candidates may split the odds, though one of them is likely to be right.
        together = sum(hit.probability for hit in hits[:_TOPN])
        return hits[:1] if together >= self.ranker.index.rules.split_odds else []

    def _rank(self, texts: list[str]) -> dict[str, list[Hit]]:
        """A text with exact matches gets only those."""
        rankings = {text: self.ranker.match(text)[0] for text in texts}
        rest = [text for text in texts if not rankings[text]]
        rankings.update(zip(rest, self.ranker.rank(rest, _TOPN), strict=True))
        return {text: self._without_twins(hits) for text, hits in rankings.items()}

    def _by_rule(
        self,
        phrase: str,
        spellings: list[list[str]],
        rankings: Mapping[str, list[Hit]],
        threshold: float | None,
    ) -> list[Hit]:
        """The concepts of its items if they are surer than the whole's, which is one or none."""
        accountant = self.ranker.accountant

        def first_if_sure(text: str) -> list[Hit]:
            hits = rankings[text]
            return self._first(text, hits) if threshold is None else _reaching(hits[:1], threshold)

        whole = first_if_sure(phrase)
        best = (
            self._of_item(phrase, texts[-1], {text: first_if_sure(text) for text in texts})
            for texts in spellings
        )
        of_items = self._agreeing(phrase, [hit for hit in best if hit is not None])
        distinct = _distinct(of_items)
        if (
            threshold is None
            and not spellings
            and (category := self._category(phrase, rankings[phrase]))
        ):
            return [category]
        if not whole or len(distinct) < 2:
            return whole or distinct
        if accountant.is_even(phrase, [whole[0].concept]):
            return whole
        # A term for all of the phrase beats terms for its parts, but one for a part does not.
        is_for_a_part = whole[0].concept in _concepts(of_items)
        mean = sum(hit.probability for hit in of_items) / len(spellings)
        return distinct if is_for_a_part or mean > whole[0].probability else whole

    @property
    def _knows_wording(self) -> bool:
        """Whether examples or synonyms have shown the scorer which words may go unsaid."""
        return self.ranker.accountant.is_well_taught or self.ranker.scorer.is_calibrated

    def _first(self, text: str, hits: list[Hit]) -> list[Hit]:
        """The likeliest concept if it is sure and says no more, or else one with the same words."""
        if not hits or hits[0].is_exact:
            return hits[:1]
        accountant, first = self.ranker.accountant, hits[0]
        of_same_term = sum(hit.probability for hit in hits if hit.term == first.term)
        if self._knows_wording:
            return [first] if of_same_term >= self.default else []
        if of_same_term >= self.default and not (
            accountant.narrows(text, first.concept) or accountant.renames(text, first.concept)
        ):
            return [first]
        even = (h for h in _reaching(hits, _LEAST_EVEN) if accountant.is_even(text, [h.concept]))
        return list(islice(even, 1))

    def _category(self, phrase: str, hits: list[Hit]) -> Hit | None:
        """The nearest one above the likeliest concept that is sure, if that concept is not."""
        parents = self.ranker.branches.parents
        if not any(parents.row(hit.concept) for hit in hits):
            return None
        index, accountant, first = self.ranker.index, self.ranker.accountant, hits[0]
        for hit in self._first(phrase, hits):
            if hit.probability >= SURE or accountant.is_even(phrase, [hit.concept]):
                return None
        above = {hit.concept: self.ranker.branches.above(hit.concept) for hit in hits}
        # It may itself be the category, with rivals below it.
        is_split = first.probability < SURE and any(first.concept in up for up in above.values())
        for category in [*[first.concept] * is_split, *above[first.concept]]:
            inside = [h for h in hits if h.concept == category or category in above[h.concept]]
            probability = min(sum(hit.probability for hit in inside), 1.0)
            if probability < SURE or (
                index.is_allowed is not None and not index.is_allowed[category]
            ):
                continue
            rivals = _concepts(_reaching(inside, _LEAST_SHARE))
            if accountant.may_generalize(phrase, category, sorted(rivals)):
                name = index.catalogue.name_rows.item(category)
                return BroaderHit(category, probability, first.logit, name, False)
        return None

    def _agreeing(self, phrase: str, hits: list[Hit]) -> list[Hit]:
        """A part of a phrase may have lost the amount or sign that tells it from a term."""
        if not hits or not any(map(may_start_quantity, pieces := pieces_of(phrase))):
            return hits
        terms = self.ranker.index.catalogue.kb.terms
        return [hit for hit in hits if not contradict(pieces, pieces_of(terms[hit.term]))]

    def _in_order(self, phrase: str, hits: list[Hit]) -> list[Hit]:
        """As the phrase names them, since the first diagnosis is often the main one."""
        if len(hits) < 2:
            return hits
        items = [set(pieces_of(item)) for item in items_of(phrase)]

        def place(hit: Hit) -> int:
            term = set(pieces_of(self.ranker.index.catalogue.kb.terms[hit.term]))
            overlaps = [len(term & item) / len(term | item) for item in items if item]
            return overlaps.index(max(overlaps)) if any(overlaps) else len(items)

        return sorted(hits, key=place)


def _reaching(hits: Sequence[Hit], threshold: float) -> list[Hit]:
    return [hit for hit in hits if hit.probability >= threshold]


def _concepts(hits: Sequence[Hit]) -> set[int]:
    return {hit.concept for hit in hits}


def _distinct(hits: Sequence[Hit]) -> list[Hit]:
    """The first of those with one concept, and of those with one term."""
    kept: list[Hit] = []
    for hit in hits:
        if all(hit.concept != other.concept and hit.term != other.term for other in kept):
            kept.append(hit)
    return kept
