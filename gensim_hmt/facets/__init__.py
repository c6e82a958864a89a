"""FacetDoc2Vec, its encoders and facet weights."""

from gensim_hmt.common.moved import redirect

redirect(
    __name__,
    {
        "network": "facets.paper.network",
        "siamese": "facets.paper.training",
        "walks": "facets.paper.walks",
    },
)
