"""A made-up terminology of organs and their complaints, each written in several ways."""

from itertools import product

import numpy as np

from gensim_hmt import HMTWord2Vec, KnowledgeBase, Tokenizer

ORGANS = [
    ("kidney", "renal"),
    ("liver", "hepatic"),
    ("heart", "cardiac"),
    ("lung", "pulmonary"),
    ("stomach", "gastric"),
    ("skin", "cutaneous"),
    ("brain", "cerebral"),
    ("eye", "ocular"),
    ("nose", "nasal"),
    ("mouth", "oral"),
    ("tooth", "dental"),
    ("spine", "vertebral"),
]
COMPLAINTS = ["pain", "cyst", "injury", "swelling", "bleeding", "infection", "failure", "ulcer"]
SETS = [
    (f"{noun} {complaint}", f"{adjective} {complaint}", f"{complaint} of the {noun}")
    for (noun, adjective), complaint in product(ORGANS, COMPLAINTS)
] + [(f"{organ}痛", f"{organ}疼") for organ in "头腰背腿牙胃肩颈"]
HIDDEN = SETS[3::7]
# These concepts lack their last term, which is in the terminology but unlinked.
INCOMPLETE = {f"C{number}": SETS[number] for number in range(1, 96, 21)}
TEXTS = [
    *(f"A {a} was seen, so the {b} was treated." for a, b, *_ in SETS),
    *(f"The {terms[-1]} got worse." for terms in SETS),
    *["Lumbago (also known as sore back) is common.", "拉肚子，又称腹泻，很常见。"],
] * 3


def make_kb(**pairs):
    rows = [(term, "", "sign") for term in ("lumbago", "sore back", "拉肚子", "腹泻")]
    rows.append(("kidney tablet", "", "drug"))
    for number, terms in enumerate(SETS):
        for term in terms:
            is_left_out = f"C{number}" in INCOMPLETE and term == terms[-1]
            rows.append((term, "" if terms in HIDDEN or is_left_out else f"C{number}", "sign"))
    return KnowledgeBase(
        [rows[i] for i in np.random.default_rng(0).permutation(len(rows))], **pairs
    )


KB = make_kb()
UNLINKED = [term for term in KB if not KB.concepts_of(term)]


def make_model():
    sentences = list(map(Tokenizer(KB), TEXTS))
    return HMTWord2Vec(sentences, kb=KB, vector_size=12, epochs=2, workers=1, min_count=1)


def answers_of(finder):
    """What a saved finder has to keep saying, as lists that JSON can hold."""
    pairs = [
        ("renal stone", "kidney stone"),
        ("拉肚子", "腹泻"),
        ("lumbago", "sore back"),
        ("eye cyst", "skin cyst"),
        ("renal pain", "kidney pain"),
        ("脚痛", "脚疼"),
        ("头痛", "投痛"),
        ("left kidney cyst", "right kidney cyst"),
        ("left-to-right shunt", "right-to-left shunt"),
        ("renal hypertension", "renal hypotension"),
        ("superior lung ulcer", "inferior lung ulcer"),
        ("Type II skin ulcer", "type 2 ulcers of the skin"),
        ("non viral lung infection", "viral lung infection"),
        ("KF", "kidney failure"),
        ("SORE KNEE", "sore knee"),
        ("β cell cyst", "beta-cell cysts"),
        ("?", "kidney tablet"),
        *((terms[0], terms[-1]) for terms in HIDDEN),
    ]
    queries = ["stomach ache", "Kidney Pain", "lumbago", "脚疼", HIDDEN[1][0]]
    explanations = [finder.explain(*pair) for pair in pairs[:12]]
    return {
        "predict_proba": finder.predict_proba(pairs).tolist(),
        "suggest": [list(map(list, finder.suggest(query, 4))) for query in queries],
        "among": list(map(list, finder.suggest("liver ache", 3, ["hepatic ache", *UNLINKED]))),
        "mine": sorted([list(s.terms), s.concept, list(s.new), s.score] for s in finder.mine()),
        "explain": [
            sorted([reason.name, reason.weight] for reason in (*e.reasons_for, *e.reasons_against))
            for e in explanations
        ],
    }
