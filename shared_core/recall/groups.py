"""Groups equal numbers. For the short, partly sorted arrays of a query, this is quicker than `np.unique`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Groups(NamedTuple):
    """The distinct values of an array, and how its positions map to them."""

    numbers: NDArray[np.int64]
    """The distinct values, in rising order."""
    first: NDArray[np.int64]
    """The position at which each distinct value first occurs."""
    of: NDArray[np.int64]
    """For each position of the array, the index of its value in `numbers`."""


def grouped(numbers: NDArray[np.int64]) -> Groups:
    """Group the equal values of `numbers`."""
    order = numbers.argsort(kind="stable")
    starts = changes(numbers[order])
    of = np.empty(len(numbers), np.int64)
    of[order] = starts.cumsum() - 1
    first = order[starts]
    return Groups(numbers[first], first, of)


def distinct(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """The distinct values of `numbers`, in rising order."""
    numbers = np.sort(numbers)
    return numbers[changes(numbers)]


def changes(numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
    """A mask that is true at the first position, and wherever a value differs from the one before."""
    found = np.empty(len(numbers), bool)
    found[:1] = True
    found[1:] = numbers[1:] != numbers[:-1]
    return found
