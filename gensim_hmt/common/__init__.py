"""Errors, normalising, saving and loading."""

from gensim_hmt.common.moved import redirect

redirect(__name__, {"approximate": "terms.neighbours"})
