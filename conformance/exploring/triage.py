"""From runs to findings: confirmed, shrunk and grouped by cause."""

from ...simulator.application.run import Run
from ...simulator.application.schedule import Case
from .account import tell
from .judge import Baseline, Judge
from .problems import Problem
from .report import GraphFinding
from .shrinking import shrink_case


class Triage:
    def __init__(self, judge: Judge, seed: int) -> None:
        self.findings: list[GraphFinding] = []
        self._judge = judge
        self._seed = seed
        self._audited: set[str] = set()

    def take(self, run: Run, baseline: Baseline, case: Case | None = None, *, shrinks: bool = True) -> None:
        """`case` is what was asked for, if that is shorter than the record of the run."""
        judge = self._judge
        suspicions = [each for each in judge.problems(run, baseline) if not self._count(each, run)]
        nodes = {attempt.node for attempt in run.attempts}
        if not suspicions and nodes <= self._audited:
            return
        self._audited |= nodes
        case = case or Case(run.case.moves, baseline.choices)
        if run.watched:
            watched, problems = run, suspicions
        else:
            watched = judge.run(case, watched=True)
            problems = judge.problems(watched, baseline)
            run.not_covered = watched.not_covered
            lost = [
                each for each in suspicions if not any(each.subjects & seen.subjects for seen in problems)
            ]
            # A node that reads its own checkpoints can tell a run that saves less, so that is given up first.
            if lost and not watched.not_covered and not judge.save_only_at_exit(False):
                for each in lost:
                    self.note(judge.give_up_on(each), Case((), baseline.choices), baseline.plain)
        if case.moves and any(not self._known(each, watched) for each in problems):
            self.check_steadiness(baseline, judge.run(Case((), baseline.choices)))
        for problem in problems:
            if not problem.subjects <= judge.unsteady and not self._count(problem, watched):
                (self._investigate if shrinks else self.note)(problem, case, watched)

    def check_steadiness(self, baseline: Baseline, again: Run) -> None:
        self.note(self._judge.unrepeatable(again, baseline), Case((), baseline.choices), baseline.plain)

    def note(self, problem: Problem | None, case: Case, run: Run) -> None:
        if problem is None:
            return
        if not case.faults and problem.level == "MUST":
            # A resume also changes the order, so what seemed to need a fault may not have.
            self.findings[:] = [
                each
                for each in self.findings
                if not (each.case.faults and each.problem.subjects <= problem.subjects)
            ]
        nodes = len({attempt.node for attempt in run.attempts})
        self.findings.append(GraphFinding(problem, case, self._seed, nodes, tell(problem, case, run)))

    def _count(self, problem: Problem, run: Run) -> bool:
        """Whether findings so far account for it, in which case it is a hit on them."""
        known = self._known(problem, run)
        for finding in known:
            finding.hits += 1
        return bool(known)

    def _known(self, problem: Problem, run: Run) -> list[GraphFinding]:
        related = [
            each
            for each in self.findings
            if each.problem.subjects & problem.subjects and _accounts_for(each, problem, run)
        ]
        explained = frozenset[str]().union(self._judge.unsteady, *(each.problem.subjects for each in related))
        return related if problem.subjects <= explained else []

    def _investigate(self, problem: Problem, case: Case, run: Run) -> None:
        judge, confirmed = self._judge, {case: (problem, run)}

        def recurrence(variant: Case, *, watched: bool) -> tuple[Problem, Run] | None:
            if variant in confirmed:
                return confirmed[variant]
            again = (
                judge.run(variant, watched=watched)
                if variant.moves
                else judge.baseline(variant.choices).plain
            )
            for each in judge.problems(again, judge.baseline(variant.choices)):
                same_kind = (each.clause, each.blame) == (problem.clause, problem.blame)
                needs_less = each.level == "MUST" and each.blame == "graph" and not again.faults
                if each.subjects & fresh and (same_kind or needs_less):
                    if again.watched:
                        confirmed[variant] = each, again
                    return each, again
            return None

        fresh = (
            problem.subjects.difference(*(each.problem.subjects for each in self.findings))
            or problem.subjects
        )
        needs_watch = problem.blame == "engine" or problem.clause in ("graph-mutation", "graph-checkpoint")

        def is_worth_watching(variant: Case) -> bool:
            # One move is as far as shrinking goes, so that run will be told.
            return needs_watch or bool(variant.faults) or len(variant.moves) <= 1

        if case.moves or case.choices:
            plain = judge.baseline(case.choices).plain
            small = shrink_case(
                case, run, plain, lambda each: bool(recurrence(each, watched=is_worth_watching(each)))
            )
            if found := recurrence(small, watched=True):
                (problem, run), case = found, small
        if not self._count(problem, run):
            self.note(problem, case, run)


def _accounts_for(finding: GraphFinding, problem: Problem, run: Run) -> bool:
    if finding.level == "MUST" and finding.blame == "graph":
        return bool(run.faults) or not finding.case.faults
    return (finding.clause, finding.blame) == (problem.clause, problem.blame)
