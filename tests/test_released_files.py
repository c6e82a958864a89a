"""Files that a release saved are never made again: a new format version gets a new fixture."""

import hashlib
from pathlib import Path

import pytest

from gensim_hmt import InputError
from gensim_hmt.common.archive import Format

FIXTURES = Path(__file__).parent / "fixtures"


def test_every_fixture_is_pinned_and_unchanged():
    pinned = dict(line.split()[::-1] for line in (FIXTURES / "SHA256SUMS").read_text().splitlines())
    files = [path for path in FIXTURES.iterdir() if path.name != "SHA256SUMS"]
    assert {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files} == pinned


def test_a_file_takes_only_the_migrations_after_its_version(tmp_path):
    def doubled(parts):
        return {"n": 2 * parts["n"]}

    def renamed(parts):
        return {"count": parts["n"]}

    newest = Format("tally", (doubled, renamed))
    Format("tally").save(tmp_path / "1", {"n": 5})
    Format("tally", (doubled,)).save(tmp_path / "2", {"n": 5})
    newest.save(tmp_path / "3", {"count": 5})
    assert [newest.load(tmp_path / name, lambda parts: parts["count"]) for name in "123"] == [
        10,
        5,
        5,
    ]
    with pytest.raises(InputError, match="newer gensim-hmt"):
        Format("tally").load(tmp_path / "2", dict)
