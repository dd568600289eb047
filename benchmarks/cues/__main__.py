"""Fits the sentence scorer, writes its weights, and prints how it does on the held-out sentences."""

import gzip
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.cues.labelled import labelled
from shared_core.text.cues import Cues, cues_of
from shared_core.text.cues.features import features
from shared_core.text.cues.scorer import UNIT, WEIGHTS

_STEPS, _RATE, _MOMENTUM = 300, 30.0, 0.9
_PENALTY = 1.5e-5
_DROPPED = 0.25
"""The share of features hidden at each step, so that no sentence is learnt by one word of it."""
_LEAST = 8
"""A feature none of whose stored weights would reach this is left out."""


def fit(examples: Sequence[tuple[str, str]]) -> dict[str, NDArray[np.int64]]:
    """Each feature's weights, by softmax regression."""
    seen = [sorted(map(_name, features(sentence))) for sentence, _ in examples]
    names, columns = np.unique(np.concatenate(seen), return_inverse=True)
    sizes = np.array(list(map(len, seen)))
    rows = np.repeat(np.arange(len(seen)), sizes)
    wanted = np.eye(len(Cues._fields))[:, [Cues._fields.index(label) for _, label in examples]]
    weights, speed = np.zeros((2, len(Cues._fields), len(names)))
    random = np.random.default_rng(0)
    for step in range(_STEPS):
        values = (random.random(len(rows)) > _DROPPED) / (1 - _DROPPED) / np.sqrt(sizes[rows])
        sums = np.array([np.bincount(rows, own[columns] * values) for own in weights])
        odds = np.exp(sums - sums.max(axis=0))
        errors = (odds / odds.sum(axis=0) - wanted) / len(seen)
        slope = np.array([np.bincount(columns, own[rows] * values) for own in errors]) + _PENALTY * weights
        speed = _MOMENTUM * speed - _RATE * (1 - step / _STEPS) * slope
        weights += speed
    whole = np.rint(weights.T / UNIT).astype(np.int64)
    return {str(name): own for name, own in zip(names, whole, strict=True) if abs(own).max() >= _LEAST}


def _name(feature: Hashable) -> str:
    return " ".join(feature) if isinstance(feature, tuple) else str(feature)


def main() -> None:
    weights = fit(labelled(held_out=False))
    lines = ("\t".join([name, *(str(n or "") for n in own)]) for name, own in weights.items())
    WEIGHTS.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    print(f"{len(weights):,} features, {WEIGHTS.stat().st_size:,} bytes")
    right, given, guessed = Counter[str](), Counter[str](), Counter[str]()
    for sentence, label in labelled(held_out=True):
        cues = cues_of(sentence)
        guess = Cues._fields[cues.index(max(cues))]
        given[label] += 1
        guessed[guess] += 1
        right[label] += guess == label
    for name in Cues._fields:
        print(f"{name:9} found {right[name]} of {given[name]}, with {guessed[name] - right[name]} false")
    print(f"held-out accuracy {right.total() / given.total():.3f}")


if __name__ == "__main__":
    main()
