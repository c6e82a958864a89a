"""Training the paper's network, so that each facet's cosine follows that in the graph."""

import logging

import numpy as np
import torch

from gensim_hmt.common.arrays import Floats, Positions, is_filled
from gensim_hmt.common.errors import DivergenceError
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.facets.paper.network import AttentiveGRU
from gensim_hmt.facets.paper.records import Examples, NetworkWeights
from gensim_hmt.facets.paper.start import first_weights

logger = logging.getLogger(__name__)

_MAX_DOCUMENTS = 1000  # for gradient descent; the first weights are cheap, and take all
_VALIDATION_SHARE = 0.3
_PAIRS_EACH = 4
_BATCH, _GROUP = 24, 3
_N_NEAREST = 32
_RATE, _ATTENTION_RATE = 2e-4, 1e-3
_LEAST_GAIN = 0.05  # of the validation loss, for which another epoch is worth its time


def train(
    examples: Examples, facet_size: int, epochs: int, rng: np.random.Generator, progress: bool
) -> tuple[NetworkWeights, list[float]]:
    """The best epoch's weights, and the validation losses."""
    n_held = max(round(_VALIDATION_SHARE * min(len(examples.targets), _MAX_DOCUMENTS)), 2)
    held, rest = examples.take(slice(n_held)), examples.take(slice(n_held, _MAX_DOCUMENTS))
    table, rows = rest.sequences.table, rest.sequences.rows
    losses: list[float] = []
    with torch.random.fork_rng([]), progress_bar(progress, "Training", "epochs", epochs) as bar:
        torch.manual_seed(int(rng.integers(2**31)))
        network = AttentiveGRU.of(first_weights(examples.take(slice(n_held, None)), facet_size))
        # Not RAdam, whose warm-up would outlast the training.
        optimizer = torch.optim.Adam(
            [
                {"params": [*network.norm.parameters(), *network.gru.parameters()], "lr": _RATE},
                {"params": network.scores.parameters(), "lr": _ATTENTION_RATE},
            ]
        )
        checks = hard_pairs(network.embed(held.sequences), held.targets, rng)
        found = network.embed(rest.sequences)
        for _ in range(epochs):
            network.train()
            for batch in near_batches(found, rest.targets, rng):
                vectors = network(table, [rows[i] for i in batch])[0]
                found[batch] = vectors.detach().numpy()
                pairs = hard_pairs(found[batch], rest.targets[batch], rng)
                optimizer.zero_grad()
                pair_loss(vectors, rest.targets[batch], pairs).backward()
                optimizer.step()
            vectors = torch.from_numpy(network.embed(held.sequences))
            loss = float(pair_loss(vectors, held.targets, checks))
            if not np.isfinite(loss):
                raise DivergenceError("The paper's encoder diverged. Use the default encoder.")
            losses.append(loss)
            logger.info("Epoch %d: validation loss %.5f", len(losses), loss)
            bar.update()
            if loss == min(losses):
                best = network.copy_weights()
            if len(losses) > 1 and loss >= (1 - _LEAST_GAIN) * losses[-2]:
                break
    return best, losses


def pair_loss(vectors: torch.Tensor, targets: Floats, pairs: Positions) -> torch.Tensor:
    """The squared error of a pair's cosines, averaged over the facets that both mention.

    A row of `pairs` is an anchor and its partners.
    """
    anchors, partners = pairs[:, :1], pairs[:, 1:]
    wanted = torch.from_numpy((targets[anchors] * targets[partners]).sum(axis=3))
    is_mentioned = is_filled(targets)
    mask = torch.from_numpy(is_mentioned[anchors] & is_mentioned[partners])
    errors = ((vectors[anchors] * vectors[partners]).sum(dim=3) - wanted) ** 2 * mask
    return (errors.sum(dim=2) / mask.sum(dim=2).clamp(min=1)).mean()


def near_batches(vectors: Floats, targets: Floats, rng: np.random.Generator) -> list[Positions]:
    """Each is a few groups of documents that the graph or the network puts near.

    Pairs are drawn within a batch, so that an epoch encodes each document only once.
    """
    left, order = rng.permutation(len(targets)), list[int]()
    while len(left):
        space = targets if rng.random() < 0.5 else vectors
        nearest = np.argsort(-np.einsum("nfd,fd->n", space, space[left[0]])[left])[:_GROUP]
        order += left[nearest].tolist()
        left = np.delete(left, nearest)
    size = np.clip(len(order) // 10, 2 * _GROUP, _BATCH)
    return np.array_split(np.array(order), max(len(order) // size, 1))


def hard_pairs(vectors: Floats, targets: Floats, rng: np.random.Generator) -> Positions:
    """Each document with partners that the graph or the network puts near, drawn by their error."""
    is_mentioned = is_filled(targets)
    wanted, found = (x.transpose(1, 0, 2) @ x.transpose(1, 2, 0) for x in (targets, vectors))
    pairs = []
    for anchor, has in enumerate(is_mentioned):
        facets = np.flatnonzero(has)
        by_graph = np.argsort(-wanted[facets, anchor])[:, : _N_NEAREST // max(len(facets), 1) + 1]
        by_network = np.argsort(-found[:, anchor].sum(axis=0))[: _N_NEAREST + 1]
        near = np.setdiff1d(np.append(by_graph, by_network), [anchor])
        errors = (wanted[:, anchor, near] - found[:, anchor, near]) ** 2
        odds = (errors * (is_mentioned[near] & has).T).sum(axis=0, dtype=np.float64) + 1e-9
        pairs.append([anchor, *rng.choice(near, _PAIRS_EACH, p=odds / odds.sum())])
    return np.array(pairs)
