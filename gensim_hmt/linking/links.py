"""What a linker answers."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Link:
    """A concept's id and preferred name, and the one of its terms that is nearest to the phrase."""

    concept: str
    name: str
    term: str
    probability: float
