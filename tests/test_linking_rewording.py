"""Annotating terms that a text words in its own way, and those inside longer ones."""

import io
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_hmt import ConceptLinker, KnowledgeBase

TERMS = """
    short thumb, broad thumb, cleft lip, cleft palate, hypoplasia of the radius, narrow palate,
    hypoplasia of the ulna, small ears, low-set ears, posteriorly rotated ears, dolichocephaly,
    highly arched palate, broad nasal bridge, narrow nasal bridge, broad palate, short neck,
    dysphagia, macrocephaly, hypertelorism, clinodactyly, clinodactyly of the 5th finger,
    abnormal brainstem morphology, CHILD syndrome, long face, thin face
"""
NAMES = [" ".join(term.split()) for term in TERMS.split(",")]
KB = KnowledgeBase([(name, f"C{number}") for number, name in enumerate(NAMES)])


@pytest.fixture(scope="module")
def linker():
    return ConceptLinker(KB).fit()


def found_in(linker, text, **options):
    return [(each.text, each.name) for each in linker.annotate(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Short and broad thumbs.", [("Short", "short thumb"), ("broad thumbs", "broad thumb")]),
        ("Cleft lip and palate.", [("Cleft lip", "cleft lip"), ("palate", "cleft palate")]),
        ("A long, thin face.", [("long", "long face"), ("thin face", "thin face")]),
        (
            "Hypoplastic radius and ulna.",
            [("Hypoplastic radius", NAMES[4]), ("ulna", "hypoplasia of the ulna")],
        ),
        (
            "Low set posteriorly rotated ears.",
            [("Low set", "low-set ears"), ("posteriorly rotated ears", NAMES[9])],
        ),
        ("EARS: small, low set", [("small", "small ears"), ("low set", "low-set ears")]),
        ("Neck:\nshort", [("short", "short neck")]),
        ("The palate appears highly arched.", [("palate appears highly arched", NAMES[11])]),
        ("He is dolichocephalic.", [("dolichocephalic", "dolichocephaly")]),
        ("EYES: hypertelorsim", [("hypertelorsim", "hypertelorism")]),
        ("Clinodactyly of left fifth finger", [("Clinodactyly of left fifth finger", NAMES[20])]),
        ("Brainstem abnormalities.", [("Brainstem abnormalities", NAMES[21])]),
    ],
)
def test_a_term_is_found_in_other_words(linker, text, expected):
    assert found_in(linker, text) == expected


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("broad nasal bridge, narrow palate", ["broad nasal bridge", "narrow palate"]),
        ("broad nasal bridge and narrow palate", ["broad nasal bridge", "narrow palate"]),
        ("broad nasal bridge / narrow palate", ["broad nasal bridge", "narrow palate"]),
        ("nasal bridge broad, narrow palate", ["broad nasal bridge", "narrow palate"]),
        ("short stature, big thumbs", []),
        ("Short neck and thumbs are normal.", ["short neck"]),
        ("short neck, thumbs in the palms", ["short neck"]),
        ("Short normal thumbs.", []),
        ("The thumb is short. Broad smile.", ["short thumb"]),
        ("EARS: normal\nsmall for his age", []),
        ("EARS: normal. CHIN: small", []),
        ("He has dysphasia and microcephaly.", []),
        ("The child has this syndrome.", []),
    ],
)
def test_words_that_only_stand_near_each_other_are_no_mention(linker, text, names):
    assert [name for _, name in found_in(linker, text)] == names


def test_opposites_are_not_exchanged_though_synonyms_do_so():
    names = ["knee", "hip", "ankle", "wrist", "elbow"]
    terms = [(f"{name} {word}", name) for name in names for word in ("stability", "instability")]
    terms += [(f"{name} laxity", name) for name in names]
    linker = ConceptLinker(KnowledgeBase([*terms, ("gait instability", "gait")])).fit()
    text = (
        "In both of the brothers, as we did in so many of the others before them, we saw gait {}."
    )
    assert [each.concept for each in linker.annotate(text.format("laxity"), threshold=0)] == [
        "gait"
    ]
    assert linker.annotate(text.format("stability"), threshold=0) == []


def test_a_heading_does_not_reach_into_the_next_text(linker):
    assert linker.annotate_many(["EARS:", "small", "short", "thumb"]) == [[], [], [], []]


def test_a_denial_reaches_both_conjuncts(linker):
    assert [each.negated for each in linker.annotate("No cleft lip or palate.")] == [True, True]


def test_a_threshold_leaves_the_term_that_a_proposal_held(linker):
    text = "Clinodactyly of left fifth finger"
    (found,) = linker.annotate(text)
    assert 0.45 < found.probability < 1
    assert found_in(linker, text, threshold=0.995) == [("Clinodactyly", "clinodactyly")]


def test_nested_mentions_keep_all_their_words(linker):
    assert found_in(linker, "Short and broad thumbs.", nested=True) == [
        ("Short and broad thumbs", "short thumb"),
        ("broad thumbs", "broad thumb"),
    ]


def test_nested_mentions_follow_the_one_that_holds_them():
    terms = [("basal cell carcinoma", "B"), ("cell carcinoma", "B"), ("carcinoma", "C")]
    linker, text = ConceptLinker(KnowledgeBase(terms)).fit(), "A basal cell carcinoma."
    assert [each.concept for each in linker.annotate(text)] == ["B"]
    found = linker.annotate(text, nested=True)
    assert [(each.text, each.concept) for each in found] == [terms[0], terms[2]]
    assert linker.annotate_many([text, ""], nested=True) == [found, []]


def test_saved_and_added_terms_are_found_in_other_words(linker):
    linker.save(saved := io.BytesIO())
    loaded, text = ConceptLinker.load(io.BytesIO(saved.getvalue())), "Short and wide thumbs, ptotic"
    assert loaded.annotate(text) == linker.annotate(text) != []
    added = loaded.add(KnowledgeBase([("scaphocephaly", "S")]))
    assert found_in(added, "He is scaphocephalic.") == [("scaphocephalic", "scaphocephaly")]


PIECES = [*{word for name in NAMES for word in name.split()}, *",,.:(\n", "and", "is", "no", "痛"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(sorted(PIECES)), max_size=16).map(" ".join), max_size=4))
def test_mentions_are_in_order_and_apart_whatever_the_batch(linker, texts):
    for text, found in zip(texts, linker.annotate_many(texts, threshold=0), strict=True):
        assert found == linker.annotate(text, threshold=0)
        assert all(text[each.start : each.end] == each.text != "" for each in found)
        assert all(one.end <= other.start for one, other in pairwise(found))
        nested = linker.annotate(text, threshold=0, nested=True)
        assert {each.concept for each in found} <= {each.concept for each in nested}


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("episodic vertigo", "She had one episode of vertigo."),
        ("hydrophobia", "The core is hydrophobic."),
        ("primate diseases", "They died of the primary disease."),
        ("computer", "The computation was slow."),
        ("student", "A study."),
        ("canes", "Can fibre help?"),
        ("shoulder", "Should we operate?"),
        ("retinal thrombosis", "There was thrombosis of the retinal camera's tube."),
        ("blood cancer", "We studied the blood, and markers of cancer."),
        ("family history", "There is a family history."),
    ],
)
def test_words_that_only_resemble_a_term_are_no_mention(term, text):
    linker = ConceptLinker(KnowledgeBase([(term, "X"), ("cleft lip", "Y")])).fit()
    assert found_in(linker, text, threshold=0.05) == []


def test_a_comma_between_two_adjectives_stands_for_and(linker):
    with_comma, with_and = (
        linker.annotate(f"Short{joint} broad thumbs.")[0] for joint in (",", " and")
    )
    assert with_comma.name == "short thumb"
    assert with_comma.probability == pytest.approx(with_and.probability)
