"""`link fit`, `terms` and `table`."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gensim_hmt.cli import console
from gensim_hmt.cli.link_text import text
from gensim_hmt.cli.synonyms import precision_option, threshold_option, workers_option
from gensim_hmt.cli.vectors import load_kb

if TYPE_CHECKING:
    from gensim_hmt import ConceptLinker

linker_argument = click.argument("linker_file", metavar="LINKER", type=console.EXISTING_FILE)
encoder_option = click.option("--encoder", help="The linker's pretrained encoder, if it has moved.")
sheet_option = click.option("--sheet", help="Excel: the sheet, if several have the column.")

LABEL_OPTIONS = ("column", "concept_column", "sheet", "skip_unknown")


def label_options(command: Callable[..., None]) -> Callable[..., None]:
    """How to read a table of phrases and their concepts."""
    for option in (
        click.option("--skip-unknown", is_flag=True, help="Skip rows with an unknown concept."),
        sheet_option,
        click.option("--concept-column", help="The column of concept ids, if it is not found."),
        click.option("--column", help="The column of phrases, if it is not found."),
    ):
        command = option(command)
    return command


@click.group(commands=[text])
def link() -> None:
    """Link phrases, tables and documents to a terminology's concepts."""


@link.command()
@click.option("--kb", type=console.EXISTING, required=True, help="The terminology.")
@click.option("-o", "--output", type=console.NEW_FILE, required=True, help="The linker to write.")
@click.option(
    "--examples",
    type=console.EXISTING_FILE,
    multiple=True,
    help="A table of phrases and their concept ids; may repeat.",
)
@click.option(
    "--documents",
    type=console.EXISTING,
    multiple=True,
    help="Texts annotated in full, as JSON Lines or PubTator; may repeat.",
)
@click.option("--vectors", type=console.EXISTING_FILE, help="A model from `train`.")
@click.option("--encoder", help="A pretrained sentence encoder to add: its hub name or folder.")
@label_options
@click.option("--seed", type=click.IntRange(0), default=1)
@workers_option
@console.encoding_option
@console.kb_encoding_option
@console.text_field_option
@console.json_option
def fit(
    kb: Path,
    output: Path,
    examples: tuple[Path, ...],
    documents: tuple[Path, ...],
    vectors: Path | None,
    encoding: str | None,
    kb_encoding: str | None,
    text_field: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn from a terminology, and from any phrases or documents that are linked already."""
    reading = {name: settings.pop(name) for name in LABEL_OPTIONS}
    if any(reading.values()) and not examples:
        given = next(name for name in reading if reading[name]).replace("_", "-")
        raise click.UsageError(f"--{given} applies to --examples, which is missing.")
    from gensim_hmt import ConceptLinker, HMTWord2Vec
    from gensim_hmt.linking.documents import read_annotated
    from gensim_hmt.linking.labels import Labelled, read_labels

    started = time.perf_counter()
    console.check_output(output, kb, vectors, *examples, *documents)
    terminology, pairs = load_kb(kb, kb_encoding), list[Labelled]()
    if not terminology.concepts:
        console.note(
            "The terminology has no ids, so each term is its own. If a column holds them, run "
            "`kb convert --columns concept=NAME` first."
        )
    for path in examples:
        labels = read_labels(
            path, terminology, encoding=encoding, may_have_no_concept=True, **reading
        )
        console.note(console.printable(f"{path}: read {labels}."))
        pairs += labels.pairs
    annotated = [
        document
        for path in documents
        for document in read_annotated(path, terminology, encoding=encoding, text_field=text_field)
    ]
    model = None if vectors is None else HMTWord2Vec.load(vectors, mmap="r")
    linker = ConceptLinker(terminology, model, progress=True, **settings)
    linker.fit(pairs, annotated or None).save(output)
    if vectors and not linker.is_calibrated:
        console.note("Warning: with too little to learn from, the --vectors do not help.")
    seconds = time.perf_counter() - started
    counts = {"terms": len(terminology), "examples": len(pairs), "documents": len(annotated)}
    if as_json:
        facts = {"is_calibrated": linker.is_calibrated, "seconds": seconds}
        console.print_json({"linker": str(output), **counts, **facts})
    else:
        sources = ", ".join(f"{n:,} {name}" for name, n in counts.items() if n)
        click.echo(f"Saved a linker ({sources}) to {output} in {seconds:,.0f} s.")


@link.command()
@linker_argument
@click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True)
@click.option("-n", "--topn", type=click.IntRange(1), default=5, help="How many to show.")
@click.option("--explain", is_flag=True, help="Add the evidence on the likeliest concept.")
@click.option("--concept", help="Explain this concept in its place.")
@threshold_option
@precision_option
@encoder_option
@console.json_option
def terms(
    linker_file: Path,
    phrases: tuple[str, ...],
    topn: int,
    explain: bool,
    concept: str | None,
    encoder: str | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Rank the concepts for each PHRASE. A * marks those that `link table` would give."""
    from gensim_hmt.linking.tables import label_of
    from gensim_hmt.service.models import Service
    from gensim_hmt.service.queries import LinkQuery

    linker, results = load_linker(linker_file, encoder), []
    queries = LinkQuery([*phrases], topn), LinkQuery([*phrases], assign=True, **limits)
    answers = [Service(linker).link(query).results for query in queries]
    for phrase, ranking, given in zip(phrases, *answers, strict=True):
        why = linker.explain(phrase, concept) if explain or concept else None
        if as_json:
            found = {"links": list(map(asdict, ranking)), "assigned": list(map(asdict, given))}
            results.append(
                {"phrase": phrase, **found} | ({"explanation": asdict(why)} if why else {})
            )
            continue
        click.echo(console.printable(phrase))
        chosen = {each.concept for each in given}
        for each in [*given, *(each for each in ranking if each.concept not in chosen)]:
            mark = "*" if each.concept in chosen else " "
            term = f"  (as {each.term})" * (each.term != each.name)
            click.echo(console.printable(f"{mark} {each.probability:.3f}  {label_of(each)}{term}"))
        if not given:
            click.echo("  No concept is likely enough." if ranking else "  It has no word to link.")
        if why:
            console.print_lines(f"\n{why}\n")
    if as_json:
        console.print_json(results)


@link.command()
@linker_argument
@click.argument("table_file", metavar="FILE", type=console.EXISTING_FILE)
@click.option("--column", required=True, help="The name of the column to link.")
@click.option(
    "-o", "--output", type=console.NEW_FILE, required=True, help="A .csv, .tsv or .xlsx to write."
)
@threshold_option
@precision_option
@click.option(
    "--review/--no-review", default=True, help="Whether to add `status` and `candidates` too."
)
@sheet_option
@console.encoding_option
@encoder_option
@workers_option
@console.json_option
def table(
    linker_file: Path,
    table_file: Path,
    column: str,
    output: Path,
    threshold: float | None,
    precision: float | None,
    review: bool,
    encoder: str | None,
    workers: int | None,
    as_json: bool,
    **reading: str | None,
) -> None:
    """Add `concept`, `name` and `probability` to FILE, a table in CSV, TSV or Excel."""
    if threshold is not None and precision is not None:
        raise click.UsageError("Give --threshold or --precision, not both.")
    from gensim_hmt.knowledge.formats.grid import is_named, read_grid
    from gensim_hmt.knowledge.formats.grid_writing import check_table_name
    from gensim_hmt.linking.tables import link_table

    console.check_output(output, linker_file, table_file)
    check_table_name(output)
    grid = read_grid(table_file, is_named(column), **reading)
    place, linker = grid.place_of(column), load_linker(linker_file, encoder, workers)
    if precision is not None:
        threshold = linker.threshold_for(precision)
        console.note(f"A precision of {precision} takes a threshold of {threshold:.3f}.")
    counts = link_table(
        linker, grid, place, output, threshold=threshold, review=review, progress=True
    )
    n_rows = sum(counts.values())
    if as_json:
        console.print_json({"path": str(output), "rows": n_rows, **counts})
    else:
        parts = (f"{n:,} {status}" for status, n in counts.items() if n or status != "empty")
        click.echo(f"Wrote {n_rows:,} rows to {output}: {', '.join(parts)}.")


def load_linker(path: Path, encoder: str | None, workers: int | None = None) -> "ConceptLinker":
    from gensim_hmt import ConceptLinker

    linker = ConceptLinker.load(path, mmap="r", encoder=encoder, workers=workers, progress=True)
    if not linker.is_calibrated:
        console.note(
            "Warning: the linker had too few synonyms and examples, so its scores are no "
            "probabilities. Check its answers, and fit it again with them as --examples."
        )
    return linker
