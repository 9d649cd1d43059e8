"""What all commands print with, and the statuses that they exit with."""

import atexit
import json
import os
import shlex
import sys
from collections.abc import Generator
from contextlib import contextmanager

from rich.console import Console

from ..spec.errors import printable

VIOLATED, BAD_INPUT, HARNESS_FAILED, INTERRUPTED = 1, 2, 3, 130
_STDOUT, _STDERR = 1, 2


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """As under `| head`. rich would exit with status 1, which here means a finding."""
        _discard(self.file.fileno())


def make_console(*, stderr: bool = False) -> Console:
    """Names from users are never read as markup."""
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def complain(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    make_console(stderr=True).print(f"pregelsim: {lines}", soft_wrap=True)


def print_json(data: object) -> None:
    print_verbatim(json.dumps(data) + "\n")


def print_verbatim(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        _discard(_STDOUT)


@contextmanager
def stdout_withheld(*, to_stderr: bool = False) -> Generator[None]:
    """Keeps what a user's code prints out of our own output.

    Native code, child processes and exit handlers write to the descriptor, past `sys.stdout`.
    """

    def divert() -> None:
        sys.stdout.flush()
        if to_stderr:
            os.dup2(_STDERR, _STDOUT)
        else:
            _discard(_STDOUT)

    kept = os.dup(_STDOUT)
    divert()
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, _STDOUT)
        os.close(kept)
        atexit.register(divert)


def _discard(descriptor: int) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def command_line(*words: object) -> str:
    return printable(shlex.join(["pregelsim", *map(str, words)]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
