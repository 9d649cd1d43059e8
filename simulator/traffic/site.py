"""What traffic needs of the run that it is in."""

from typing import Literal, NamedTuple, Protocol

HttpFault = Literal["429", "500", "cut"]


class Caller(NamedTuple):
    task: str = ""
    # The same each time one task is executed again, and another when a loop comes back to its node.
    visit: str = ""
    # Another for each execution.
    execution: int = 0


class Site(Protocol):
    def caller(self) -> Caller: ...

    def block(self) -> HttpFault | None:
        """Park this thread at a gate."""

    async def wait(self) -> HttpFault | None: ...

    def not_covered(self, request: str, difference: str) -> BaseException:
        """Mark the run as one that says nothing, and give the error with which to stop the caller."""
        ...
