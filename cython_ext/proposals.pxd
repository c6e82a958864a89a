# What the kernels that find and describe reworded mentions share.

from libc.stdint cimport int32_t

# The roles of units, as in linking/annotate/rewording/words.py. Up to NUMBER they say something,
# from NORMAL on no mention skips them, and from COLON on they end a sentence.
cdef enum:
    WORD, DEGREE, NUMBER, ARTICLE, OF, PLACE, VERB, WITH, MARK, COMMA, AND, NORMAL, TURN, COLON, END

cdef enum:
    PLAIN, SHARES_NEXT, SHARES_LAST  # the shapes: "short and broad thumbs", "cleft lip and palate"

cdef enum:
    WORDS = 6  # of a term, at most
    WIDTH = 12  # of a proposal in units, at most
    NO_SWAP = -1

cdef struct Proposal:
    int32_t bag, shape, first, stop, heading_first, heading_stop
    int32_t own_first, own_stop
    int32_t places[WORDS]  # the unit of each of the bag's words, and then -1
    int32_t swaps[WORDS]  # likewise, an item of `BagIndex.swaps` or NO_SWAP
