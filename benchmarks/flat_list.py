"""Mine the STW thesaurus of economics as a flat list, and score the sets by its concepts.

The dev split is a third of the concepts, and the test split another.
"""

from shared import cached, make_parser, read_table, report, run_measured  # isort: skip

import json
import zlib
from collections import defaultdict
from itertools import combinations


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--vectors", action="store_true", help="train on its titles first")
    args = parser.parse_args()
    folder, concepts_of = args.data / "outside/stw", defaultdict(set)
    for row in read_table(folder / "dictionary.tsv"):
        if zlib.crc32(row["concept"].encode()) % 3 == ["dev", "test"].index(args.split):
            concepts_of[row["term"]].add(row["concept"])
    terms, model, finder, mined = map(cached, ["stw.txt", "stw.hmt", "stw-finder.hmt", "stw.jsonl"])
    terms.write_text("\n".join(sorted(concepts_of)), "utf-8")
    if args.vectors:
        run_measured("train", folder / "documents.jsonl.gz", "--kb", terms, "-o", model)
    run_measured("synonyms", "fit", *([model] if args.vectors else ["--kb", terms]), "-o", finder)
    run_measured("synonyms", "mine", finder, "-o", mined)
    sets = [json.loads(line)["terms"] for line in mined.read_text("utf-8").splitlines()]
    verdicts = [
        [bool(concepts_of[a] & concepts_of[b]) for a, b in combinations(s, 2)] for s in sets
    ]
    report(
        f"{len(concepts_of):,} terms",
        sets=len(sets),
        right_sets=sum(map(all, verdicts)),
        right_pairs=sum(map(sum, verdicts)) / sum(map(len, verdicts)),
    )


if __name__ == "__main__":
    main()
