"""What counts as the same spelling: a string's pieces, and their stems.

A *piece* is a Han character, a word in small letters, a number or a sign. Strings with the same
pieces differ only in case, punctuation, script, accents, numerals or British spelling.
"""

import re
import unicodedata
from itertools import chain

from gensim_hmt.text._units import list_units
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.offsets import Normalized
from gensim_hmt.text.respelling import american, simplified
from gensim_hmt.text.units import MAX_TERM_LENGTH, is_han, is_mark, is_word, singular

# Before these, a Han numeral is a grade: 二型 is 2型.
HAN_NUMERALS, HAN_GRADES = "一二三四五六七八九", "型期级度类"

# X is more often a letter, as in X-linked.
_ROMAN = {unicodedata.normalize("NFKC", chr(ord("Ⅰ") + n)): str(n + 1) for n in range(12) if n != 9}
# In small letters they match numbers, but are scored as words: v-src has no 5. Xi is Greek.
SMALL_NUMERALS = frozenset(map(str.lower, _ROMAN)) - {"xi"}
_NOT_PLAIN = SMALL_NUMERALS | {"lamda"}
_is_plain_number = re.compile(r"[0-9]+(?:\.[0-9]+)?").fullmatch
_HAN_GRADE = re.compile(f"[{HAN_NUMERALS}](?=[{HAN_GRADES}])")
_PIECE = re.compile(r"\d+(?:\.\d+)?|[α-ω]|[%+-]|[^\d_'α-ω%+-]+")
_COMPARISONS = {"<=": "≤", ">=": "≥"}
_OTHER_SIGNS = frozenset("±≠‰")  # which keys leave out
# Letters that do not decompose. Beside capitals and digits, ß is typed for β.
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ß": "ss"})
_FALSE_BETA = re.compile("(?<![a-zäöü])ß")
# So that IκB and MHCII have the pieces of "I kappa B" and "MHC II".
_CLOSED_NUMERAL = re.compile("(^I(?=[α-ω])|(?<=[A-HJ-UWYZa-z])V?III?$)")
_MICRO = re.compile("μ(?=(?:[gGlLmMsSU]|mol|mols|IU)$)")
_NOT_PLURALS = frozenset(["news", "aids", "means", "goods"])
_LEAST_CLASSICAL = 6  # letters of a word with a Greek or Latin plural


def pieces_of(term: str) -> list[str]:
    """The pieces of "Type II B12's" are type, 2, b, 12.

    What is too long for a term, or has no letter or digit, has none.
    """
    return list(chain.from_iterable(_UNIT_PIECES.map(units_of(term)))) if is_readable(term) else []


def units_of(phrase: str) -> list[str]:
    """Those that an `Analysis` reads, which is quicker only for many phrases."""
    text = as_searched(Normalized(phrase).text)
    if not text.isascii():
        text = _HAN_GRADE.sub(_as_digit, text)
    return list_units(text)


def as_searched(text: str) -> str:
    """Normalised text in simplified characters, with its offsets unchanged."""
    return without_possessives(simplified(text))


def without_possessives(text: str) -> str:
    """The apostrophe of "Graves' disease" is no pause."""
    return text.replace("s' ", "s  ") if "'" in text else text


def _as_digit(numeral: re.Match[str]) -> str:
    return f" {HAN_NUMERALS.index(numeral[0]) + 1}"


def stems_of(term: str) -> list[str]:
    return list(map(stem, pieces_of(term)))


def is_readable(term: str) -> bool:
    return len(term) <= MAX_TERM_LENGTH and any(map(str.isalnum, term))


def stem(piece: str) -> str:
    """The same for a singular and its plural, as in metastasis and vertebrae. It may be no word."""
    if piece[-1] not in "se" or piece in _NOT_PLURALS:
        return piece
    if len(piece) >= _LEAST_CLASSICAL and piece.endswith(("sis", "ae")):
        return f"{piece[:-2]}e" if piece[-1] == "s" else piece[:-1]
    return singular(piece)


def is_plain_word(unit: str) -> bool:
    """Whether its only piece is itself, in small letters and American spelling."""
    return unit.isascii() and unit.isalpha() and unit[-1] != "I" and unit.lower() not in _NOT_PLAIN


def unit_pieces(unit: str) -> tuple[str, ...]:
    """Those of one unit of simplified text."""
    if is_plain_word(unit):
        return (american(unit.lower()),)
    if is_han(unit) or _is_plain_number(unit):
        return (unit,)
    if not is_word(unit):
        is_sign = is_mark(unit) or unit in _OTHER_SIGNS
        return tuple(_COMPARISONS.get(unit, unit.strip("()"))) if is_sign else ()
    if not unit.isascii():
        unit = _FALSE_BETA.sub("β", _MICRO.sub("u", unit))
    parts = filter(None, _CLOSED_NUMERAL.split(unit))
    return tuple(piece for part in parts for piece in _word_pieces(part))


_UNIT_PIECES = Memo(unit_pieces)


def _word_pieces(word: str) -> list[str]:
    if number := _ROMAN.get(word):
        return [number]
    lower = word.lower().removesuffix("'s").replace(",", "")
    if lower.isascii():
        return [_respelled(piece) if piece.isalpha() else piece for piece in _PIECE.findall(lower)]
    decomposed = unicodedata.normalize("NFKD", lower)
    plain = "".join(letter for letter in decomposed if not "\u0300" <= letter <= "\u036f")
    pieces = _PIECE.findall(plain.replace("−", "-"))
    # Two Greek letters in a row are a Greek word, not symbols.
    if sum("α" <= piece <= "ω" for piece in pieces) > 2:
        return [plain]
    return [_respelled(piece) for piece in pieces]


def _respelled(piece: str) -> str:
    if len(piece) == 1 and "α" <= piece <= "ω":
        piece = unicodedata.name(piece).split()[-1].lower()
    # Unicode's name for λ has no b.
    return "lambda" if piece == "lamda" else american(piece.translate(_PLAIN_LETTERS))


GREEK_NAMES = tuple(_respelled(chr(code)) for code in range(ord("α"), ord("ω") + 1))


def initials_of(pieces: list[str]) -> str:
    return "".join(piece if piece.isdigit() else piece[0] for piece in pieces)
