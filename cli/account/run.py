"""The run by call and superstep, around the point where it goes wrong."""

from rich.console import Console
from rich.text import Text

from ...conformance.record import Call
from ..story import Line, Row, Story
from ..story.wording import clipped
from ..terminal import counted
from .layout import highlighted, nearest, padded, print_hanging

# A run of up to this many rows is told whole, and a longer one only near its marks.
_ALL_ROWS, _NEAR_ROWS = 22, 9
# Rows that differ between the first one and the violation are its consequences, so a few are enough.
_CONTRASTS = 3
_LABEL_WIDTH = 24


def print_run(console: Console, story: Story) -> None:
    print_hanging(console, Text("Run    ", "bold"), ", ".join(story.settings))
    print_hanging(console, Text("  good run: ", "green"), story.good_is)
    rows = _worth_telling(story)
    shown = _choose(story, rows)
    printer = _Printer(console, story, [rows[place] for place in shown])
    previous = -1
    for place in shown:
        printer.print_gap(place - previous - 1)
        printer.print_row(rows[place])
        previous = place
    printer.print_gap(len(rows) - previous - 1)
    assert story.bad is not None
    last = max(row.bad.call.number for row in rows if row.bad)
    if later := len(story.bad.record.calls) - last - 1:
        console.print(f"  … {counted(later, 'later call')}", style="dim")
    if story.good and not story.parting:
        console.print("  The good run does the same in all that is shown here.", style="dim")
    if legend := story.legend([rows[place] for place in shown]):
        print_hanging(console, Text("Names  ", "dim"), Text("; ".join(legend) + ".", "dim"))


def _worth_telling(story: Story) -> list[Row]:
    """Up to the end of the call that shows the violation, since what follows proves nothing."""
    marked = [row for row in (story.culprit, story.parting) if row]
    end = max(map(story.rows.index, marked)) + 1
    while end < len(story.rows) and story.rows[end].line.kind not in ("call", "history", "evict"):
        end += 1
    last_call = next(row.bad.call for row in reversed(story.rows[:end]) if row.bad)
    return [
        row
        for row in story.rows[:end]
        if row in marked or row.differences or (row.bad and not _is_routine(row.bad, last_call))
    ]


def _is_routine(line: Line, last_call: Call) -> bool:
    returned, state = line.call.returned, line.call.state
    if line.kind == "result" and line.call is not last_call and returned.outcome == "returned":
        # The state that follows says the same.
        return state is not None and returned.questions in (None, state.questions)
    return line.kind in ("stream", "history")


def _choose(story: Story, rows: list[Row]) -> list[int]:
    """The places of the rows near the marks, with the calls that those are in and the last faults."""
    marks = [place for place, row in enumerate(rows) if row is story.culprit or row is story.parting]
    if len(rows) <= _ALL_ROWS:
        return list(range(len(rows)))
    chosen = nearest(len(rows), marks, _NEAR_ROWS)
    chosen.update([place for place in range(marks[-1]) if rows[place].line.kind == "fault"][-2:])
    heading = 0
    for place, row in enumerate(rows):
        if row.line.kind == "call":
            heading = place
        elif place in chosen:
            chosen.add(heading)
    return sorted(chosen)


class _Printer:
    def __init__(self, console: Console, story: Story, rows: list[Row]) -> None:
        self.console = console
        self.story = story
        labels = [len(row.line.label) for row in rows if row.line.kind != "call"]
        self.label_width = min(max(9, *labels, 0), _LABEL_WIDTH)
        self.step_width = max(len(row.line.superstep) for row in rows)
        self.superstep = ""
        self.contrasts = 0
        # Saves are told where they matter: in the step that a call stopped in.
        lines = story.bad.lines if story.bad else []
        self.last_steps = {line.call: _outer_step(line) for line in lines if line.attempt}

    def print_gap(self, count: int) -> None:
        if count:
            self.console.print(f"    … {counted(count, 'line')}", style="dim")
            self.superstep = ""

    def print_row(self, row: Row) -> None:
        story = self.story
        is_marked = row is story.culprit or row is story.parting
        bad, good = story.texts(row)
        limit = 220 if is_marked else 130
        lead = self._lead(row)
        if not row.bad and not is_marked:
            only = Text("only in the good run: ", "green") + highlighted(good, limit, "green")
            print_hanging(self.console, lead, only)
            return
        body = highlighted(bad, limit, "red") if row.bad else Text("(does not happen)", "bold red")
        if row.line.kind == "call":
            body.stylize("bold")
        elif row.line.kind == "fault":
            body.stylize("magenta")
        body.append(self._aside(row), "dim")
        print_hanging(self.console, lead, body)
        if row.differences and (is_marked or self.contrasts < _CONTRASTS):
            self.contrasts += 1
            body = highlighted(good, limit, "green") if row.good else Text("(does not happen)", "bold green")
            print_hanging(self.console, Text("good run  ".rjust(lead.cell_len), "green"), body)
        if is_marked:
            print_hanging(self.console, " " * lead.cell_len, Text(f"^ {story.remark(row)}", "bold red"))

    def _lead(self, row: Row) -> Text:
        line = row.line
        mark = ("✗ " if row is self.story.culprit else "≠ " if row.differences else "  ", "bold red")
        if line.kind == "call":
            self.superstep = ""
            return Text.assemble(mark, padded(line.label, 0, "bold"))
        step = ""
        if line.superstep not in ("", self.superstep):
            step = self.superstep = line.superstep
        style = "cyan" if line.attempt else "magenta" if line.kind == "fault" else "dim"
        label = padded(clipped(line.label, _LABEL_WIDTH), self.label_width, style)
        return Text.assemble(mark, "  ", padded(step, self.step_width, "dim"), label)

    def _aside(self, row: Row) -> str:
        line = row.bad
        if line is None:
            return ""
        if line.kind == "call" and line.call.recovery:
            return "  (to recover)"
        state = line.call.state
        stopped = line.call.returned.outcome != "returned" or bool(state and (state.next or state.questions))
        is_last = _outer_step(line) == self.last_steps.get(line.call)
        return "  (saved)" if line.saved and stopped and is_last else ""


def _outer_step(line: Line) -> str:
    return line.superstep.partition(".")[0]
