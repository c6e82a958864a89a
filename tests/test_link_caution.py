"""What must not become a sure answer."""

import pickle

import pytest

from gensim_hmt import ConceptLinker, KnowledgeBase
from gensim_hmt.linking.batches import judge

NAMES = {
    "I21.9": "Acute myocardial infarction",
    "I10": "Essential hypertension",
    "J18.9": "Pneumonia",
    "J45.9": "Asthma",
    "K80.0": "Gallstones with cholecystitis",
    "K29.7": "Gastritis",
    "N17.9": "Acute kidney failure",
    "R55": "Syncope or collapse",
    "J18.0": "支气管肺炎",
}
KB = KnowledgeBase((name, id_) for id_, name in NAMES.items())


@pytest.fixture(scope="module")
def linker():
    return ConceptLinker(KB, workers=1).fit()


@pytest.mark.parametrize("seed", range(1, 6))
def test_two_answers_for_one_concept_do_not_give_it_to_unrelated_phrases(seed):
    linker = ConceptLinker(KB, workers=1, seed=seed).fit()
    taught = linker.learn([("heart attack", "I21.9"), ("MI", "I21.9")])
    assert taught.assign("Heart attack")[0].concept == "I21.9"
    assert all(ranked[0].probability < 0.2 for ranked in taught.link_many(["influenza", "stroke"]))


@pytest.mark.parametrize(
    "phrase",
    [
        "pneumonia?",
        "?asthma",
        "支气管肺炎？",
        "pneumonia or asthma",
        "gallstones or cholecystitis",
        "I10(-)",
    ],
)
def test_a_hedged_cell_is_not_matched(linker, phrase):
    verdict = judge(linker, [phrase])[phrase]
    assert verdict.status != "matched"
    assert verdict.reason


@pytest.mark.parametrize("phrase", ["syncope or collapse", "I10.", "I10 J18.9"])
def test_a_whole_name_or_code_is_matched(linker, phrase):
    assert judge(linker, [phrase])[phrase].status == "matched"


@pytest.mark.parametrize(
    "step",
    [
        lambda linker: linker.add(KnowledgeBase([("Gout", "M10")])),
        lambda linker: linker.with_terminology(KB),
        lambda linker: pickle.loads(pickle.dumps(linker)),
    ],
)
def test_picked_rows_never_count_as_a_random_sample(step):
    rows = {f"{name} of type {n}": id_ for id_, name in NAMES.items() for n in "abc"}
    linker = ConceptLinker(KB, workers=1).fit()
    answers = [(phrase, rows[phrase]) for phrase in linker.to_check(rows, 20)]
    assert step(linker).learn(answers).progress_on(rows).n_checked == 5


@pytest.fixture(scope="module")
def short_list():
    terms = ["cortisone", "colotomy", "peroneal pain", "sulfate", "pox", "rickets", "甲状腺炎"]
    terms += ["anemia", "pancreatitis", "ciprofloxacin", "rapid heart rate", "近视"]
    return ConceptLinker(KnowledgeBase(terms), workers=1).fit()


@pytest.mark.parametrize(
    "phrase",
    ["cortisol", "colostomy", "perineal pain", "sulfite", "chicken pox", "假性近视"],
)
def test_the_name_of_something_else_is_not_given_its_lookalike(short_list, phrase):
    assert short_list.assign(phrase) == []
    assert judge(short_list, [phrase])[phrase].status != "matched"


@pytest.mark.parametrize("phrase", ["ciprofloxacn", "ciprofloxasin", "ciprofloxaicn"])
def test_a_typing_slip_is_matched(short_list, phrase):
    verdict = judge(short_list, [phrase])[phrase]
    assert (verdict.status, verdict.links[0].concept) == ("matched", "ciprofloxacin")


def test_a_plain_qualifier_leaves_the_concept(short_list):
    assert [link.concept for link in short_list.assign("acute pancreatitis")] == ["pancreatitis"]


def test_a_reason_names_what_the_nearest_term_adds():
    linker = ConceptLinker({"B": ["bradycardia", "slow heart rate"], "C": ["cough"]}).fit()
    assert judge(linker, ["slow heart"])["slow heart"].reason.endswith('adds "rate".')
