"""Loaded models, answering typed queries. Each one's package is imported only if it is used."""

import re
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from gensim_hmt.common.checks import label_among
from gensim_hmt.common.errors import InputError
from gensim_hmt.linking.links import Annotation, Link
from gensim_hmt.service.queries import (
    AnnotateQuery,
    Answer,
    FieldError,
    Hit,
    LinkQuery,
    Neighbour,
    Note,
    Result,
    SearchQuery,
    SimilarQuery,
    Synonym,
    SynonymsQuery,
)
from gensim_hmt.text.status import STATUSES

if TYPE_CHECKING:
    from gensim_hmt.embedding.model import HMTWord2Vec
    from gensim_hmt.facets.model import FacetDoc2Vec
    from gensim_hmt.linking.linker import ConceptLinker
    from gensim_hmt.synonyms.finder import SynonymFinder

Model = TypeVar("Model")

# The options of `serve` that give each of a service's models.
OPTIONS = {
    "linker": "--linker LINKER",
    "finder": "--synonyms FINDER",
    "model": "--model MODEL",
    "index": "--facets INDEX",
}
_NO_WORD = "It has no letter or digit."
_UNCALIBRATED = "There were too few synonyms to learn from, so these scores are no probabilities."


class NotLoadedError(InputError):
    """The service was not given the model that a query needs."""


@dataclass(frozen=True)
class Service:
    """Any of the models may be missing. Threads can share it."""

    linker: "ConceptLinker | None" = None
    finder: "SynonymFinder | None" = None
    model: "HMTWord2Vec | None" = None
    index: "FacetDoc2Vec | None" = None

    def link(self, query: LinkQuery) -> Answer[Link]:
        linker = _loaded(self.linker, "linker")
        least = _threshold(query, linker.threshold_for)
        _check_within(linker, query.within)
        if query.assign:
            return _assigned(linker, query, least)
        rankings = linker.link_many(query.texts, query.topn, within=query.within)
        results = [[x for x in links if x.probability >= (least or 0)] for links in rankings]
        return _answer(results, query.texts, "No concept is likely enough.", linker.is_calibrated)

    def annotate(self, query: AnnotateQuery) -> Answer[Annotation]:
        linker, least, within = _loaded(self.linker, "linker"), query.threshold, query.within
        _check_within(linker, within)
        if query.spans is None:
            results = linker.annotate_many(
                query.texts, threshold=least, within=within, nested=query.nested
            )
        elif query.nested:
            raise FieldError("nested", "Only the given spans are linked. Leave out one of the two.")
        else:
            pairs = zip(query.texts, _checked_spans(query.texts, query.spans), strict=True)
            results = [linker.annotate(*pair, threshold=least, within=within) for pair in pairs]
        why = "No concept was found in it." if query.spans is None else "It was given no span."
        wanted = {query.status} if isinstance(query.status, str) else set(query.status or STATUSES)
        if query.skip_negated:
            wanted.discard("denied")
        reasons = [_all_left_out(found) if found else why for found in results]
        results = [[each for each in found if each.status in wanted] for found in results]
        return _answer(results, query.texts, reasons, linker.is_calibrated)

    def synonyms(self, query: SynonymsQuery) -> Answer[Synonym]:
        finder = _loaded(self.finder, "finder")
        least = _threshold(query, finder.threshold_for)
        with _blaming("type"):
            names = [query.type] if isinstance(query.type, str) else query.type or []
            types = [label_among("type", name, finder.kb.types) for name in names]
        rankings = finder.suggest_many(
            *(query.texts, query.topn, query.among),
            type=types,
            threshold=least,
            with_known=query.with_known,
        )
        results = [[Synonym(*found) for found in ranking] for ranking in rankings]
        why = f"No term reaches the threshold of {least:.3g}." if least else "It has no candidate."
        return _answer(results, query.texts, why, finder.is_calibrated)

    def similar(self, query: SimilarQuery) -> Answer[Neighbour]:
        model = _loaded(self.model, "model")
        results, notes = list[list[Neighbour]](), []
        for number, text in enumerate(query.texts):
            key, vector = model.key_for(text), model.infer_vector(text)
            if key is None and not vector.any():
                results.append([])
                notes.append(Note(number, "No word or part of it is in the corpus."))
            else:
                nearest = model.wv.most_similar([key or vector], topn=query.topn)
                results.append([Neighbour(*found) for found in nearest])
        return Answer(results, tuple(notes))

    def search(self, query: SearchQuery) -> Answer[Hit]:
        from gensim_hmt.facets.comparing import Comparison, search_many
        from gensim_hmt.facets.doc2vec.groups import comparison_of
        from gensim_hmt.facets.model import index_of

        docs = _loaded(self.index, "index")
        index, asked = index_of(docs), []
        for number, text in enumerate(query.texts):
            with _blaming(f"texts[{number}]"):
                tag = tag_for(docs, text) if query.by_tag else None
            asked.append(Comparison(index, text) if tag is None else comparison_of(index, tag))
        # `docs.search_many` would log why it finds nothing, where the asker cannot see it.
        with _blaming("weights"):
            if query.by_tag:
                found = [each.best(query.weights, query.topn) for each in asked]
            else:
                found = search_many(index, query.texts, query.weights, query.topn, None)
        results = [[Hit(index.store.tags[row], score) for row, score in best] for best in found]
        notes = (Note(n, asked[n].why_nothing()) for n, best in enumerate(found) if not best)
        return Answer(results, tuple(notes))

    def require(self, name: str) -> None:
        """Raise NotLoadedError unless the model of this name is there."""
        _loaded(getattr(self, name), name)

    def warm_up(self) -> None:
        """Models build some tables at their first question, which no client should wait for."""
        texts = ["warm 热"]
        if self.linker is not None:
            self.link(LinkQuery(texts))
            self.annotate(AnnotateQuery(texts))
        if self.finder is not None:
            self.synonyms(SynonymsQuery(texts))
        if self.model is not None:
            self.similar(SimilarQuery(texts))
        if self.index is not None:
            self.search(SearchQuery(texts))


def tag_for(docs: "FacetDoc2Vec", typed: str) -> str | int:
    """The tag that is written as `typed`, which may be a number."""
    tag: str | int = typed
    if typed not in docs and re.fullmatch("0|-?[1-9][0-9]{0,99}", typed):
        tag = int(typed)
    if tag not in docs:
        first = list(islice(docs.texts, 3))
        raise InputError(
            f"No document has the tag {reprlib.repr(typed)}; the tags start with {first}."
        )
    return tag


def _loaded(model: Model | None, name: str) -> Model:
    if model is None:
        raise NotLoadedError(f"This server has no {name}. Start it with {OPTIONS[name]}.")
    return model


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise FieldError(field, str(error)) from error


def _threshold(
    query: LinkQuery | SynonymsQuery, for_precision: Callable[[float], float]
) -> float | None:
    from gensim_hmt.terms.scoring.calibration import chosen_threshold

    with _blaming("precision"):
        return chosen_threshold(query.threshold, query.precision, for_precision)


def _check_within(linker: "ConceptLinker", within: str | list[str] | None) -> None:
    with _blaming("within"):
        if within is not None:
            linker.link_many([], within=within)


def _all_left_out(found: list[Annotation]) -> str:
    statuses = dict.fromkeys(each.status for each in found)
    return f"All that it mentions is {' or '.join(statuses)}, which was not asked for."


def _assigned(linker: "ConceptLinker", query: LinkQuery, least: float | None) -> Answer[Link]:
    """A phrase has a note unless `link table` would call it matched."""
    from gensim_hmt.linking.batches import judge
    from gensim_hmt.linking.checks import checked_phrase

    phrases = [checked_phrase(text, linker.kb) for text in query.texts]
    verdicts = list(map(judge(linker, phrases, least, query.within).__getitem__, phrases))
    notes = [] if linker.is_calibrated else [Note(None, _UNCALIBRATED)]
    for number, (phrase, verdict) in enumerate(zip(phrases, verdicts, strict=True)):
        if verdict.reason:
            notes.append(
                Note(number, verdict.reason if any(map(str.isalnum, phrase)) else _NO_WORD)
            )
    return Answer([list(verdict.links) for verdict in verdicts], tuple(notes))


def _checked_spans(texts: list[str], spans: list[list[list[int]]]) -> list[list[tuple[int, int]]]:
    from gensim_hmt.linking.checks import checked_span

    if len(spans) != len(texts):
        message = f"Give a list of spans for each of the {len(texts)} text(s), not {len(spans)}."
        raise FieldError("spans", message)
    checked: list[list[tuple[int, int]]] = [[] for _ in texts]
    for number, text in enumerate(texts):
        for place, (start, end) in enumerate(spans[number]):
            with _blaming(field := f"spans[{number}][{place}]"):
                checked[number].append(checked_span(start, end, text, field))
    return checked


def _answer(
    results: list[list[Result]], texts: list[str], why: str | list[str], is_calibrated: bool
) -> Answer[Result]:
    """`why` explains an empty result, for all the texts or for each."""
    reasons = [why] * len(texts) if isinstance(why, str) else why
    notes = [] if is_calibrated else [Note(None, _UNCALIBRATED)]
    for number, (found, text) in enumerate(zip(results, texts, strict=True)):
        if not found:
            notes.append(Note(number, reasons[number] if any(map(str.isalnum, text)) else _NO_WORD))
    return Answer(results, tuple(notes))
