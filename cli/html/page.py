"""Fills the page's templates.

All that a run names reaches the page through autoescaping, or as JSON that the script sets as text.
"""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ...conformance.record import Attempt, Call
from ...spec.clauses import CLAUSES, NUMBERS
from ..story import Line, Row, Run, Story
from ..story.outline import STYLES, outline
from ..story.story import node_path
from ..story.wording import Contrast, clipped, literal, plain
from ..terminal import command_line
from .changes import Transition, find_transitions
from .drawing import draw
from .timeline import Axis, choose_lanes, lay_out, parting_of, steps_of

_TEMPLATES = Path(__file__).parent / "templates"
_CELL_LIMIT = 400
# The browser lays out only the blocks that are in view.
_BLOCK_ROWS = 50


class TableRow(NamedTuple):
    number: int
    style: str
    step: str
    label: str
    bad: Contrast | None
    good: Contrast | None
    remark: str


def render_story(story: Story) -> str:
    program = story.replay.case.scenario.program
    runs = [run for run in (story.bad, story.good) if run]
    rows = _table(story)
    script = _asset("page.js")
    return _template().render(
        story=story,
        clause=story.violation and CLAUSES[story.violation.clause],
        numbers=NUMBERS,
        command=_command(story),
        graph_style=STYLES[program.style],
        state_keys=next(outline(program)).text,
        drawing=draw(program, story.suspect),
        blocks=[list(block) for _, block in groupby(rows, lambda row: row.number // _BLOCK_ROWS)],
        data=_script_data(story, runs),
        css=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = plain
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")


def _command(story: Story) -> str:
    """With the file's name alone, since the page is for sending to others."""
    replay = story.replay
    if replay.reproduction is None:
        # A seed's command also needs the options that it was fuzzed with, which a replay does not keep.
        return f"{story.source} on {plain(replay.engine)}"
    return command_line("replay", Path(replay.source).name, "--engine", replay.engine)


def _table(story: Story) -> list[TableRow]:
    table: list[TableRow] = []
    previous = ""
    for number, row in enumerate(story.rows):
        line = row.line
        bad, good = story.texts(row)
        step = line.superstep if line.superstep != previous else ""
        previous = "" if line.kind == "call" else line.superstep or previous
        marks = {"differs": row.differences, "culprit": row is story.culprit, "parting": row is story.parting}
        style = " ".join([line.kind, *(mark for mark, applies in marks.items() if applies)])
        cells = (bad.within(_CELL_LIMIT) if row.bad else None, good.within(_CELL_LIMIT) if row.good else None)
        table.append(TableRow(number, style, step, clipped(line.label, 80), *cells, story.remark(row)))
    return table


def _script_data(story: Story, runs: list[Run]) -> dict[str, Any]:
    axis, paths = Axis(runs), choose_lanes(runs, story.culprit and story.culprit.bad)
    numbers = {line: number for number, row in enumerate(story.rows) for line in (row.bad, row.good) if line}
    transitions = {cause: each for run in runs for cause, each in find_transitions(run.record).items()}
    places = {each: place for place, each in enumerate(dict.fromkeys(transitions.values()))}

    def place_of(row: Row | None) -> int | None:
        return story.rows.index(row) if row else None

    return {
        "length": axis.length,
        "timelines": [
            {
                "steps": steps_of(run, axis, numbers),
                "lanes": lay_out(run, axis, paths, numbers),
                "parting": parting_of(run, axis, story.parting),
            }
            for run in runs
        ],
        "rows": [
            [line and _details(line, transitions, places) for line in (row.bad, row.good)[: len(runs)]]
            for row in story.rows
        ],
        "transitions": [
            [each.title, "" if each.after is None else each.witness, each.changes()] for each in places
        ],
        "culprit": place_of(story.culprit),
        "parting": place_of(story.parting),
    }


def _details(
    line: Line, transitions: dict[Attempt | Call, Transition], places: dict[Transition, int]
) -> list[Any]:
    facts = [
        [name, clipped(plain(fact) if isinstance(fact, str) else literal(fact), 600)]
        for name, fact in line.facts.items()
        if name != "kind" and (fact or name in ("read", "values", "next"))
    ]
    if line.kind == "task" and line.outcome == "returned":
        facts.append(["saved", "yes" if line.saved else "not in this call"])
    node = plain(node_path(line.subject)) if line.attempt else None
    return [node, facts or [[line.kind, line.text]], places[transitions[line.attempt or line.call]]]
