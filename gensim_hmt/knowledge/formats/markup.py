"""Parsing XML with no entities, no network and no endless nesting."""

from collections.abc import Callable, Iterable
from typing import NoReturn
from xml.parsers import expat

from gensim_hmt.knowledge.formats.source import Source

MAX_DEPTH = 100
MAX_TEXT_LENGTH = 1_000_000


def parse_xml(
    source: Source,
    chunks: Iterable[bytes],
    on_end: Callable[[list[str], str, dict[str, str]], None] | None = None,
) -> None:
    """Call `on_end(path, text, attributes)` as each element closes. Without it, only check."""
    parser = expat.ParserCreate()
    path: list[str] = []
    attributes: list[dict[str, str]] = []
    texts: list[str] = []
    last_event = 0

    def refuse(message: str) -> NoReturn:
        raise source.error(message, parser.CurrentLineNumber)

    def start(name: str, own: dict[str, str]) -> None:
        path.append(name)
        attributes.append(own)
        texts.clear()
        if len(path) > MAX_DEPTH:
            refuse(f"elements are nested over {MAX_DEPTH} deep. This is no terminology.")

    def end(name: str) -> None:
        nonlocal last_event
        own, last_event = attributes.pop(), n_bytes
        if on_end:
            on_end(path, "".join(texts), own)
        path.pop()
        texts.clear()

    def entity(name: str, *details: object) -> NoReturn:
        refuse(
            f"entities such as &{name}; are never expanded. Write them out: xmllint --noent does."
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = texts.append
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    n_bytes = 0
    try:
        for chunk in chunks:
            if n_bytes - last_event > MAX_TEXT_LENGTH:
                refuse(f"an element has over {MAX_TEXT_LENGTH:,} bytes of text. Shorten it.")
            n_bytes += len(chunk)
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError) as error:
        refuse(f"the XML is cut off or damaged ({error}). Download it again.")
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        refuse(f"{error}. Save it as UTF-8.")
