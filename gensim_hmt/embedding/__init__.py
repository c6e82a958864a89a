"""HMTWord2Vec, which holds a vocabulary and weights, and the loop that trains it."""

from gensim_hmt.common.moved import redirect

redirect(__name__, {"state": "embedding.weights", "trainer": "embedding.sweeps"})
