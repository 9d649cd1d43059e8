"""Puts a script together: the graph, the calls, what is compared, and the scaffolding that they need."""

import textwrap
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from ...conformance import Replay
from ...conformance.variations import WRAPPER
from ...conformance.violation import Violation
from ...spec.clauses import CLAUSES
from ...spec.errors import printable
from ...spec.features import features_of
from ...spec.paths import task_path
from ...spec.program import Program, subgraph_of
from ...spec.trace import Called, Ended, Faulted, HistoryRead, Request, Started, StateRead, Trace
from .bodies import Rigging
from .calls import CallPrinter
from .decisions import attempts_by_point
from .episodes import Episode, episodes_of, error_class
from .graphs import GraphPrinter
from .naming import Naming
from .observations import Observation, Observer
from .order import Order, plan_order
from .refusal import CannotExport, TooPlain
from .scaffolding import helpers_for, imports_for, render
from .source import ASYNC, BLOCKING, Code, Identifiers, block, call, literal, prose, without_unused

# Whether each engine runs on threads.
_ENGINES = {"langgraph": False, "langgraph-sync": True}
_TWINS = {
    "recovery": "The same calls without the faults.",
    "retry-like-resume": "The same calls without the failure.",
    "order-independence": "The same calls with the oldest waiting task or save always first.",
    "same-on-threads": "The same calls through the other of the sync and async APIs.",
    "same-any-durability": "The same calls with another durability.",
    "same-nested": "The same graph as a subgraph.",
    "same-with-idle-sibling": "The same graph with a node that does nothing.",
    "same-with-delta": "The same graph with DeltaChannel and plain reducers swapped.",
    "same-streamed": "The same calls with other stream modes.",
}
# What a fault may make a call raise, even if it did not in this run.
_FAULT_ERRORS = {
    "reject": ["SaverDown"],
    "lose_ack": ["SaverDown"],
    "cancel": ["CancelledError"],
    "drain": ["GraphDrained"],
    "stall": ["TimeoutError", "NodeTimeoutError"],
}
# Real seconds. Several moves fit in a sleep, and many in a timeout.
_FORCED_SECOND, _TIMEOUT, _LIMIT = 0.4, 1.5, 90
_TRIES = 16
_DIVIDER = "# " + " The graph and the calls ".center(76, "-")


def assemble(replay: Replay) -> str:
    if replay.engine not in _ENGINES:
        raise CannotExport(f"a script runs on LangGraph for Python, and this run was on {replay.engine}")
    if replay.verdict is None:
        raise CannotExport(f"this LangGraph lacks {', '.join(sorted(replay.unsupported))}")
    if (violation := replay.main_violation()) is None:
        raise CannotExport("the run breaks no clause, so there is nothing to show")
    if violation.clause == "deterministic-replay":
        raise CannotExport("two runs differed under one schedule, which only the simulator can hold fixed")
    script = _Script(replay, replay.verdict.trace, violation)
    try:
        # Values that came out alike would hit the cache where the run missed it.
        return script.print(numbered="cache" in script.features)
    except TooPlain:
        return script.print(numbered=True)


class _Script:
    def __init__(self, replay: Replay, trace: Trace, violation: Violation) -> None:
        self.replay = replay
        self.trace = trace
        self.violation = violation
        self.scenario = trace.scenario
        self.features = features_of(trace.scenario)
        self.threads = _ENGINES[replay.engine]
        self.good_trace = replay.good_run()
        self.bad = [episode for episode in episodes_of(trace) if episode.at <= violation.at]
        self.has_twin = violation.clause in _TWINS
        good = episodes_of(self.good_trace)
        last_op = self.bad[-1].called.op
        self.good = (
            [each for each in good if each.called.op <= last_op] if self.has_twin else good[: len(self.bad)]
        )
        self.order = plan_order(replay.target, trace, self.bad[-1].number, threads=self.threads)
        self.twin_order = Order()
        # A script has gates of one kind only, for coroutines or for threads.
        if self.has_twin and self._twin_threads() == self.threads:
            self.twin_order = plan_order(
                replay.target, self.good_trace, self.good[-1].number, threads=self.threads
            )
        self.faults = {turn.move.action for turn in self.order.turns()}
        self.chance = _left_to_chance(self.features, self.bad)

    def print(self, *, numbered: bool) -> str:
        naming = Naming([*_written(self.trace), *_written(self.good_trace)], numbered=numbered)
        observer = Observer(self.scenario, self.violation, self.bad[-1], naming)
        if self.has_twin:
            observation = observer.compare_with_twin()
        else:
            observation = observer.observe(self.good[-1] if len(self.good) == len(self.bad) else None)
        code = self._code(naming, observation)
        definitions = [*helpers_for("\n".join(code), **self._settings()), _DIVIDER, *code]
        page: dict[str, Any] = {
            "message": "\n".join(map(prose, textwrap.wrap(self.violation.message, 96))),
            "account": self._account(),
            "limit": _LIMIT,
            "definitions": definitions,
        }
        standard, langgraph = imports_for(render("script", standard=[], langgraph=[], **page))
        return render("script", standard=standard, langgraph=langgraph, **page)

    def _account(self) -> list[str]:
        clause = CLAUSES[self.violation.clause]
        versions = ", ".join(f"{name} {version}" for name, version in self.replay.versions.items())
        paragraphs = [f"The rule ({clause.id}, {clause.level}): {clause.rule}", f"Seen with {versions}."]
        return [prose(line) for paragraph in paragraphs for line in textwrap.wrap(paragraph, 96)]

    def _rigging(self, observation: Observation) -> Rigging:
        failing = frozenset(turn.name for turns in self.order.failures.values() for turn in turns)
        gated = bool(self.order.forced or self.twin_order.forced)
        rigging = Rigging(observation.probe, gated, failing, cached="cache" in self.features)
        rigging.crashes = "crash" in self.faults
        rigging.spellings = self.scenario.spellings
        if gated:
            rigging.second = _FORCED_SECOND
        if "stall" in self.faults:
            timed = any(_timed_nodes(self.scenario.program))
            rigging.node_timeout = _TIMEOUT if timed else rigging.node_timeout
            rigging.step_timeout = 2 * _TIMEOUT if timed else _TIMEOUT
        return rigging

    def _code(self, naming: Naming, observation: Observation) -> list[str]:
        scenario, rigging = self.scenario, self._rigging(observation)
        same_program = self.good_trace.scenario.program == scenario.program
        attempts = attempts_by_point([self.trace, self.good_trace] if same_program else [self.trace])
        graphs = GraphPrinter(attempts, naming, rigging, Identifiers(), self.threads)
        build = graphs.print_builder(scenario.program, self._graph_options())
        dialect = BLOCKING if self.threads else ASYNC
        raising = _raising(self.bad) | (_raising_again(self.bad) if self.has_twin else _raising(self.good))
        if "preemption" in self.features:
            # With real threads, the race may strike in an earlier call.
            raising.update(each.number for each in self.bad)
        timed = list(_timed_nodes(scenario.program))
        if self.has_twin and self.violation.symptom == "outcome":
            raising.add(self.bad[-1].number)
        calls = CallPrinter(
            scenario, self.bad + self._spare_recovery(), self.order, dialect, rigging, raising, timed
        )
        lines = calls.print_calls(build, observation)
        label = printable(
            f"After call {len(self.bad)}, {observation.label}{', against twin()' * self.has_twin}:"
        )
        twin: list[str] = []
        expected = observation.expected
        if self.has_twin:
            twin, expected = [self._twin(graphs, calls, build, observation)], Code("expected")
        lines += [
            "",
            f"observed = {observation.expression}",
            call("report", label, expected, Code("observed")),
        ]
        main = block(f"{dialect.define} main({'expected' * self.has_twin})", without_unused(lines))
        first = ("twin()" if self._twin_threads() else "asyncio.run(twin())") if self.has_twin else ""
        start = f"main({first})" if self.threads else f"asyncio.run(main({first}))"
        if self.chance:
            start = f"# {self.chance}\n" + block(f"for tries_left in reversed(range({_TRIES}))", [start])
        if "preemption" in self.features:
            start = f"threading.settrace(preempt)\nsys.settrace(preempt)\n{start}"
        return [*graphs.definitions, *twin, main, start]

    def _spare_recovery(self) -> list[Episode]:
        """For a fixed engine that raises the fault which this one swallowed."""
        last = self.bad[-1]
        if not (self.has_twin and last.all(Faulted) and last.returned.outcome == "returned"):
            return []
        return [evolve(last, number=last.number + 1, called=Called(last.called.op, Request("resume"), True))]

    def _twin_threads(self) -> bool:
        return self.threads != (self.violation.clause == "same-on-threads")

    def _twin(self, graphs: GraphPrinter, calls: CallPrinter, build: str, observation: Observation) -> str:
        scenario, threads = self.good_trace.scenario, self._twin_threads()
        unspoken = f"{WRAPPER}|" if self.violation.clause == "same-nested" else ""
        if scenario.program != self.scenario.program or threads != self.threads:
            attempts = attempts_by_point([self.good_trace])
            # It adds to the same list of definitions.
            other = evolve(graphs, attempts=attempts, threads=threads, unspoken=unspoken)
            build = other.print_builder(scenario.program, self._graph_options())
        dialect = BLOCKING if threads else ASYNC
        raising = _raising(self.good) | _raising_again(self.good)
        if self.violation.symptom == "outcome":
            raising.add(self.good[-1].number)
        printer = CallPrinter(
            scenario, self.good, self.twin_order, dialect, calls.rigging, raising, [], unspoken
        )
        lines = [f'"""{_TWINS[self.violation.clause]}"""', *printer.print_calls(build, observation)]
        return block(f"{dialect.define} twin()", without_unused([*lines, f"return {observation.expression}"]))

    def _graph_options(self) -> dict[str, Code]:
        options: dict[str, Code] = {}
        if self.scenario.saver != "none":
            options["checkpointer"] = call(self._saver())
        if "cache" in self.features:
            options["cache"] = Code("InMemoryCache()")
        return options

    def _saver(self) -> str:
        if self.scenario.saver == "slow":
            return "Saver"
        # A simulated save never starts before LangGraph next waits, and a real one may. That shows
        # only in the channels that change in place.
        return "LateSaver" if self.features & {"accumulate", "join", "barrier"} else "InMemorySaver"

    def _settings(self) -> dict[str, Any]:
        """What the helpers' template asks about."""
        # This module is loaded by every replay, and that one loads LangGraph.
        from ...simulator.targets.langgraph.target import PREEMPTED_IN

        episodes = [*self.bad, *self.good]
        errors = {each.raised for each in episodes if each.raised}
        errors |= {error_class(each.state.error) for each in episodes if each.state and each.state.error}
        errors |= {error_class(end.error) for each in episodes for end in each.all(Ended) if end.error}
        listed = [shown for each in episodes for read in each.all(HistoryRead) for shown in read.snapshots]
        errors |= {error_class(shown.error) for shown in listed if shown.error}
        errors |= {error for fault in self.faults for error in _FAULT_ERRORS.get(fault, ())}
        blocking = [("def", "", "hold")] * (self.threads or "sync-node" in self.features)
        return {
            "threads": self.threads,
            "errors": literal(sorted(errors)),
            "slow": self.scenario.saver == "slow",
            "saver_dialects": [("async def", "a", "await gate")] * (not self.threads) + blocking,
            "loses_acks": "lose_ack" in self.faults,
            "crashes": "crash" in self.faults,
            "hangs": any(each.returned.outcome == "hung" for each in episodes),
            "moves": any(self.order.forced.values()),
            "preempted": literal(PREEMPTED_IN),
            "repeats": bool(self.chance),
        }


def _left_to_chance(features: frozenset[str], episodes: list[Episode]) -> str:
    """What the simulator held fixed and no gate can, so that one try of the script may miss the bug."""
    if "preemption" in features:
        return "Real threads do not take their turns in one order."
    if features & {"delta", "migration"}:
        return "Task ids are random, and the order of a DeltaChannel's stored writes may depend on them."
    for episode in episodes:
        failures = sum(end.outcome == "failed" and end.part != "function" for end in episode.all(Ended))
        drains = any(each.move.action == "drain" for each in episode.all(Faulted))
        to_parent = sum(bool(end.result and end.result.to_parent) for end in episode.all(Ended))
        if (drains or to_parent) and failures + drains + to_parent > 1:
            return "Of two exceptions in one step, LangGraph may pick by their addresses in memory."
    return ""


def _raising(episodes: list[Episode]) -> set[int]:
    """An error that is lost in one run may be raised in another, so any failure counts."""
    return {each.number for each in episodes if each.raised or any(end.error for end in each.all(Ended))}


def _raising_again(episodes: list[Episode]) -> set[int]:
    """A fixed engine may meet an error again in the call that follows it."""
    return {each.number + 1 for each in episodes if each.raised}


def _timed_nodes(program: Program, scope: str = "") -> Iterator[str]:
    for node in program.nodes:
        if node.timeout:
            yield task_path(scope, node.name)
        if child := subgraph_of(node):
            yield from _timed_nodes(child.program, task_path(scope, node.name))


def _written(trace: Trace) -> Iterator[Any]:
    for event in trace.events:
        match event:
            case Called():
                yield event.request.values
            case Started():
                yield event.read
            case Ended(result=result) if result:
                yield result.writes
            case StateRead():
                yield event.snapshot.values
            case _:
                pass
