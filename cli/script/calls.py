"""Prints the caller's side of a run: its calls, one after another, with the moves that matter."""

from itertools import pairwise
from typing import Any

from attrs import Factory, define

from ...simulator.virtual.patches.executors import DEFAULT_WORKERS
from ...spec.paths import is_within
from ...spec.scenario import Scenario
from ...spec.trace import Evicted, HistoryRead, Question, Request
from .bodies import REASON, Rigging
from .episodes import Episode
from .naming import point_of, question_of
from .observations import STEP_SOURCES, Observation, reported_interrupts
from .order import Order, Turn
from .refusal import CannotExport
from .source import BLOCKING, Code, Dialect, block, call, free_names, literal, prose

_ERRORS = {
    "fail": "Injected()",
    "abort": "asyncio.CancelledError()",
    "reject": "SaverDown()",
    "lose_ack": "SaverDown(after_saving=True)",
}
# How long past a timeout a stall lasts, in seconds.
_MARGIN = 0.2
_FEWEST_WORKERS = 5


@define
class CallPrinter:
    scenario: Scenario
    episodes: list[Episode]
    order: Order
    dialect: Dialect
    rigging: Rigging
    # The calls that may raise, here or on an engine without the bug.
    raising: set[int]
    # The nodes that have a timeout.
    timed: list[str]
    unspoken: str = ""
    ids: dict[Question, Code] = Factory(dict[Question, Code])

    def print_calls(self, build: str, observation: Observation) -> list[str]:
        # This module is loaded by every replay, and that package loads LangGraph.
        from ...simulator.targets.langgraph.config import split_config

        bound, config = split_config(self.scenario, "1")
        # A real pool is sized by the machine, and a task that it holds back never reaches its gate.
        wide = self.dialect is BLOCKING and self.order.widest >= _FEWEST_WORKERS - 1
        if wide and not self.scenario.max_concurrency:
            config["max_concurrency"] = DEFAULT_WORKERS
        binding = "".join(call(".with_config", each) for each in bound)
        lines = [f"graph = {build}(){binding}", f"config = {literal(config)}"]
        migration = [f"graph = redeployed(graph, {build}(migrated=True){binding})"]
        migration *= "migration" in self.scenario.spellings
        used = free_names(observation.expression)
        for episode, following in pairwise(self.episodes):
            lines += ["", *self._call(episode), *self._note_ids(episode)]
            lines += ["graph.cache.clear()"] * self._evicts(episode)
            lines += migration * (episode.called.op == 0 < following.called.op)
        # With real threads, a race may strike in an earlier call.
        any_call = (
            "preemption" in self.scenario.spellings
            and observation.probe
            and observation.probe.kind == "error"
        )
        lines += ["", *["seen.clear()"] * bool(observation.probe and not any_call)]
        if "shown" in used:
            lines.append(f"shown = {self._shown(self.episodes[-2])}")
        lines += self._call(self.episodes[-1])
        if "state" in used:
            unreadable = (state := self.episodes[-1].state) and state.error
            read = self._method("get_state", Code("config"))
            lines.append(f"state = {self._guarded(read) if unreadable else self.dialect.wait + read}")
        lines += migration * (
            not used.isdisjoint(("history", "listing")) and self.episodes[-1].called.op == 0
        )
        if "listing" in used:
            listing = call(f"{self.dialect.a}run_within", Code("graph"), Code("config"), *observation.within)
            lines.append(f"listing = {self._guarded(listing)}")
        return lines + [f"history = {self._history(observation.within)}"] * ("history" in used)

    def _evicts(self, episode: Episode) -> bool:
        return bool(episode.all(Evicted)) and self.rigging.cached

    def _method(self, name: str, *arguments: Any, **options: Any) -> Code:
        return call(f"graph.{self.dialect.a}{name}", *arguments, **options)

    def _state(self) -> str:
        state = self._method("get_state", Code("config"))
        return state if self.dialect is BLOCKING else f"(await {state})"

    def _loop(self) -> str:
        return "for" if self.dialect is BLOCKING else "async for"

    def _history(self, within: tuple[str, ...], condition: str = "") -> str:
        if within:
            return f"[s for s in ({self._run_within(within)})[1]{condition}]"
        return f"[s {self._loop()} s in {self._method('get_state_history', Code('config'))}{condition}]"

    def _run_within(self, nodes: tuple[str, ...]) -> str:
        return call(f"{self.dialect.wait}{self.dialect.a}run_within", Code("graph"), Code("config"), *nodes)

    def _deferred(self, expression: str) -> str:
        return f"lambda: {expression}" if self.dialect is BLOCKING else expression

    def _guarded(self, expression: str) -> str:
        return f"{'attempt' if self.dialect is BLOCKING else 'await outcome'}({self._deferred(expression)})"

    def _call(self, episode: Episode) -> list[str]:
        """Recovery looks before it acts, as simulator/caller.py does: a fixed engine may need less of it."""
        first, *recoveries = [each for each in self.episodes if each.called.op == episode.called.op]
        request = first.called.request
        input_at_risk = (
            request.kind == "invoke"
            and bool(recoveries)
            and any(map(self._may_lose_saves, [first, *recoveries]))
        )
        if episode is first:
            began = [f"began = {self._state()}.created_at"] * input_at_risk
            return began + self._perform(episode, self._input(request))
        previous = self.episodes[episode.number - 1]
        needs = [] if previous.returned.outcome == "crashed" else ["isinstance(result, BaseException)"]
        lines: list[str] = []
        again = None
        if request.bare and len(self.episodes[first.number - 1].returned.questions or ()) > 1:
            # It was refused as ambiguous, or will be.
            again = self._input(request)
        elif input_at_risk:
            lines = [f"state = {self._state()}"]
            stored = 'state.created_at != began and (state.metadata or {}).get("source")'
            again = Code(f"None if {stored} else {literal(request.values)}")
        elif request.replies:
            lines = [
                f"answers = {literal(self._answers(request))}",
                f"unheard = {{i.id: answers[i.id] for i in {self._shown(previous)} if i.id in answers}}",
            ]
            again, needs = Code("Command(resume=unheard) if unheard else None"), needs and [*needs, "unheard"]
        recover = self._perform(episode, again)
        return lines + ([block(f"if {' or '.join(needs)}", recover)] if needs else recover)

    def _shown(self, episode: Episode) -> str:
        """The interrupts that the caller knows of after this call."""
        reported = episode.returned.questions
        return reported_interrupts(self.scenario) if reported else f"{self._state()}.interrupts"

    def _may_lose_saves(self, episode: Episode) -> bool:
        turns = self.order.forced.get(episode.number, [])
        return any(turn.move.action in ("reject", "lose_ack", "crash", "cancel") for turn in turns)

    def _perform(self, episode: Episode, given: Any) -> list[str]:
        number, wait = episode.number, self.dialect.wait
        lines, config = self._config(episode)
        expression = self._expression(episode, given, config)
        if (turns := self.order.forced.get(number)) is None:
            for turn in self.order.failures.get(number, []):
                lines.append(f"failures.append(({literal(turn.name)}, {_ERRORS[turn.move.action]}))")
            return [
                *lines,
                f"result = {self._guarded(expression) if number in self.raising else wait + expression}",
            ]
        if self._drains(number):
            lines.append("control = RunControl()")
        lines.append(f"run = Run({self._deferred(expression)})")
        for turn in turns:
            lines += self._turn(turn)
        crashed = any(turn.move.action == "crash" for turn in turns)
        return [*lines, f"result = {'run.crash()' if crashed else f'{wait}run.finish()'}"]

    def _drains(self, number: int) -> bool:
        return any(turn.move.action == "drain" for turn in self.order.forced.get(number, []))

    def _expression(self, episode: Episode, given: Any, config: Code) -> str:
        request, scenario = episode.called.request, self.scenario
        if request.beside:
            updates = [call("StateUpdate", request.values or None, node) for node in request.as_nodes]
            return self._method("bulk_update_state", config, [updates])
        if request.kind == "update":
            return self._method("update_state", config, request.values or None, as_node=request.as_node)
        options: dict[str, Any] = {
            "durability": None if scenario.durability == "async" else scenario.durability,
            "control": Code("control") if self._drains(episode.number) else None,
        }
        if not scenario.streams:
            return self._method("invoke", given, config, **options)
        modes = scenario.stream_mode
        subgraphs = "subgraphs" in scenario.streams or None
        options = {
            "stream_mode": Code(repr(modes)) if isinstance(modes, tuple) else modes,
            "subgraphs": subgraphs,
            **options,
        }
        stream = self._method("stream", given, config, **options)
        if "events" in scenario.spellings:
            stream = call("own_chunks", self._method("stream_events", given, config, version="v2", **options))
        if not isinstance(modes, list):
            mode = modes if isinstance(modes, str) else modes[0]
            stream = Code(f"{call('with_mode', Code('chunk'), mode)} {self._loop()} chunk in {stream}")
        return call(f"{self.dialect.a}collect", stream)

    def _input(self, request: Request) -> Any:
        if request.kind == "invoke":
            return request.values
        if not (request.values or request.goto or request.replies):
            return None
        resume = request.replies[0].value if request.bare else self._answers(request) or None
        return call("Command", resume=resume, update=request.values or None, goto=list(request.goto) or None)

    def _answers(self, request: Request) -> dict[Code, Any]:
        if any(reply.question not in self.ids for reply in request.replies):
            raise CannotExport("an answer names an interrupt that no earlier call had shown")
        return {self.ids[reply.question]: reply.value for reply in request.replies}

    def _config(self, episode: Episode) -> tuple[list[str], Code]:
        request = episode.called.request
        if request.checkpoint is None and request.within:
            return [f"inside, _ = {self._run_within(request.within)}"], Code("config | inside")
        if request.checkpoint is None:
            return [], Code("config")
        if request.kind == "resume":
            return [f"latest = {self._state()}"], Code("config | latest.config")
        history = [read for each in self.episodes[: episode.number] for read in each.all(HistoryRead)][-1]
        steps = [each.checkpoint for each in history.snapshots if each.source in STEP_SOURCES]
        listed = self._history(history.within, f' if s.metadata.get("source") in {literal(STEP_SOURCES)}')
        return [f"past = {listed}[{steps.index(request.checkpoint)}]"], Code("config | past.config")

    def _note_ids(self, episode: Episode) -> list[str]:
        """Keeps the id of each interrupt that this call is the first to show, if it is answered by id."""
        later = [each.called for each in self.episodes[episode.number + 1 :]]
        recovered = {each.op for each in later if each.recovery}
        by_id = [each.request for each in later if each.op in recovered or not each.request.bare]
        wanted = [reply.question for each in by_id for reply in each.replies]
        sources = (
            (f"{self._state()}.interrupts", episode.state.questions if episode.state else ()),
            (reported_interrupts(self.scenario), episode.returned.questions or ()),
        )
        lines: list[str] = []
        for source, shown in sources:
            for question in shown:
                if question in wanted and question not in self.ids:
                    text = question_of(question.text)
                    nth = [each for each in shown if question_of(each.text) == text].index(question)
                    self.ids[question] = name = Code(f"id{len(self.ids) + 1}")
                    asked = literal(text.removeprefix(self.unspoken))
                    lines.append(f"{name} = [i.id for i in {source} if i.value == {asked}][{nth}]")
        return lines

    def _turn(self, turn: Turn) -> list[str]:
        move, (_, wait, _, sleep) = turn.move, self.dialect
        if move.gate.kind == "clock":
            return [f"{sleep}({self.rigging.second})  # A sleep or a retry's back-off ends."]
        place = turn.place or None
        note = f"  # for {prose(move.gate.task)}" if turn.name.startswith("saver:") and move.gate.task else ""
        if move.action == "release" or move.action in _ERRORS:
            error = Code(_ERRORS[move.action]) if move.action in _ERRORS else None
            together = move.together or None
            return [call(f"{wait}run.release", turn.name, place=place, error=error, together=together) + note]
        timed = any(is_within(point_of(gate.task) + "|", node) for gate in turn.parked for node in self.timed)
        timeout = self.rigging.node_timeout if timed else self.rigging.step_timeout
        faults: dict[str, list[str]] = {
            "cancel": [call("run.call.cancel", *[REASON] * ("cancel-reason" in self.scenario.spellings))],
            "drain": ["control.request_drain()"],
            "crash": [],
            "stall": [f"{sleep}({timeout + _MARGIN})  # Nothing moves until the timeout has fired."],
        }
        settle = [f"{wait}settle()"] * (move.action in ("cancel", "drain") and not move.together)
        return [call(f"{wait}run.reach", turn.name, place=place) + note, *faults[move.action], *settle]
