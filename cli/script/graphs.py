"""Prints a program as the graph that simulator/targets/langgraph/build.py makes of it."""

from collections.abc import Callable
from typing import Any

from attrs import Factory, define, evolve

from ...spec.behaviour import STRAY_KEY, Work
from ...spec.paths import HANDLER, index_of, task_path
from ...spec.program import (
    Call,
    Function,
    Key,
    Node,
    Program,
    Retry,
    Router,
    own_retries,
    subgraph_of,
    with_delta_swapped,
)
from ...spec.schedule import RETRY_INTERVAL
from ...spec.trace import RETRYABLE_ERRORS
from ...spec.values import Kinds
from .bodies import Body, Rigging
from .decisions import Attempt, Decisions
from .episodes import error_class
from .naming import ROUTER, Naming
from .source import ASYNC, BLOCKING, Code, Identifiers, block, call, literal

_CHANNELS = {
    "last": "LastValue(Any)",
    "append": "BinaryOperatorAggregate(list, operator.add)",
    "fold": "BinaryOperatorAggregate(Any, fold)",
    "ephemeral": "EphemeralValue(Any)",
    "any": "AnyValue(Any)",
    "topic": "Topic(Any)",
    "accumulate": "Topic(Any, accumulate=True)",
    "untracked": "UntrackedValue(Any)",
    "after_finish": "LastValueAfterFinish(Any)",
}
_REDUCERS = {"append": "operator.add", "fold": "fold"}
_CHECKPOINTERS = {"task": None, "thread": True, "none": False}


@define
class GraphPrinter:
    attempts: dict[str, list[Attempt]]
    naming: Naming
    rigging: Rigging
    identifiers: Identifiers
    threads: bool
    # A scope that questions leave out, so that a nested twin asks the same ones.
    unspoken: str = ""
    definitions: list[str] = Factory(list[str])

    def print_builder(self, program: Program, options: dict[str, Code]) -> Code:
        """Defines a function that makes the graph with these `options`, and gives its name."""
        return self._builder(program, "", program.kinds(), options)

    def _builder(self, program: Program, scope: str, parent_kinds: Kinds, options: dict[str, Any]) -> Code:
        bodies = {
            node.name: self._work(program, node, scope, parent_kinds if node.to_parent else program.kinds())
            for node in program.nodes
        }
        match program.style:
            case "graph":
                lines, graph = self._state_graph(program, scope, bodies, options)
            case "pregel":
                lines, graph = self._raw_graph(program, bodies, options)
            case "entrypoint":
                node = program.nodes[0]
                lines = [f"{bodies[node.name]}.__name__ = {literal(node.name)}"]
                decorator = call("entrypoint", **options, retry_policy=self._policies(node)["retry_policy"])
                graph = call(decorator, bodies[node.name])
        if program.step_timeout:
            lines += [f"graph = {graph}", f"graph.step_timeout = {self.rigging.step_timeout}"]
            graph = "graph"
        name = self.identifiers.new("build", scope)
        self.definitions.append(
            block(f"def {name}({'migrated=False' * self._migrates(scope)})", [*lines, f"return {graph}"])
        )
        return name

    def _state_graph(
        self, program: Program, scope: str, bodies: dict[str, Code], options: dict[str, Any]
    ) -> tuple[list[str], str]:
        schema = self._keys(program, scope, self._annotation)
        lines = [f"builder = StateGraph({call('TypedDict', 'State', schema)})"]
        for node in program.nodes:
            handler = node.handler and self._work(program, node.handler, scope, program.kinds(), node.name)
            if (
                "sourceless" in self.rigging.spellings
                and (child := subgraph_of(node))
                and child.memory != "none"
            ):
                lines.append(call("forget_source", bodies[node.name]))
            timeout = self.rigging.node_timeout if node.timeout else None
            extras = {"defer": node.defer or None, "timeout": timeout, "error_handler": handler}
            lines.append(
                call("builder.add_node", node.name, bodies[node.name], **self._policies(node), **extras)
            )
        lines += [call("builder.add_edge", Code("START"), name) for name in program.entry]
        for node in program.nodes:
            lines += [call("builder.add_edge", node.name, target) for target in node.edges]
            if node.router:
                router = self.identifiers.new("route", node.name)
                body = self._body(program, node.router, program.kinds(), node.name, scope, ROUTER)
                self.definitions.append(body.print_router(router, node.router))
                lines.append(call("builder.add_conditional_edges", node.name, router))
        lines += [call("builder.add_edge", join.sources, join.target) for join in program.joins]
        before, after = _breakpoints(program)
        return lines, call("builder.compile", **options, interrupt_before=before, interrupt_after=after)

    def _raw_graph(
        self, program: Program, bodies: dict[str, Code], options: dict[str, Any]
    ) -> tuple[list[str], str]:
        lines = [f"keys = {literal(list(program.kinds()))}", "nodes = {}"]
        for node in program.nodes:
            built = f"NodeBuilder().{call('subscribe_to', *node.watches, read=False)}.read_from(*keys)"
            built += f".do({bodies[node.name]})"
            if written := [write.key for write in node.writes] + [STRAY_KEY] * node.stray_write:
                built += f".write_to(**{literal({key: call('operator.itemgetter', key) for key in written})})"
            policies = self._policies(node)
            built += call(".add_retry_policies", *policies["retry_policy"]) if node.retries else ""
            built += call(".add_cache_policy", policies["cache_policy"]) if node.cached else ""
            lines.append(f"nodes[{literal(node.name)}] = {built}")
        lines.append(f"channels = {literal(self._keys(program, '', _channel))}")
        before, after = _breakpoints(program)
        wiring = {f"{use}_channels": Code("keys") for use in ("input", "output", "stream")}
        breakpoints = {"interrupt_before_nodes": before, "interrupt_after_nodes": after}
        return lines, call(
            "Pregel", nodes=Code("nodes"), channels=Code("channels"), **wiring, **options, **breakpoints
        )

    def _body(
        self,
        program: Program,
        work: Work | Router,
        kinds: Kinds,
        name: str,
        scope: str,
        suffix: str = "",
        indices: list[int] | None = None,
    ) -> Body:
        point = task_path(scope, name) + suffix
        attempts = [
            each
            for each in self.attempts.get(point, [])
            if (each.started.part == "function") == (indices is not None)
            and (indices is None or index_of(each.started.who.task) in indices)
        ]
        dialect = BLOCKING if self.threads or (isinstance(work, Node) and work.sync) else ASYNC
        decisions = Decisions(work, kinds, attempts, self.naming)
        return Body(
            program, kinds, name, point, point.removeprefix(self.unspoken), dialect, decisions, self.rigging
        )

    def _work(
        self,
        program: Program,
        work: Work,
        scope: str,
        kinds: Kinds,
        handled: str = "",
        indices: list[int] | None = None,
    ) -> Code:
        """`handled` is the node of a handler, and `indices` tell which calls are to this function."""
        name = work.name if isinstance(work, Node | Function) else handled
        body = self._body(program, work, kinds, name, scope, HANDLER if handled else "", indices)
        if isinstance(work, Node) and (child := subgraph_of(work)):
            options = {"checkpointer": _CHECKPOINTERS[child.memory]}
            build = self._builder(child.program, body.point, program.kinds(), options)
            body.child = self.identifiers.new("subgraph", name)
            self.definitions.append(f"{body.child} = {build}()")
        called = [
            function for action in work.does if isinstance(action, Call) for function in action.functions
        ]
        body.functions = {
            function: self._work(
                program,
                function,
                body.point,
                {},
                indices=[at for at, each in enumerate(called) if each == function],
            )
            for function in dict.fromkeys(called)
        }
        is_function = isinstance(work, Function)
        identifier = self.identifiers.new("task" if is_function else "handle" if handled else "node", name)
        decorator = ""
        if is_function:
            policies = self._policies(evolve(work, retries=own_retries(work, program)))
            decorator = f"@{call('task', name=name, **policies)}\n"
        self.definitions.append(decorator + body.print_work(identifier, work))
        return identifier

    def _policies(self, work: Node | Function) -> dict[str, Any]:
        by_keyword = isinstance(work, Function) and "keyword-arguments" in self.rigging.spellings
        key = Code("lambda state, **_: cache_key(state)" if by_keyword else "cache_key")
        return {
            "retry_policy": [self._retry_policy(retry) for retry in work.retries] or None,
            "cache_policy": call("CachePolicy", key_func=key) if work.cached else None,
        }

    def _retry_policy(self, retry: Retry) -> Code:
        classes = sorted(map(error_class, RETRYABLE_ERRORS if retry.on == "any" else [retry.on]))
        # Older releases have no such class to import, and without a timeout nothing raises it.
        timed = self.rigging.node_timeout != Rigging().node_timeout
        matched = [Code(name) for name in classes if timed or name != "NodeTimeoutError"]
        interval = RETRY_INTERVAL * self.rigging.second
        return call(
            "RetryPolicy",
            max_attempts=retry.attempts,
            retry_on=matched,
            initial_interval=interval,
            backoff_factor=1,
            jitter=False,
        )

    def _annotation(self, program: Program, key: Key) -> Code:
        held = "list" if key.kind in ("append", "delta") else "Any"
        if "not-required" in self.rigging.spellings:
            held = f"NotRequired[{held}]"
        merged = _REDUCERS.get(key.kind) or _channel(program, key)
        return Code(held if key.kind == "last" else f"Annotated[{held}, {merged}]")

    def _keys(
        self, program: Program, scope: str, describe: Callable[[Program, Key], Code]
    ) -> dict[str, Code]:
        later = with_delta_swapped(program) if self._migrates(scope) else program
        return {
            key.name: describe(program, key)
            if key == new
            else Code(f"{describe(later, new)} if migrated else {describe(program, key)}")
            for key, new in zip(program.keys, later.keys, strict=True)
        }

    def _migrates(self, scope: str) -> bool:
        return not scope and "migration" in self.rigging.spellings


def _channel(program: Program, key: Key) -> Code:
    if key.kind == "barrier":
        return Code(f"NamedBarrierValue(str, set({literal(program.writers_of(key.name))}))")
    if key.kind == "delta":
        # This module is loaded by every replay, and that one loads LangGraph.
        from ...simulator.targets.langgraph.build import SNAPSHOT_FREQUENCY

        return Code(f"DeltaChannel(append_all, list, snapshot_frequency={SNAPSHOT_FREQUENCY})")
    return Code(_CHANNELS[key.kind])


def _breakpoints(program: Program) -> list[Any]:
    both = (program.interrupt_before, program.interrupt_after)
    return ["*" if names == ("*",) else list(names) or None for names in both]
