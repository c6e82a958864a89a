"""The documents that users give: in files, as strings, or with tags."""

import logging
import os
import reprlib
from collections.abc import Container, Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gensim_hmt.common.checks import listed_texts, unframed
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.facets.tags import GivenTags, OtherTags, Tag, choose_own_tags

if TYPE_CHECKING:
    from gensim.models.doc2vec import TaggedDocument

logger = logging.getLogger(__name__)

Text = str | Iterable[str]
Documents = Iterable["str | TaggedDocument"] | Mapping[Tag, str]

MAX_CHARACTERS = 10_000_000


def read_documents(
    path: PathLike, *, text_field: str = "text", id_field: str = "id", encoding: str | None = None
) -> dict[str, str]:
    """Each document's text by its tag.

    In a folder, a text file is one document, tagged with its path there. JSON Lines, tables,
    PubTator and references such as MEDLINE and RIS have one a record, tagged with its id, and a
    text file on its own has one a line. With no id, the tag is the document's number, from 0.
    Inline tags and entities are read as a browser shows them.

    Raises InputError for a file that cannot be read as one of these, or a repeated id.
    """
    from gensim_hmt.text.corpus.passages import TextReader
    from gensim_hmt.text.markup import readable, whole_characters

    texts: dict[str, str] = {}
    for file, article in TextReader(encoding, text_field, id_field).documents(path):
        if (tag := whole_characters(article.id)) in texts:
            raise InputError(
                f"{file}, line {article.line}: the id {tag!r} is used twice. Give each its own."
            )
        try:
            texts[tag] = as_text(readable(article.text))
        except InputError as error:
            raise InputError(f"{file}, line {article.line}: {error}") from error
    if not texts:
        raise InputError(f"{path} holds no documents.")
    return texts


class _Entry(NamedTuple):
    text: str
    tags: GivenTags
    form: Literal["string", "item", "tagged"]  # an item is of a dict


@dataclass(frozen=True)
class TaggedTexts:
    """Both are by each document's own tag."""

    texts: dict[Tag, str]
    given: dict[Tag, GivenTags]  # of those that came as TaggedDocuments


def tagged_texts(
    documents: Any,
    taken: Container[Tag] = (),
    others: OtherTags | None = None,
    first: int = 0,
    replace: bool = False,
) -> TaggedTexts:
    """`taken` are the own tags of an index's documents, and `others` their other tags.

    Strings are tagged with their positions, counted from `first`, and never `replace`.
    """
    entries = _entries(documents, first)
    owns = choose_own_tags([entry.tags for entry in entries], taken, others or OtherTags(), first)
    found = TaggedTexts({}, {})
    for index, (own, (text, tags, form)) in enumerate(zip(owns, entries, strict=True)):
        if form != "tagged" and own != tags[0]:
            raise InputError(
                f"documents[{index}]: the tag {tags[0]!r} is used twice. Give each document its "
                "own, or to share one, give TaggedDocument(text, [id, label])."
            )
        may_replace = replace and form != "string" and own not in found.texts
        for tag in tags:
            if tag in taken and not (may_replace and tag == own):
                raise InputError(f"documents[{index}]: {_used_twice(tag, form)}")
        found.texts[own] = text
        if form == "tagged":
            found.given[own] = tags
    if made_up := [own for own, tags in found.given.items() if own not in tags]:
        logger.warning(
            "%d document(s) have no tag that is theirs alone, so hits name them by a tag and their "
            "number, as %s. To name them yourself, give the tags [id, label].",
            len(made_up),
            reprlib.repr(made_up[0]),
        )
    return found


def in_doc2vec_order(documents: TaggedTexts) -> dict[Tag, str]:
    """If TaggedDocuments are numbered 0, 1, ... but shuffled, row n is still that of the tag n."""
    numbers = range(len(documents.texts))
    if all(number in documents.given for number in numbers):
        return {number: documents.texts[number] for number in numbers}
    return documents.texts


def as_queries(queries: Any) -> list[str]:
    """A null is an empty query, and so keeps its place."""
    texts = []
    for number, query in enumerate(listed_texts("queries", queries)):
        try:
            texts.append(as_text(query))
        except InputError as error:
            raise InputError(f"queries[{number}]: {error}") from None
    return texts


def as_text(text: Any) -> str:
    """A string as it is, or a list of words joined by spaces."""
    if not isinstance(text, str):
        text = unframed("A text", text)
        is_list = isinstance(text, Iterable) and not isinstance(text, bytes | Mapping)
        words: list[Any] = list(text) if is_list else [None]
        if not all(isinstance(word, str) for word in words):
            raise InputError(
                f"A text must be a string or a list of words, not {reprlib.repr(text)}."
            )
        text = " ".join(words)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"A text can have {MAX_CHARACTERS:,} characters, not {len(text):,}. Split it up."
        )
    return str(text)


def _entries(documents: Any, first: int) -> list[_Entry]:
    documents = unframed("documents", documents)
    if is_dict := isinstance(documents, Mapping):
        documents = documents.items()
    # Iterating over these would give letters, fields or column names.
    is_single = isinstance(documents, str | bytes | os.PathLike) or _is_tagged(documents)
    if is_single or hasattr(documents, "columns") or not isinstance(documents, Iterable):
        raise InputError(
            "documents must be a list of strings or TaggedDocuments, or a dict from tag to text, "
            f"not {reprlib.repr(documents)}. For files, use read_documents(path)."
        )
    entries = []
    for index, document in enumerate(documents):
        try:
            if is_dict:
                entries.append(_Entry(as_text(document[1]), _as_tags([document[0]]), "item"))
            elif hasattr(document, "tags"):
                entries.append(_Entry(as_text(document.words), _as_tags(document.tags), "tagged"))
            elif isinstance(document, tuple):
                raise InputError("a tuple is ambiguous. Give TaggedDocument(text, [tag]).")
            else:
                entries.append(_Entry(as_text(document), (first + index,), "string"))
        except InputError as error:
            raise InputError(f"documents[{index}]: {error}") from None
    return entries


def _is_tagged(documents: Any) -> bool:
    return isinstance(documents, tuple) and hasattr(documents, "tags")


def _as_tags(tags: Any) -> GivenTags:
    is_list = isinstance(tags, Iterable) and not isinstance(tags, str | bytes)
    listed = list(tags) if is_list else [tags]
    for tag in listed:
        if not isinstance(tag, str | Integral):
            raise InputError(f"a tag must be a string or an integer, not {reprlib.repr(tag)}.")
    if isinstance(tags, Set):  # whose order differs from run to run
        listed.sort(key=str)
    return tuple(dict.fromkeys(str(tag) if isinstance(tag, str) else int(tag) for tag in listed))


def _used_twice(tag: Tag, form: str) -> str:
    message = f"the tag {tag!r} is used twice. Give each document its own."
    if form == "string":
        message += " A plain string is tagged with its number, so give a dict from tag to text."
    if form == "tagged":
        message += (
            " To share it, first remove the document that it names, and add that again with the"
            f" tags [id, {tag!r}]."
        )
    return message
