"""Why a phrase does or does not name a concept, in words."""

from dataclasses import dataclass

import numpy as np

from gensim_hmt.common.lists import Lists
from gensim_hmt.linking.links import Link
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.features import Candidates, compare
from gensim_hmt.linking.phrases.linker import PhraseLinker
from gensim_hmt.linking.phrases.ranking import Ranker
from gensim_hmt.terms.reasons import (
    Reason,
    difference,
    reason_lines,
    sorted_reasons,
    unshared_stems,
)
from gensim_hmt.terms.scoring.regression import softmax
from gensim_hmt.terms.scoring.scorer import Columns

_N_RANKED = 32  # a concept among these is explained at the probability that `link` gives it
_UNKNOWN_CODE = "It is a code that the terminology lacks."
# Where a group of features has nothing of its own to say, its weight is shown with another's.
_SHOWN_WITH = {
    "concept": "encoder",
    "vectors": "encoder",
    "example": "encoder",
    "parents": "encoder",
    "abbreviation": "spelling",
    "contrast": "unshared",
    "words": "unshared",
    "unshared": "spelling",
    "tokens": "spelling",
    "definition": "encoder",
    "background": "encoder",
    "recent": "encoder",
}


@dataclass(frozen=True)
class LinkExplanation:
    """`link` is None for an unknown code, or with no letter or digit. `exact` needs no reasons."""

    phrase: str
    link: Link | None
    is_calibrated: bool
    exact: str  # what matches, or empty
    rival: Link | None  # the likeliest other concept
    reasons_for: tuple[Reason, ...] = ()
    reasons_against: tuple[Reason, ...] = ()

    def __str__(self) -> str:
        if self.link is None:
            return self.exact or f"{self.phrase!r} has no letter or digit, so it names no concept."
        kind = "probability" if self.is_calibrated else "unlearned score"
        lines = [f"{self.phrase}: {_named(self.link)}, {kind} {self.link.probability:.3f}"]
        lines += (
            [self.exact] if self.exact else reason_lines(self.reasons_for, self.reasons_against)
        )
        if self.rival is not None:
            lines.append(f"Likeliest other: {_named(self.rival)}, {self.rival.probability:.3f}")
        return "\n".join(lines)


def _named(link: Link) -> str:
    return link.name if link.name == link.concept else f"{link.name} ({link.concept})"


def explain_link(linker: PhraseLinker, phrase: str, concept: int | None) -> LinkExplanation:
    """`concept` is by default the likeliest."""
    ranker, index = linker.ranker, linker.ranker.index
    (hits,) = linker.rank([phrase], _N_RANKED)
    is_calibrated = linker.is_calibrated
    if not hits:
        is_code = ranker.codes.find(phrase) is not None
        return LinkExplanation(phrase, None, is_calibrated, _UNKNOWN_CODE * is_code, None)
    concept = hits[0].concept if concept is None else concept
    hit = next((each for each in hits if each.concept == concept), None)
    rival = next((linker.link_of(each) for each in hits if each.concept != concept), None)
    if hit is not None and hit.is_exact:
        exact = _describe_exact(ranker, phrase, concept)
        return LinkExplanation(phrase, linker.link_of(hit), is_calibrated, exact, rival)
    read = ranker.read([phrase])
    concepts = sorted({*ranker.shortlist(read, index.rules.n_candidates).row(0), concept})
    found, place = compare(index, read, Lists.of([concepts])), concepts.index(concept)
    columns, logits = ranker.evidence(read, found), ranker.logits(read, found)
    if hit is None:
        chance = softmax(found.concepts, logits)[place] * ranker.match(phrase)[1]
        hit = Hit(concept, float(chance), logits[place], found.term_rows[place], False)
    details = _describe(ranker, phrase, found, columns, place)
    reasons = sorted_reasons(ranker.contributions(columns, place), details, _SHOWN_WITH)
    return LinkExplanation(phrase, linker.link_of(hit), is_calibrated, "", rival, *reasons)


def _describe_exact(ranker: Ranker, phrase: str, concept: int) -> str:
    exact, kb = ranker.index.exact, ranker.index.catalogue.kb
    rows = exact.rows(phrase)
    if not rows:
        return "It holds the concept's id."
    own = [row for row in rows if concept in ranker.index.concepts_of_row.row(row)]
    sentences = [f'It matches the term "{kb.terms[row]}".' for row in own if row < len(kb)][:1]
    if not own or own[-1] >= len(kb):
        sentences.append("The examples gave this phrase this concept.")
    if len(exact.votes(rows)) > 1:
        sentences.append("It has other exact matches too.")
    return " ".join(sentences)


def _describe(
    ranker: Ranker, phrase: str, found: Candidates, columns: Columns, place: int
) -> dict[str, tuple[str, str]]:
    """For each group of features that has something to say, its name for users and the words."""
    texts, value = ranker.index.texts.table.terms, {n: float(c[place]) for n, c in columns.items()}
    term, example = texts[found.term_rows[place]], found.example_rows[place]
    extra, missing = unshared_stems(phrase, term)
    contrast = ranker.index.engine.lexicon.contrasts.find(extra, missing)
    if value["contrast.swapped"]:
        contrast = "two words or numbers have changed places"
    if value["contrast.excluded"]:
        contrast = 'the phrase puts "non" or 非 before a word of the term'
    n_terms, n_uses = round(np.exp(value["prior.terms"])), round(np.expm1(value["prior.uses"]))
    is_learned = ranker.word_weights.any()
    details = {
        "encoder": ("term vectors", f'cosine {value["encoder.cosine"]:.2f} with "{term}"'),
        "pretrained": ("pretrained encoder", f"cosine {value.get('pretrained.cosine', 0):.2f}"),
        "spelling": ("spelling", f'n-grams overlap by {value["spelling.tfidf"]:.2f} with "{term}"'),
        "unshared": ("difference", difference(extra, missing)),
        "words": ("learned wording", "how such words were linked before" * bool(is_learned)),
        "contrast": ("contrast", contrast),
        "tokens": (
            "all its terms",
            f"they hold {value['tokens.covered']:.0%} of the phrase" * (n_terms > 1),
        ),
        "example": ("nearest example", f'"{texts[example]}"' * bool(example >= 0)),
        "parents": (
            "parents",
            f"cosine {value['parents.cosine']:.2f}" * bool(value["parents.any"]),
        ),
        "recent": ("your answers", _describe_recent(value)),
        "prior": ("the concept", f"it has {n_terms} term(s), and {n_uses} example(s) chose it"),
    }
    query = ranker.index.read([phrase]).segment.vectors
    for kind, lent in ranker.index.lent.indexes.items():
        text = lent.nearest_text(query, found.concepts.items[place])
        details[kind] = (kind, f'cosine {value[f"{kind}.cosine"]:.2f} with "{text}"' * bool(text))
    return {group: detail for group, detail in details.items() if detail[1]}


def _describe_recent(value: dict[str, float]) -> str:
    if value.get("recent.cosine"):
        return f"n-grams overlap by {value['recent.cosine']:.2f} with one that has this concept"
    return "none like it has this concept" if "recent.cosine" in value else ""
