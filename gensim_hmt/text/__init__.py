"""Segmenting, linking terms and streaming corpora."""

from gensim_hmt.common.moved import redirect

redirect(__name__, {"linker": "text.matcher"})
