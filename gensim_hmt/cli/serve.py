"""`serve`: the browser workbench."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gensim_hmt.cli import console
from gensim_hmt.common.errors import InputError, import_extra

if TYPE_CHECKING:
    from gensim_hmt.service.review import ReviewSession


@click.command()
@click.option("--synonyms", type=console.EXISTING_FILE, help="A finder, for the review page.")
@click.option("--facets", type=console.EXISTING_FILE, help="An index, for the explorer.")
@click.option(
    "--decisions", type=console.NEW_FILE, help="Their database; by default beside the finder."
)
@click.option("--corpus", type=console.EXISTING, help="Text to take example sentences from.")
@click.option("--proposals", type=console.EXISTING_FILE, help="A table from `kb grow` to review.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.25, help="The least to be queued."
)
@click.option("--host", default="127.0.0.1", help="Any but a loopback address needs --token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, help="0 takes a free one.")
@click.option("--token", envvar="GENSIM_HMT_TOKEN", help="A secret that visitors must give.")
@console.encoding_option
@console.text_field_option
def serve(
    synonyms: Path | None,
    facets: Path | None,
    host: str,
    port: int,
    token: str | None,
    **review: Any,
) -> None:
    """Review synonyms and explore facets in a browser."""
    if not synonyms and not facets:
        raise InputError("Give --synonyms FINDER, --facets INDEX or both.")
    if not synonyms and (given := [n for n in ("decisions", "corpus", "proposals") if review[n]]):
        raise InputError(f"--{given[0]} belongs to the review. Give --synonyms FINDER too.")
    for module in ("flask", "waitress"):
        import_extra(module, "web", "The workbench")
    from gensim_hmt import FacetDoc2Vec
    from gensim_hmt.facets.explorer import Explorer
    from gensim_hmt.web import server

    with server.listen(host, port, token) as listener:
        explorer = Explorer(FacetDoc2Vec.load(facets, mmap="r")) if facets else None
        session = _start_review(synonyms, facets, review) if synonyms else None
        query = f"?token={token}" if token else ""
        address = f"{_name_in_url(host)}:{listener.getsockname()[1]}"
        click.echo(f"Open http://{address}/{query} and stop with Ctrl-C.")
        server.run(server.make_app(session, explorer, host, token), listener)


def _start_review(finder: Path, index: Path | None, options: dict[str, Any]) -> "ReviewSession":
    from gensim_hmt.review.job import ReviewJob
    from gensim_hmt.service.review import ReviewSession

    decisions = options["decisions"] or finder.with_suffix(".decisions.db")
    settings: dict[str, Any] = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in (options | {"decisions": decisions}).items()
    }
    job = ReviewJob(str(finder), **settings)
    for output in (decisions, job.refitted):
        console.check_output(output, finder, index, options["corpus"], options["proposals"])
    session = ReviewSession(job)
    session.start_job()
    console.note(f"Decisions are kept in {job.decisions}.")
    return session


def _name_in_url(host: str) -> str:
    if host in ("", "0.0.0.0", "::"):
        return "localhost"
    return f"[{host}]" if ":" in host else host
