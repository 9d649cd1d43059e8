"""Prints nodes, routers, handlers and functions as straight-line Python."""

from typing import Any

from attrs import define

from ...spec.behaviour import STRAY_KEY, Work
from ...spec.program import (
    INPUT,
    LASTING_KINDS,
    REDUCER_KINDS,
    Action,
    Again,
    Ask,
    Call,
    Emit,
    Fail,
    Function,
    Node,
    Program,
    Route,
    Router,
    Sleep,
    Subgraph,
    subgraph_of,
)
from ...spec.scenario import Spelling
from ...spec.values import Kinds, shaped
from .decisions import Decisions, Sample, choose
from .observations import Probe
from .source import BLOCKING, Code, Dialect, block, call, literal, without_unused

REASON = "the user has left"
_KEYWORDS = {"retry_policy": "the task's own", "timeout": "the task's own"}


@define
class Rigging:
    """What a script adds to its bodies."""

    probe: Probe | None = None
    # Every body waits at gates, so that a call can be taken through them in order.
    gated: bool = False
    # The points at which a failure is injected with no gate.
    failing: frozenset[str] = frozenset()
    # Real seconds for each virtual one.
    second: float = 0.01
    node_timeout: float = 60
    step_timeout: float = 60
    cached: bool = False
    crashes: bool = False
    spellings: tuple[Spelling, ...] = ()


@define
class Body:
    """`kinds` are those of the graph that it writes to."""

    program: Program
    kinds: Kinds
    name: str
    point: str
    # What its questions and chunks begin with.
    voice: str
    dialect: Dialect
    decisions: Decisions
    rigging: Rigging
    child: str = ""
    functions: dict[Function, Code] | None = None

    def print_router(self, identifier: str, router: Router) -> str:
        lines = self._opening()
        if router.fails_one_in:
            lines += self._failure(0, router.fails_one_in)
        return self._define(identifier, "state", [*lines, f"return {self._destinations(router.routes)}"])

    def print_work(self, identifier: str, work: Work) -> str:
        lines, parameters = self._opening(), "state"
        for place, action in enumerate(work.does):
            lines += self._act(action, place, work)
            if lines and lines[-1].startswith("raise"):
                break
        else:
            lines += self._closing(work)
        if isinstance(work, Function) and not self.decisions.naming.numbered:
            parameters = ""
        elif isinstance(work, Node) and self.program.style == "entrypoint":
            parameters = "given, *, previous=None"
            if any("state" in line for line in lines):
                state = {self.program.keys[0].name: Code("previous"), INPUT: Code("given")}
                lines.insert(0, f"state = {literal(state)}")
        if isinstance(work, Function) and "keyword-arguments" in self.rigging.spellings:
            parameters = ", ".join(filter(None, [parameters, *_KEYWORDS]))
        return self._define(identifier, parameters, lines)

    def _define(self, identifier: str, parameters: str, lines: list[str]) -> str:
        head = f"{self.dialect.define} {identifier}({parameters})"
        lines = without_unused(lines)
        if self._probed("error") is not None:
            noted = ["seen.append(type(error).__name__)", "raise"]
            lines = [block("try", lines), block("except Exception as error", noted)]
        if self._probed("untold") is not None:
            noted = [f"seen.append({literal(REASON)} not in error.args)", "raise"]
            lines = [block("try", lines), block("except asyncio.CancelledError as error", noted)]
        return block(head, lines)

    def _probed(self, kind: str) -> str | None:
        probe = self.rigging.probe
        return probe.subject if probe and (probe.point, probe.kind) == (self.point, kind) else None

    def _gate(self) -> list[str]:
        gate = "hold" if self.dialect is BLOCKING else "await gate"
        return [call(gate, self.point)] if self.rigging.gated else []

    def _opening(self) -> list[str]:
        lines: list[str] = []
        if self._probed("run") is not None:
            lines.append(call("seen.append", self.point))
        if self._probed("step") is not None:
            lines.append('seen.append(get_config()["metadata"]["langgraph_step"])')
        if (key := self._probed("read")) is not None:
            lines.append(call("seen.append", call("value", Code("state"), key)))
        if self.point in self.rigging.failing:
            lines.append(call("fail_if_told", self.point))
        if (key := self._probed("reread")) is None:
            return lines + self._gate()
        read = call("repr", call("state.get", key))
        return [*lines, f"before = {read}", *self._gate(), f"seen.append({read} != before)"]

    def _act(self, action: Action, place: int, work: Work) -> list[str]:
        match action:
            case Ask():
                question = f"{self.voice}?{place}"
                lines = [f"answer{place} = {call('interrupt', question)}"]
                if self._probed("answer") == question:
                    lines.append(f"seen.append(answer{place})")
            case Call():
                earlier = sum(len(each.functions) for each in work.does[:place] if isinstance(each, Call))
                lines = [f"results{place} = {self._calls(action, place, earlier)}"]
                if self._probed("results") is not None:
                    lines += [
                        f"seen.append(str(results{place}{f'[{at}]' * (len(action.functions) > 1)})"
                        f".startswith({literal(function.name)}))"
                        for at, function in enumerate(action.functions)
                    ]
            case Subgraph() | Again():
                child = subgraph_of(work)
                assert child is not None
                lines = self._invoke(child, place)
            case Emit():
                return [call("get_stream_writer()", f"{self.voice}!{place}")]
            case Sleep():
                sleep = call(self.dialect.sleep, round(action.seconds * self.rigging.second, 3))
                # A task of a dead process must not wake and have its result saved.
                stays_dead = block("if current_run.get() in Run.crashed", self._gate())
                return [sleep, stays_dead] if self.rigging.crashes else [sleep]
            case Fail():
                return self._failure(place, action.one_in)
        return lines + self._gate()

    def _failure(self, place: int, one_in: int) -> list[str]:
        condition = self.decisions.choose(place, one_in == 1)
        failure = f"raise {call('Planned', self.point)}"
        return {"True": [failure], "False": []}.get(condition, [block(f"if {condition}", [failure])])

    def _calls(self, action: Call, place: int, earlier: int) -> str:
        assert self.functions is not None
        futures: list[Code] = []
        for index, function in enumerate(action.functions, earlier):
            numbered = self.decisions.naming.numbered
            given = (
                [{"sent_by": self.decisions.choose(place, "arg"), "sent_index": index}] if numbered else []
            )
            keywords = _KEYWORDS if "keyword-arguments" in self.rigging.spellings else {}
            futures.append(call(self.functions[function], *given, **keywords))
        if self.dialect is BLOCKING:
            return f"{futures[0]}.result()" if len(futures) == 1 else call("join_all", *futures)
        return f"await {futures[0] if len(futures) == 1 else call('await_all', *futures)}"

    def _invoke(self, child: Subgraph, place: int) -> list[str]:
        keys = child.program.keys
        if child.shared:
            given = call("held", Code("state"), *(key.name for key in keys))
        else:
            given = self.decisions.choose(place, {keys[0].name: shaped(keys[0].kind, "input")})
        own = [{"configurable": {"own": True}}] * ("partial-config" in self.rigging.spellings)
        invoke = call(f"{self.dialect.wait}{self.child}.{self.dialect.a}invoke", given, *own)
        lines = [f"output{place} = {invoke}"]
        if (key := self._probed("output")) is not None:
            lines.append(call("seen.append", call("value", Code(f"output{place}"), key)))
        return lines

    def _token(self) -> Any:
        samples = self.decisions.samples.get("token", [])
        index = call("state.get", "sent_index")
        if samples and all(each.value == f"{self.name}:{each.facts.get(index)}" for each in samples):
            return Code(f"{literal(self.name + ':')} + str({index})")
        return self.decisions.choose("token", self.name)

    def _closing(self, work: Work) -> list[str]:
        if isinstance(work, Function):
            return [f"return {literal(self._token() if self.decisions.naming.numbered else self.name)}"]
        writes: dict[str, Any] = {}
        for write in work.writes:
            kind = self.kinds[write.key]
            item = 0 if write.form == "constant" else self.name if kind == "barrier" else self._token()
            value = self.name if kind == "barrier" else shaped(kind, item)
            if write.form == "overwrite" and kind in REDUCER_KINDS:
                value = call("Overwrite", value)
                value = call("asdict", value) if "json-overwrite" in self.rigging.spellings else value
            writes[write.key] = value
        if self.program.style == "entrypoint":
            return [f"return {literal(writes[self.program.keys[0].name])}"]
        if isinstance(work, Node) and work.stray_write:
            writes[STRAY_KEY] = self.name
        update = self._with_inherited(work, writes)
        to_parent = isinstance(work, Node) and work.to_parent
        goto = self._destinations(work.goto)
        if to_parent or goto != "[]":
            graph = Code("Command.PARENT") if to_parent else None
            return [
                f"return {call('Command', graph=graph, update=update, goto=None if goto == '[]' else goto)}"
            ]
        return [f"return {update}"] if update else ["return {}"] * (self.program.style == "pregel")

    def _with_inherited(self, work: Work, writes: dict[str, Any]) -> Code | None:
        update = [literal(writes)] if writes else []
        for place, action in enumerate(work.does):
            if isinstance(action, Subgraph) and action.shared:
                kept = [key.name for key in action.program.keys if key.kind in LASTING_KINDS]
                update.insert(0, call("held", Code(f"output{place}"), *kept))
        return Code(" | ".join(update)) if update else None

    def _destinations(self, routes: tuple[Route, ...]) -> Code:
        """A lone loop is printed as its condition; other choices, as they were made."""
        loops = [route for route in routes if route.while_key]
        loop = loops[0] if len(loops) == 1 else None
        length = call("state.get", loop.while_key) if loop else ""
        samples = [
            Sample(each.facts, self._route(_matching(routes, *each.value)))
            for each in self.decisions.samples.get("route", [])
            if not loop or len(each.facts.get(length, ())) >= loop.below
        ]
        otherwise = next((route for route in routes if not route.while_key), Route())
        chosen = choose(samples, self._route(otherwise))
        if not loop:
            return chosen
        return Code(f"{self._route(loop)} if len({length} or []) < {loop.below} else {chosen}")

    def _route(self, route: Route) -> Code:
        sent: list[Code] = []
        for index, node in enumerate(route.sends):
            given = literal({"sent_by": self.decisions.choose("sender", self.name), "sent_index": index})
            sent.append(call("Send", node, Code("held(state, *state) | " * route.sends_state + given)))
        return Code(literal([*route.to, *sent]))


def _matching(
    routes: tuple[Route, ...], to: tuple[str, ...], sends: tuple[str, ...], with_state: bool
) -> Route:
    alike = [route for route in routes if (route.to, route.sends) == (to, sends)]
    return min(alike, key=lambda route: route.sends_state != with_state, default=Route())
