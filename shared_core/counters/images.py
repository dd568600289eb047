"""What an image costs, by the providers' published rules."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, floor, sqrt
from typing import Protocol

Size = tuple[int, int]

UNSEEN: Size = (2048, 2048)
"""What a patch rule assumes of an image whose header cannot be read, such as one behind a URL."""


class ImageRule(Protocol):
    """A provider's way of pricing an image in tokens."""

    def tokens(self, size: Size | None, detail: object) -> int:
        """The price of an image of `size` pixels, or a high one if the size is not known."""


@dataclass(frozen=True)
class Tiles:
    """A base price, and a price for each 512-pixel tile."""

    base: int
    per_tile: int

    def tokens(self, size: Size | None, detail: object) -> int:
        if detail == "low":
            return self.base
        width, height = _within(size or (2048, 768), 2048)  # No shape takes more tiles than this one.
        short = min(width, height)
        if short > 768:
            width, height = width * 768 // short, height * 768 // short
        return self.base + self.per_tile * ceil(width / 512) * ceil(height / 512)


@dataclass(frozen=True)
class Patches:
    """A price for each small square, after the image is shrunk to `side` pixels and `budget` squares."""

    rate: float
    budget: int
    side: int | None = 2048
    patch: int = 32
    low: Patches | None = None
    """The rule for `detail="low"`, where it differs; `high` likewise."""
    high: Patches | None = None

    def tokens(self, size: Size | None, detail: object) -> int:
        rule = (self.low if detail == "low" else self.high if detail == "high" else None) or self
        # The product is rounded first, so that 1.2 * 2500 is not billed as 3001.
        return ceil(round(rule.rate * rule._patches(size), 6))

    def _patches(self, size: Size | None) -> int:
        width, height = _within(size or UNSEEN, self.side)
        across, down = width / self.patch, height / self.patch
        if ceil(across) * ceil(down) <= self.budget:
            return ceil(across) * ceil(down)
        if size is None:
            return self.budget
        shrink = sqrt(self.budget / (across * down))
        shrink = min(max(1, floor(across * shrink)) / across, max(1, floor(down * shrink)) / down)
        return min(self.budget, ceil(round(across * shrink, 6)) * ceil(round(down * shrink, 6)))


@dataclass(frozen=True)
class Crops:
    """A price for each square crop, whose side is two thirds of the image's shorter one."""

    per_crop: int

    def tokens(self, size: Size | None, detail: object) -> int:
        width, height = size or (2560, 1080)  # Only a panorama takes more crops than this shape.
        if max(width, height) <= 384:
            return self.per_crop
        width, height = _within((width, height), 3072)
        side = max(256, min(width, height) * 2 // 3)
        return self.per_crop * ceil(width / side) * ceil(height / side)


@dataclass(frozen=True)
class Flat:
    """One price for each level of detail, whatever the size."""

    price: int
    low: int
    medium: int

    def tokens(self, size: Size | None, detail: object) -> int:
        return self.low if detail == "low" else self.medium if detail == "medium" else self.price


def _within(size: Size, side: int | None) -> Size:
    longest = max(size)
    if side is None or longest <= side:
        return size
    return max(1, size[0] * side // longest), max(1, size[1] * side // longest)
