"""Groups equal numbers. For the short, partly sorted arrays of a query, this is quicker than `np.unique`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Groups(NamedTuple):
    numbers: NDArray[np.int64]
    """Each once, in rising order."""
    first: NDArray[np.int64]
    """The position at which each first occurs."""
    of: NDArray[np.int64]
    """For each position, its group."""


def grouped(numbers: NDArray[np.int64]) -> Groups:
    order = numbers.argsort(kind="stable")
    starts = changes(numbers[order])
    of = np.empty(len(numbers), np.int64)
    of[order] = starts.cumsum() - 1
    first = order[starts]
    return Groups(numbers[first], first, of)


def distinct(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each once, in rising order."""
    numbers = np.sort(numbers)
    return numbers[changes(numbers)]


def changes(numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each, whether it is the first or differs from the one before."""
    found = np.empty(len(numbers), bool)
    found[:1] = True
    found[1:] = numbers[1:] != numbers[:-1]
    return found
