"""The only source of randomness. Choice 0 is always the simplest."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """`draw` gives numbers in [0, 1): from a seed, or from Hypothesis."""

    __slots__ = ("draw",)

    def __init__(self, draw: Callable[[], float]) -> None:
        self.draw = draw

    @classmethod
    def from_seed(cls, seed: int) -> "Choices":
        # `random()` is the one method whose sequence Python promises to keep across versions.
        return cls(Random(seed).random)

    def below(self, bound: int) -> int:
        return int(self.draw() * bound)

    def between(self, low: int, high: int) -> int:
        return low + int(self.draw() * (high - low + 1))

    def chance(self, probability: float) -> bool:
        return self.draw() >= 1 - probability

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.draw() * len(options))]

    def some(self, options: Sequence[T], probability: float) -> tuple[T, ...]:
        draw, threshold = self.draw, 1 - probability
        return tuple([option for option in options if draw() >= threshold])

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(int(self.draw() * len(left))) for _ in range(min(count, len(left)))]
