"""What the short forms in some texts stand for."""

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.lists import Lists
from gensim_hmt.text.analysis import PUNCTUATION, STEMS, WRITTEN, Analysis
from gensim_hmt.text.matching.phrasebook import Phrasebook
from gensim_hmt.text.matching.spans import NO_SPANS, Spans
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.matching.tries import Paths
from gensim_hmt.text.units import is_han, split_units


class Glossary:
    """`uses` are the spans of the short forms that their own text defines, in order, and
    `long_forms` has the span that each stands for.

    Where the letters do not lead to a long form, as in "myotonic dystrophy (DM)", it may still be
    the one of `mentions` that stands before the bracket.
    """

    def __init__(self, analysis: Analysis, mentions: Spans) -> None:
        self._analysis = analysis
        self.uses = self.long_forms = NO_SPANS
        meanings = _meanings(analysis, mentions) if analysis.definitions else {}
        if not meanings:
            return
        shorts = {short: n for n, short in enumerate(dict.fromkeys(key[1] for key in meanings))}
        spellings = [(short + ending, n) for short, n in shorts.items() for ending in ("", "s")]
        firsts, stops, numbers = Phrasebook(spellings, WRITTEN).find_all(analysis)
        defined = Spans.of([(owner, shorts[short]) for owner, short in meanings])
        places = defined.places_of(Spans(analysis.owners_of(firsts), numbers))
        uses = Spans(firsts, stops).take(places >= 0)
        long_forms = Spans.of(list(meanings.values())).take(places[places >= 0])
        order = np.lexsort((-uses.stops, uses.firsts))
        order = uses.disjoint(order)
        is_outside = (uses.stops <= long_forms.firsts) | (uses.firsts >= long_forms.stops)
        kept = order[is_outside[order]]
        self.uses, self.long_forms = uses.take(kept), long_forms.take(kept)

    def mark_terms(self, terms: Spans) -> NDArray[np.bool_]:
        """For each unit, whether it is in one of `terms` or in a short form for a term.

        So are its brackets, which do not part a finding from its cue: "gout (GT) was ruled out".
        """
        n_units = len(self._analysis.ids)
        found = terms.covered(n_units)
        if not len(self.uses.firsts):
            return found
        is_term = found[self.long_forms.stops - 1]
        firsts, stops = self.uses.take(is_term)
        is_bracketed = firsts == self.long_forms.stops[is_term] + 1
        widened = Spans(firsts - is_bracketed, np.minimum(stops + is_bracketed, n_units))
        return found | widened.covered(n_units)

    def continued(self, terms: TermTrie) -> Spans:
        """Where a long form and the word after a use spell a term: "VHL disease", and
        "von Hippel-Lindau (VHL) disease"."""
        analysis, uses, long_forms = self._analysis, self.uses, self.long_forms
        is_bracketed = uses.firsts == long_forms.stops + 1
        nexts = uses.stops + is_bracketed
        is_in_text = nexts < analysis.bounds[analysis.owners_of(uses.firsts) + 1]
        places = np.flatnonzero(is_in_text)
        places = places[analysis.traits[nexts[places]] & PUNCTUATION == 0]
        firsts, stops = long_forms.take(places)
        units = Lists.of_sizes(np.arange((stops - firsts + 1).sum()), stops - firsts + 1)
        spelled = units.items + (firsts - units.starts[:-1])[units.owners]
        spelled[units.starts[1:] - 1] = nexts[places]
        paths = Paths.of(analysis.steps(STEMS), Lists(analysis.ids[spelled], units.starts))
        found = Spans(np.where(is_bracketed, long_forms.firsts, uses.firsts), nexts + 1)
        return found.take(places[terms.trie.entries(paths.wholes) >= 0])

    def expand(self, first: int, stop: int) -> str | None:
        """The span with its short forms written out, or None if it has none."""
        analysis, parts = self._analysis, []
        within = slice(
            self.uses.firsts.searchsorted(first), self.uses.stops.searchsorted(stop, "right")
        )
        if within.start >= within.stop:
            return None
        done = analysis.starts[first]
        for use, long in zip(
            self.uses.take(within).pairs(), self.long_forms.take(within).pairs(), strict=True
        ):
            parts.append(analysis.text[done : analysis.starts[use[0]]])
            done = analysis.ends[use[1] - 1]
            if not first < long[1] <= stop:
                parts.append(analysis.text_of(*long))
        parts.append(analysis.text[done : analysis.ends[stop - 1]])
        expanded = "".join(parts).replace("()", " ").replace("[]", " ")
        return " ".join(expanded.split()).strip("([ ")


def _meanings(analysis: Analysis, mentions: Spans) -> dict[tuple[int, str], tuple[int, int]]:
    """The first long form of each short one, by its text's number and its units."""
    shorts, starts, ends = zip(*analysis.definitions, strict=True)
    firsts, stops = analysis.spans_at(np.minimum(starts, np.subtract(ends, 1)), np.array(ends))
    of_mentions = mentions.longest_ending_at(stops)
    columns = analysis.owners_of(firsts), firsts, stops, of_mentions, np.less(starts, ends)
    meanings: dict[tuple[int, str], tuple[int, int]] = {}
    for short, (owner, first, stop, of_mention, is_spelled) in zip(
        shorts, np.column_stack(columns).tolist(), strict=True
    ):
        if not is_spelled:
            first = of_mention
        elif is_han(short):
            first = min(first, of_mention)
        if first < analysis.bounds[owner]:  # the mention ends the text before
            continue
        if first < stop and (is_spelled or _may_stand_for(short, analysis.text_of(first, stop))):
            singular = short.removesuffix("s")
            units = singular if singular.isalnum() else "-".join(split_units(singular))
            meanings.setdefault((owner, units), (first, stop))
    return meanings


def _may_stand_for(short: str, long: str) -> bool:
    if is_han(long[-1]):
        return short.isupper()
    letters = [letter for letter in short.removesuffix("s").lower() if letter.isalpha()]
    is_spelled = long[0].lower() in letters and sum(c not in long.lower() for c in letters) < 2
    return is_spelled and len(long) > 2 * len(short)
