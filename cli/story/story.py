"""All that there is to say about one replay."""

from attrs import Factory, define

from ...conformance import Replay, Violation
from ...conformance.judge import check_invariants
from ...conformance.recorder import read_trace
from ...spec.features import FEATURES
from ...spec.paths import HANDLER, index_of, node_of
from ..terminal import counted
from .alignment import Row, align, find_culprit
from .lines import Line, Run, tell_run
from .wording import Contrast, contrast, evidence, listed, literal, plain, settings_of

_REFERENCE = "pregelsim's reference engine, given the same calls and the same schedule"
_TWINS = {
    "order-independence": "the same engine, with tasks and saves finishing in the order they started",
    "recovery": "the same engine, without the faults",
    "retry-like-resume": "the same engine, without the faults",
    "deterministic-replay": "the same engine, under the same schedule a second time",
    "same-on-threads": "the same engine through its other API (sync for async, or async for sync)",
    "same-any-durability": "the same engine, with durability={durability!r}",
    "same-nested": "the same engine, with the whole graph as the subgraph of one node",
    "same-with-idle-sibling": "the same engine, with one more node that does nothing",
    "same-with-delta": "the same engine, with list reducers and DeltaChannels swapped",
    "same-streamed": "the same engine, called through {method}()",
}


@define
class Story:
    replay: Replay
    violation: Violation | None
    # None if the engine could not run it.
    bad: Run | None = None
    good: Run | None = None
    # What the good run is, or why there is none.
    good_is: str = ""
    rows: list[Row] = Factory(list[Row])
    # The row that shows the violation, and the first in which the two runs differ.
    culprit: Row | None = None
    parting: Row | None = None

    @property
    def engine(self) -> str:
        name, versions = self.replay.engine, self.replay.versions
        release = next((version for package, version in versions.items() if package != "pregelsim"), "")
        return plain(f"{name} {release}".strip())

    @property
    def source(self) -> str:
        replay = self.replay
        return plain(replay.source if replay.reproduction else f"seed {replay.source}")

    @property
    def settings(self) -> list[str]:
        api = {"langgraph": ["async API"], "langgraph-sync": ["sync API"]}.get(self.replay.engine, [])
        return [*api, *settings_of(self.replay.case.scenario)]

    @property
    def size(self) -> str:
        assert self.bad is not None
        record = self.bad.record
        return f"{counted(len(record.calls), 'call')}, {counted(record.trace.count_tasks(), 'task')}"

    @property
    def suspect(self) -> str:
        """The path of the node that the violation is about, without Send indexes; empty if there is none."""
        task = self.violation and self.violation.task
        if not task and self.parting and self.parting.line.attempt:
            task = self.parting.line.subject
        return node_path(task or "")

    @property
    def other_violations(self) -> list[Violation]:
        return [each for each in self.replay.violations if each is not self.violation]

    def evidence(self) -> tuple[Contrast, Contrast]:
        """What was expected, and what was observed."""
        assert self.violation is not None
        expected, observed = evidence(self.violation.expected), evidence(self.violation.observed)
        if isinstance(self.violation.expected, str):
            return Contrast("", expected), Contrast("", observed)
        return contrast(expected, observed), contrast(observed, expected)

    def texts(self, row: Row) -> tuple[Contrast, Contrast]:
        """The bad side of a row and its good side."""
        bad, good = (self._text(row, line) if line else "" for line in (row.bad, row.good))
        if row.differences and bad and good:
            return contrast(bad, good), contrast(good, bad)
        return Contrast(bad), Contrast(good)

    def _text(self, row: Row, line: Line) -> str:
        text, facts = line.text, line.facts
        if "read" in facts and ("read" in row.differences or (row is self.culprit and not row.differences)):
            text = f"read {literal(facts['read'])}, {text}"
        if "superstep" in row.differences:
            is_named_alike = row.bad and row.good and row.bad.superstep == row.good.superstep
            when = f"after {counted(line.turn or 0, 'step')} of this call"
            return f"{when if is_named_alike else f'in {line.superstep}'}, {text}"
        differing = [name for name in row.differences if name in facts]
        if differing and line.kind == "history":
            return "; ".join(f"{name}: {facts[name]}" for name in differing[:3])
        if differing and self.remark(row) and _is_long(row):
            # The usual text would bury the difference, or leave it out with the middle of a list.
            return "… " + " ".join(f"{name}={evidence(facts[name])}" for name in differing)
        return text

    def remark(self, row: Row) -> str:
        """Empty but for the culprit and the parting."""
        remarks = {"the runs first part here": self.parting, "the clause is broken here": self.culprit}
        if row is self.parting and row is self.culprit:
            return "the runs first part here, and the clause is broken"
        return next((remark for remark, marked in remarks.items() if row is marked), "")

    def notices(self) -> list[str]:
        """What the reader has to know before trusting the verdict."""
        replay, filed = self.replay, self.replay.reproduction
        if replay.unsupported:
            needs = listed([FEATURES.get(each, each) for each in sorted(replay.unsupported)])
            return [f"It was not run: it needs {needs}, which {self.engine} does not support."]
        notices: list[str] = []
        if filed and all(each.clause != filed.clause for each in replay.violations):
            release = filed.versions.get(filed.engine.removesuffix("-sync"), "")
            where = f"{filed.engine} {release}".strip()
            verb = "no longer reproduces" if filed.engine == replay.engine else "does not reproduce here"
            notices.append(plain(f"The file's finding, {filed.clause} on {where}, {verb}."))
        if replay.unmatched:
            moves = f"{replay.unmatched:,} of the file's {counted(len(replay.case.schedule), 'move')}"
            notices.append(
                f"{moves} matched nothing in this run, so it may not be the run that was recorded."
            )
        return notices

    def legend(self, rows: list[Row]) -> list[str]:
        """Explains the names that these rows use and a LangGraph user has not met."""
        paths = [row.line.subject for row in rows if row.line.attempt]
        wrote = any(row.line.facts.get("writes") for row in rows)
        asked = any("asked" in row.line.facts for row in rows)
        entries = {
            "'n.1f2e3d' is a write by node n, with a hash of all it read": wrote,
            "'n?0' is the interrupt in n's first action": asked,
            "n:0 is Send or @task call 0": any(index_of(path) is not None for path in paths),
            "n:handler is n's error handler": any(path.endswith(HANDLER) for path in paths),
            "m|n is n running inside m": any("|" in path for path in paths),
            "step 2.1 is a subgraph's step 1, in step 2": any("." in row.line.superstep for row in rows),
        }
        return [entry for entry, is_used in entries.items() if is_used]


def _is_long(row: Row) -> bool:
    return any(len(evidence(line.facts)) > 240 for line in (row.bad, row.good) if line)


def node_path(task: str) -> str:
    return "|".join(map(node_of, task.split("|")))


def tell(replay: Replay) -> Story:
    violation = replay.main_violation()
    story = Story(replay, violation)
    if replay.verdict is None:
        return story
    bad = story.bad = tell_run(read_trace(replay.verdict.trace, replay.target.profile))
    story.rows = [Row(line) for line in bad.lines]
    if violation:
        _compare(story, bad, violation)
        story.culprit = find_culprit(story.rows, bad, violation)
    return story


def _compare(story: Story, bad: Run, violation: Violation) -> None:
    replay = story.replay
    record = read_trace(replay.good_run(), replay.target.profile.keeping(violation.clause))
    is_twin = violation.clause in _TWINS
    if not is_twin and any(each.clause == violation.clause for each in check_invariants(record)):
        story.good_is = "none, since the reference engine breaks this clause here too"
        return
    method = "stream" if record.scenario.streams else "invoke"
    template = _TWINS.get(violation.clause, _REFERENCE)
    story.good_is = template.format(durability=record.scenario.durability, method=method)
    story.good = tell_run(record)
    story.rows = align(bad, story.good, violation, is_twin=is_twin)
    story.parting = next((row for row in story.rows if row.differences), None)
