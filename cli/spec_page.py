"""docs/spec.md, made from the table of clauses."""

from ..spec.clauses import NUMBERS, SECTIONS

_INTRODUCTION = """\
# Specification

<!-- Made by `pregelsim spec --markdown` from spec/clauses.py. -->

These clauses say what is right, which is not always what LangGraph does. A run that breaks a MUST clause
fails, with exit status 1. One that breaks a SHOULD clause is reported, and does not fail. Ids are stable;
numbers may change. [Judging](judging.md) lists where engines may differ, and when each comparison applies.
"""


def spec_page() -> str:
    parts = [_INTRODUCTION]
    for number, (title, clauses) in enumerate(SECTIONS.items(), 1):
        parts.append(f"## {number}. {title}\n")
        for clause in clauses:
            rule = f"**{NUMBERS[clause.id]}, {clause.level}.** {clause.rule}"
            parts.append(f"### {clause.id}\n\n{rule}\n\n*Why:* {clause.reason}\n")
    return "\n".join(parts)
