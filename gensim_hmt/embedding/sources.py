"""The corpus that a caller passed, in whichever of gensim's two ways, as checked token lists."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.text.corpus import TokenizedCorpus, iterate_with, stamp_of
from gensim_hmt.text.passages import read_lines
from gensim_hmt.text.tokenizer import Tokenizer

Sentences = Iterable[Iterable[str]]


class SentenceSource:
    """Exactly one of `sentences` and `corpus_file`, with the terms of `tokenizer` joined."""

    def __init__(
        self,
        sentences: Sentences | None,
        corpus_file: PathLike | None,
        tokenizer: Tokenizer,
        workers: int,
        show_progress: bool,
    ) -> None:
        if (sentences is None) == (corpus_file is None):
            raise InputError("Give either the sentences or corpus_file, and not both.")
        if isinstance(sentences, str | bytes | os.PathLike):
            raise InputError(
                f"The corpus must be lists of tokens, not {reprlib.repr(sentences)}. For a file "
                "of raw text pass TokenizedCorpus(path, Tokenizer(kb)), and for a file of "
                "space-separated tokens pass corpus_file=path."
            )
        if corpus_file is None and not _is_iterable(sentences):
            raise InputError(f"The corpus must be iterable, not {reprlib.repr(sentences)}.")
        if corpus_file is not None and not (
            isinstance(corpus_file, str | os.PathLike) and Path(corpus_file).is_file()
        ):
            raise InputError(
                f"corpus_file must be the path of a file, not {reprlib.repr(corpus_file)}."
            )
        self._sentences, self._corpus_file = sentences, corpus_file
        self._tokenizer, self._workers, self._show_progress = tokenizer, workers, show_progress

    @property
    def is_one_shot(self) -> bool:
        return isinstance(self._sentences, Iterator)

    def stamp(self) -> object | None:
        """Equal for two sources that are sure to hold the same sentences; None if unknown."""
        if self._corpus_file is not None:
            status = (path := Path(self._corpus_file).resolve()).stat()
            return path, status.st_size, status.st_mtime_ns
        if type(self._sentences) is TokenizedCorpus:
            return stamp_of(self._sentences)
        return self._sentences if self.is_one_shot else None

    def __iter__(self) -> Iterator[list[str]]:
        join = self._tokenizer.join
        with progress_bar(self._show_progress, "Reading", "words") as bar:
            for number, sentence in enumerate(self._read(), 1):
                try:
                    if not isinstance(sentence, list) and isinstance(sentence, Mapping | Set):
                        raise InputError(
                            f"Expected a list of tokens, not {reprlib.repr(sentence)}."
                        )
                    tokens = join(sentence)
                except InputError as error:
                    raise InputError(f"Sentence {number}: {error}") from None
                bar.update(len(tokens))
                yield tokens

    def _read(self) -> Iterable[Any]:
        if self._corpus_file is not None:
            return (line.split() for _, line in read_lines(Path(self._corpus_file), None))
        if type(self._sentences) is TokenizedCorpus and self._sentences.workers is None:
            return iterate_with(self._sentences, self._workers)
        assert self._sentences is not None
        return self._sentences


def _is_iterable(corpus: object) -> bool:
    return isinstance(corpus, Iterable) or hasattr(corpus, "__getitem__")
