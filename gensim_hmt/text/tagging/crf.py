"""A linear-chain CRF over BIOES tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from operator import itemgetter

import pycrfsuite

from gensim_hmt.common.progress import progress_bar, shown
from gensim_hmt.common.scratch import scratch_folder
from gensim_hmt.text.offsets import Normalized
from gensim_hmt.text.tagging.features import Featurizer, tagged_units

Span = tuple[int, int, str]  # start, end (exclusive) and type
Labelled = tuple[str, list[Span]]


class CRFTagger:
    def __init__(
        self,
        sentences: Iterable[Labelled],
        featurizer: Featurizer,
        passes: int,
        penalty: float,
        progress: bool = False,
    ) -> None:
        self._featurizer = featurizer
        trainer = make_trainer(passes, penalty)
        # Types become numbers, since crfsuite's labels must be plain.
        self._types: dict[str, int] = {}
        for text, spans in shown(sentences, progress, "Reading spans", "sentences"):
            units, places = units_with_spans(text)
            numbered = [(a, b, self._types.setdefault(t, len(self._types))) for a, b, t in spans]
            if units:
                trainer.append(featurizer(units), tags_of(places, numbered))
        with progress_bar(progress, "Training the tagger", "passes", passes) as bar:
            trainer.on_pass = bar.update
            self._model = train(trainer)
        self._crf = open_tagger(self._model)

    def tag(self, text: str) -> list[tuple[Span, float]]:
        """The likeliest spans, each with the least marginal of its tags."""
        units, places = units_with_spans(text)
        tags = self._crf.tag(self._featurizer(units)) if units else []
        return spans_of(tags, lambda i: self._crf.marginal(tags[i], i), places, list(self._types))


class _Trainer(pycrfsuite.Trainer):
    on_pass: Callable[[], object] | None = None

    def message(self, message: str) -> None:
        if self.on_pass and message.startswith("***** Iteration"):
            self.on_pass()


def make_trainer(passes: int, l2: float, l1: float = 0) -> _Trainer:
    settings = {"c1": l1, "c2": l2, "max_iterations": passes, "feature.possible_transitions": True}
    return _Trainer("lbfgs", settings, verbose=False)


def train(trainer: pycrfsuite.Trainer) -> bytes:
    with scratch_folder() as folder:
        trainer.train(str(path := folder / "crf"))
        with path.open("a+b") as file:
            file.seek(0)
            model = file.read()
            # crfsuite ignores a failed write and leaves half a model, so see that room was left.
            file.write(bytes(2**18))
        return model


def open_tagger(model: bytes) -> pycrfsuite.Tagger:
    """The caller must keep `model`, since crfsuite makes no copy."""
    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(model)
    return tagger


def spans_of(
    tags: list[str], chance: Callable[[int], float], places: list[tuple[int, int]], types: list[str]
) -> list[tuple[Span, float]]:
    found = []
    for match in re.finditer("S|BI*E", "".join(tag[0] for tag in tags)):
        first, stop = match.span()
        span = places[first][0], places[stop - 1][1], types[int(tags[first][1:])]
        found.append((span, min(map(chance, range(first, stop)))))
    return found


def units_with_spans(text: str) -> tuple[list[re.Match[str]], list[tuple[int, int]]]:
    """The units of raw text, and where each lies in it."""
    normalized = Normalized(text)
    units = tagged_units(normalized.text)
    return units, [normalized.raw_span(*unit.span()) for unit in units]


def tags_of(places: list[tuple[int, int]], spans: list[tuple[int, int, int]]) -> list[str]:
    """Of spans that overlap, the shortest are kept: a CRF cannot nest them."""
    tags = ["O"] * len(places)
    for start, end, kind in sorted(spans, key=lambda span: span[1] - span[0]):
        first = bisect_left(places, start, key=itemgetter(0))
        inside = range(first, bisect_right(places, end, key=itemgetter(1)))
        if inside and all(tags[i] == "O" for i in inside):
            marks = "S" if len(inside) == 1 else "B" + "I" * (len(inside) - 2) + "E"
            tags[inside[0] : inside[-1] + 1] = (f"{mark}{kind}" for mark in marks)
    return tags
