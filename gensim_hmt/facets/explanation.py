"""Why two documents are alike: each facet's share, and the concepts behind it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.highlights import MatchKind, Span
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.documents import Tag
from gensim_hmt.facets.index import DocumentIndex, Rules
from gensim_hmt.facets.passages import Passages
from gensim_hmt.facets.weights import Weights
from gensim_hmt.text.mentions import Token

Mentioned = dict[int, list[Span]]

_N_PRINTED = 5
_LONGEST_SHOWN = 200  # characters of a query
_ESTIMATED = {
    (False, False): "",
    (True, False): ", estimated for the first",
    (False, True): ", estimated for the second",
    (True, True): ", estimated for both",
}


@dataclass(frozen=True)
class ConceptMatch:
    """A concept of each document, by preferred term, with its places in the raw text.

    For two that differ, `through` is their nearest common ancestor, which may be one of them.
    """

    first: str
    second: str
    first_spans: tuple[Span, ...]
    second_spans: tuple[Span, ...]
    through: str | None = None

    def __str__(self) -> str:
        return self.first if self.through is None else f"{self.first} ~ {self.second}"


@dataclass(frozen=True)
class KeywordMatch:
    """A keyword, with its places in the raw text of the query and of the document.

    `kind` is "word" (or pair of Chinese characters), "character", "concept" for any of its
    synonyms, or "narrower" for the concepts below it.
    """

    keyword: str
    kind: MatchKind
    first_spans: tuple[Span, ...]
    second_spans: tuple[Span, ...]


@dataclass(frozen=True)
class FacetShare:
    """`share` is `weight * cosine`. `is_estimated` tells which of the two have no mention.

    In the keywords' share, `cosine` is BM25 over the best's, `keywords` are those that matched,
    and `matches` tells where.
    """

    facet: str
    weight: float
    cosine: float
    share: float
    is_estimated: tuple[bool, bool]
    shared: tuple[ConceptMatch, ...]
    related: tuple[ConceptMatch, ...]
    keywords: tuple[str, ...] | None = None
    matches: tuple[KeywordMatch, ...] = ()

    def __str__(self) -> str:
        measure = "cosine" if self.keywords is None else "match"
        head = f"{self.share:+.3f}  {self.facet}: {measure} {self.cosine:.2f} x {self.weight:.2f}"
        lines = [head + _ESTIMATED[self.is_estimated]]
        listed = {"shared": self.shared, "related": self.related, "matched": self.keywords or ()}
        for title, matches in listed.items():
            more = f"; {len(matches) - _N_PRINTED} more" if len(matches) > _N_PRINTED else ""
            if matches:
                lines.append(
                    f"          {title}: {'; '.join(map(str, matches[:_N_PRINTED]))}{more}"
                )
        return "\n".join(lines)


@dataclass(frozen=True)
class DocumentExplanation:
    """The shares add up to `similarity`, and the largest comes first. `first` may be a query."""

    first: Tag
    second: Tag
    similarity: float
    facets: tuple[FacetShare, ...]

    def __str__(self) -> str:
        shown = [f for f in self.facets if f.weight and (f.shared or abs(f.share) >= 0.005)]
        first = " ".join(str(self.first)[:_LONGEST_SHOWN].split())
        head = f"{first} and {self.second}: similarity {self.similarity:.3f}"
        return "\n".join([head, *map(str, shown)])


def find_mentioned(tokens: list[Token], graph: Graph) -> Mentioned:
    spans: Mentioned = defaultdict(list)
    for token in tokens:
        for node in graph.nodes_of(token.terms):
            spans[node].append((token.start, token.end))
    return spans


def match_concepts(
    first: Mentioned, second: Mentioned, graph: Graph, rarity: Floats, rules: Rules
) -> tuple[tuple[ConceptMatch, ...], tuple[ConceptMatch, ...]]:
    """The shared concepts, rarest first, and for each other of `first` its nearest relative."""

    def match(a: int, b: int, through: int | None = None) -> ConceptMatch:
        name = None if through is None else graph.names[through]
        return ConceptMatch(graph.names[a], graph.names[b], (*first[a],), (*second[b],), name)

    # For each ancestor, the nearest concept of `second` below it, after its distance.
    nearest_below: dict[int, tuple[int, int]] = {}
    for node in second:
        for ancestor, steps in graph.steps_up(node, rules.related_steps).items():
            nearest_below[ancestor] = min(nearest_below.get(ancestor, (steps, node)), (steps, node))
    shortest_routes = []
    for node in first.keys() - second.keys():
        routes = []
        for ancestor, steps_up in graph.steps_up(node, rules.related_steps).items():
            if ancestor in nearest_below:
                steps_down, relative = nearest_below[ancestor]
                if (distance := steps_up + steps_down) <= rules.related_distance:
                    routes.append((distance, node, relative, ancestor))
        if routes:
            shortest_routes.append(min(routes))
    shared = sorted(first.keys() & second.keys(), key=lambda node: (-rarity[node], node))
    return (
        tuple(match(node, node) for node in shared),
        tuple(match(a, b, through) for _, a, b, through in sorted(shortest_routes)),
    )


def match_keywords(
    index: DocumentIndex, comparison: Comparison, text: str, tokens: list[Token]
) -> tuple[KeywordMatch, ...]:
    """In a document's `text`, the weightiest first."""
    passages = Passages(index, comparison)
    keywords = passages.highlighter.keywords
    spans: defaultdict[tuple[int, MatchKind], list[Span]] = defaultdict(list)
    for match in passages.highlighter.find(text, tokens):
        spans[match.keyword, match.kind].append((match.start, match.end))
    return tuple(
        KeywordMatch(keywords[n].name, kind, (*keywords[n].spans,), (*spans[n, kind],))
        for n, kind in sorted(spans, key=lambda pair: (-passages.worths[pair[0]], pair))
    )


def explain(
    index: DocumentIndex, comparison: Comparison, row: int, weights: Weights
) -> DocumentExplanation:
    indexer = index.indexer
    graph = indexer.encoder.graph
    rarity = indexer.encoder.vocabulary.node_idf
    found = comparison.shares(weights, np.array([row]))
    both = indexer.reader.read([comparison.text, index.text(row)])
    in_first, in_second = (find_mentioned(tokens, graph) for tokens in both)
    estimated = [index.estimated_facets(each.masses) for each in (comparison, index.document(row))]
    # Concepts with no type are shown under the text facet.
    members = [*map(graph.members, range(len(graph.types))), graph.facets.sizes == 0]
    shares = []
    for part, share in found.items():
        name, weight, value = indexer.parts[part], share.weight.item(), share.values.item()
        shared = related = tuple[ConceptMatch, ...]()
        keywords, matches = None, tuple[KeywordMatch, ...]()
        if part < len(indexer.facets):
            a, b = _among(in_first, members[part]), _among(in_second, members[part])
            shared, related = match_concepts(a, b, graph, rarity, index.rules)
        else:
            matches = match_keywords(index, comparison, index.text(row), both[1])
            keywords = tuple({each.keyword.casefold(): each.keyword for each in matches}.values())
        is_estimated = name in estimated[0], name in estimated[1]
        reasons = shared, related, keywords, matches
        shares.append(FacetShare(name, weight, value, weight * value, is_estimated, *reasons))
    shares.sort(key=lambda share: -abs(share.share))
    tags = index.store.tags
    similarity = sum(share.share for share in shares)
    first = comparison.text if comparison.row is None else tags[comparison.row]
    return DocumentExplanation(first, tags[row], similarity, tuple(shares))


def _among(mentioned: Mentioned, is_member: np.ndarray) -> Mentioned:
    return {node: spans for node, spans in mentioned.items() if is_member[node]}
