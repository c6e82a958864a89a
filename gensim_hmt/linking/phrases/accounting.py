"""Whether some concepts say what a phrase says, no more and no less, judged word by word.

A scorer tells which concept is nearest. Without examples it cannot tell whether near is enough.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import OSA

from gensim_hmt.common.normalize import normalize
from gensim_hmt.linking.phrases.excluding import are_reversed
from gensim_hmt.linking.phrases.index import ConceptIndex
from gensim_hmt.linking.phrases.parts import BRACKETED, items_of
from gensim_hmt.text.matching.qualifiers import QUALIFIERS
from gensim_hmt.text.matching.wording import WORDING, swaps_of
from gensim_hmt.text.negation import CUES
from gensim_hmt.text.spelling import pieces_of, stem, stems_of
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.units import is_han

Run = tuple[str, ...]  # stems that stand together
Meanings = Mapping[Run, set[str]]  # for some wordings, the stems that a term may have instead

# These name nothing, in a phrase or in a term.
_EMPTY = frozenset(
    stems_of("of the an in on at and or with my his her their 的 了 性 氏 型 部 及 和 与 伴 并")
)
# These only say what kind of thing a longer name is. A short one, such as 肾病, needs them.
_HAN_KINDS, _LEAST_NAME = frozenset("病症征术"), 3
_KINDS = frozenset(stems_of("disease disorder syndrome")) | _HAN_KINDS
_ENDING = re.compile("(?<=[a-z]{3})(?:e|ed|ing|ion|ish|y|iness|ness|er)$")
_CLASSICAL_ENDING = re.compile("(?<=[a-z]{4})(?:ia|ic|y|a|atic|al|ous|um|t|cy|ce)?$")
# A phrase may give a side that its terminology does not tell apart.
_SIDES = frozenset(stems_of("left right bilateral both 左 右 双 侧"))
_HAN_LIKENESSES = frozenset("假类")  # 假性痛风 is no gout, and 类风湿 no rheumatism
_UNSPECIFIED = re.compile(r"(?i)\b(?:unspecified|nos|not otherwise specified)\b|未特指")
_MAX_TERMS = 200  # of a concept
# Of a word with a typing slip. A short one with a letter changed is often another: ileum, ilium.
_LEAST_LETTERS, _LEAST_IF_CHANGED = 5, 10
_SOUNDS = str.maketrans("eiouyctz", "aaaaasss")  # the letters that people mix up
# From the first number of examples, the scorer knows which qualifiers these users leave unsaid.
# It takes the second for a high probability to mean that no part of the phrase was left out.
_MANY_EXAMPLES, _AMPLE_EXAMPLES = 100, 1000
# An item is asked about at each threshold, and in each phrase that lists it.
_N_REMEMBERED = 2**15


class Account(NamedTuple):
    """What only the phrase has, and for each concept what only its closest term has."""

    left_out: list[Run]
    added: list[list[Run]]
    is_reversed: bool


class Accountant:
    def __init__(self, index: ConceptIndex) -> None:
        self._index = index
        n_examples = int((index.answers.counts > 0).sum())
        self.is_well_taught = n_examples >= _MANY_EXAMPLES
        self.trusts_scorer = n_examples >= _AMPLE_EXAMPLES
        self._are_even: dict[tuple[str, tuple[int, ...]], bool] = {}

    def account(
        self, phrase: str, concepts: Sequence[int], meanings: Meanings | None = None
    ) -> Account:
        """Differences that the examples allowed do not count.

        With `meanings`, a word may also stand for one of those, or for another form of itself.
        """
        found = self._compare(phrase, list(map(self.wordings, concepts)), meanings)
        may_leave, may_add = self._allowed
        return Account(
            [run for run in found.left_out if run not in may_leave],
            [[run for run in runs if run not in may_add] for runs in found.added],
            found.is_reversed,
        )

    def is_even(self, phrase: str, concepts: Sequence[int]) -> bool:
        """Whether the concepts have the phrase's very words."""
        key = phrase, tuple(concepts)
        if (is_even := self._are_even.get(key)) is None:
            if len(self._are_even) >= _N_REMEMBERED:
                self._are_even.clear()
            account = self.account(phrase, concepts)
            is_even = not (account.left_out or any(account.added) or account.is_reversed)
            self._are_even[key] = is_even
        return is_even

    def narrows(self, phrase: str, concept: int) -> bool:
        """Whether the concept has a qualifier for which the phrase has nothing, in any words."""
        account = self.account(phrase, [concept], {})
        added = [run for run in account.added[0] if not _KINDS.issuperset(_content(run))]
        if not added:
            return False
        if not all(is_han(run[0]) for run in added):
            return not account.left_out
        # Chinese shortens a name from within, as 心梗 does 心肌梗死, and qualifies it at an end.
        said = _content(_stems(phrase), _SIDES | _KINDS)
        term = _content(_closest(self.wordings(concept), said), _KINDS)
        qualifiers = [_content(run, _KINDS) for run in added]
        others = [_content(run, _KINDS) for run in account.left_out]
        return any(
            any(len(run) > 1 and run[end] == term[end] for run in qualifiers)
            and all(run[end] != said[end] for run in others)
            for end in (0, -1)
        )

    def renames(self, phrase: str, concept: int) -> bool:
        """Whether the phrase has words that may make it the name of something else.

        Those stand in the place of some of the term's, or make a compound with it: "hay fever".
        """
        account = self.account(phrase, [concept], _built_in_variants())
        if not account.left_out:
            return False
        ends_in_term = account.left_out[-1][-1] != _stems(phrase)[-1]
        return bool(account.added[0]) or (ends_in_term and _may_rename(account.left_out[-1]))

    def was_chosen(self, concept: int) -> bool:
        return concept in self._chosen

    def may_generalize(self, phrase: str, category: int, concepts: Sequence[int]) -> bool:
        """Whether the phrase names a category, given that it seems to name one of `concepts`.

        It does if it has the category's words, or if the concepts agree on none that it lacks.
        """
        own, *others = self.account(phrase, [category, *concepts], {}).added
        if not own:
            return True
        added = [{word for run in runs for word in run} - _EMPTY for runs in others]
        parents = self._index.catalogue.parents
        are_children = all(each == category or category in parents.row(each) for each in concepts)
        return len(concepts) > 1 and are_children and not set.intersection(*added)

    def _compare(
        self, phrase: str, wordings: list[list[str]], meanings: Meanings | None
    ) -> Account:
        stems = _stems(phrase)
        said = Counter(stems)
        held = [Counter(word for word, _ in set().union(*map(_numbered, t))) for t in wordings]
        for words in held:
            if meanings is not None:
                more_said, more_held = self._stand_ins(stems, set(words), meanings)
                said.update(more_said)
                words.update(more_held)
        terms = [_closest(texts, said) for texts in wordings]
        is_long = len(_content(stems, _KINDS | _SIDES)) >= _LEAST_NAME
        empty = _EMPTY | _HAN_KINDS if is_long else _EMPTY
        items = list(dict.fromkeys(map(_stems, items_of(phrase.removeprefix("a ")))))
        if len(items) == 1 and stems[-1] == "plus":  # part of a name, and no conjunction
            items = [stems]
        return Account(
            _left_out(items, terms, held, empty | _SIDES),
            [_runs(term, said, empty) for term in terms],
            any(_is_reordered(stems, term, len(items)) for term in terms),
        )

    def _stand_ins(
        self, stems: Run, held: set[str], meanings: Meanings
    ) -> tuple[set[str], set[str]]:
        """The terms' stems that the phrase has in other words, and those words."""
        said, more_said, more_held = set(stems), set[str](), set[str]()
        for start in range(len(stems)):
            for written in (stems[start : start + width] for width in (1, 2, 3)):
                if meant := meanings.get(written, set()) & (held - said):
                    more_said |= meant
                    more_held.update(written)
        for pair in pairwise(stems):
            if (closed := "".join(pair)) in held:
                more_said.add(closed)
                more_held.update(pair)
        contrasts = self._index.engine.lexicon.contrasts
        for own in said - held:
            for theirs in held - said:
                if _are_alike(own, theirs) and not contrasts.find([own], [theirs]):
                    more_said.add(theirs)
                    more_held.add(own)
                elif own.startswith(theirs) and (rest := own.removeprefix(theirs)) in held:
                    more_said.update((theirs, rest))
                    more_held.add(own)
        return more_said, more_held

    def wordings(self, concept: int) -> list[str]:
        """Its terms, and the phrases of the examples that were given it alone."""
        return self._terms(concept) + self.examples_of(concept)[:_MAX_TERMS]

    def examples_of(self, concept: int) -> list[str]:
        return self._examples.get(concept, [])

    def _terms(self, concept: int) -> list[str]:
        catalogue = self._index.catalogue
        return [catalogue.kb.terms[row] for row in catalogue.terms.row(concept)[:_MAX_TERMS]]

    @cached_property
    def _answers(self) -> list[tuple[str, list[int]]]:
        choices, texts = self._index.answers, self._index.texts
        entries = choices.phrases.tolist(), choices.concepts.tolist(), choices.counts.tolist()
        return [
            (texts.table.terms[texts.n_terms + phrase], concepts)
            for phrase, concepts, count in zip(*entries, strict=True)
            if count and concepts
        ]

    @cached_property
    def _chosen(self) -> set[int]:
        return {concept for _, concepts in self._answers for concept in concepts}

    @cached_property
    def _examples(self) -> dict[int, list[str]]:
        phrases: dict[int, list[str]] = {}
        for phrase, concepts in self._answers:
            if len(concepts) == 1:
                phrases.setdefault(concepts[0], []).append(phrase)
        return phrases

    @cached_property
    def _allowed(self) -> tuple[set[Run], set[Run]]:
        """What examples of two different answers left out, and what they added."""
        left_out: set[tuple[Run, tuple[int, ...]]] = set()
        added: set[tuple[Run, tuple[int, ...]]] = set()
        for phrase, concepts in self._answers[:_AMPLE_EXAMPLES]:
            account = self._compare(phrase, list(map(self._terms, concepts)), None)
            answer = tuple(concepts)
            # Where each side has words of its own, they stand for each other and not for nothing.
            if not any(account.added):
                left_out.update((run, answer) for run in account.left_out)
            if not account.left_out:
                added.update((run, answer) for runs in account.added for run in runs)
        return _repeated(left_out), _repeated(added)


def meanings_of(swaps: Iterable[Sequence[str]]) -> Meanings:
    meanings: dict[Run, set[str]] = {}
    for written, meant in swaps:
        meanings.setdefault(_stems(written), set()).update(_stems(meant))
    return meanings


@cache
def _built_in_variants() -> Meanings:
    return meanings_of(swaps_of(WORDING["variants"]))


@cache
def _harmless() -> frozenset[Run]:
    """What leaves the term after it the name of the same thing: "severe", "history of"."""
    lists = [QUALIFIERS, STOP_WORDS, WORDING["fillers"], *CUES.values()]
    return frozenset(tuple(stems_of(phrase)) for phrases in lists for phrase in phrases)


def _may_rename(run: Run) -> bool:
    """In Chinese, the words before a term mostly give a site or a method, and leave it right."""
    if is_han(run[-1]):
        return run[0] in _HAN_LIKENESSES
    return not run[-1].isdigit() and all(run[n:] not in _harmless() for n in range(len(run)))


def in_words(runs: Iterable[Run], texts: Iterable[str]) -> str:
    """The runs in quotes, with their words as `texts` spell them."""
    words = {stem(piece): piece for text in texts for piece in pieces_of(text)}
    spelled = (
        "".join(word if is_han(word) else f" {words.get(word, word)} " for word in run)
        for run in dict.fromkeys(runs)
    )
    return ", ".join(f'"{" ".join(text.split())}"' for text in spelled)


@lru_cache(2**14)
def _stems(text: str) -> Run:
    return tuple(stems_of(text))


@lru_cache(2**14)
def _needed(term: str) -> Run:
    """The stems that a phrase must have: not those in brackets, nor "unspecified"."""
    return _stems(_UNSPECIFIED.sub(" ", BRACKETED.sub(" ", normalize(term)))) or _stems(term)


def _content(stems: Run, ignored: Collection[str] = ()) -> Run:
    return tuple(word for word in stems if word not in _EMPTY and word not in ignored) or stems


def _closest(texts: list[str], said: Collection[str]) -> Run:
    """What is needed of the text that has the fewest stems beyond `said`, and the most in it."""

    def distance(term: Run) -> tuple[int, int]:
        words = _content(term)
        return sum(word not in said for word in words), -len(words)

    return min(map(_needed, texts), key=distance)


@lru_cache(2**14)
def _numbered(text: str) -> frozenset[tuple[str, int]]:
    """Each stem as often as it occurs, since 脑膜脑炎 is more than 脑膜炎."""
    return frozenset(
        (word, n) for word, count in Counter(_stems(text)).items() for n in range(count)
    )


def _left_out(
    items: list[Run], terms: list[Run], held: list[Counter[str]], empty: frozenset[str]
) -> list[Run]:
    """A concept's words count only for the items that it is about, and only once."""
    found = []
    for item in items:
        own = Counter[str]()
        for term, words in zip(terms, held, strict=True):
            is_mostly_here = 2 * sum(word in item for word in term) > len(term)
            if len(items) == 1 or is_mostly_here or not _runs(item, words, empty) or len(held) == 1:
                own.update(words)
        found += _runs(item, own, empty)
    if found or len(items) < 2:
        return found
    return _runs(sum(items, ()), sum(held, Counter[str]()), empty)


def _runs(stems: Run, others: Counter[str], empty: frozenset[str]) -> list[Run]:
    """The stretches of `stems` that `others` lack."""
    used = Counter[str]()

    def is_held(word: str) -> bool:
        used[word] += 1
        return used[word] <= others[word]

    groups = (tuple(run) for has_all, run in groupby(stems, is_held) if not has_all)
    return [run for run in groups if not empty.issuperset(run)]


def _is_reordered(stems: Run, term: Run, n_items: int) -> bool:
    """Whether a cause and its effect have changed places, or else the same numbers have."""
    own, theirs = ([word for word in each if word[0].isdigit()] for each in (stems, term))
    if own != theirs and sorted(own) == sorted(theirs):
        return True
    return n_items < 2 and are_reversed(stems, term)


def _are_alike(first: str, second: str) -> bool:
    """Whether they are forms of one word, or a slip apart. Prednisolone is no prednisone."""
    if any(each.sub("", first) == each.sub("", second) for each in (_ENDING, _CLASSICAL_ENDING)):
        return True
    if first.endswith("stomy") != second.endswith("stomy"):  # an opening, where -tomy is a cut
        return False
    if min(len(first), len(second)) < _LEAST_LETTERS or first[0] != second[0]:
        return False
    if not first.isalpha() or OSA.distance(first, second) > 1:
        return False
    if len(first) != len(second) or sorted(first) == sorted(second):
        return True
    return len(first) >= _LEAST_IF_CHANGED and first.translate(_SOUNDS) == second.translate(_SOUNDS)


def _repeated(seen: Iterable[tuple[Run, tuple[int, ...]]]) -> set[Run]:
    return {run for run, count in Counter(run for run, _ in seen).items() if count > 1}
