"""New terms and seed synonyms from text."""

from gensim_hmt.common.moved import redirect

redirect(
    __name__,
    {
        "features": "text.tagging.features",
        "neural": "discovery.paper.tagger",
        "tagger": "text.tagging.crf",
    },
)
