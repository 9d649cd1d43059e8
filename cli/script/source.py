"""Pieces of Python source. A name or value from a scenario only ever enters one through `literal`."""

import ast
import re
from collections.abc import Iterable
from typing import Any, NamedTuple, cast


class Code(str):
    """An expression, which `literal` leaves as it is."""

    __slots__ = ()


class Dialect(NamedTuple):
    """What differs between a coroutine and a plain function."""

    define: str
    wait: str
    # The prefix of LangGraph's methods.
    a: str
    sleep: str


ASYNC = Dialect("async def", "await ", "a", "await asyncio.sleep")
BLOCKING = Dialect("def", "", "", "time.sleep")


def literal(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        text = repr(value)
        return text if '"' in value else f'"{text[1:-1]}"'
    if isinstance(value, dict):
        pairs = cast(dict[Any, Any], value).items()
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, cast(Iterable[Any], value))) + "]"
    return repr(value)


def call(function: str, /, *arguments: Any, **options: Any) -> Code:
    """Options that are None are left out."""
    named = [f"{name}={literal(value)}" for name, value in options.items() if value is not None]
    return Code(f"{function}({', '.join([*map(literal, arguments), *named])})")


def block(head: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines) or "pass"
    return f"{head}:\n" + "\n".join(f"    {line}" if line else "" for line in body.split("\n"))


def free_names(source: str) -> set[str]:
    names = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def without_unused(statements: list[str]) -> list[str]:
    """Turns each assignment that nothing reads into a bare expression."""
    kept: list[str] = []
    needed: set[str] = set()
    for statement in reversed(statements):
        name, _, expression = statement.partition(" = ")
        kept.insert(0, expression if name.isidentifier() and expression and name not in needed else statement)
        needed = needed - {name} | free_names(statement)
    return kept


def prose(text: str) -> str:
    """Text that is safe on one line of a comment or a docstring."""
    return repr(text + "'\"")[1:-4].replace("\\'", "'").replace('"', '\\"')


class Identifiers:
    """Each begins with its role, so that none can be a keyword or hide a name that the script uses."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def new(self, role: str, name: str = "") -> Code:
        stem = "_".join([role, *re.findall("[A-Za-z0-9]+", name)])[:40]
        found, count = stem, 1
        while found in self.taken:
            count += 1
            found = f"{stem}_{count}"
        self.taken.add(found)
        return Code(found)
