"""What the benchmarks share: their arguments, the data, its scorers and a cache."""

import argparse
import importlib
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import ModuleType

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


def load_scorer(data: Path, name: str) -> ModuleType:
    """The scorers come with the data, in bench/ beside its folder."""
    sys.path.append(str(data.resolve().parent / "bench"))
    return importlib.import_module(name)


def cached(name: str) -> Path:
    CACHE.mkdir(exist_ok=True)
    return CACHE / name


def score_neighbours(wv, key_for, data: Path, language: str, split: str) -> dict[str, float]:
    """How often hidden synonyms are among the nearest of all words."""
    scorer = load_scorer(data, "score_neighbours")
    return scorer.score(wv, key_for, data / language, split)["hidden"]


def report(label: str, **figures: object) -> None:
    rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
    print(f"{label:<34} {json.dumps(rounded, ensure_ascii=False)}", flush=True)


def run_measured(*arguments: object, checkout: Path | None = None) -> dict[str, float]:
    """Run gensim-hmt. The processor time and peak memory are summed over its processes.

    With `checkout`, that version runs, in its own folder, so paths must be absolute.
    """
    started, peak, used = time.perf_counter(), 0, sum(os.times()[2:4])
    env = None if checkout is None else os.environ | {"PYTHONPATH": str(checkout.resolve())}
    command = [sys.executable, "-m", "gensim_hmt", *map(str, arguments)]
    process = psutil.Popen(command, cwd=checkout, env=env)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.25)
    if process.returncode:
        sys.exit(process.returncode)
    seconds, used = time.perf_counter() - started, sum(os.times()[2:4]) - used
    return {"seconds": seconds, "cpu_seconds": used, "peak_gb": peak / 1e9}
