"""The terminology. Its readers and its writer are in `formats`."""

from gensim_hmt.common.moved import redirect
from gensim_hmt.knowledge.base import KnowledgeBase, as_knowledge_base
from gensim_hmt.knowledge.entries import Concept

__all__ = ["Concept", "KnowledgeBase", "as_knowledge_base"]

_NOW_IN_FORMATS = (
    "branches cells excel jieba languages layout markup mesh "
    "pairs records skos solr source table terms umls writing"
)
redirect(__name__, {name: f"knowledge.formats.{name}" for name in _NOW_IN_FORMATS.split()})
