"""The account from top to bottom: the verdict, the graph, the run."""

from rich.console import Console
from rich.text import Text

from ...conformance import Violation
from ...spec.clauses import CLAUSES, NUMBERS
from ..story import Story
from ..story.outline import STYLES, outline
from ..story.wording import clipped, plain
from ..terminal import counted
from .layout import highlighted, nearest, padded, print_hanging
from .run import print_run

_GRAPH_LINES = 12
_OTHER_VIOLATIONS = 3


def print_story(console: Console, story: Story) -> None:
    if story.violation is None:
        _print_nothing_wrong(console, story)
        return
    _print_violation(console, story, story.violation)
    console.print()
    _print_graph(console, story)
    console.print()
    print_run(console, story)
    others = story.other_violations
    for other in others[:_OTHER_VIOLATIONS]:
        also = Text.assemble(_title(other), f": {clipped(plain(other.message), 200)}")
        print_hanging(console, "Also ", also)
    if len(others) > _OTHER_VIOLATIONS:
        console.print(f"Also {len(others) - _OTHER_VIOLATIONS} more, which --json lists.")
    _print_notices(console, story)
    console.print()


def _print_nothing_wrong(console: Console, story: Story) -> None:
    verdict = (f"no clause is violated ({story.size}).", "green") if story.bad else ("skipped.", "yellow")
    console.print(Text.assemble(f"{story.source} on {story.engine}: ", verdict), soft_wrap=True)
    _print_notices(console, story)


def _print_notices(console: Console, story: Story) -> None:
    for notice in story.notices():
        print_hanging(console, "", Text(notice, "yellow"))


def _title(violation: Violation) -> Text:
    colour = "red" if violation.level == "MUST" else "yellow"
    return Text.assemble((violation.level, f"bold {colour}"), " ", (violation.clause, "bold"))


def _print_violation(console: Console, story: Story, violation: Violation) -> None:
    clause = CLAUSES[violation.clause]
    print_hanging(console, "", Text.assemble(_title(violation), f" is broken by {story.engine}"))
    console.print(Text(f"  clause {NUMBERS[clause.id]}, {story.source}", "dim"), soft_wrap=True)
    expected, observed = story.evidence()
    parts = {
        "rule": Text(clause.rule),
        "but": Text(clipped(plain(violation.message), 300), "bold"),
        "expected": highlighted(expected, 260, "green"),
        "observed": highlighted(observed, 260, "red"),
    }
    for name, text in parts.items():
        print_hanging(console, padded(f"  {name}", 10, "dim"), text)


def _print_graph(console: Console, story: Story) -> None:
    program = story.replay.case.scenario.program
    console.print(Text.assemble(("Graph", "bold"), f"  {STYLES[program.style]}"))
    entries = list(outline(program))
    suspect = next((place for place, each in enumerate(entries) if each.path == story.suspect), 0)
    shown = [entries[place] for place in sorted(nearest(len(entries), (0, suspect), _GRAPH_LINES))]
    names = ["  " * (entry.depth + 1) + clipped(entry.name, 24) for entry in shown]
    width = max(10, *map(len, names))
    for name, entry in zip(names, shown, strict=True):
        print_hanging(console, padded(name, width, "cyan"), clipped(entry.text, 160))
    if left_out := len(entries) - len(shown):
        console.print(f"  … {counted(left_out, 'more line')}; --html draws the graph", style="dim")
