"""Builds the LangGraph graph that a user would write for a program."""

from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from operator import attrgetter, itemgetter
from typing import Annotated, Any, NotRequired, TypedDict

from attrs import evolve
from langgraph.types import CachePolicy, RetryPolicy

from ....spec.behaviour import STRAY_KEY, run_router, run_work
from ....spec.paths import HANDLER
from ....spec.program import (
    INPUT,
    START,
    Action,
    Call,
    Function,
    Key,
    Node,
    Program,
    Retry,
    own_retries,
    subgraph_of,
)
from ....spec.scenario import Spelling
from ....spec.schedule import NODE_TIMEOUT, RETRY_INTERVAL, STEP_TIMEOUT
from ....spec.trace import RETRYABLE_ERRORS
from ....spec.values import Kinds, Values, append, append_all, canonical, fold, visible
from . import release
from .tasks import Body
from .translate import error_kind, to_destinations, to_node_output, to_update

# LangGraph's builders are generic in ways that a graph made from data cannot fill in.
channels: Any = import_module("langgraph.channels")
func: Any = import_module("langgraph.func")
pregel: Any = import_module("langgraph.pregel")
StateGraph: Any = import_module("langgraph.graph").StateGraph

# Small, so that short runs reach both the snapshots and the replay between them.
SNAPSHOT_FREQUENCY = 3
_REDUCERS = {"append": append, "fold": fold}
_CHECKPOINTERS = {"task": None, "thread": True, "none": False}


@lru_cache(maxsize=4)
def build_graph(program: Program, spellings: tuple[Spelling, ...], *, threads: bool) -> Any:
    """It holds nothing of any run, so a program's twins share it. It is given its saver later."""
    return _Builder(program, None, "", spellings, threads).build(None)


class _Builder:
    def __init__(
        self,
        program: Program,
        parent_kinds: Kinds | None,
        name: str,
        spellings: tuple[Spelling, ...],
        threads: bool,
    ) -> None:
        self.program = program
        self.kinds = program.kinds()
        self.parent_kinds = parent_kinds
        self.name = name
        self.spellings = spellings
        self.threads = threads
        self.as_json = "json-overwrite" in spellings
        self.children: dict[str, Any] = {}

    def build(self, checkpointer: bool | None) -> Any:
        match self.program.style:
            case "graph":
                graph = self._state_graph(checkpointer)
            case "pregel":
                graph = self._raw_graph()
            case "entrypoint":
                graph = self._entrypoint()
        if self.program.step_timeout:
            graph.step_timeout = STEP_TIMEOUT
        # LangGraph finds a node's subgraph in its source, which ours does not name.
        for name, child in self.children.items():
            graph.nodes[name].subgraphs = [child]
        return graph

    def _state_graph(self, checkpointer: bool | None) -> Any:
        program = self.program
        make_schema: Any = TypedDict
        finish = partial(to_node_output, as_json=self.as_json)
        builder = StateGraph(make_schema("State", {key.name: self._annotation(key) for key in program.keys}))
        for node in program.nodes:
            options: dict[str, Any] = {
                "defer": node.defer,
                **self._policies(node, f"{self.name}|{node.name}"),
            }
            if node.timeout:
                options["timeout"] = NODE_TIMEOUT
            if node.handler:
                begin = partial(run_work, node.handler, self.kinds)
                options["error_handler"] = _callable(Body(node.name, begin, finish, self.threads, HANDLER))
            body = self._node_body(node, finish)
            if "sourceless" in self.spellings and self.children.pop(node.name, None):
                builder.add_node(node.name, _sourceless(body), **options)
            else:
                builder.add_node(node.name, _callable(body), **options)
            for target in node.edges:
                builder.add_edge(node.name, target)
            if node.router:
                router = Body(
                    node.name, partial(run_router, node.router, self.kinds), to_destinations, self.threads
                )
                builder.add_conditional_edges(node.name, _callable(router))
        for name in program.entry:
            builder.add_edge(START, name)
        for join in program.joins:
            builder.add_edge(list(join.sources), join.target)
        before, after = self._breakpoints()
        return builder.compile(checkpointer, interrupt_before=before, interrupt_after=after)

    def _raw_graph(self) -> Any:
        keys = list(self.kinds)
        nodes: dict[str, Any] = {}
        for node in self.program.nodes:
            written = [write.key for write in node.writes] + [STRAY_KEY] * node.stray_write
            body = self._node_body(node, partial(to_update, as_json=self.as_json))
            builder = pregel.NodeBuilder().subscribe_to(*node.watches, read=False).read_from(*keys)
            builder.do(_callable(body)).write_to(**{key: itemgetter(key) for key in written})
            policies = self._policies(node, node.name)
            builder.add_retry_policies(*policies["retry_policy"] or ())
            nodes[node.name] = builder.add_cache_policy(policies["cache_policy"])
        before, after = self._breakpoints()
        return pregel.Pregel(
            nodes=nodes,
            channels={key.name: self._channel(key) for key in self.program.keys},
            input_channels=keys,
            output_channels=keys,
            stream_channels=keys,
            interrupt_before_nodes=before,
            interrupt_after_nodes=after,
        )

    def _entrypoint(self) -> Any:
        node, key = self.program.nodes[0], self.program.keys[0].name
        body = self._node_body(node, lambda result: result.writes[key])

        def blocking(given: Values, *, previous: Any = None) -> Any:
            return body.run({key: previous, INPUT: given})

        async def awaiting(given: Values, *, previous: Any = None) -> Any:
            return await body.arun({key: previous, INPUT: given})

        main = blocking if body.blocking else awaiting
        main.__name__ = node.name
        return func.entrypoint(retry_policy=self._policies(node, "")["retry_policy"])(main)

    def _node_body(self, node: Node, finish: Callable[[Any], Any]) -> Body:
        kinds = self.parent_kinds if node.to_parent and self.parent_kinds else self.kinds
        name = f"{self.name}|{node.name}"
        body = Body(node.name, partial(run_work, node, kinds), finish, self.threads or node.sync)
        if subgraph := subgraph_of(node):
            child = _Builder(subgraph.program, self.kinds, name, self.spellings, self.threads)
            body.child = child.build(_CHECKPOINTERS[subgraph.memory])
            if subgraph.memory != "none":
                self.children[node.name] = body.child
        self._add_functions(body, node.does, name)
        return body

    def _add_functions(self, caller: Body, does: tuple[Action, ...], name: str) -> None:
        for function in [
            function for action in does if isinstance(action, Call) for function in action.functions
        ]:
            inner = f"{name}|{function.name}"
            body = Body(function.name, partial(run_work, function, {}), attrgetter("token"), self.threads)
            self._add_functions(body, function.does, inner)
            spelt_out = evolve(function, retries=own_retries(function, self.program))
            task = func.task(**self._policies(spelt_out, inner))(_named(body))
            by_keyword = "keyword-arguments" in self.spellings
            caller.functions[function] = partial(_call_by_keyword, task) if by_keyword else task

    def _policies(self, work: Node | Function, name: str) -> dict[str, Any]:
        def cache_key(*arguments: Any, **keywords: Any) -> bytes:
            given, *_ = *arguments, *keywords.values()
            return canonical((name, visible(given, given)))

        return {
            "retry_policy": [_retry_policy(retry) for retry in work.retries] or None,
            "cache_policy": CachePolicy(key_func=cache_key) if work.cached else None,
        }

    def _breakpoints(self) -> list[Any]:
        both = (self.program.interrupt_before, self.program.interrupt_after)
        return ["*" if names == ("*",) else list(names) for names in both]

    def _annotation(self, key: Key) -> Any:
        held: Any = list[Any] if key.kind in ("append", "delta") else Any
        if "not-required" in self.spellings:
            held = NotRequired[held]
        if key.kind == "last":
            return held
        return Annotated[held, _REDUCERS.get(key.kind) or self._channel(key)]

    def _channel(self, key: Key) -> Any:
        make: dict[str, Callable[[], Any]] = {
            "last": lambda: channels.LastValue(Any),
            "append": lambda: channels.BinaryOperatorAggregate(list, append),
            "fold": lambda: channels.BinaryOperatorAggregate(Any, fold),
            "delta": lambda: release.DeltaChannel(append_all, list, snapshot_frequency=SNAPSHOT_FREQUENCY),
            "ephemeral": lambda: channels.EphemeralValue(Any),
            "any": lambda: channels.AnyValue(Any),
            "topic": lambda: channels.Topic(Any),
            "accumulate": lambda: channels.Topic(Any, accumulate=True),
            "untracked": lambda: channels.UntrackedValue(Any),
            "after_finish": lambda: channels.LastValueAfterFinish(Any),
            "barrier": lambda: channels.NamedBarrierValue(str, set(self.program.writers_of(key.name))),
        }
        return make[key.kind]()


def _callable(body: Body) -> Callable[..., Any]:
    # LangGraph parses the source of a plain function to look for subgraphs, which is slow.
    return partial(Body.run if body.blocking else Body.arun, body)


def _sourceless(body: Body) -> Callable[..., Any]:
    """A node that names its subgraph, as if it had been typed at a prompt."""
    child = body.child

    def blocking(given: Any) -> Any:
        return child and body.run(given)

    async def awaiting(given: Any) -> Any:
        return child and await body.arun(given)

    function = blocking if body.blocking else awaiting
    function.__code__ = function.__code__.replace(co_filename="<stdin>")
    return function


def _call_by_keyword(task: Callable[..., Any], arg: Values, path: str) -> Any:
    return task(retry_policy=arg, timeout=path)


def _named(body: Body) -> Callable[..., Any]:
    def blocking(*arguments: Any, **keywords: Any) -> Any:
        return body.run(*arguments, *keywords.values())

    async def awaiting(*arguments: Any, **keywords: Any) -> Any:
        return await body.arun(*arguments, *keywords.values())

    function = blocking if body.blocking else awaiting
    function.__name__ = body.name
    return function


def _retry_policy(retry: Retry) -> RetryPolicy:
    kinds = RETRYABLE_ERRORS if retry.on == "any" else {retry.on}

    def matches(error: Exception) -> bool:
        return error_kind(error) in kinds

    return RetryPolicy(
        initial_interval=RETRY_INTERVAL,
        backoff_factor=1,
        max_attempts=retry.attempts,
        jitter=False,
        retry_on=matches,
    )
