"""A made-up corpus in which each topic has its own words, symptoms and drugs."""

import numpy as np

from gensim_hmt import KnowledgeBase

N_TOPICS = 6
SMALL = {"vector_size": 12, "epochs": 2, "workers": 1, "sample": 0, "min_count": 2}

KB = KnowledgeBase(
    [
        ("Heart Attack", "mi", "disease"),
        ("myocardial infarction", "mi"),
        ("头痛", "headache", "symptom"),
        ("头疼", "headache"),
        ("never seen", "", "disease"),
        *((f"drug{topic}", "", "drug") for topic in range(N_TOPICS // 2)),
        *((f"sign{topic}", "", "symptom") for topic in range(N_TOPICS // 2, N_TOPICS)),
    ]
)


def make_sentences(n=600, seed=0):
    rng = np.random.default_rng(seed)
    extras = {0: ["heart", "attack"], 1: ["myocardial", "infarction"], 4: ["头痛"], 5: ["头疼"]}
    sentences = []
    for topic in rng.integers(N_TOPICS, size=n):
        words = [f"w{topic}x{j}" for j in rng.integers(6, size=7)]
        words.insert(3, f"drug{topic}" if topic < N_TOPICS // 2 else f"sign{topic}")
        sentences.append(words + extras.get(topic, []))
    return sentences


SENTENCES = make_sentences()


def state_of(model):
    """Copies of everything that training moves."""
    return [np.array(a) for a in (model.wv.vectors, *model._weights.matrices)]


def same_state(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))
