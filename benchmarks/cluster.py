"""Train on English with 2 and 4 actors, one on each node of a Ray cluster on loopback.

One machine cannot show a speed-up, so this gives the quality and the traffic.
"""

from shared import make_parser, report, score_neighbours  # isort: skip

import shutil
import tempfile

from gensim_hmt import HMTWord2Vec, TokenizedCorpus, Tokenizer, train_on_ray
from gensim_hmt.embedding.distributed.connection import keeping_local
from gensim_hmt.embedding.model import corpus_vectors

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--actors", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--shards", type=int, choices=[2, 8], default=2)
    parser.add_argument("--exchange-words", type=int, default=500_000)
    parser.add_argument("--store-mb", type=int, default=1000, help="each node's object store")
    args = parser.parse_args()
    node = NODE | {"object_store_memory": args.store_mb * 10**6}

    def score(label: str, model: HMTWord2Vec, **more: object) -> None:
        vectors = {"composed": model.wv, "blended": corpus_vectors(model)}
        found = {
            k: score_neighbours(wv, model.key_for, args.data, "en", args.split)
            for k, wv in vectors.items()
        }
        report(label, **{name: scores["hit@10"] for name, scores in found.items()}, **more)

    with tempfile.TemporaryDirectory() as folder, keeping_local():
        from ray.cluster_utils import Cluster

        for shard in sorted((args.data / "en/corpus").iterdir())[: args.shards]:
            shutil.copy(shard, folder)
        tokenizer = Tokenizer(args.data / "en/kb.tsv.gz")
        single = HMTWord2Vec(TokenizedCorpus(folder, tokenizer), kb=tokenizer.kb)
        score("one machine", single)
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            for n_actors in sorted(args.actors):
                while len(cluster.list_all_nodes()) < n_actors:
                    cluster.add_node(**node)
                corpus, words = TokenizedCorpus(folder, single.tokenizer), args.exchange_words
                model = train_on_ray(corpus, cluster.address, kb=single.kb, exchange_words=words)
                event = model.lifecycle_events[-1]
                traffic = {k: v for k, v in event.items() if isinstance(v, int | float)}
                score(f"{n_actors} actors", model, **traffic)
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    main()
