"""Score FacetDoc2Vec's rivals on the tasks of facets.py. Run vectors.py first.

They are LSA of the words, that joined with LSA of the MeSH concepts that a text mentions, and a
pretrained encoder, which needs the `transformers` extra.
"""

from shared import make_parser, report  # isort: skip

from collections.abc import Callable
from functools import cache, partial
from itertools import product

import numpy as np
from facets import FACETS, Judge, pearson, report_collections
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from gensim_hmt import KnowledgeBase, Tokenizer

WIDTHS, SHARES = (50, 200, 1000), (0.2, 0.35, 0.5, 0.7)
Texts, Vectors = tuple[str, ...], dict[str, np.ndarray]
VIEWS = [*FACETS.values(), "dv"]


def lsa(texts: Texts, width: int, **options) -> np.ndarray:
    table = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts)
    if width >= min(table.shape):
        return table.toarray()
    return normalize(TruncatedSVD(width, random_state=0).fit_transform(table))


@cache
def by_words(texts: Texts, width: int) -> Vectors:
    return dict.fromkeys(VIEWS, lsa(texts, width, stop_words="english"))


class Concepts:
    """A text's concepts and their parents, of one type for a facet, beside its words."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb, self.mentions = kb, cache(Tokenizer(kb).mentions)
        self.alone = cache(self._alone)

    def ids_in(self, view: str, text: str) -> list[str]:
        found = (c for m in self.mentions(text) for c in self.kb.concepts_of(m.terms[0]))
        return [id_ for c in found if view in ("dv", *c.types) for id_ in (c.id, *c.parents)]

    def _alone(self, texts: Texts, view: str, width: int) -> np.ndarray:
        ids_in = partial(self.ids_in, view)
        return (
            lsa(texts, width, analyzer=ids_in)
            if any(map(ids_in, texts))
            else np.zeros((len(texts), 1))
        )

    def __call__(self, texts: Texts, width: int, share: float) -> Vectors:
        words = (1 - share) ** 0.5 * by_words(texts, WIDTHS[1])["dv"]
        joined = (np.hstack([words, share**0.5 * self.alone(texts, v, width)]) for v in VIEWS)
        return dict(zip(VIEWS, map(normalize, joined), strict=True))


def score(judge: Judge, part: str, label: str, embed: Callable[..., Vectors], *choices) -> None:
    """Each measure gets the settings that are best for it on the first half."""

    def tuned(name: str, measure: Callable[[Vectors], float]) -> tuple:
        first = tuple(judge.read(name, "text", "first"))
        return (
            max(product(*choices), key=lambda each: measure(embed(first, *each))) if choices else ()
        )

    def whole(name: str, settings: tuple) -> Vectors:
        return embed(tuple(judge.read(name, "text", part)), *settings)

    for_facets = tuned("pubmedqa-facets", lambda vectors: judge.ndcg(vectors, "first")["ndcg"])
    ohsumed = {}
    for view in ("diseases", "dv"):
        settings = tuned(
            "ohsumed-small", lambda v, view=view: judge.precision(v[view], "first")["p@10"]
        )
        ohsumed[view] = whole("ohsumed-small", settings)[view]
    report_collections(judge, part, label, whole("pubmedqa-facets", for_facets), ohsumed)
    texts, ratings = judge.biosses()
    each = (pearson(embed(tuple(texts), *chosen)["dv"], ratings) for chosen in product(*choices))
    report(f"{label} BIOSSES", pearson=max(each))  # it has no dev split, and this flatters them


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--encoder", help="also score this pretrained encoder")
    args = parser.parse_args()
    judge, part = Judge(args.data), "first" if args.split == "dev" else "whole"
    score(judge, part, "LSA", by_words, WIDTHS)
    score(judge, part, "concepts", Concepts(judge.kb), WIDTHS, SHARES)
    if args.encoder:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(args.encoder, trust_remote_code=False)
        encode = cache(lambda texts: model.encode(list(texts), normalize_embeddings=True))
        score(judge, part, args.encoder, lambda texts: dict.fromkeys(VIEWS, encode(texts)))


if __name__ == "__main__":
    main()
