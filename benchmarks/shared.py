"""What the benchmarks share: their arguments, reading the data, reporting and a cache."""

import argparse
import csv
import gzip
import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Set by some containers. They slow gensim, and OpenBLAS reads them as NumPy is imported.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
if "_GENSIM_HMT_AVX2" in os.environ:  # then gensim and NumPy must do without AVX-512 too
    os.environ["OPENBLAS_CORETYPE"] = "Haswell"

import psutil  # noqa: E402

CACHE = Path(__file__).parent.parent / ".benchmark-cache"


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds en/, zh/ and documents/")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    return parser


def read_table(path: Path) -> list[dict[str, str]]:
    """Tab-separated, with a header. A quotation mark is part of its cell."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return list(csv.DictReader(lines, dialect="excel-tab", quoting=csv.QUOTE_NONE))


def cached(name: str) -> Path:
    folder = Path(os.environ.get("GENSIM_HMT_BENCHMARK_CACHE") or CACHE)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def score_neighbours(wv, key_for, data: Path, language: str, split: str | None) -> dict[str, float]:
    """How often synonyms are among the nearest of all words.

    A split's frequent terms are asked for. With no split, the terminology's own synonyms are.
    """
    from measures import grouped, score_nearest  # late, or scikit-learn would count in peak memory

    name, column = (f"synonyms-{split}.tsv", "set") if split else ("kb.tsv.gz", "concept")
    keyed = [(row, key_for(row["term"])) for row in read_table(data / language / name)]
    sets = grouped(
        (row[column], key) for row, key in keyed if row[column] and key in wv.key_to_index
    )
    asked = {key for row, key in keyed if row["frequent"] == "1"} if split else None
    return score_nearest(wv, sets.values(), asked)


def report(label: str, **figures: object) -> None:
    rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
    print(f"{label:<34} {json.dumps(rounded, ensure_ascii=False)}", flush=True)


def command_line(arguments: Iterable[object]) -> list[str]:
    return [sys.executable, "-m", "gensim_hmt", *map(str, arguments)]


def run_measured(*arguments: object) -> dict[str, float]:
    """Run gensim-hmt. The processor time and peak memory are summed over its processes."""
    started, peak, used = time.perf_counter(), 0, sum(os.times()[2:4])
    process = psutil.Popen(command_line(arguments))
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.25)
    if process.returncode:
        sys.exit(process.returncode)
    seconds, used = time.perf_counter() - started, sum(os.times()[2:4]) - used
    return {"seconds": seconds, "cpu_seconds": used, "peak_gb": peak / 1e9}
