"""One exploration, from the plain run to the last of the budget."""

from collections import Counter, deque
from collections.abc import Callable

from attrs import evolve
from xxhash import xxh3_64

from ...simulator.application import frames
from ...simulator.application.calls_out import FAKE_REPLIES
from ...simulator.application.run import Run
from ...simulator.application.scene import Scheduler
from ...simulator.application.schedule import Case
from ...simulator.application.schedulers import Replaying, Seeded
from ...simulator.choices import Choices
from ...spec.errors import BadInput
from .differences import shown
from .judge import Baseline, Judge
from .judge import Choices as Answers
from .report import Exploration
from .search import Campaign, deal
from .triage import Triage

DEFAULT_RUNS = 600
_RUNS_PER_SET_OF_ANSWERS = 10
_NOT_REWOUND = (
    "Module-level variables kept their values from run to run, since the graph fails if they do not."
)


class Explorer:
    def __init__(
        self,
        judge: Judge,
        report: Exploration,
        faults: frozenset[str],
        on_progress: Callable[[Exploration], None],
    ) -> None:
        self._judge = judge
        self._report = report
        self._faults = faults
        self._on_progress = on_progress
        self._triage = Triage(judge, report.seed)
        report.findings = self._triage.findings
        self._digest = xxh3_64()
        self._campaigns: dict[Campaign, Baseline] = {}
        self._untried: deque[Answers] = deque()
        self._sets_of_answers = 0
        self._reasons = Counter[str]()
        self._waiting: dict[str, str] = {}
        self._absorbed = 0

    def begin(self) -> None:
        """Make the plain run, twice."""
        judge = self._judge
        if not self.run_plainly().stuck:
            has_leftovers = judge.harness.rewinder.has_changed()
            again = self._run_with_and_without_leftovers() if has_leftovers else judge.run(Case())
            self._triage.check_steadiness(judge.baseline(()), again)

    def _run_with_and_without_leftovers(self) -> Run:
        """Make the plain run with the module-level variables that the last one left, and then without."""
        judge, rewinder, baseline = self._judge, self._judge.harness.rewinder, self._judge.baseline(())
        rewinder.is_on = False
        second, carry_on = judge.run(Case()), rewinder.mark()
        rewinder.is_on = True
        fresh = judge.run(Case())
        if fresh.error is None and not fresh.stuck:
            self._triage.note(judge.carried_over(second, baseline), Case(), baseline.plain)
            return fresh
        # What the variables say has been set up, such as a table, may not bear being set up twice.
        carry_on()
        rewinder.is_on = False
        self._report.notes.append(_NOT_REWOUND)
        return second

    def run_plainly(self) -> Run:
        judge = self._judge
        plain = judge.baseline(()).plain
        if isinstance(plain.error, NotImplementedError) and not judge.script.sync:
            # Middleware and tools may exist in their sync form alone.
            judge.change_script(evolve(judge.script, sync=True))
            if judge.baseline(()).plain.error is not None:
                raise BadInput(_explain_failure(plain))
            plain = judge.baseline(()).plain
        if plain.error is not None or plain.not_covered:
            raise BadInput(_explain_failure(plain))
        return plain

    def replay(self, case: Case) -> None:
        baseline = self._judge.baseline(case.choices)
        run = self._judge.run(case, watched=True) if case.moves else baseline.plain
        if run.unrecorded:
            raise BadInput(f"the run is not covered, so it neither passes nor fails: {run.stuck}")
        self._report.unmatched = sum(move.gate not in run.gates for move in case.moves)
        self._tally(run)
        self._triage.take(run, baseline, case, shrinks=False)

    def sample(self, choices: Choices) -> None:
        """One run, with answers, order and faults all drawn from `choices`."""
        answers: dict[str, int] = {}
        baseline = self._judge.baseline(())
        while fresh := [key for key in baseline.plain.choices if key not in answers]:
            answers[fresh[0]] = choices.below(baseline.plain.choices[fresh[0]].among)
            baseline = self._judge.baseline(tuple(sorted(item for item in answers.items() if item[1])))
        self._take_plain(baseline)
        if _can_be_varied(baseline.plain):
            self._try(Seeded(choices, len(baseline.plain.gates), self._faults), baseline)

    def search(self, runs: int | None, *, first: bool) -> None:
        budget, report = runs or DEFAULT_RUNS, self._report
        campaigns: list[Campaign] = []
        self._untried.append(())
        self._judge.save_only_at_exit(not self._judge.baseline(()).plain.resumed)
        while self._untried and self._sets_of_answers <= budget // _RUNS_PER_SET_OF_ANSWERS:
            baseline = self._judge.baseline(self._untried.popleft())
            self._sets_of_answers += 1
            self._take_plain(baseline)
            self._untried += _one_answer_changed(baseline)
            if _can_be_varied(baseline.plain):
                choices = Choices.from_seed(report.seed * 1_000 + len(campaigns))
                campaigns.append(Campaign(baseline.plain, choices, self._faults, endless=runs is not None))
                self._campaigns[campaigns[-1]] = baseline
        dealt = deal(campaigns)
        while report.runs < budget and not (first and report.failed) and (turn := next(dealt, None)):
            campaign, scheduler = turn
            self._try(scheduler, self._campaigns[campaign])
            campaign.end_run()

    def _take_plain(self, baseline: Baseline) -> None:
        self._tally(baseline.plain)
        self._triage.take(baseline.plain, baseline, Case((), baseline.choices))

    def _try(self, scheduler: Scheduler, baseline: Baseline) -> None:
        run = self._judge.try_out(scheduler, baseline)
        asked = Case(scheduler.moves, baseline.choices) if isinstance(scheduler, Replaying) else None
        self._triage.take(run, baseline, asked)
        self._tally(run)

    def _tally(self, run: Run) -> None:
        report = self._report
        report.runs += 1
        report.tasks += len(run.attempts)
        self._digest.update(run.digest().encode())
        if run.not_covered:
            self._reasons[run.not_covered] += 1
            report.runs_not_covered += 1
        self._absorbed += not run.comparable
        for task, question in run.waiting:
            self._waiting.setdefault(task, shown(question, 80))
        self._on_progress(report)

    def conclude(self) -> None:
        report = self._report
        report.digest = self._digest.hexdigest()
        report.findings.sort(key=lambda each: (each.blame != "graph", each.level != "MUST"))
        accounts = [campaign.coverage() for campaign in self._campaigns]
        if accounts:
            report.covered, report.not_covered = accounts[0]
        elif self._sets_of_answers:
            report.not_covered.append("any other order, and any fault, since the plain run never ends")
        if self._sets_of_answers > 1:
            whole = not self._untried
            faked = " and fake replies" * (FAKE_REPLIES in self._judge.baseline(()).plain.choices)
            report.covered.append(
                f"{'all ' * whole}{self._sets_of_answers} sets of answers{faked}; the above is for the first"
            )
            if lacking := sum(len(missed) > bool(self._faults) for _, missed in accounts[1:]):
                report.not_covered.append(
                    f"some orders or faults under {lacking} of the other sets of answers"
                )
        if self._untried:
            report.not_covered.append("further sets of answers")
        for task, question in self._waiting.items():
            report.not_covered.append(
                f"what follows the question of {task}, {question}: no answer was given for it"
            )
        if self._absorbed:
            report.not_covered.append(
                f"the results where the graph absorbed a fault, or gave up a turn ({self._absorbed:,} runs)"
            )
        report.not_covered += [
            f"{count:,} of the runs, where {reason}" for reason, count in self._reasons.items()
        ]


def _can_be_varied(plain: Run) -> bool:
    return plain.error is None and not plain.stuck and not plain.not_covered


def _one_answer_changed(baseline: Baseline) -> list[Answers]:
    """Only choices after the last that departs, so that each set is reached in one way."""
    asked = list(baseline.plain.choices.items())
    start = max((at + 1 for at, (_, choice) in enumerate(asked) if choice.taken), default=0)
    return [
        tuple(sorted((*baseline.choices, (key, other))))
        for key, choice in asked[start:]
        for other in range(1, choice.among)
    ]


def _explain_failure(plain: Run) -> str:
    if plain.unrecorded:
        remedy = "--stub TOOL=JSON if a tool sends it" if FAKE_REPLIES in plain.choices else "--record"
        return f"in the plain run, {plain.stuck}. If the graph or its input has changed, give {remedy}."
    if plain.error is None:
        return f"the plain run did not end: {plain.not_covered}. See --max-steps and --max-interrupts."
    return (
        f"the graph fails on a plain run, before anything is varied:\n{frames.users_traceback(plain.error)}"
    )
