"""What is wrong with a run, beside the plain run that made the same choices."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from attrs import define, evolve

from ...simulator.application import frames
from ...simulator.application.calls_out import FAKE_REPLIES
from ...simulator.application.harness import Harness
from ...simulator.application.run import Run
from ...simulator.application.scene import Scheduler
from ...simulator.application.schedule import ABANDON, Case
from ...simulator.application.schedulers import Replaying
from ...simulator.application.script import Script
from .blame import engine_problem
from .changes import changed_value
from .differences import ABSENT, Difference, differences, path_text, shown
from .divergence import first_divergence
from .problems import Problem

Choices = tuple[tuple[str, int], ...]
# Judges one run by itself, as the user's checks do.
Checker = Callable[[Run], Iterator[Problem]]

_RESULT, _QUESTIONS = "the result", "the questions"
_ROUTE = "branch:to:"


@define(eq=False)
class Baseline:
    choices: Choices
    plain: Run
    # The plain run at another time and with other ids. It is made only once something differs.
    shifted: Run | None = None
    # Whether it ends otherwise under a higher recursion limit. Also found out only when needed.
    counts_steps: bool | None = None


class Judge:
    def __init__(
        self, harness: Harness, script: Script, ignore: Sequence[str], checkers: Sequence[Checker]
    ) -> None:
        self.harness = harness
        self.script = script
        self._ignored = [tuple(each.split(".")) for each in ignore]
        self._checkers = checkers
        self._baselines: dict[Choices, Baseline] = {}
        # The subjects on which the graph differs from itself.
        self.unsteady: set[str] = set()
        self._lean_script: Script | None = None

    def change_script(self, script: Script) -> None:
        self.script = script
        self._baselines.clear()

    def run(self, case: Case, *, watched: bool = False, shifted: Run | None = None) -> Run:
        return self.harness.run(
            self.script, Replaying(case.moves), dict(case.choices), watched=watched, shifted=shifted
        )

    def try_out(self, scheduler: Scheduler, baseline: Baseline) -> Run:
        """A run of the search. With no fault to come, saving each step costs time and changes nothing."""
        script = self._lean_script if scheduler.is_calm and self._lean_script else self.script
        return self.harness.run(script, scheduler, dict(baseline.choices))

    def save_only_at_exit(self, wanted: bool) -> bool:
        """Says whether that was so before."""
        before, self._lean_script = (
            self._lean_script,
            evolve(self.script, durability="exit") if wanted else None,
        )
        return before is not None

    def baseline(self, choices: Choices) -> Baseline:
        if choices not in self._baselines:
            self._baselines[choices] = Baseline(choices, self.run(Case((), choices), watched=True))
        return self._baselines[choices]

    def problems(self, run: Run, baseline: Baseline) -> list[Problem]:
        """Only a watched run can be told apart from a legal rerun, or laid at the engine's door."""
        if run.not_covered:
            return []
        found = [each for each in self._symptoms(run, baseline) if not each.subjects <= self.unsteady]
        if not run.watched:
            return found
        diagnosed = [self._diagnose(each, run, baseline) for each in found]
        return [*filter(None, diagnosed), *self._changes(run)]

    def unrepeatable(self, again: Run, baseline: Baseline) -> Problem | None:
        """`again` is the plain run made once more. What differs in it is left out from here on."""
        problem = self._ending(again, baseline) or self._difference(again, baseline, exactly=True)
        return problem and self.give_up_on(problem)

    def carried_over(self, second: Run, baseline: Baseline) -> Problem | None:
        """`second` is the plain run made with the module-level variables that the first one left."""
        problem = self._ending(second, baseline) or self._difference(second, baseline)
        return problem and _unsteadiness(problem, "The cause is a module-level variable that outlives a run.")

    def give_up_on(self, problem: Problem) -> Problem | None:
        if problem.subjects <= self.unsteady:
            return None
        self.unsteady |= problem.subjects
        advice = "If the cause is state that outlives a run, give a factory that makes it afresh."
        return _unsteadiness(problem, f"That is not compared. {advice}")

    def _symptoms(self, run: Run, baseline: Baseline) -> Iterator[Problem]:
        if run.error is not None or run.stuck:
            if problem := self._ending(run, baseline):
                yield problem
            return
        if problem := self._difference(run, baseline):
            yield problem
        for checker in self._checkers:
            yield from checker(run)

    def _ending(self, run: Run, baseline: Baseline) -> Problem | None:
        if run.stuck:
            evidence = tuple(("waits at", place) for place in run.stuck_at)
            return Problem(
                "graph-deadlock", frozenset({"deadlock"}), f"The call never ends: {run.stuck}.", evidence
            )
        if run.error is None:
            return None
        name, actions = type(run.error).__name__, {move.action for move in run.faults}
        if ABANDON in actions:
            clause, message = "graph-wedged", f"After a cancelled call, the next input raises {name}."
        elif actions:
            clause, message = "graph-recovery", f"The resumed run raises {name}."
        elif run is baseline.plain and FAKE_REPLIES in dict(baseline.choices):
            clause, message = "graph-replies", f"On these fake replies the graph raises {name}."
        elif run is baseline.plain:
            clause, message = "graph-answers", f"On these answers the graph raises {name}."
        else:
            clause, message = "graph-order", f"In this order the graph raises {name}."
        stack = [frame for frame, _ in traceback.walk_tb(run.error.__traceback__)]
        subject = f"{name} at {frames.place_in(reversed(stack)).rpartition(' in ')[2]}"
        return Problem(clause, frozenset({subject}), message, traceback=frames.users_traceback(run.error))

    def _difference(self, run: Run, baseline: Baseline, *, exactly: bool = False) -> Problem | None:
        plain = baseline.plain
        if not run.comparable or run.ends == plain.ends or not self._differing(run, plain, None):
            return None
        found = self._differing(run, plain, None if exactly else self._shifted(baseline))
        if not found:
            return None
        turn, first = next(iter(found.values()))
        name = path_text(first.path) or _RESULT
        name += f" after input {turn + 1}" if len(self.script.turns) > 1 else ""
        others = f" So does {', '.join(list(found)[1:6])}." if len(found) > 1 else ""
        clause, message = (
            ("graph-recovery", f"After the resume, {name} differs from that of an unbroken run.{others}")
            if run.faults
            else ("graph-order", f"The value of {name} depends on the order.{others}")
        )
        evidence = ("plain run", shown(first.plain)), ("this run", shown(first.other))
        return Problem(clause, frozenset(map(_subject, found)), message, evidence)

    def _differing(self, run: Run, plain: Run, shifted: Run | None) -> dict[str, tuple[int, Difference]]:
        """The first difference under each state key, with its turn."""
        found: dict[str, tuple[int, Difference]] = {}
        unstored = plain.untracked if run.faults else ()
        for turn, (expected, end) in enumerate(zip(plain.ends, run.ends, strict=False)):
            third = shifted.ends[turn] if shifted and turn < len(shifted.ends) else ABSENT
            for each in differences(expected, end, third):
                part, *path = each.path
                key = (
                    _QUESTIONS if part == "waiting" else path[0] if path and type(path[0]) is str else _RESULT
                )
                if not (key in unstored or _subject(key) in self.unsteady or self._is_ignored(path)):
                    shown_path = (_QUESTIONS,) if part == "waiting" else tuple(path)
                    found.setdefault(key, (turn, each._replace(path=shown_path)))
        return found

    def _is_ignored(self, path: Sequence[Any]) -> bool:
        names = tuple(part for part in path if type(part) is str)
        return any(names[: len(ignored)] == ignored for ignored in self._ignored)

    def _shifted(self, baseline: Baseline) -> Run:
        if baseline.shifted is None:
            baseline.shifted = self.run(baseline.plain.case, watched=True, shifted=baseline.plain)
        return baseline.shifted

    def _counts_steps(self, baseline: Baseline) -> bool:
        if baseline.counts_steps is None:
            script = self.script
            limit = 2 * max(script.config.get("recursion_limit", 0), script.max_steps)
            longer = evolve(script, config=script.config | {"recursion_limit": limit})
            run = self.harness.run(longer, Replaying(), dict(baseline.choices))
            baseline.counts_steps = self._difference(run, baseline) is not None
        return baseline.counts_steps

    def _diagnose(self, problem: Problem, run: Run, baseline: Baseline) -> Problem | None:
        plain, compares = baseline.plain, problem.clause in ("graph-order", "graph-recovery")
        left_out = plain.managed | {each.removeprefix("key ") for each in self.unsteady}
        left_out |= {path[0] for path in self._ignored if len(path) == 1}
        traced = compares or (run.faults and run.comparable)
        start = first_divergence(run, plain, self._shifted(baseline), left_out) if traced else None
        if engines := engine_problem(problem, run, plain, start):
            return engines
        if not compares:
            return problem
        if run.faults and self._counts_steps(baseline):
            run.not_covered = "the result depends on the steps that are left, and a resume is given more"
            return None
        advice = " ".join(dict.fromkeys(f"A likely cause: {each.message}" for each in self._changes(run)))
        if start is None or start.difference is None:
            return evolve(problem, advice=advice)
        task, where = start.attempt.path, path_text(start.difference.path)
        if (
            start.how == "read"
            and run.faults
            and where in plain.untracked
            and start.difference.other is ABSENT
        ):
            run.not_covered = f"{task} reads the untracked key {where}, which no resume restores"
            return None
        if start.how == "rewrote" and run.error is None:
            message = f"{task} ran again on the same input, and returned something new. {problem.message}"
            advice = f"That is legal. But if {task} has a side effect, it has now happened twice."
            return evolve(problem, clause="graph-rerun", message=message, advice=advice)
        began = _first_sign(task, start.how, start.difference)
        return evolve(problem, evidence=(*problem.evidence, ("first sign", began)), advice=advice)

    def _changes(self, run: Run) -> list[Problem]:
        return [problem for each in run.changes if (problem := changed_value(each, self._is_ignored))]


def _first_sign(task: str, how: str, difference: Difference) -> str:
    where = path_text(difference.path)
    if where.startswith(_ROUTE):
        verb = "does not go" if difference.other is ABSENT else "goes"
        return f"{task} {verb} on to {where.removeprefix(_ROUTE)}"
    verb = "is given" if how == "read" else "returns"
    value = f"{where + ' = ' if where else ''}{shown(difference.other, 100)}"
    return f"{task} {verb} {value}, not {shown(difference.plain, 100)}"


def _unsteadiness(problem: Problem, advice: str) -> Problem:
    keys = sorted(each.removeprefix("key ") for each in problem.subjects if each.startswith("key "))
    if keys:
        advice += f" If it is meant, give {' '.join(f'--ignore {key}' for key in keys)}, or ignore={keys}."
    what = f"in {', '.join(keys)}" if keys else f"({problem.message.rstrip('.')})"
    evidence = tuple(zip(("one run", "another"), (text for _, text in problem.evidence), strict=False))
    message = f"The graph differs from itself under one schedule, {what}."
    return Problem("graph-repeatable", problem.subjects, message, evidence, problem.traceback, advice)


def _subject(key: str) -> str:
    return key if key in (_RESULT, _QUESTIONS) else f"key {key}"
