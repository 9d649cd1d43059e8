"""Judges a checkpointer by the memory saver: it is blamed only for what that gets right.

Each run is made over the memory saver first, and then under the same schedule over the user's. Two
traces that are equal have the same verdict, so only a run that differs is judged a second time.
"""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from ...simulator.caller import simulate
from ...simulator.schedulers import Scheduler
from ...simulator.schedulers.replay import ReplayScheduler
from ...simulator.target import Target
from ...spec.errors import BadInput
from ...spec.scenario import Scenario
from ...spec.schedule import Case
from ...spec.trace import HistoryRead, StateRead
from ..agreement import compare_with_reference
from ..engines import find_engine
from ..files import read_reproduction
from ..fuzzing import StrPath
from ..judge import Verdict, check_invariants, first_difference, judge
from ..loading import load_object
from ..recorder import read_trace
from ..replaying import Replay, replay
from ..seeds import plan_seed
from ..violation import Violation
from .exercise import judged_until
from .subjects import Ruling, Subject

if TYPE_CHECKING:
    from ...simulator.targets.langgraph.stores import MemoryStore

# A file names the engine and the saver together, as they would be typed after `--engine`.
SAVER_OPTION = " --saver "
# Whether each engine stands for the sync interface, the async one, or both.
_ON_THREADS = {"langgraph": (False, True), "langgraph-sync": (True,)}


@frozen
class _Saver:
    engine: str
    target: Target
    over_memory: Target
    memory: "MemoryStore"
    # What the saver has raised, which a trace shows only by its type.
    errors: list[BaseException]

    def rule(self, scenario: Scenario, scheduler: Scheduler, compare: bool = True) -> Ruling:
        if scenario.saver == "none":
            scenario = evolve(scenario, saver="instant")
        self.memory.was_misled = False
        good = judge(self.over_memory, scenario, scheduler)
        until = judged_until(good)
        excused = frozenset(violation.clause for violation in good.violations)
        self.errors.clear()
        trace = simulate(self.target, scenario, ReplayScheduler(good.trace.moves))
        tasks = good.tasks + trace.count_tasks()
        if self.memory.was_misled and trace.events != good.trace.events:
            until = min(until, first_difference(trace, good.trace))
        if trace.events[:until] == good.trace.events[:until]:
            return Ruling(evolve(good, violations=[], twin=None, tasks=tasks), until, excused)
        record = read_trace(trace, self.target.profile)
        verdict = Verdict(trace, [], None, tasks, record)
        if violation := self._blame(verdict, good, until):
            raised = "".join(f" The saver raised {error!r:.300}." for error in self.errors[:1])
            verdict.violations = [evolve(violation, message=violation.message + raised)]
        return Ruling(verdict, min(until, judged_until(verdict)), excused)

    def rule_seed(self, seed: int) -> Ruling:
        return self.rule(*plan_seed(self.over_memory, seed))

    def _blame(self, verdict: Verdict, good: Verdict, until: int) -> Violation | None:
        """The runs part before `until`. What the memory saver's run broke by then is the engine's fault."""
        assert verdict.record is not None and good.record is not None
        parting = first_difference(verdict.trace, good.trace)
        excused = {(each.clause, each.symptom) for each in good.violations}
        # Past a violation of its own, the memory saver's run is no longer known to be right.
        sound = [call for call in good.record.calls if call.until < until]
        calls = verdict.record.calls
        limit = len(verdict.trace.events) if len(sound) == len(good.record.calls) else parting + 1
        limit = max([limit, *(call.until + 1 for call in calls[: len(sound)])])
        for violation in check_invariants(verdict.record):
            if parting <= violation.at < limit and (violation.clause, violation.symptom) not in excused:
                return violation
        event, expected = verdict.trace.events[parting], good.trace.events[parting]
        if any(violation.at == parting for violation in good.violations):
            return None
        if isinstance(event, StateRead | HistoryRead):
            what = "state" if isinstance(event, StateRead) else "history"
            message = f"After the same saves, the {what} that was read back is not the memory saver's."
            return Violation(
                "stored-matches-live", f"other {what}", parting, message, repr(expected), repr(event)
            )
        differs = compare_with_reference(verdict.record, good.record, limit)
        return differs and evolve(
            differs, message=f"The run differs in the {differs.symptom} from the one over the memory saver."
        )


@contextmanager
def open_saver_subjects(engine: str, saver: str) -> Generator[list[Subject]]:
    """One for each interface that the engine stands for and the saver has."""
    if engine not in _ON_THREADS:
        raise BadInput(f"a saver can be certified under langgraph or langgraph-sync, not under {engine!r}")
    find_engine(engine)
    from ...simulator.targets.langgraph.bridge import SaverTarget
    from ...simulator.targets.langgraph.stores import MemoryStore, open_store

    with open_store(saver, load_object(saver)) as store:
        subjects: list[Subject] = []
        for threads in filter(store.has_interface, _ON_THREADS[engine]):
            target = SaverTarget(store, threads=threads)
            memory = MemoryStore()
            over_memory = SaverTarget(memory, threads=threads)
            name = target.name + SAVER_OPTION + saver
            subjects.append(_Saver(name, target, over_memory, memory, store.errors))
        if not subjects:
            wanted = "get_tuple" if engine == "langgraph-sync" else "get_tuple or aget_tuple"
            raise BadInput(f"{saver} does not implement {wanted}")
        yield subjects


def replay_over_saver(source: int | StrPath, *, saver: str, engine: str | None = None) -> Replay:
    """As `replay`, over a checkpointer. It shows only what the saver is to blame for."""
    if engine is None and not isinstance(source, int):
        engine = read_reproduction(Path(source)).engine.partition(SAVER_OPTION)[0]
    with open_saver_subjects(engine or "langgraph", saver) as (subject, *_):
        plain = replay(source, engine=subject.target.name)
        if plain.verdict is None:
            return plain
        scheduler = ReplayScheduler(plain.case.schedule)
        if isinstance(source, int):
            verdict = subject.rule_seed(source).verdict
            case, unmatched = Case(verdict.trace.scenario, tuple(verdict.trace.moves)), 0
        else:
            verdict = subject.rule(plain.case.scenario, scheduler).verdict
            case, unmatched = plain.case, scheduler.count_unmatched()
    return evolve(
        plain, engine=subject.engine, target=subject.target, case=case, verdict=verdict, unmatched=unmatched
    )
