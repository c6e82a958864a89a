"""How loosely people word a term: with words put in between, and with other words for its own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.lists import Lists
from gensim_hmt.text._tries import hash_prefixes, roll
from gensim_hmt.text.analysis import HAN, MAY_BE_NOUN, STEMS, Analysis, Steps, stems_key
from gensim_hmt.text.matching.everyday import CIRCUMSTANCES, EVERYDAY
from gensim_hmt.text.matching.phrasebook import Phrasebook, WordLists, split_list

# How a span spells its term: by its stems, cut into other words, by the word lists, or by a swap
# that the synonyms suggest.
RESPELLED, CLOSED_UP, REWORDED, GUESSED = range(4)

_FILLERS = """
    of, in, on, at, around, the, a, an, my, his, her, their, your, its, both, is, are, was, were,
    feels, feel, felt, gets, got, very, quite, really, so, a bit, a little, slightly, still,
    很, 太, 挺, 好, 更, 特别, 非常, 十分, 比较, 有点, 有点儿, 有一点, 有一点点, 有些, 有, 稍微,
    也, 还, 还是, 都, 又, 就, 就是, 会, 总, 总是, 老, 老是, 一直, 经常, 偶尔, 有时, 有时候, 开始,
    感觉, 觉得, 的, 了, 得, 部, 里, 里面, 那里, 这里, 轻微, 一点
"""
_DENIALS = "不, 没, 没有, 不太, 不怎么, 无, not"
_VARIANTS = """
    pain=ache=hurts=hurt, low=poor=decreased=reduced=diminished, high=raised=elevated=increased,
    large=big=enlarged, small=tiny, difficulty=trouble=problem, absent=missing, blurred=blurry,
    痛=疼=疼痛, 胀=涨, 热=烧, 痒=瘙痒, 麻=麻木=发麻, 肿=肿胀, 头=头部=脑袋,
    腹=腹部=肚子, 下腹=小腹=小肚子, 咽=咽部=咽喉=嗓子=喉咙, 眼=眼部=眼睛, 鼻=鼻部=鼻子, 面部=脸,
    耳=耳部=耳朵, 牙=牙齿, 胸=胸部=胸口, 背=背部=后背, 腰=腰部, 膝=膝部=膝盖, 颈=颈部=脖子,
    足=足部=脚, 手=手部, 下肢=腿, 上肢=胳膊, 臀部=屁股, 全身=浑身, 尿=小便
"""
COMMON_FILLERS = split_list(_FILLERS)
WORDING: WordLists = {
    "fillers": [*COMMON_FILLERS, *split_list(CIRCUMSTANCES)],
    "denials": split_list(_DENIALS),
    "variants": split_list(_VARIANTS),
    "everyday": split_list(EVERYDAY),
}

NO_WORDING: WordLists = {name: [] for name in WORDING}

Swap = Sequence[str]  # what a text has, and what a term has in its place

_MAX_SYNONYMS, _MAX_UNITS, _LEAST_LETTERS = 40, 8, 4
# A swap is learned from this many concepts, and this share of those that have the word.
_LEAST_CONCEPTS, _LEAST_SHARE = 2, 0.15
_SWAPS_A_WORD = 3


class Swaps(NamedTuple):
    """The spans of a text that may stand for other words, with those words' `steps`."""

    firsts: np.ndarray
    stops: np.ndarray
    levels: np.ndarray
    steps: Steps


class Wording:
    """A filler's number is 1 if it denies. `learned` swaps give only guesses."""

    def __init__(self, lists: WordLists, learned: Sequence[Swap] = ()) -> None:
        denials = [(phrase, 1) for phrase in lists["denials"]]
        self.fillers = Phrasebook([*denials, *((phrase, 0) for phrase in lists["fillers"])])
        groups = [*lists["variants"], *lists["everyday"]]
        listed = [(*pair, REWORDED) for pair in swaps_of(groups)]
        meanings: dict[str, dict[str, int]] = {}
        examples: dict[str, str] = {}
        for written, meant, level in [*((a, b, GUESSED) for a, b in learned), *listed]:
            key, meant_key = stems_key(written), stems_key(meant)
            if meant_key not in ("", key):
                examples[key] = written
                meanings.setdefault(key, {})[meant_key] = level
        self._swapped = Phrasebook(zip(examples.values(), range(len(examples)), strict=True), STEMS)
        self._levels = Lists.of(each.values() for each in meanings.values())
        self._steps = roll([key for each in meanings.values() for key in each])

    def swaps_in(self, analysis: Analysis) -> Swaps:
        firsts, stops, numbers = self._swapped.find_all(analysis)
        if not len(numbers):
            return Swaps(firsts, stops, numbers, self._steps[:0])
        places = np.arange(len(self._steps), dtype=np.int32)
        meanings = Lists(places, self._levels.starts).take(numbers)
        owners, chosen = meanings.owners, meanings.items
        return Swaps(firsts[owners], stops[owners], self._levels.items[chosen], self._steps[chosen])


def swaps_of(groups: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Words with = between them stand for each other. Those before a > only stand for the rest."""
    for group in groups:
        narrow, _, same = (side.split("=") for side in group.rpartition(">"))
        yield from permutations(same, 2)
        yield from product(filter(None, narrow), same)


def learn_swaps(texts: Sequence[str], synonyms: Lists) -> list[Swap]:
    """Words that are all the difference between two synonyms, in several concepts.

    `synonyms` lists the rows of `texts` for each concept.
    """
    ranks = np.arange(len(synonyms.items)) - synonyms.starts[synonyms.owners]
    synonyms = synonyms.keeping((ranks < _MAX_SYNONYMS) & (synonyms.sizes[synonyms.owners] > 1))
    analysis = Analysis([texts[row] for row in synonyms.items.tolist()])
    firsts, stops, frames, words = _blanks(analysis)
    concepts = synonyms.owners[analysis.owners_of(firsts)]
    _, shown, words = np.unique(words, return_index=True, return_inverse=True)
    n_holders = np.bincount(np.unique(words << 32 | concepts) >> 32, minlength=len(shown))

    frames = np.unique(frames + concepts.astype(np.uint64), return_inverse=True)[1]
    rivals = Lists.by_label(frames, len(frames)).take(frames)
    own, other = rivals.owners, rivals.items
    units = analysis.steps(STEMS)[analysis.ids, 0]
    starts_apart = units[firsts[own]] != units[firsts[other]]
    is_swap = starts_apart & (units[stops[own] - 1] != units[stops[other] - 1])
    own, other = own[is_swap], other[is_swap]
    pairs, places = np.unique(words[own] << 32 | words[other], return_inverse=True)
    counts = np.bincount(np.unique(places << 32 | concepts[own]) >> 32, minlength=len(pairs))

    swaps: list[Swap] = []
    n_tried = Counter[int]()
    common = np.flatnonzero(counts >= _LEAST_CONCEPTS)
    for place in common[np.argsort(-counts[common], kind="stable")].tolist():
        written, meant = divmod(int(pairs[place]), 2**32)
        n_tried[written] += 1
        if n_tried[written] <= _SWAPS_A_WORD and counts[place] >= _LEAST_SHARE * n_holders[written]:
            swaps.append([analysis.text_of(firsts[n], stops[n]) for n in shown[[written, meant]]])
    return swaps


def _blanks(analysis: Analysis) -> tuple[np.ndarray, ...]:
    """Each word, or one or two Han characters, in a short text: its first unit, its stop, a hash
    of the rest of the text, and its own hash."""
    units, steps = analysis.units, analysis.steps(STEMS)
    backwards = Lists(units.items[::-1].copy(), len(units.items) - units.starts[::-1])
    up_to, from_here = hash_prefixes(steps, units), hash_prefixes(steps, backwards)[::-1]
    is_han = analysis.traits & HAN > 0
    is_word = (analysis.traits & MAY_BE_NOUN > 0) & (
        analysis.ends - analysis.starts >= _LEAST_LETTERS
    )
    owners, found = units.owners, []
    for width, may_start in ((1, is_han | is_word), (2, is_han)):
        fits = (units.sizes > width) & (units.sizes <= _MAX_UNITS)
        firsts = np.flatnonzero(may_start & fits[owners])
        firsts = firsts[firsts + width <= units.starts[owners[firsts] + 1]]
        stops, texts = firsts + width, owners[firsts]
        before = up_to[firsts - 1] * (firsts > units.starts[texts])
        after = from_here.take(stops, mode="clip") * (stops < units.starts[texts + 1])
        own = np.zeros(len(firsts), np.uint64)
        for step in (steps[units.items[firsts + place]] for place in range(width)):
            own = own * step[:, 1] + step[:, 0]
        frames = (before * np.uint64(0x9E3779B97F4A7C15) + after) * np.uint64(0xBF58476D1CE4E5B9)
        found.append((firsts, stops, frames, own))
    return tuple(map(np.concatenate, zip(*found, strict=True)))
