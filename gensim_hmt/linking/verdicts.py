"""Whether a phrase's concepts can be relied on and, if not, why."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gensim_hmt.knowledge.entries import Concept
from gensim_hmt.linking.annotate.annotator import Annotator
from gensim_hmt.linking.links import Link, label_of
from gensim_hmt.linking.phrases.accounting import Accountant, in_words
from gensim_hmt.linking.phrases.assigning import SURE
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.linker import PhraseLinker
from gensim_hmt.linking.phrases.parts import is_coordinated, items_of
from gensim_hmt.text.spelling import stems_of
from gensim_hmt.text.units import MAX_TERM_LENGTH

MATCHED, BROADER, UNSURE, UNMATCHED, EMPTY = "matched", "broader", "unsure", "unmatched", "empty"
STATUSES = MATCHED, BROADER, UNSURE, UNMATCHED, EMPTY
PHRASES_AT_ONCE = 2048  # to give a Judge
POSSIBLE = 0.2  # the least probability of a concept that is worth a look

_HEDGES = {
    re.compile("[?？]"): "It has a question mark.",
    re.compile(r"(?i)\w or \w|或"): 'It says "or", which leaves open what is meant.',
    re.compile(r"[(（]-[)）]"): "It is marked as negative.",
}
_NOT_PRESENT = {
    "denied": 'It denies "{}".',
    "uncertain": 'It leaves "{}" in doubt.',
    "hypothetical": 'It speaks of "{}" only as something that may come.',
    "other_person": 'It says "{}" of another person.',
    "past": 'It puts "{}" in the past.',
}
_LIKELY = 0.5
_N_CANDIDATES, _LEAST_SHOWN = 3, 0.01


@dataclass(frozen=True, slots=True)
class Verdict:
    """`links` are what `assign` gives, and `candidates` the others that a reviewer might choose."""

    status: str
    links: Sequence[Link] = ()
    candidates: Sequence[Link] = ()
    reason: str = ""  # why it is not matched

    def cells(self) -> tuple[str | float, ...]:
        """For a table. A row has one probability, its lowest, so that it can be sorted by it."""
        return (
            "|".join(link.concept for link in self.links),
            "|".join(link.name for link in self.links),
            min(link.probability for link in self.links) if self.links else "",
            "" if self.status == EMPTY else self.status,
            " | ".join(f"{label_of(link)} ({link.probability:.2f})" for link in self.candidates),
            self.reason,
        )


class Judge:
    """`linker` is the annotator's, or a branch of it. A `threshold` takes the place of SURE."""

    def __init__(self, annotator: Annotator, linker: PhraseLinker, threshold: float | None) -> None:
        self._annotator, self._linker, self._threshold = annotator, linker, threshold
        self._sure = SURE if threshold is None else threshold
        self._accountant: Accountant = linker.ranker.accountant
        self._swaps = annotator.rewordings

    def judge(self, phrases: Sequence[str]) -> dict[str, Verdict]:
        """A phrase that is too long is unmatched."""
        too_long = Verdict(UNMATCHED, reason=f"It has over {MAX_TERM_LENGTH:,} characters.")
        usable = [phrase for phrase in dict.fromkeys(phrases) if len(phrase) <= MAX_TERM_LENGTH]
        return dict.fromkeys(phrases, too_long) | dict(self._judge(usable))

    def _judge(self, phrases: list[str]) -> Iterator[tuple[str, Verdict]]:
        linker = self._linker
        # A lower threshold shows the part of a compound that was left out.
        given, possible = linker.assign_at(phrases, [self._threshold, min(POSSIBLE, self._sure)])
        assertions = self._annotator.assertions
        by_phrase = dict(zip(phrases, given, strict=True))
        unasserted = assertions.find_unasserted(by_phrase)
        left = assertions.kept(
            by_phrase, unasserted, lambda rest: linker.assign(rest, self._threshold)
        )
        doubtful = {}
        for phrase, hits, more in zip(phrases, given, possible, strict=True):
            missed = [hit for hit in _others(more, hits) if not self._is_twin(hit, hits)]
            if found := unasserted.get(phrase):
                reason = " ".join(_NOT_PRESENT[each.status].format(each.words) for each in found)
                kept = left[phrase]
                doubtful[phrase] = kept, _others(missed + hits, kept), reason
                continue
            reason = self._hedge(phrase, hits)
            reason = reason or self._doubt(phrase, hits, missed) or self._inexact(phrase, hits)
            if hits and not reason:
                yield phrase, Verdict(MATCHED, list(map(linker.link_of, hits)))
            else:
                doubtful[phrase] = hits, missed, reason
        rankings = linker.rank(list(doubtful), _N_CANDIDATES + 1)
        for (phrase, (hits, missed, reason)), ranking in zip(
            doubtful.items(), rankings, strict=True
        ):
            rest = [
                hit for hit in _others(ranking, hits + missed) if hit.probability >= _LEAST_SHOWN
            ]
            candidates = sorted(missed + rest, key=lambda hit: -hit.probability)
            candidates = candidates[: max(_N_CANDIDATES, len(missed))]
            links, others = (list(map(linker.link_of, each)) for each in (hits, candidates))
            verdict = Verdict(UNSURE, links, others, reason)
            if links and links[0].broader and phrase not in unasserted:
                yield phrase, replace(verdict, status=BROADER)
            elif links:
                yield phrase, verdict
            elif candidates and candidates[0].probability >= POSSIBLE:
                yield (
                    phrase,
                    replace(verdict, reason=reason or self._why_not(phrase, candidates[0])),
                )
            else:
                reason = reason or "No concept is likely enough."
                yield phrase, replace(verdict, status=UNMATCHED, reason=reason)

    def _hedge(self, phrase: str, hits: list[Hit]) -> str:
        """A mark that leaves open what is meant, unless a term or an example has it too."""
        for mark, reason in _HEDGES.items():
            if hits and mark.search(phrase):
                texts = (text for hit in hits for text in self._accountant.wordings(hit.concept))
                if not any(map(mark.search, texts)):
                    return reason
        return ""

    def _doubt(self, phrase: str, hits: list[Hit], missed: list[Hit]) -> str:
        """What speaks against `hits` as the whole answer, if anything does."""
        ranker = self._linker.ranker
        if ranker.index.exact.rows(phrase):
            known = ranker.match(phrase)[0]
            if not known:
                return "The examples gave it no concept."
            rivals = [hit for hit in _others(known, hits) if not self._is_twin(hit, hits)]
            return self._doubt_of_odds(hits, rivals) if hits else ""
        if (typed := ranker.codes.find(phrase)) is not None:
            if typed.unknown:
                return f"The terminology has no code {', '.join(typed.unknown)}."
            if outside := set(typed.concepts).difference(hit.concept for hit in hits):
                return f"{ranker.index.catalogue.ids[min(outside)]} is not within what was asked."
            if not typed.rest:
                return ""
            coded = [hit for hit in hits if hit.concept in typed.concepts]
            # The words may be the name of another concept than the code's.
            named = ranker.match(typed.rest)[0]
            rivals = named if _others(named, hits) == named else []
            return self._difference(typed.rest, hits, but=coded) or self._doubt_of_odds(
                hits, rivals
            )
        if not hits:
            return ""
        if self._linker.link_of(hits[0]).broader:
            return "Only this category is sure, and not which of the concepts in it is meant."
        if self._accountant.trusts_scorer:
            odds = self._doubt_of_odds(hits, missed)
            return odds or self._unlisted(phrase, hits) or self._overreach(phrase, hits)
        if reason := self._difference(phrase, hits):
            return reason
        if is_coordinated(phrase) and (reason := self._unlisted(phrase, hits)):
            return reason
        # A chooser may give several concepts for the same words, so those words prove little.
        if self._threshold is not None or (self._linker.chooser and len(hits) > 1):
            return self._doubt_of_odds(hits, missed)
        # With the words accounted for, the scorer has less to prove.
        is_even = self._accountant.is_even
        if not is_even(phrase, [hit.concept for hit in hits]):
            return self._doubt_of_odds(hits, missed, max(self._linker.threshold, _LIKELY))
        if not self._accountant.is_well_taught:  # examples may show that another concept is meant
            missed = [hit for hit in missed if is_even(phrase, [hit.concept])]
        return self._doubt_of_odds([hit for hit in hits if hit.is_exact], missed)

    def _inexact(self, phrase: str, hits: list[Hit]) -> str:
        """A broad or related term may mean something else, unless an example says otherwise."""
        catalogue = self._linker.catalogue
        for hit in hits:
            concept = catalogue.kb.concepts.get(catalogue.ids[hit.concept])
            if concept is None or not concept.inexact:
                continue
            term = catalogue.kb.terms[hit.term]
            scope = dict(concept.inexact).get(term)
            if scope in ("broad", "related") and not self._is_vouched_for(phrase, hit, concept):
                return f'"{term}" is only a {scope} term of {self._label(hit)}.'
        return ""

    def _is_vouched_for(self, phrase: str, hit: Hit, concept: Concept) -> bool:
        """Whether the phrase also spells an example of the concept, or a closer term of it."""
        loose = {term for term, scope in concept.inexact if scope != "narrow"}
        others = (text for text in concept.terms if text not in loose)
        texts = [*others, *self._accountant.examples_of(hit.concept)]
        return stems_of(phrase) in map(stems_of, texts)

    def _doubt_of_odds(self, hits: list[Hit], missed: list[Hit], least: float | None = None) -> str:
        if rivals := [hit for hit in missed if hit.probability >= min(POSSIBLE, self._sure)]:
            return f"It may also mean {self._label(rivals[0])}."
        weakest = min(hits, key=lambda hit: hit.probability, default=None)
        if weakest is None or weakest.probability >= (self._sure if least is None else least):
            return ""
        return f"{self._label(weakest)} reaches only {weakest.probability:.2f}."

    def _overreach(self, phrase: str, hits: list[Hit]) -> str:
        """Even many examples leave in doubt what none of them showed."""
        accountant, ranker = self._accountant, self._linker.ranker
        for hit in hits:
            if not accountant.was_chosen(hit.concept) and accountant.narrows(phrase, hit.concept):
                return self._difference(phrase, hits)
        runs = accountant.account(phrase, [hit.concept for hit in hits], self._swaps).left_out
        texts = (in_words([run], [phrase]).strip('"') for run in runs)
        named = [hit for text in texts for hit in ranker.match(text)[0][:1]]
        return self._doubt_of_odds([], _others(named, hits))

    def _is_twin(self, hit: Hit, given: list[Hit]) -> bool:
        """Whether it is the category of a given concept, with the same name."""
        catalogue = self._linker.catalogue
        names = {catalogue.name_rows[each.concept] for each in given}
        return (
            bool(catalogue.is_category[hit.concept]) and catalogue.name_rows[hit.concept] in names
        )

    def _difference(self, phrase: str, hits: list[Hit], but: Sequence[Hit] = ()) -> str:
        """The concepts of `but` may add words."""
        account = self._accountant.account(phrase, [hit.concept for hit in hits], self._swaps)
        sentences = []
        if account.left_out:
            sentences.append(f"Nothing accounts for {in_words(account.left_out, [phrase])}.")
        for hit, added in zip(hits, account.added, strict=True):
            if added and hit not in but:
                words = in_words(added, self._accountant.wordings(hit.concept))
                sentences.append(f"{self._label(hit)} adds {words}.")
        if account.is_reversed:
            sentences.append("The concept has the words in an order that means something else.")
        return " ".join(sentences)

    def _why_not(self, phrase: str, best: Hit) -> str:
        short = f"The nearest, {self._label(best)}, reaches only {best.probability:.2f}."
        return self._difference(phrase, [best]) or short

    def _unlisted(self, phrase: str, hits: list[Hit]) -> str:
        terms = self._linker.catalogue.kb.terms
        n_items = len(set(items_of(phrase)))
        n_linked = sum(max(len(items_of(terms[hit.term])), 1) for hit in hits)
        if n_items <= n_linked:
            return ""
        return f"It lists {n_items} items, and some have no concept."

    def _label(self, hit: Hit) -> str:
        return label_of(self._linker.link_of(hit))


def _others(hits: list[Hit], taken: list[Hit]) -> list[Hit]:
    concepts = {hit.concept for hit in taken}
    return [hit for hit in hits if hit.concept not in concepts]
