"""People's decisions on proposed synonyms and terms, and what follows from them."""

from gensim_hmt.common.moved import redirect

redirect(__name__, {"desk": "service.review", "tables": "knowledge.formats.named_columns"})
