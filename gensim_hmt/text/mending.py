"""Mending what cutting would misread: numbers and signs as people type them, and broken lines."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, cached_property

from gensim_hmt.common.normalize import HAN

_BREAK = r"[ \t]*\r?\n[ \t]{0,8}"
_MASS = r"\ ?(?: (?i:mc?gs?|[uμ]g)\b | [毫微]克 )"
_AMOUNT = rf"""(?: {_MASS}
    | \ ?(?: (?i:k?g|[md]?l|[muμ]?mol|[cm]m|iu|units?)\b | [%克] | 毫升 | [厘毫]米 ) )"""
_MARKER = "(?:CD[0-9]{1,3}[a-z]?|ER|PR|HER2)"
_AFTER_MARKER = "|".join(
    f"(?<={each}-)" for each in (r"CD\d", r"CD\d\d", r"CD\d\d\d", r"\bER", r"\bPR", "HER2")
)

Change = Callable[[re.Match[str]], str]


class Mend:
    """`pattern` is tried only on text that holds `sign`. Most start with it, which is quickest.

    One that does not has a `clue` that does, and that is found wherever the pattern is.
    """

    def __init__(self, sign: str, pattern: str, change: str | Change, clue: str = "") -> None:
        self.sign, self._source, self.clue = sign, pattern, clue or pattern
        self.change: Change = (lambda _: change) if isinstance(change, str) else change

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, since a class of Han characters takes milliseconds."""
        return re.compile(self._source, re.VERBOSE)


def _as_decimal(found: re.Match[str]) -> str:
    value = Fraction(found[0])
    return f"{float(value):.2g}" if value < 1 else found[0]


_OF_NUMBERS = (
    # A hyphen with no word or number before it is a minus: "T-score -2.5". No dose is below zero.
    Mend(
        "-",
        rf"- (?=\.?[0-9]) (?<![^\s(\[=<>≤≥:,]-) (?<![0-9]\ -) (?![0-9.]{{1,9}} {_MASS} (?!/))",
        "(-) ",
    ),
    Mend(".", r"\. (?=[0-9]) (?<![\w.)\]%]\.)", "0."),
    # Before a dose, a point is one wherever it stands: "warfarin.5 mg".
    Mend(".", rf"\. (?=[0-9]{{1,3}} {_MASS}) (?<=[A-Za-z{HAN}]\.)", " 0."),
    Mend(",", rf", (?<=\ ,) (?=[0-9]{{1,3}} {_MASS}) (?<![0-9]\ ,)", "0."),
    Mend("0", rf"0 (?: \.\  | 。) (?=[0-9]{{1,3}} {_MASS}) (?<![0-9]0\.\ ) (?<![0-9]0。)", "0."),
    Mend(",", r"0, (?<![\w,.]0,) (?=[0-9]{1,3}\ ?[A-Za-zμ%])", "0."),
    # A comma may also part the numbers of a list or of a compound's name.
    Mend(
        ",", rf", (?<=[0-9],) (?=[0-9]{{1,2}} {_AMOUNT}) (?<![,.][0-9],) (?<![,.][0-9]{{2}},)", "."
    ),
    Mend("·", r"· (?<=[0-9]·) (?=[0-9])", "."),
    # Trailing zeros, but for three decimals: 1.000 may be a thousand.
    Mend(
        ".",
        rf"\. (?<=[0-9]\.) (?: [0-9]? | (?<=\b0\.) [0-9]{{2,4}} ) 0 (?={_AMOUNT})",
        lambda found: found[0].rstrip("0").rstrip("."),
    ),
    Mend(
        "/",
        rf"[1-7]/[2-8] (?<![A-Za-z0-9/.]...) (?={_AMOUNT} | \ ?(?i:tab|pill|tsp) | [片粒])",
        _as_decimal,
        clue=r"/ [2-8] (?<=[1-7]/.) (?<![A-Za-z0-9/.]...)",
    ),
)
_OF_SIGNS = (
    Mend("+", rf"\+ (?: /- | (?<=[{HAN}(]\+) - ) (?!\ ?[0-9.]*[0-9])", "±"),
    Mend("+", r"\+ve\b", "(+)"),
    Mend("-", r"-ve\b", "(-)"),
    # In CD4-CD8+, the hyphen is a sign like the last.
    Mend("-", rf"- (?:{_AFTER_MARKER}) (?=(?:{_MARKER}[+-]){{1,8}}(?![A-Za-z0-9]))", "- "),
    *(Mend(sign, sign, "≥") for sign in "≧⩾"),
    *(Mend(sign[0], sign, "≤") for sign in ("≦", "⩽", "=<")),
    Mend("〈", r"〈 (?=\ ?[0-9]) (?![^〈〉]{1,20}〉(?!\ ?[0-9]))", "<"),
    Mend("〉", r"〉 (?=\ ?[0-9])", ">"),
)
BROKEN_WORDS = (
    # "cardio-" and "myopathy" are one word. But "pre-" and "and postnatal" are not, nor are the
    # lines of a list in which each word has a sign.
    Mend(
        "-",
        rf"""- (?<=[A-Za-z][a-z]-) {_BREAK} (?=[a-z])
        (?! (?:and|or|to)\b | [a-z]{{1,30}} (?: \+ | -\ ?\Z | -{_BREAK}[a-z]{{1,30}}[+-] ) )""",
        "",
    ),
    Mend("-", rf"- (?: (?<=[A-Za-z]-) {_BREAK} (?=[A-Z0-9]) | (?<=\b[A-Za-z]-) {_BREAK} )", "-"),
)
_OF_LINES = (
    # A line was wrapped if the next goes on in lower case, and it is long or plainly unfinished.
    Mend(
        "\n",
        r"""(?=[ \r\n])
        (?: (?<=[^\r\n]{50}[A-Za-z]) | (?<=[A-Za-z],) | (?<=\ o[fr]) | (?<=\ (?:and|the)) )
        \ ?\r?\n (?=\ {0,8}[a-z])""",
        " ",
    ),
    Mend("、", rf"、 (?<=[{HAN}]、) \r?\n (?=[{HAN}]) (?![{HAN}]{{1,8}}:)", "、"),
)
# Chinese has no lower case to go by, so a long line may also have ended. A heading stands alone.
PERHAPS_WRAPPED = Mend(
    "\n",
    rf"(?=[\r\n]) (?<=[^\r\n]{{24}}[{HAN}]) \r?\n (?=[{HAN}]) (?![{HAN}]{{1,8}}:)",
    "",
)
_WITHIN_A_LINE = (*_OF_SIGNS, *_OF_NUMBERS)
_ALL = (*BROKEN_WORDS, *_OF_LINES, *_WITHIN_A_LINE, PERHAPS_WRAPPED)
_has_digit = re.compile("[0-9]").search
_has_sign = re.compile(f"[{re.escape(''.join(mend.sign for mend in _OF_SIGNS))}]").search
_LONG = 200  # characters, from which one search for all is quicker than one for each


@cache
def any_within_a_line() -> re.Pattern[str]:
    return re.compile("|".join(mend.clue for mend in _WITHIN_A_LINE), re.VERBOSE)


def mends_for(text: str) -> tuple[Mend, ...]:
    """Those that normalised `text` may need, in order."""
    if "\n" in text:
        return _ALL
    if len(text) > _LONG and not any_within_a_line().search(text):
        return ()
    if _has_sign(text):
        return _WITHIN_A_LINE
    return _OF_NUMBERS if _has_digit(text) else ()


def mended(text: str, mends: Iterable[Mend] | None = None) -> str:
    """`text` must be normalised."""
    for mend in mends_for(text) if mends is None else mends:
        if mend.sign in text:
            text = mend.pattern.sub(mend.change, text)
    return text
