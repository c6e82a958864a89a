"""`link table` on long tables of visits, whose complaints are AskAPatient's phrases.

In one kind of table the phrases repeat as they do in the data set. In the other, each row joins two
of them, so that nearly all differ.
"""

from shared import cached, make_parser, read_table, report, run_measured  # isort: skip

import csv
import random
from pathlib import Path

FOLDER = "outside/askapatient"


def write_visits(path: Path, phrases: list[str], n_rows: int, n_joined: int) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["visit", "patient", "date", "complaint", "cost"])
        for visit in range(n_rows):
            patient = f"P{rng.randrange(200_000):06}"
            date = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            complaint = " and ".join(rng.choices(phrases, k=n_joined))
            writer.writerow([visit, patient, date, complaint, f"{rng.uniform(5, 900):.2f}"])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 4_000_000])
    parser.add_argument("--distinct", type=int, default=20_000, help="rows of the other table")
    parser.add_argument("--outputs", nargs="+", default=["csv"], help="csv, xlsx or parquet")
    args = parser.parse_args()
    folder = args.data / FOLDER
    phrases = [row["mention"] for row in read_table(folder / "train.tsv")]
    tables = {f"{n:,} rows": (cached(f"visits-{n}.csv"), n, 1) for n in args.rows}
    if args.distinct:
        tables[f"{args.distinct:,} distinct"] = cached("visits-distinct.csv"), args.distinct, 2
    for path, n_rows, n_joined in tables.values():
        write_visits(path, phrases, n_rows, n_joined)
    linker = cached("coding.hmt")
    run_measured("link", "fit", "--kb", folder / "dictionary.tsv", "-o", linker)
    for label, (path, _, _) in tables.items():
        for suffix in args.outputs:
            output = cached(f"coded-{path.stem}.{suffix}")
            output.unlink(missing_ok=True)
            command = "link", "table", linker, path, "--column", "complaint", "-o", output
            for run in ("new", "again"):  # the second looks for corrections in the output
                report(f"{label}, {suffix}, {run}", **run_measured(*command, "--workers", 1))


if __name__ == "__main__":
    main()
