"""What all commands print with, and the statuses that they exit with."""

import json
import shlex

from rich.console import Console

VIOLATED, BAD_INPUT, HARNESS_FAILED, INTERRUPTED = 1, 2, 3, 130


def make_console(*, stderr: bool = False) -> Console:
    """Names from users are never read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Control characters are spelt out, so that a name cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def complain(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    make_console(stderr=True).print(f"pregelsim: {lines}", soft_wrap=True)


def print_json(data: object) -> None:
    print(json.dumps(data))


def command_line(*words: object) -> str:
    return printable(shlex.join(["pregelsim", *map(str, words)]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
