"""`facets index`, `search` and `explain`."""

import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from gensim_hmt.cli import console
from gensim_hmt.cli.vectors import load_kb
from gensim_hmt.common.errors import InputError

if TYPE_CHECKING:
    from gensim_hmt import FacetDoc2Vec

_SNIPPET = 70
_PASSAGE = 100  # columns

index_argument = click.argument("index_file", metavar="INDEX", type=console.EXISTING_FILE)
weight_option = click.option(
    "-w",
    "--weight",
    multiple=True,
    metavar="FACET[=NUMBER]",
    help="Count only these facets or `keywords`, as in -w diseases -w chemicals=-0.5.",
)
moved_option = click.option("--encoder", help="The index's pretrained encoder, if it has moved.")


@click.group()
def facets() -> None:
    """Compare and search documents by facet."""


@facets.command()
@click.argument("documents", type=console.EXISTING)
@click.option(
    "--kb", type=console.EXISTING, help="A terminology. Its types are facets, beside `text`."
)
@click.option("-o", "--output", type=console.NEW_FILE, required=True, help="The index to write.")
@click.option("--vectors", type=console.EXISTING_FILE, help="A model from `train`; it helps.")
@click.option(
    "--encoder",
    default="closed-form",
    help="closed-form, paper, or a pretrained sentence encoder's name or folder.",
)
@click.option(
    "--weighting",
    type=click.Choice(["corpus-idf", "document-tfidf", "uniform"], False),
    default="corpus-idf",
)
@click.option("--vector-size", type=int, help="The most dimensions of a facet.")
@click.option("--seed", type=click.IntRange(0), default=1)
@click.option("--id-field", default="id", help="The field or column that names a document.")
@console.text_field_option
@console.encoding_option
@console.kb_encoding_option
@console.json_option
def index(
    documents: Path,
    kb: Path | None,
    output: Path,
    vectors: Path | None,
    kb_encoding: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Index DOCUMENTS: a folder of texts, JSON Lines, a table, PubTator, MEDLINE or RIS."""
    from gensim_hmt import FacetDoc2Vec, HMTWord2Vec, read_documents

    started = time.perf_counter()
    console.check_output(output, documents, kb, vectors)
    reading = {name: settings.pop(name) for name in ("text_field", "id_field", "encoding")}
    texts = read_documents(documents, **reading)
    wv = HMTWord2Vec.load(vectors) if vectors else None
    if (encoder := settings["encoder"].lower()) in ("closed-form", "paper"):
        settings["encoder"] = encoder
    terminology = load_kb(kb, kb_encoding) if kb else None
    docs = FacetDoc2Vec(texts, kb=terminology, word_vectors=wv, progress=True, **settings)
    docs.save(output)
    seconds = time.perf_counter() - started
    if as_json:
        facts = {"documents": len(docs), "weights": docs.weights, "seconds": seconds}
        console.print_json({"index": str(output), **facts})
        return
    click.echo(f"Saved {len(docs):,} documents to {output} in {seconds:,.0f} s. Facets' weights:")
    console.print_ranking(sorted(docs.weights.items(), key=lambda item: -item[1]))


@facets.command()
@index_argument
@click.argument("query")
@click.option("--tag", "is_tag", is_flag=True, help="QUERY is a tag, not free text.")
@click.option("--explain", "with_reasons", is_flag=True, help="Show each hit's shares.")
@weight_option
@moved_option
@console.topn_option
@console.json_option
def search(
    index_file: Path,
    query: str,
    is_tag: bool,
    with_reasons: bool,
    weight: tuple[str, ...],
    encoder: str | None,
    topn: int,
    as_json: bool,
) -> None:
    """List the documents that are most like QUERY, each with the passage that matched."""
    from gensim_hmt.facets.model import index_of, text_of
    from gensim_hmt.facets.passages import excerpts
    from gensim_hmt.service.models import Service, tag_for
    from gensim_hmt.service.queries import SearchQuery

    weights, docs = _parse_weights(weight), _load(index_file, encoder)
    answer = Service(index=docs).search(SearchQuery([query], topn, weights, is_tag))
    hits = [(hit.tag, hit.similarity) for hit in answer.results[0]]
    for note in answer.notes:
        console.note(f"Warning: {note.message}")
    if is_tag:
        own = tag_for(docs, query)
        lacking, explain_hit = docs.estimated_facets(own), partial(docs.explain, own)
    else:
        lacking, explain_hit = docs.estimated_facets_of(query), partial(docs.explain_search, query)
    weighted = {name.casefold() for name, number in (weights or {}).items() if number}

    def among_weighted(names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name.casefold() in weighted]

    if hits and (names := among_weighted(lacking)):
        console.note(f"The query mentions no concept of {', '.join(names)}, so that is estimated.")
    found: list[dict[str, Any]] = []
    passages = {} if is_tag else excerpts(index_of(docs), query, dict(hits), _PASSAGE)
    for tag, score in hits:
        estimated = among_weighted(docs.estimated_facets(tag))
        explanation = explain_hit(tag, weights) if with_reasons else None
        text = text_of(docs, tag)
        found.append({"tag": tag, "similarity": score, "text": text})
        if (tags := docs.tags_of(tag)) != (tag,):
            found[-1]["tags"] = list(tags)
        found[-1] |= {"passage": passages[tag]} if passages else {}
        found[-1] |= {"estimated": estimated} if estimated else {}
        found[-1] |= {"facets": asdict(explanation)["facets"]} if explanation else {}
        if not as_json:
            mark = f"  (estimated: {', '.join(estimated)})" if estimated else ""
            shown = passages[tag] if passages else snippet(text)
            console.print_ranking([(f"{tag}  {shown}{mark}", score)])
            if explanation:
                console.print_lines(indent(str(explanation).partition("\n")[2], " " * 8))
    if as_json:
        console.print_json(found)


@facets.command()
@index_argument
@click.argument("first")
@click.argument("second")
@weight_option
@moved_option
@console.json_option
def explain(
    index_file: Path,
    first: str,
    second: str,
    weight: tuple[str, ...],
    encoder: str | None,
    as_json: bool,
) -> None:
    """Show why the documents tagged FIRST and SECOND are alike."""
    from gensim_hmt.service.models import tag_for

    weights, docs = _parse_weights(weight), _load(index_file, encoder)
    explanation = docs.explain(tag_for(docs, first), tag_for(docs, second), weights)
    if as_json:
        console.print_json(asdict(explanation))
    else:
        console.print_lines(explanation)


def snippet(text: str) -> str:
    line = " ".join(text[: 4 * _SNIPPET].split())
    return line if len(line) <= _SNIPPET else f"{line[: _SNIPPET - 1]}…"


def _load(path: Path, encoder: str | None) -> "FacetDoc2Vec":
    from gensim_hmt import FacetDoc2Vec

    return FacetDoc2Vec.load(path, mmap="r", encoder=encoder)


def _parse_weights(items: tuple[str, ...]) -> dict[str, float] | None:
    weights = {}
    for item in items:
        name, _, number = item.rpartition("=") if "=" in item else (item, "", "1")
        if name in weights:
            raise InputError(f"The facet {name!r} is given two weights. Remove one.")
        try:
            weights[name] = float(number)
        except ValueError:
            raise InputError(
                f"--weight takes FACET=NUMBER, as in diseases=0.5, not {item!r}."
            ) from None
    return weights or None
