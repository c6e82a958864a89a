"""A made-up collection in which each document pairs a disease with a drug."""

import json
from itertools import product

from gensim_hmt import KnowledgeBase

DISEASES = {"asthma": "lung", "bronchitis": "lung", "gout": "joint", "arthritis": "joint"}
DRUGS = {"aspirin": "painkiller", "ibuprofen": "painkiller", "insulin": "hormone"}
SIGNS = {"lung": "wheezing", "joint": "limping"}
ROWS = [
    *((name, name, "disease", parent) for name, parent in DISEASES.items()),
    *((name, name, "drug", parent) for name, parent in DRUGS.items()),
    ("lung disease", "lung", "disease", ""),
    ("podagra", "gout", "", ""),
]
KB = KnowledgeBase([*ROWS, ("哮喘", "asthma"), ("胰岛素", "insulin")])
DOCUMENTS = {
    f"{disease}/{drug}": f"Patients with {disease} were {SIGNS[organ]} and took {drug} daily."
    for (disease, organ), drug in product(DISEASES.items(), DRUGS)
}
QUERY = (
    "Podagra, then 哮喘: the wheezer was limping and hobbling after aspirin. "
    + "Patients with bronchitis took insulin daily. " * 4
)


def answers_of(docs):
    """What an index of these documents says to each kind of question, as JSON would hold it."""
    first, second = "asthma/aspirin", "bronchitis/ibuprofen"
    shares = sorted(docs.explain(first, second).facets, key=lambda share: share.facet)
    answers = {
        "weights": list(docs.weights.items()),
        "infer_vector": docs.infer_vector(QUERY).tolist(),
        "search": sorted(docs.search(QUERY, "document-tfidf", topn=99)),
        "most_similar": sorted(docs.most_similar(first, {"disease": 1, "drug": -0.5}, topn=99)),
        "explain": [(s.facet, s.share, [match.through for match in s.related]) for s in shares],
    }
    docs.add_documents({"added": QUERY})
    answers["add_documents"] = sorted(docs.most_similar("added", topn=99))
    answers["attention"] = docs.attention("added", "disease")
    return json.loads(json.dumps(answers))
