"""The linker's kernels with NumPy and sets."""

import numpy as np

MOST_TOKENS = 48


def pooled(vector, rows, members):
    """The best of `members`, and the greatest, second and soft greatest of their cosines."""
    if not members:
        return -1, [0, 0, 0]
    cosines = rows[members] @ vector
    falling = np.sort(cosines)[::-1]
    soft = np.log(np.exp(10 * cosines).sum()) / 10
    return members[cosines.argmax()], [falling[0], falling[:2][-1], soft]


def column(a, b, kind):
    mixed = ((a % 2**32 << 32 | b % 2**32) + kind * 0x9E3779B97F4A7C15) % 2**64
    return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 % 2**64 >> 43


def clues(phrase, term, concept):
    """For each kind of clue, its columns and their value."""
    a, b = set(phrase), set(term)
    extra, missing, shared, own = (sorted(each)[:MOST_TOKENS] for each in (a - b, b - a, a & b, a))
    kinds = [
        *([(token, 0) for token in tokens] for tokens in (extra, missing, shared)),
        [(x, y) for x in extra for y in missing],
        [(token, concept) for token in (*own, 0)],
    ]
    return [
        ([column(*pair, kind) for pair in pairs], max(len(pairs), 1) ** -0.25)
        for kind, pairs in enumerate(kinds)
    ]


def score(weights, pair):
    return [value * weights[columns].sum() for columns, value in clues(*pair)]


def learn(weights, lists, order, rate, least_error):
    """Each of `lists` holds (pair, offset, label) for one phrase's candidates."""
    squares = np.ones_like(weights)
    for pairs, offsets, labels in (zip(*lists[n], strict=True) for n in order if lists[n]):
        odds = np.exp(np.add(offsets, [sum(score(weights, pair)) for pair in pairs]))
        errors = sum(labels) * odds / odds.sum() - labels
        for pair, error in zip(pairs, errors, strict=True):
            for columns, value in clues(*pair) if abs(error) >= least_error else ():
                for each in columns:
                    squares[each] += (error * value) ** 2
                    weights[each] -= rate * error * value / np.sqrt(squares[each])
