"""Time the demo, and then each command that answers one query from its files.

The commands are also given in units of `python -c "import numpy"`, timed in turn with them.
"""

from shared import command_line, report, run_measured  # isort: skip

import argparse
import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

QUERIES = {
    "similar": ("model.hmt", "short stature"),
    "synonyms suggest": ("finder.hmt", "trouble swallowing"),
    "link terms": ("linker.hmt", "weak muscles"),
    "facets search": ("index.hmt", "blurred vision"),
}
IMPORT_NUMPY = [sys.executable, "-c", "import numpy"]


def time_process(command: list[str]) -> float:
    """`run_measured` looks only four times a second, which is too coarse here."""
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=Path, help="a demo's folder, to time the queries alone")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    # As pip does on installing. A checkout may never have written its bytecode.
    compileall.compile_dir(Path(__file__).parent.parent / "gensim_hmt", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.files or Path(scratch)
        if not args.files:
            figures = run_measured("demo", "--json", "-o", folder)
            size = sum(path.stat().st_size for path in folder.iterdir())
            report("demo", **figures, written_mb=size / 1e6)
        for command, (file, query) in QUERIES.items():
            if (folder / file).exists():
                both = command_line([*command.split(), folder / file, query]), IMPORT_NUMPY
                times = [list(map(time_process, both)) for _ in range(args.rounds)]
                seconds, unit = map(median, zip(*times, strict=True))
                report(command, seconds=seconds, numpy_imports=seconds / unit)


if __name__ == "__main__":
    main()
