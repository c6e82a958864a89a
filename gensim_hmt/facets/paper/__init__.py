"""The Faceted Domain Encoder of Risch, Hager and Krestel (2021)."""

from gensim_hmt.facets.paper.encoder import PaperEncoder

__all__ = ["PaperEncoder"]  # pickles of release 0.1.0 look for it here
