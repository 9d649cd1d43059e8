"""Prints the caller's side of a run: its calls, one after another, with the moves that matter."""

from typing import Any

from attrs import Factory, define

from ...spec.paths import is_within
from ...spec.scenario import Scenario
from ...spec.trace import Evicted, HistoryRead, Question, Request
from .bodies import Rigging
from .episodes import Episode
from .naming import point_of, question_of
from .observations import STEP_SOURCES, Observation
from .order import Order, Turn
from .refusal import CannotExport
from .source import BLOCKING, Code, Dialect, call, free_names, literal, prose

_ERRORS = {
    "fail": "Injected()",
    "abort": "asyncio.CancelledError()",
    "reject": "SaverDown()",
    "lose_ack": "SaverDown(after_saving=True)",
}
# How long past a timeout a stall lasts, in seconds.
_MARGIN = 0.2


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
    # Whether recovery has to look at the state, as it must where the end of it is what is compared.
    adapts: bool = False
    ids: dict[Question, Code] = Factory(dict[Question, Code])

    def print_calls(self, build: str, observation: Observation) -> list[str]:
        config: dict[str, Any] = {"configurable": {"thread_id": "1"}}
        config["recursion_limit"] = self.scenario.recursion_limit
        if self.scenario.max_concurrency:
            config["max_concurrency"] = self.scenario.max_concurrency
        lines = [f"graph = {build}()", f"config = {literal(config)}"]
        for episode in self.episodes:
            last = episode is self.episodes[-1]
            lines += ["", *(["seen.clear()"] if last and observation.probe and episode.number else [])]
            lines += self._call(episode)
            if not last:
                lines += self._note_ids(episode) + ["graph.cache.clear()"] * self._evicts(episode)
        used = free_names(observation.expression)
        if "state" in used:
            unreadable = (state := self.episodes[-1].state) and state.error
            read = self._method("get_state", Code("config"))
            lines.append(f"state = {self._guarded(read) if unreadable else self.dialect.wait + read}")
        return lines + [f"history = {self._history()}"] * ("history" in used)

    def _evicts(self, episode: Episode) -> bool:
        return bool(episode.all(Evicted)) and self.rigging.cached

    def _method(self, name: str, *arguments: Any, **options: Any) -> Code:
        return call(f"graph.{self.dialect.a}{name}", *arguments, **options)

    def _state(self) -> str:
        state = self._method("get_state", Code("config"))
        return state if self.dialect is BLOCKING else f"(await {state})"

    def _history(self, condition: str = "") -> str:
        loop = "for" if self.dialect is BLOCKING else "async for"
        return f"[s {loop} s in {self._method('get_state_history', Code('config'))}{condition}]"

    def _deferred(self, expression: str) -> str:
        return f"lambda: {expression}" if self.dialect is BLOCKING else expression

    def _guarded(self, expression: str) -> str:
        return f"{'attempt' if self.dialect is BLOCKING else 'await outcome'}({self._deferred(expression)})"

    def _call(self, episode: Episode) -> list[str]:
        number, wait = episode.number, self.dialect.wait
        lines, config = self._config(episode)
        lines += self._prepare_recovery(episode)
        expression = self._expression(episode, config)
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
        return lines if crashed else [*lines, f"result = {wait}run.finish()"]

    def _drains(self, number: int) -> bool:
        return any(turn.move.action == "drain" for turn in self.order.forced.get(number, []))

    def _expression(self, episode: Episode, config: Code) -> str:
        request, scenario = episode.called.request, self.scenario
        if request.kind == "update":
            return self._method("update_state", config, request.values or None, as_node=request.as_node)
        given = Code("again") if self.adapts and episode.called.recovery else self._input(request)
        options: dict[str, Any] = {
            "durability": None if scenario.durability == "async" else scenario.durability,
            "control": Code("control") if self._drains(episode.number) else None,
        }
        if not scenario.streams:
            return self._method("invoke", given, config, **options)
        modes = [mode for mode in scenario.streams if mode != "subgraphs"]
        subgraphs = "subgraphs" in scenario.streams or None
        stream = self._method("stream", given, config, stream_mode=modes, subgraphs=subgraphs, **options)
        return call("list" if self.dialect is BLOCKING else "collect", stream)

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

    def _prepare_recovery(self, episode: Episode) -> list[str]:
        """Sends again what was not stored, as simulator/caller.py does."""
        alike = [each for each in self.episodes if each.called.op == episode.called.op]
        request = alike[0].called.request
        if not self.adapts or len(alike) == 1:
            return []
        if not episode.called.recovery:
            return [f"began = {self._state()}.created_at"] * (request.kind == "invoke")
        if request.kind == "invoke":
            stored = 'state.created_at != began and (state.metadata or {}).get("source")'
            return [f"state = {self._state()}", f"again = None if {stored} else {literal(request.values)}"]
        if not request.replies:
            return ["again = None"]
        answers = literal(self._answers(request))
        return [
            f"lost = {{i.id: {answers}[i.id] for i in {self._state()}.interrupts if i.id in {answers}}}",
            "again = Command(resume=lost) if lost else None",
        ]

    def _config(self, episode: Episode) -> tuple[list[str], Code]:
        request = episode.called.request
        if request.checkpoint is None:
            return [], Code("config")
        if request.kind == "resume":
            return [f"latest = {self._state()}"], Code("config | latest.config")
        history = [read for each in self.episodes[: episode.number] for read in each.all(HistoryRead)][-1]
        steps = [each.checkpoint for each in history.snapshots if each.source in STEP_SOURCES]
        listed = self._history(f' if s.metadata.get("source") in {literal(STEP_SOURCES)}')
        return [f"past = {listed}[{steps.index(request.checkpoint)}]"], Code("config | past.config")

    def _note_ids(self, episode: Episode) -> list[str]:
        """Keeps the id of each interrupt that this call is the first to show, if it is answered by id."""
        later = [each.called.request for each in self.episodes[episode.number + 1 :]]
        wanted = [reply.question for each in later if self.adapts or not each.bare for reply in each.replies]
        sources = (
            (f"{self._state()}.interrupts", episode.state.questions if episode.state else ()),
            ("interrupts(result)", episode.returned.questions or ()),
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
        faults = {
            "cancel": ["run.call.cancel()"],
            "drain": ["control.request_drain()"],
            "crash": ["run.crash()"],
            "stall": [f"{sleep}({timeout + _MARGIN})  # Nothing moves until the timeout has fired."],
        }
        settle = [f"{sleep}(SETTLE)"] * (move.action in ("cancel", "drain") and not move.together)
        return [call(f"{wait}run.reach", turn.name, place=place) + note, *faults[move.action], *settle]
