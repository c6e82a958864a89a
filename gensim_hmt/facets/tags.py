"""Tags as Doc2Vec has them: a document may have several, and several documents may share one.

Each document also has one tag of its own, under which it is stored and found.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain

from gensim_hmt.common.errors import InputError

Tag = str | int
GivenTags = tuple[Tag, ...]


class UnknownTagError(InputError, KeyError):
    """gensim raises KeyError here."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put it in quotes


class OtherTags:
    """The tags that are no document's own: labels, authors and second names."""

    def __init__(self, given: Mapping[Tag, GivenTags] | None = None) -> None:
        # By a document's own tag, all that it was given, unless that was just its own.
        self.given: dict[Tag, GivenTags] = {}
        # By any other tag, the own tags of its documents. A dict serves as an ordered set.
        self.documents: dict[Tag, dict[Tag, None]] = {}
        self.update(given or {})

    def __contains__(self, tag: object) -> bool:
        return tag in self.documents

    def of(self, own: Tag) -> GivenTags:
        return self.given.get(own, (own,))

    def update(self, given: Mapping[Tag, GivenTags]) -> None:
        """These documents have these tags from now on."""
        self.remove(given)
        for own, tags in given.items():
            if tags != (own,):
                self.given[own] = tags
            for tag in tags:
                if tag != own:
                    self.documents.setdefault(tag, {})[own] = None

    def remove(self, owns: Iterable[Tag]) -> None:
        """A tag goes with the last of its documents."""
        for own in owns:
            for tag in set(self.given.pop(own, ())) - {own}:
                del self.documents[tag][own]
                if not self.documents[tag]:
                    del self.documents[tag]

    def place_of_ids(self) -> int:
        """Where the latest document with several tags has its own among them, or else 0."""
        own = next(reversed(self.given), None)
        tags = () if own is None else self.given[own]
        return tags.index(own) if own in tags else 0

    def in_order(self) -> list[Tag]:
        """Whatever was added or removed before: numbers rising, then strings alphabetically."""
        return sorted(self.documents, key=lambda tag: (isinstance(tag, str), tag))


def choose_own_tags(
    given: Sequence[GivenTags], taken: Container[Tag], others: OtherTags, first: int
) -> list[Tag]:
    """For each document, a tag that no other has. If it was given none, one is made up.

    `taken` are the own tags in the index, and `others` the rest. A document that has a taken tag
    gets that one, since it can only be a replacement. `first` is the first document's number.
    """
    counts = Counter(chain.from_iterable(given))

    def is_free(tag: Tag) -> bool:
        return counts[tag] <= 1 and tag not in others

    # In [label, id], a label that only one document has so far is still no id.
    n_shared_at = Counter(
        place for tags in given for place, tag in enumerate(tags) if not is_free(tag)
    )
    usual = others.place_of_ids()
    owns: list[Tag] = []
    for index, tags in enumerate(given):
        places = [place for place, tag in enumerate(tags) if tag in taken]
        places = places or [place for place, tag in enumerate(tags) if is_free(tag)]
        if places:
            owns.append(tags[min(places, key=lambda n: (n_shared_at[n], n != usual))])
            continue
        own = f"{tags[0] if tags else 'document'}/{first + index}"
        while own in counts or own in taken or own in others:
            own += "_"
        owns.append(own)
    return owns
