"""New terms and seed synonyms from text."""

from gensim_hmt.common.moved import redirect

redirect(__name__, {"neural": "discovery.paper.tagger"})
