import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim_hmt import KnowledgeBase, Tokenizer

TERMS = [
    "Diabetes Mellitus, Type 2",
    "DIDS",
    "CAT",
    "Will",
    "News",
    "Tumor",
    "Metastasis",
    "Vertebra",
    "Alzheimer Disease",
    "Non-Small Cell Lung Cancer",
    "Cystic Fibrosis",
    "Computed Axial Tomography",
    "慢性阻塞性肺疾病",
    "头痛",
    "肝大",
    "β受体阻滞剂",
]
TOKENIZER = Tokenizer(KnowledgeBase(TERMS))


def found(text):
    return [(mention.text, *mention.terms) for mention in TOKENIZER.mentions(text)]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("type 2 diabetes mellitus", "Diabetes Mellitus, Type 2"),
        ("Diabetes mellitus, type 2", "Diabetes Mellitus, Type 2"),
        ("Tumours", "Tumor"),
        ("metastases", "Metastasis"),
        ("vertebrae", "Vertebra"),
        ("Alzheimer’s disease", "Alzheimer Disease"),
        ("non small-cell lung cancers", "Non-Small Cell Lung Cancer"),
        ("cystic ﬁbrosis", "Cystic Fibrosis"),
        ("ＤＩＤＳ", "DIDS"),
        ("β受体阻滞剂", "β受体阻滞剂"),
    ],
)
def test_forms_of_a_term(text, term):
    assert found(f"① ﬁrst… {text}, then") == [(text, term)]


def test_ordinary_words_are_no_mentions():
    assert found("We did what the new cat will. DID it? 肝大小正常") == []


def test_abbreviations_mean_what_the_text_defines():
    tomography = "Computed Axial Tomography"
    assert found("A CAT scan") == [("CAT", "CAT")]
    assert found("computed axial tomography (CAT). Two CATs")[1:] == [
        ("CAT", tomography),
        ("CATs", tomography),
    ]
    assert found("The cough assessment test (CAT) and CAT") == []
    assert found("慢性阻塞性肺疾病（COPD）患者头痛。COPD常见")[2:] == [
        ("头痛", "头痛"),
        ("COPD", "慢性阻塞性肺疾病"),
    ]


@given(
    st.lists(st.text(st.sampled_from("ﬁ①…é\u0301\u200b㎎ a(（患\n\ud800"), max_size=6), max_size=5)
)
def test_offsets_survive_any_surroundings(fillers):
    text = "".join(f"{filler}. Tumo\u00adrs，头痛。" for filler in fillers)
    assert found(text) == [("Tumo\u00adrs", "Tumor"), ("头痛", "头痛")] * len(fillers)


@given(st.text())
def test_any_text_gives_spans_in_order(text):
    starts = [mention.start for mention in TOKENIZER.mentions(f"tumor. {text}")]
    assert starts[0] == 0
    assert starts == sorted(starts)


def test_the_short_form_may_come_first():
    assert found("CF (cystic fibrosis) is rare. CF")[-1] == ("CF", "Cystic Fibrosis")
    assert found("COPD（慢性阻塞性肺疾病）。COPD")[-1] == ("COPD", "慢性阻塞性肺疾病")
    assert found("CT (cells from one tumor) and CT") == [("tumor", "Tumor")]
