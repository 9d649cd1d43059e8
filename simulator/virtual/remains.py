"""What a crash has to unwind."""

import traceback
from collections import deque
from collections.abc import Iterator
from typing import Protocol


class Mortal(Protocol):
    def unwind(self) -> None:
        """Finish now, if not finished already. Whatever this raises is discarded."""


class Remains:
    """Everything that a process started, in order of creation.

    Finished work stays here too. That keeps its errors alive, so no later error can reuse the `id()` by which
    an engine remembers one.
    """

    def __init__(self) -> None:
        self._mortals: deque[Mortal] = deque()
        self.add = self._mortals.append

    def __len__(self) -> int:
        return len(self._mortals)

    def __iter__(self) -> Iterator[Mortal]:
        return iter(self._mortals)

    def unwind_oldest(self) -> None:
        try:
            self._mortals.popleft().unwind()
        except BaseException as error:
            release_locals(error)


def release_locals(error: BaseException | None) -> None:
    """Free what the unwound frames held now, while finalisers are silenced, rather than at a collection."""
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
