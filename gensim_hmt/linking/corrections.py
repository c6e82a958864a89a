"""People's answers for phrases, kept as a table of examples that `link fit` reads as it is."""

import csv
import io
import re
import reprlib
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from gensim_hmt.common.errors import HMTError, InputError
from gensim_hmt.common.files import replacing
from gensim_hmt.common.spreadsheet import guard_unless_number, quoted_row, tsv_row, unguard
from gensim_hmt.knowledge.base import KnowledgeBase, is_proposed
from gensim_hmt.linking.id_cells import IdReader
from gensim_hmt.text.units import MAX_TERM_LENGTH

_HEADER = ["phrase", "concept", "name"]
_NO_CONCEPT = "-"
_BLANKS = re.compile(r"[\s\x00-\x1f\ufeff]+")

Rows = dict[str, tuple[str, str]]  # the cells of concepts and names, by phrase


def name_of(kb: KnowledgeBase, id_: str) -> str | None:
    """None unless a linker can give this id. An unlinked term is a concept of its own."""
    if id_ in kb.concepts:
        return kb.concepts[id_].terms[0]
    return id_ if id_ in kb and not kb.concepts_of(id_) and not is_proposed(kb, id_) else None


def on_one_line(phrase: str) -> str:
    return _BLANKS.sub(" ", phrase).strip()


class Corrections:
    """One row for each phrase. Threads can share it, and the file may be edited meanwhile.

    A row with a concept that `kb` lacks is kept, and does not apply.
    """

    def __init__(self, path: Path, kb: KnowledgeBase) -> None:
        self.path, self._kb, self._lock = path, kb, threading.RLock()
        self._rows: Rows = {}
        self._ids: dict[str, tuple[str, ...]] = {}
        self._stamp: tuple[int, ...] = ()
        self.current()

    @cached_property
    def id_reader(self) -> IdReader:
        return IdReader(self._kb)

    def current(self) -> dict[str, tuple[str, ...]]:
        """Each phrase's ids, by its `on_one_line` form. Later changes leave this dict alone."""
        with self._lock:
            if (stamp := self._stamp_now()) != self._stamp:
                rows = self._read() if stamp else {}
                read = ((phrase, self.id_reader.read(row[0])) for phrase, row in rows.items())
                self._ids = {phrase: ids for phrase, (ids, unknown) in read if unknown is None}
                self._rows, self._stamp = rows, stamp
            return self._ids

    def set(self, phrase: str, ids: Sequence[str] | None) -> None:
        """No ids mean no concept, and None takes the correction back. It is on disk on return."""
        if not 0 < len(phrase := on_one_line(phrase)) <= MAX_TERM_LENGTH:
            raise InputError(f"A phrase to correct needs 1 to {MAX_TERM_LENGTH:,} characters.")
        with self._lock:
            chosen, rows = dict(self.current()), dict(self._rows)
            if ids is None:
                rows.pop(phrase, None)
                chosen.pop(phrase, None)
            else:
                chosen[phrase] = tuple(dict.fromkeys(ids))
                rows[phrase] = self._cells(chosen[phrase])
            self._write(rows)
            self._rows, self._ids, self._stamp = rows, chosen, self._stamp_now()

    def content(self) -> bytes:
        with self._lock:
            self.current()
            return _as_csv(self._rows)

    def _cells(self, ids: tuple[str, ...]) -> tuple[str, str]:
        names = [name_of(self._kb, id_) or "" for id_ in ids]
        if "" in names:
            unknown = reprlib.repr(ids[names.index("")])
            raise InputError(f"The terminology has no concept {unknown}.")
        cell = guard_unless_number("|".join(ids) or _NO_CONCEPT)
        if self.id_reader.read(cell) != (ids, None):
            raise InputError(f"In a table, {reprlib.repr(cell)} would be read as other concepts.")
        return cell, guard_unless_number("|".join(names))

    def _stamp_now(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _read(self) -> Rows:
        try:
            text = self.path.read_bytes().decode("utf-8-sig")
            table = [row for row in csv.reader(io.StringIO(text, ""), strict=True) if any(row)]
        except (OSError, UnicodeError, csv.Error) as error:
            raise InputError(
                f"Cannot read the corrections in {self.path} as CSV in UTF-8: {error}."
            ) from error
        # Writing would lose whatever else another table holds.
        if table and (table[0] != _HEADER or max(map(len, table)) > len(_HEADER)):
            raise InputError(
                f"{self.path} is no table of corrections, whose only columns are "
                f"{','.join(_HEADER)}. Mend it, or choose another file with --corrections."
            )
        filled = ([*row, "", ""] for row in table[1:])
        return {on_one_line(unguard(row[0])): (row[1], row[2]) for row in filled}

    def _write(self, rows: Rows) -> None:
        try:
            content = _as_csv(rows)
        except UnicodeError:
            raise InputError("The phrase holds half of a character, such as an emoji.") from None
        try:
            with replacing(self.path) as file:
                file.write(content)
        except OSError as error:
            raise HMTError(f"Could not save to {self.path}: {error.strerror}.") from error


def _as_csv(rows: Rows) -> bytes:
    lines = (
        f"{tsv_row(phrase, delimiter=',')},{quoted_row(*cells, delimiter=',')}\n"
        for phrase, cells in rows.items()
    )
    # The mark tells Excel that this is UTF-8.
    return (",".join(_HEADER) + "\n" + "".join(lines)).encode("utf-8-sig")
