"""Whether a text denies a finding, by the cues around it, after NegEx (Chapman et al. 2001)."""

from collections.abc import Container

from gensim_hmt.text.phrasebook import Phrasebook, WordLists, plain_units, split_list
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.units import STOP, is_han, signature_of

_NOT_VERBS = """
    have, had, having, show, shown, reveal, demonstrate, identify, detect, find, see, report,
    reported, describe, endorse, complain, complained, complaining, experience, experienced,
    experiencing, notice, noticed, note, noted, feel, felt, feeling, develop, developed, exhibit,
    suffer, suffered, suffering, appear, seem, suggest, indicate, get, got, use, take, taking,
    associated with, accompanied by, consistent with, suggestive of, aware of, known to have, any,
    appreciate, admit to, look like, think, believe
"""
_BEFORE = """
    no, without, w/o, deny, denies, denied, denying, never, never had, never has, neither, nor,
    nor was, nor is, nor has, nor does, negative for, neg for, ve for, free of, free from,
    absence of, ruled out for, rules out, ruled out, no longer, no longer has, resolution of,
    unremarkable for, failed to reveal, fails to reveal, failed to show, fails to show,
    cannot see, none of,
    没有, 无, 否认, 未见, 未发现, 未闻及, 未触及, 未及, 未出现, 未诉, 未提示, 未查见, 不伴, 不伴有,
    不存在, 排除, 排除了, 没发现, 没出现, 没显示, 没查出, 从未, 从没, 未曾, 没有过, 木有, 沒有, 無
"""
_ADJACENT = "not, non, 不, 没, 未, 不是, 不像, 不到, 并非, 沒"
_AFTER = """
    absent, negative, neg, none, free, denied, ruled out, excluded, resolved, gone, unlikely,
    not present, not seen, not found, not identified, not detected, not observed, not noted,
    not appreciated, not demonstrated, not visualized, not evident, no longer present, (-),
    阴性, 消失, 已排除, 被排除, 没了, 没有了, 退了, 已退
"""
_BETWEEN = """
    a, an, the, is, are, was, were, has, have, had, be, been, become, being, in, to, very, really,
    currently, now, also, all, both, since, completely, otherwise, overtly, acutely, appear,
    test, tests, testing, screen, culture, cultures, came back,
    怎么, 太, 再, 会, 是, 有, 说, 要, 见, 什么, 啥, 觉得, 感觉, 明显, 发, 已, 已经, 也, 都, 均,
    倒是, 为, 呈, 基本, 完全, 试验, 检查, 症状, 得过, 咋, 像
"""
_PSEUDO = """
    no change, no changes, no significant change, no interval change, no increase, no decrease,
    no improvement, no relief, no difference, no effect, no doubt, no cure, no treatment,
    not only, not just, not necessarily, not sure, not certain, whether or not, with or without,
    with and without, without difficulty, without relief, without improvement, gram negative,
    not ruled out, not be ruled out, not been ruled out, not rule out, not excluded,
    not be excluded, not exclude, cannot be ruled out, cannot be excluded, to be ruled out,
    not resolved, not gone,
    有没有, 有无, 是不是, 会不会, 要不要, 能不能, 了没有, 不排除, 不能排除, 未排除, 未能排除,
    待排除, 无法, 无论, 无力, 无效, 无意, 无缘无故, 无故, 无诱因, 无明显诱因, 没有诱因,
    没有明显诱因, 无明显原因, 无好转, 无缓解, 无明显缓解, 无改善, 未见好转, 未见明显好转,
    没有好, 没有缓解, 没有改善, 没有效果, 没有用, 没有那么, 没有这么, 没有之前, 没有以前, 没有办法,
    不是很, 不是特别, 不是一直, 没有消失, 未消失, 未见缓解, 无明显好转
"""
_ENDS = """
    but, however, although, though, yet, except, apart from, aside from, other than, besides,
    whereas, while, which, who, because, due to, secondary to, cause of, cause for, causes of,
    source of, etiology of, reason for, explanation for, despite, since, until, after, when, so,
    still, only, just, now, then, positive for, presents, presented, presenting, complains,
    reports, admits, endorses, shows, showed, reveals, revealed, has, had, is, was, are, were,
    he, she, i, we, they, there, patient, patients, and a, and an, and the, and have,
    但, 但是, 可是, 不过, 然而, 却, 就, 只, 而, 还是, 还有, 又, 仍, 因为, 由于, 所以, 除了,
    今天, 之前, 以后, 之后, 然后, 后来, 一直, 总是, 有点, 有些, 有时, 偶尔, 偶有, 会, 也是, 开始,
    可能, 我, 吗, 了, 现在, 目前
"""
# Of two lists that hold the same phrase, the earlier counts.
CUES: WordLists = {
    "pseudo": split_list(_PSEUDO),
    "before": [*split_list(_BEFORE), *(f"not {verb}" for verb in split_list(_NOT_VERBS))],
    "adjacent": split_list(_ADJACENT),
    "after": split_list(_AFTER),
    "ends": split_list(_ENDS),
    "between": split_list(_BETWEEN),
}

_JOINERS = frozenset([",", "、", "and", "or", "和", "或", "及", "与"])
_NO_NOUNS = STOP_WORDS | {"today", "now", "again", "throughout", "per", "times", "x"}
_LOOK_BACK, _LOOK_AHEAD = 80, 24  # in units


def _may_be_a_noun(word: str) -> bool:
    return word.isascii() and word.isalpha() and word not in _NO_NOUNS and not word.endswith("ly")


class Negation:
    """`words` are a text's units, made `plain`. `in_terms` has the places of those in terms.

    Up to `max_words`, or `max_han` characters, may stand before a finding in its item of a list.
    """

    def __init__(self, cues: WordLists, max_words: int, max_han: int) -> None:
        def book(*kinds: str) -> Phrasebook[str]:
            return Phrasebook((plain_units(cue), kind) for kind in kinds for cue in cues[kind])

        self._leading = book("pseudo", "before", "adjacent", "ends")
        self._trailing = book("pseudo", "after", "before")
        self._between, self._max_words, self._max_han = book("between"), max_words, max_han
        kinds = ("before", "adjacent", "after")
        self._openers = {
            word for kind in kinds for cue in cues[kind] for word in plain_units(cue)[:1]
        }

    def denies(self, words: list[str], first: int, stop: int, in_terms: Container[int]) -> bool:
        """Only the words around `words[first:stop]` count, so that 无力 does not deny itself."""
        origin = max(first - _LOOK_BACK, 0)
        if "." in (back := words[origin:first][::-1]):
            origin = first - back.index(".")
        if self._openers.isdisjoint(words[origin : stop + _LOOK_AHEAD]):
            return False
        before = self._is_denied_before(words, origin, first, in_terms)
        return before or self._is_denied_after(words, stop, in_terms)

    def _is_denied_before(
        self, words: list[str], origin: int, first: int, in_terms: Container[int]
    ) -> bool:
        for start, end, kind in reversed(self._leading.find(words[origin:first])):
            start, end = origin + start, origin + end
            if start in in_terms and end - 1 in in_terms:
                continue
            if kind == "before":
                return self._reaches(words, end, first, in_terms)
            if kind == "adjacent":
                if self._is_bridged(words, end, first, in_terms, _JOINERS - {","}):
                    # 疼不疼 asks.
                    return not (start and is_han(words[start]) and words[start - 1] == words[end])
            elif kind == "pseudo" or not self._follows_cue(words, start, end):
                return False
        return False

    def _follows_cue(self, words: list[str], start: int, end: int) -> bool:
        """A word that would end a scope does not straight after a cue: 不会痛."""
        cues = self._leading.find(words[max(start - 3, 0) : start])
        is_next = bool(cues) and cues[-1][1:] == (min(start, 3), "adjacent")
        return is_next and self._is_bridged(words, start, end, (), ())

    def _is_denied_after(self, words: list[str], stop: int, in_terms: Container[int]) -> bool:
        for start, end, kind in self._trailing.find(words[stop : stop + _LOOK_AHEAD])[:1]:
            start, end = stop + start, stop + end
            following = words[end] if end < len(words) else "."
            closes = following != "?" and not following.isalnum() and following != ":"
            if kind == "pseudo" or start in in_terms or (kind == "before" and not closes):
                return False
            # In "Anhidrosis: absent sweating", the cue belongs to the word after it.
            if ":" in words[stop:start] and _may_be_a_noun(following):
                return False
            # "Fever, cough absent" may report a fever, but "fever and cough were absent" does not.
            return self._is_bridged(words, stop, start, in_terms, _JOINERS - {","} | {":"})
        return False

    def _is_bridged(
        self, words: list[str], start: int, end: int, in_terms: Container[int], also: Container[str]
    ) -> bool:
        gap = words[start:end]
        allowed = {place for a, b, _ in self._between.find_all(gap) for place in range(a, b)}
        return all(
            place in allowed or start + place in in_terms or word in also
            for place, word in enumerate(gap)
        )

    def _reaches(self, words: list[str], start: int, first: int, in_terms: Container[int]) -> bool:
        """Whether a cue that ends at `start` covers the finding at `first`, alone or in a list."""
        is_chinese, n_words, depth = bool(is_han(words[start - 1])), 0, 0
        for place in range(start, first):
            if place in in_terms:
                continue
            word = words[place]
            depth += (word == "(") - (word == ")")
            # Chinese lists have a comma of their own. The empty unit is a space between Han.
            parts_clauses = word in (",", "") and (is_chinese or place == start)
            if parts_clauses or depth < 0 or signature_of(word) == STOP:
                return False
            if word == ":" and place > start:
                return False
            n_words = 0 if word in _JOINERS else n_words + 1
            if n_words > (self._max_han if is_chinese else self._max_words):
                return False
        return True
