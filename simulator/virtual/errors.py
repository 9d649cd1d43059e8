"""The ways in which simulated code stops other than by finishing."""


class Livelock(Exception):
    """The simulated code keeps running without ever waiting for anything."""


class Blocked(Exception):
    """The OS thread is stuck in something that the simulation does not control."""

    def __init__(self, seconds: float, stack: str) -> None:
        super().__init__(seconds, stack)
        self.seconds = seconds
        self.stack = stack

    def __str__(self) -> str:
        return f"no progress for {self.seconds:g} real seconds, stuck at:\n{self.stack}"


class Killed(BaseException):
    """Raised in simulated code to unwind it after a crash, and again whenever its clean-up tries to wait."""
