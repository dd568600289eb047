"""A linear model that tells what sort of sentence it is given. `benchmarks/cues` fits it."""

import gzip
from collections.abc import Hashable
from functools import cache
from math import exp, sqrt
from pathlib import Path
from struct import Struct
from sys import intern
from typing import NamedTuple

from shared_core.runtime.memo import memo
from shared_core.text.cues.features import features

WEIGHTS = Path(__file__).with_name("weights.tsv.gz")
"""A line for each feature: its words, then a whole number for each class."""
UNIT = 0.1
"""What a stored weight of 1 stands for."""


class Cues(NamedTuple):
    """The probability that a sentence is of each sort. The fields add up to 1."""

    rule: float
    """A standing rule or constraint."""
    vital: float
    """A fact about the speaker that must not be missed: their name, an allergy, their health."""
    personal: float
    """Any other fact about the speaker, a preference or a plan."""
    change: float
    """It withdraws or changes something that was said before."""
    frame: float
    """It introduces text that is pasted, translated, invented or someone else's, as "Translate this:" does.
    """
    finding: float
    """A decision, setting, fix or lesson."""
    request: float
    """A question, or a one-off instruction."""
    courtesy: float
    """A greeting, thanks, a confirmation, or the announcement of a step."""
    other: float


# A feature's weights lie side by side in one integer, so that one addition serves all the classes.
_LANES = Struct(f"<{len(Cues._fields)}I")
_ZERO = 1 << 31
_ZEROS = int.from_bytes(_LANES.pack(*[_ZERO] * len(Cues._fields)), "little")


@memo(512)
def cues_of(sentence: str) -> Cues:
    """Classify one sentence from its wording alone."""
    seen = features(sentence)
    sums = _LANES.unpack(sum(filter(None, map(_weights().get, seen)), _ZEROS).to_bytes(_LANES.size, "little"))
    top, scale = max(sums), UNIT / sqrt(len(seen))
    odds = [exp((own - top) * scale) for own in sums]
    total = sum(odds)
    return Cues._make([own / total for own in odds])


@cache
def _weights() -> dict[Hashable, int]:
    weights: dict[Hashable, int] = {}
    for line in gzip.decompress(WEIGHTS.read_bytes()).decode().splitlines():
        name, *numbers = line.split("\t")
        packed = sum(int(number) << 32 * n for n, number in enumerate(numbers) if number)
        weights[tuple(map(intern, name.split(" "))) if " " in name else intern(name)] = packed
    return weights
