"""Fits a logistic regression on every set, and judges it on each set with that set left out of the fit."""

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import Data, with_buried
from benchmarks.errors import BenchmarkError
from benchmarks.ranker.examples import SHARE, Example, examples
from shared_core.embeddings import LocalEmbeddings, embedder_for
from shared_core.recall import weights as table
from shared_core.recall.index import Numbers

_EMPHASIS = 60
"""On needed passages. A block takes dozens, so the order far down counts as much as the first place."""
_PENALTY = 1e-3 * _EMPHASIS
_ROUNDS = 12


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


def write(fitted: Mapping[str, float], column: int) -> None:
    rows = []
    for name in dict.fromkeys([*fitted, *(name for name in table.WEIGHTS if name.startswith("meaning"))]):
        pair = list(table.WEIGHTS.get(name, (0.0, 0.0)))
        pair[column] = round(fitted.get(name, 0.0), 2)
        rows.append(f'    "{name}": ({pair[0]}, {pair[1]}),\n')
    path = Path(table.__file__)
    path.write_text(
        re.sub(r"(?s)(?<=WEIGHTS = \{\n).*(?=\})", "".join(rows), path.read_text("utf-8")), "utf-8"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ranker", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that the benchmarks read")
    parser.add_argument("--embeddings", action="store_true", help="fit the weights for MiniLM")
    parser.add_argument(
        "--write", action="store_true", help="put the weights in shared_core/recall/weights.py"
    )
    options = parser.parse_args(arguments)
    try:
        data = Data(options.data)
        chats = {"locomo": data.chats(), **data.assistant_chats()}
    except BenchmarkError as error:
        parser.error(str(error))
    chats["buried"] = with_buried(chats.get("longmemeval", []), chats.get("prefeval", []))
    embedder = embedder_for(LocalEmbeddings()) if options.embeddings else None
    sets = {name: [e for chat in own for e in examples(chat, embedder)] for name, own in chats.items() if own}
    if len(sets) < 2:
        parser.error(f"{options.data} has fewer than two sets. python -m benchmarks --help names them.")
    weights = fit(sets)
    print(f"{'Set':<14}{'Candidates':>12}{'Fitted':>8}{'Left out':>10}")
    for name, own in sets.items():
        # The buried preferences are PrefEval's, so each of the two is left out with the other.
        twins = {"buried", "prefeval"} if name in ("buried", "prefeval") else {name}
        unseen = fit({other: rest for other, rest in sets.items() if other not in twins})
        reach = np.mean([example.needed.sum() for example in own])
        print(
            f"{name:<14}{reach:>12.3f}{evidence_kept(own, weights):>8.3f}{evidence_kept(own, unseen):>10.3f}"
        )
    if options.write:
        write(
            dict(zip(next(iter(sets.values()))[0].names, weights.tolist(), strict=True)),
            int(options.embeddings),
        )


if __name__ == "__main__":
    main()
