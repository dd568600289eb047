"""Fits the recall scorer's weights by logistic regression, and judges them on sets left out of the fit."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.data import Data
from benchmarks.errors import BenchmarkError
from benchmarks.ranker.examples import SHARE, Example, examples
from benchmarks.report import Table, percents
from shared_core.embeddings import Embedder
from shared_core.recall.index import Numbers

_EMPHASIS = 60
"""On needed passages. A block takes dozens, so the order far down counts as much as the first place."""
_PENALTY = 1e-3 * _EMPHASIS
_ROUNDS = 12


def example_sets(data: Data, embedder: Embedder | None = None) -> dict[str, list[Example]]:
    chats = data.chat_sets_with_buried()
    sets = {name: [e for chat in own for e in examples(chat, embedder)] for name, own in chats.items() if own}
    if len(sets) < 2:
        raise BenchmarkError(
            "the ranker needs two sets of chats or more. --help shows what --data should hold."
        )
    return sets


def fit(sets: Mapping[str, Sequence[Example]]) -> Numbers:
    """By Newton's method. Each set counts alike, and so does each of its questions."""
    all_ = [(example, 1 / len(own) / len(sets)) for own in sets.values() for example in own]
    x = np.concatenate([example.features for example, _ in all_])
    y = np.concatenate([example.needed > 0 for example, _ in all_])
    worth = np.concatenate(
        [share * np.where(example.needed > 0, _EMPHASIS * example.needed, 1) for example, share in all_]
    )
    penalty = _PENALTY * np.array([name != "bias" for name in all_[0][0].names]) + 1e-9
    weights = np.where(penalty < _PENALTY, np.log(worth[y].sum() / worth.sum()), 0.0)
    for _ in range(_ROUNDS):
        p = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ (worth * (p - y)) + penalty * weights
        step = np.linalg.solve((x.T * (worth * p * (1 - p))) @ x + np.diag(penalty), slope)
        weights -= step / max(1, np.abs(step).max() / 2)
    weights[penalty < _PENALTY] -= np.log(_EMPHASIS)
    # A block holds the most evidence if passages are taken by their odds for each token.
    return weights - [name.startswith("size") for name in all_[0][0].names]


def evidence_kept(own: Sequence[Example], weights: Numbers) -> float:
    """The mean share of a question's evidence in its best passages, up to the recall share."""
    kept = []
    for example in own:
        order = np.argsort(-example.features @ weights)
        kept.append(example.needed[order][np.cumsum(example.tokens[order]) <= SHARE].sum())
    return float(np.mean(kept))


def judged(sets: Mapping[str, Sequence[Example]], weights: Numbers) -> Table:
    """Each set under `weights`, and under weights that were fitted without it."""
    rows = {}
    for name, own in sets.items():
        # The buried preferences are PrefEval's, so each of the two is left out with the other.
        twins = {"buried", "prefeval"} if name in ("buried", "prefeval") else {name}
        unseen = fit({other: rest for other, rest in sets.items() if other not in twins})
        reach = float(np.mean([example.needed.sum() for example in own]))
        rows[name] = percents([reach, evidence_kept(own, weights), evidence_kept(own, unseen)])
    return Table(
        f"Evidence in the best passages, up to {SHARE:,} tokens:",
        ["Among all candidates", "Fitted on every set", "Fitted without this set"],
        rows,
        heading="Set",
    )
