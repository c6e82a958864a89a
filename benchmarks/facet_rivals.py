"""Score FacetDoc2Vec's rivals on the tasks of facets.py. Run vectors.py first.

LSA reduces TF-IDF to the width that is best on the first half. It reads the words, or for each
facet the MeSH concepts of that type that a text mentions. Encoders need the `transformers` extra.
"""

from shared import make_parser, report  # isort: skip

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from facets import FACETS, Judge, pearson, report_collections
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from gensim_hmt import Tokenizer

WIDTHS = (25, 50, 100, 200, 400)
Vectors = dict[str, np.ndarray]


def lsa(texts: list[str], width: int, **options) -> np.ndarray:
    table = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts)
    if width >= min(table.shape):
        return table.toarray()
    return normalize(TruncatedSVD(width, random_state=0).fit_transform(table))


def for_every_facet(vectors: np.ndarray) -> Vectors:
    return dict.fromkeys([*FACETS.values(), "dv"], vectors)


def by_words(texts: list[str], width: int) -> Vectors:
    return for_every_facet(lsa(texts, width, stop_words="english"))


def by_concepts(tokenizer: Tokenizer) -> Callable[[list[str], int], Vectors]:
    @cache
    def concepts_in(text: str) -> list:
        terms = (term for mention in tokenizer.mentions(text) for term in mention.terms[:1])
        return [concept for term in terms for concept in tokenizer.kb.concepts_of(term)]

    def ids_in(facet: str, text: str) -> list[str]:
        return [c.id for c in concepts_in(text) if facet in ("dv", *c.types)] or ["none"]

    def embed(texts: list[str], width: int) -> Vectors:
        names = [*FACETS.values(), "dv"]
        return {name: lsa(texts, width, analyzer=partial(ids_in, name)) for name in names}

    return embed


def score(judge: Judge, part: str, label: str, embed: Callable[..., Vectors], widths) -> None:
    def best(name: str, measure: Callable[[Vectors], float]) -> Vectors:
        tuning = judge.read(name, "text", "first")
        width = max(widths, key=lambda w: measure(embed(tuning, w))) if widths else None
        return embed(judge.read(name, "text", part), width)

    pubmedqa = best("pubmedqa-facets", lambda vectors: judge.ndcg(vectors, "first")["ndcg"])
    ohsumed = {
        name: best("ohsumed-small", lambda v, n=name: judge.precision(v[n], "first")["p@10"])[name]
        for name in ("diseases", "dv")
    }
    report_collections(judge, part, label, pubmedqa, ohsumed)
    texts, ratings = judge.biosses()
    report(f"{label} BIOSSES", pearson=pearson(embed(texts, WIDTHS[-1])["dv"], ratings))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--encoder", help="also score this pretrained encoder")
    args = parser.parse_args()
    judge, part = Judge(args.data), "first" if args.split == "dev" else "whole"
    score(judge, part, "LSA", by_words, WIDTHS)
    score(judge, part, "concepts", by_concepts(Tokenizer(judge.kb)), WIDTHS)
    if args.encoder:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(args.encoder, trust_remote_code=False)
        encode = cache(lambda texts: model.encode(list(texts), normalize_embeddings=True))
        score(judge, part, args.encoder, lambda texts, _: for_every_facet(encode(tuple(texts))), ())


if __name__ == "__main__":
    main()
