"""The first paper's own way of scoring pairs."""

from gensim_hmt.synonyms.paper.classifier import PaperClassifier

__all__ = ["PaperClassifier"]
