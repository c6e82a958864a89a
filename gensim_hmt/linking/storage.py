"""A fitted linker as the named parts of a saved file, and back. docs/files.md describes them."""

from itertools import chain, islice

import numpy as np

from gensim_hmt.common.archive import Format, Parts, Schema
from gensim_hmt.common.checks import real_number, whole_number
from gensim_hmt.common.files import PathLike
from gensim_hmt.common.parts import Folder, in_folder, write_weights
from gensim_hmt.knowledge.storage import read_kb, write_kb
from gensim_hmt.linking._linking import N_WORD_WEIGHTS
from gensim_hmt.linking.annotate.annotator import Annotator
from gensim_hmt.linking.annotate.detecting import SpanModel
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.phrases.catalogue import Catalogue, Choices
from gensim_hmt.linking.phrases.chooser import Chooser
from gensim_hmt.linking.phrases.index import ConceptIndex, Texts
from gensim_hmt.linking.phrases.lent import KINDS, Lent, LentIndex
from gensim_hmt.linking.phrases.linker import PhraseLinker
from gensim_hmt.linking.phrases.precision import THRESHOLDS, Checks
from gensim_hmt.linking.phrases.ranking import Ranker
from gensim_hmt.linking.phrases.recent import TaughtRanker
from gensim_hmt.linking.phrases.rules import Rules
from gensim_hmt.linking.phrases.tokens import PooledTokens
from gensim_hmt.terms.background import Background
from gensim_hmt.terms.compact import COMPACT_ROWS
from gensim_hmt.terms.pretrained import PretrainedEncoder
from gensim_hmt.terms.scoring.scorer import PairScorer
from gensim_hmt.terms.storage import (
    open_pretrained,
    read_index,
    read_vectors,
    write_index,
)
from gensim_hmt.text.matching.phrasebook import replacing_lists
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.matching.wording import WORDING
from gensim_hmt.text.negation import CUES
from gensim_hmt.text.tagging.spans import Weights

FORMAT = Format("linker", 3)

_RULES = Schema(
    Rules,
    {
        "candidates": "n_candidates",
        "example_vote": "example_vote",
        "name_vote": "name_vote",
        "category_cost": "category_cost",
        "split_odds": "split_odds",
    },
)
_TAGGER = Schema(Weights, {"features": "names", "weights": "of_features", "moves": "of_moves"})


def write_annotator(annotator: Annotator) -> Parts:
    parts = {
        **write_phrase_linker(annotator.linker),
        "annotating/swaps": annotator.swaps,
        "annotating/examples": annotator.examples,
        "annotating/negation": annotator.cues,
        "annotating/wording": annotator.wording,
    }
    if annotator.orphans:
        parts["examples/orphans"] = [[phrase, list(ids)] for phrase, ids in annotator.orphans]
    if (model := annotator.tagger) is not None:
        parts |= _TAGGER.write("tagger", model.weights)
        parts |= {"tagger/record": model.record, "tagger/n_terms": model.n_terms}
    else:
        parts |= annotator.bags.to_parts("bags")
    return parts


def read_annotator(parts: Parts, encoder: PathLike | None, workers: int) -> Annotator:
    linker, model = read_phrase_linker(parts, encoder, workers), None
    if "tagger/weights" in parts:
        weights = _TAGGER.read("tagger", parts)
        weights.check()
        record = {key: (int(a), int(b)) for key, (a, b) in parts["tagger/record"].items()}
        model = SpanModel(weights, record, whole_number("n_terms", parts["tagger/n_terms"]))
    cues = replacing_lists("negation", CUES, parts["annotating/negation"])
    wording = replacing_lists("wording", WORDING, parts["annotating/wording"])
    swaps = [(str(written), str(meant)) for written, meant in parts["annotating/swaps"]]
    orphans = [(str(text), tuple(map(str, ids))) for text, ids in parts.get("examples/orphans", ())]
    examples = dict(parts["annotating/examples"])
    annotator = Annotator(linker, examples, cues, wording, swaps, model, orphans)
    if "bags/roots" in parts:
        vars(annotator)["bags"] = BagIndex.from_parts("bags", parts, len(linker.catalogue))
    return annotator


def write_phrase_linker(linker: PhraseLinker) -> Parts:
    index, scorer, chooser = linker.ranker.index, linker.ranker.scorer, linker.chooser
    parts = {
        **_write_concepts(index),
        **scorer.write("scorer"),
        **write_weights("word_features", linker.ranker.word_weights),
        "exact/doubt": linker.ranker.doubt,
        **_RULES.write("assigning", index.rules),
        "assigning/threshold": linker.threshold,
    }
    parts |= _write_checks("checks/fitted", linker.fitted_checks)
    parts |= _write_checks("checks/recent", linker.recent_checks)
    parts["checks/picked"] = sorted(linker.picked)
    if isinstance(linker.ranker, TaughtRanker):
        parts |= _write_choices("recent/choices", index.recent)
        parts |= linker.ranker.correction.write("recent/correction")
        parts |= write_weights("recent/word_features", linker.ranker.recent_words)
    if chooser is not None:
        parts["chooser/endings"] = chooser.endings
        parts |= chooser.first.write("chooser/first") | chooser.second.write("chooser/second")
    return parts


def read_phrase_linker(parts: Parts, encoder: PathLike | None, workers: int) -> PhraseLinker:
    index = _read_concepts(parts, open_pretrained(parts, encoder))
    ranker = Ranker(
        index,
        PairScorer.read("scorer", parts),
        Folder(parts, "word_features").weights(N_WORD_WEIGHTS),
        real_number("doubt", parts["exact/doubt"], 0, 1),
    )
    if "recent/choices/counts" in parts:
        n_phrases = len(index.texts.table) - len(index.catalogue.kb)
        ranker = TaughtRanker(
            index.with_recent(_read_choices(parts, "recent/choices", index.catalogue, n_phrases)),
            ranker.scorer,
            ranker.word_weights,
            ranker.doubt,
            PairScorer.read("recent/correction", parts),
            Folder(parts, "recent/word_features").weights(N_WORD_WEIGHTS),
        )
    chooser = None
    if "chooser/endings" in parts:
        first, second = (PairScorer.read(f"chooser/{step}", parts) for step in ("first", "second"))
        chooser = Chooser(parts["chooser/endings"], first, second)
    threshold = real_number("threshold", parts["assigning/threshold"], 0, 1)
    fitted, recent = (_read_checks(parts, f"checks/{age}") for age in ("fitted", "recent"))
    picked = frozenset(Folder(parts, "checks").strings("picked", None))
    linker = PhraseLinker(ranker, chooser, threshold, workers, fitted, recent, picked)
    # Parts that do not fit fail here, and not in a search.
    linker.assign([f"{index.catalogue.kb.terms[0][:99]} x"], None)
    return linker


def _write_concepts(index: ConceptIndex) -> Parts:
    catalogue, choices, pooled = index.catalogue, index.choices, index.pooled
    of_tokens = {
        "of_strings": index.texts.tokens,
        "of_concepts": pooled.tokens,
        "counts": pooled.counts,
        "cores": pooled.cores,
        "known": pooled.known,
        "uses": pooled.uses,
        "idf": pooled.idf,
    }
    return {
        **write_kb(catalogue.kb),
        **write_index(index.engine),
        **index.texts.trie.to_parts("trie"),
        "examples/phrases": list(index.texts.table.terms[len(catalogue.kb) :]),
        **catalogue.to_parts("concepts"),
        **COMPACT_ROWS.write("concepts/centres", index.centres),
        **_write_choices("choices", choices),
        **in_folder("tokens", of_tokens),
        **_write_lent(index.lent),
    }


def _write_lent(lent: Lent) -> Parts:
    parts: Parts = {}
    if sets := lent.background.sets:
        terms, sizes = list(chain.from_iterable(sets)), np.array(list(map(len, sets)), np.int32)
        parts |= in_folder("background", {"terms": terms, "sizes": sizes})
    for kind, index in lent.indexes.items():
        saved = {"texts": list(index.texts), "of_concepts": index.members, "tokens": index.tokens}
        parts |= in_folder(f"lent/{kind}", saved)
        parts |= COMPACT_ROWS.write(f"lent/{kind}/vectors", index.vectors)
    return parts


def _read_lent(parts: Parts, n_concepts: int) -> Lent:
    background, indexes = Background(), {}
    if "background/terms" in parts:
        saved = Folder(parts, "background")
        sizes = saved.positions("sizes", None, 2**31)
        terms = iter(saved.strings("terms", int(sizes.sum())))
        background = Background(tuple(islice(terms, size)) for size in sizes.tolist())
    for kind in KINDS:
        if f"lent/{kind}/texts" in parts:
            saved = Folder(parts, f"lent/{kind}")
            texts = saved.strings("texts", None)
            saved.require("texts", texts)
            indexes[kind] = LentIndex(
                texts,
                saved.lists("of_concepts", n_concepts, len(texts)),
                saved.lists("tokens", n_concepts),
                read_vectors(parts, f"lent/{kind}/vectors", len(texts), None),
            )
    return Lent(background, indexes)


def _read_concepts(parts: Parts, pretrained: PretrainedEncoder | None) -> ConceptIndex:
    catalogue = Catalogue.from_parts("concepts", parts, read_kb(parts))
    phrases = Folder(parts, "examples").strings("phrases", None)
    engine = read_index(parts, [*catalogue.kb.terms, *phrases], pretrained)
    choices = _read_choices(parts, "choices", catalogue, len(phrases))
    table, tokens = engine.segments[0].table, Folder(parts, "tokens")
    trie = TermTrie.from_parts("trie", parts, table.terms)
    return ConceptIndex(
        catalogue,
        choices,
        Texts(table, tokens.lists("of_strings", len(table)), trie, len(catalogue.kb)),
        engine,
        _RULES.read("assigning", parts),
        centres=read_vectors(parts, "concepts/centres", len(catalogue), None),
        pooled=_read_pooled(tokens, len(catalogue)),
        lent=_read_lent(parts, len(catalogue)),
    )


def _write_choices(folder: str, choices: Choices) -> Parts:
    saved = {"phrases": choices.phrases, "concepts": choices.concepts, "counts": choices.counts}
    return in_folder(folder, saved)


def _read_choices(parts: Parts, folder: str, catalogue: Catalogue, n_phrases: int) -> Choices:
    saved = Folder(parts, folder)
    concepts = saved.lists("concepts", None, len(catalogue))
    return Choices(
        saved.positions("phrases", len(concepts), n_phrases),
        concepts,
        saved.positions("counts", len(concepts), 2**31),
    )


def _write_checks(folder: str, checks: Checks) -> Parts:
    saved = {"phrases": checks.n_phrases, "given": checks.n_given, "right": checks.n_right}
    return in_folder(folder, saved)


def _read_checks(parts: Parts, folder: str) -> Checks:
    saved = Folder(parts, folder)
    n_given, n_right = (
        saved.positions(name, len(THRESHOLDS), 2**30) for name in ("given", "right")
    )
    n_phrases = whole_number("phrases", saved["phrases"], int(n_given.any()))
    saved.require("right", (n_right <= n_given).all())
    return Checks(n_phrases, n_given, n_right)


def _read_pooled(saved: Folder, n_concepts: int) -> PooledTokens:
    tokens, known = saved.lists("of_concepts", n_concepts), saved.array("known", np.int32, None)
    return PooledTokens(
        tokens,
        saved.array("counts", np.int32, len(tokens.items)),
        saved.array("cores", np.float32, n_concepts),
        known,
        saved.array("uses", np.int32, len(known)),
        saved.array("idf", np.float32, len(known) + 1),
    )
