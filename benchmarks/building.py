"""Run `synonyms build` with its defaults in four settings, and draw rules from each for reading."""

from shared import cached, make_parser, report, run_measured  # isort: skip

import random

CHINESE, TITLES = "zh/corpus/part-{}.txt.gz", "outside/stw/documents.jsonl.gz"
SETTINGS = {
    "zh-list": (CHINESE, "outside/zh-findings/dictionary.tsv"),
    "zh": (CHINESE, None),
    "economics-thesaurus": (TITLES, "outside/stw/stw-skos.ttl.gz"),
    "economics": (TITLES, None),
}
N_DRAWN = 100


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--shard", type=int, default=0, help="of the Chinese corpus")
    args = parser.parse_args()
    for name in args.settings:
        corpus, kb = SETTINGS[name]
        inputs = [args.data / corpus.format(args.shard), *(("--kb", args.data / kb) if kb else ())]
        path = cached(f"built-{name}.txt")
        costs = run_measured("synonyms", "build", *inputs, "-o", path)
        lines = path.read_text("utf-8").splitlines()
        rules = [line for line in lines if line and not line.startswith("#")]
        drawn = random.Random(1).sample(rules, min(N_DRAWN, len(rules)))
        cached(f"built-{name}-to-label.txt").write_text("\n".join(drawn) + "\n", "utf-8")
        report(name, rules=len(rules), **costs)


if __name__ == "__main__":
    main()
