"""Walks along flat tries: dicts that hold every start of their entries, with a false value.

tests/test_text_tokenizer.py checks the first against a plain search, and the second against jieba.
"""

cimport cython
from libc.math cimport log

from array import array


# Only strings are held, and the collector would visit 200,000 of these again and again.
@cython.final
@cython.no_gc
cdef class Piece:
    """All that is needed of a unit or a ready-made token, so that it is looked up only once.

    It becomes `token` unless a longer term covers it. `opens` says that a term can start here.
    """

    cdef readonly str token, signature
    cdef bint opens

    def __init__(self, token, signature, bint opens):
        self.token, self.signature, self.opens = str(token), str(signature), opens


def find_longest(list pieces, dict trie, doubtful, spaced):
    """(start, end, key) of the entries that cover two or more pieces, leftmost-longest.

    A signature in `doubtful` counts only if it is also in `spaced`, and has a gap here.
    """
    cdef Py_ssize_t start = 0, index, end, n_pieces = len(pieces)
    cdef Piece piece
    cdef str signature
    cdef list found = []
    while start < n_pieces:
        piece, end = <Piece?>pieces[start], start + 1
        if piece.opens:
            signature, longest = piece.signature, None
            for index in range(start + 1, n_pieces):
                piece = <Piece?>pieces[index]
                if not piece.signature:
                    continue
                signature += piece.signature
                key = trie.get(signature)
                if key is None:
                    break
                if key and (
                    signature not in doubtful
                    or (index + 1 - start > len(signature) and signature in spaced)
                ):
                    longest, end = key, index + 1
            if longest is not None:
                found.append((start, end, longest))
        start = end
    return found


def likeliest_words(str text not None, dict counts not None, double total):
    """The cut of `text` whose words' shares of `total` have the greatest product, and its log.

    Where no word starts, a character stands alone with a count of 1. Ties go to the longer word.
    """
    cdef Py_ssize_t start, end, n = len(text)
    cdef double[::1] best = array("d", bytes(8 * (n + 1)))
    cdef long long[::1] ends = array("q", bytes(8 * (n + 1)))
    cdef double score, log_total = log(total)
    cdef list words = []
    for start in range(n - 1, -1, -1):
        for end in range(start + 1, n + 1):
            count = counts.get(text[start:end])
            if count is None:
                break
            if count:
                score = log(count) - log_total + best[end]
                if not ends[start] or score >= best[start]:
                    best[start], ends[start] = score, end
        if not ends[start]:
            best[start], ends[start] = best[start + 1] - log_total, start + 1
    start = 0
    while start < n:
        words.append(text[start : ends[start]])
        start = ends[start]
    return words, best[0]
