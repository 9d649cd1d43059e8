"""The places where a bug can be put into the reference engine. Each wraps what is there, so bugs stack."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from attrs import evolve, frozen

from ...engine.channels import Channel
from ...engine.graph import Graph
from ...engine.host import Host
from ...engine.phases import Context
from ...simulator.stage import Stage
from ...simulator.target import Session
from ...simulator.targets.reference import ReferenceTarget
from ...spec.program import KeyKind, Program
from ...spec.scenario import Scenario, StreamMode
from ...spec.trace import Chunk, Event

T = TypeVar("T")
# The phase that a bug stands in for.
Real = Callable[..., T]


class Front:
    """The engine's public interface. A bug overrides some methods, and the rest go to `engine`."""

    def __init__(self, engine: Session, scenario: Scenario) -> None:
        self.engine = engine
        self.scenario = scenario

    def __getattr__(self, name: str) -> Any:
        return getattr(self.engine, name)


@frozen
class MutantTarget(ReferenceTarget):
    fronts: tuple[Callable[[Session, Scenario], Session], ...] = ()

    @contextmanager
    def open(self, scenario: Scenario, stage: Stage) -> Generator[Session]:
        with ReferenceTarget.open(self, scenario, stage) as session:
            for wrap in self.fronts:
                session = wrap(session, scenario)
            yield session


Seam = Callable[[Any, MutantTarget], MutantTarget]


def phase(name: str) -> Seam:
    """The bug is called in place of that phase, with the real one as its first argument."""

    def seam(bug: Callable[..., Any], target: MutantTarget) -> MutantTarget:
        broken: Any = partial(bug, getattr(target.phases, name))
        return evolve(target, phases=evolve(target.phases, **{name: broken}))

    return seam


def each_graph(bug: Callable[[Graph], None], target: MutantTarget) -> MutantTarget:
    """The bug edits each graph and subgraph once it is compiled."""

    def compile_graph(real: Real[Graph], program: Program) -> Graph:
        graphs = [real(program)]
        for graph in graphs:
            bug(graph)
            graphs.extend(node.child for node in graph.nodes.values() if node.child)
        return graphs[0]

    return phase("compile_graph")(compile_graph, target)


@cache
def on_top_of(bug: type, below: type) -> Callable[..., Any]:
    """A class with the bug, and with those of `below` too if they are bugs in the same class."""
    if bug.__module__ == below.__module__ and bug.__base__ and issubclass(below, bug.__base__):
        return type(bug.__name__, (bug, below), {"__module__": bug.__module__})
    return bug


def keys_of(*kinds: KeyKind) -> Seam:
    """The bug is a channel class, which is used for the state keys of these kinds."""

    def seam(bug: type[Channel], target: MutantTarget) -> MutantTarget:
        def replace(graph: Graph) -> None:
            for key, kind in graph.kinds.items():
                if kind in kinds:
                    graph.channels[key] = on_top_of(bug, type(graph.channels[key]))()

        return each_graph(replace, target)

    return seam


def each_call(bug: Callable[[Context], None], target: MutantTarget) -> MutantTarget:
    """The bug edits the context of each call, so it can keep state for as long as a call lasts."""

    def make_context(*parts: Any) -> Context:
        context = target.make_context(*parts)
        bug(context)
        return context

    return evolve(target, make_context=make_context)


def swap(context: Context, **phases: Any) -> None:
    context.phases = evolve(context.phases, **phases)


def saver(bug: type, target: MutantTarget) -> MutantTarget:
    """The bug is a subclass of `Store`."""
    bases: Any = (bug, target.make_store)
    return evolve(target, make_store=type(bug.__name__, bases, {}))


class _Relay:
    """A host that passes each stream chunk through a filter."""

    def __init__(self, host: Host, convey: Callable[[Chunk], list[Chunk]]) -> None:
        self.host, self.convey = host, convey
        self.spawn, self.cancel = host.spawn, host.cancel

    def log(self, event: Event) -> None:
        for each in self.convey(event) if isinstance(event, Chunk) else (event,):
            self.host.log(each)


def relay(context: Context, convey: Callable[[Chunk], list[Chunk]]) -> None:
    host: Any = _Relay(context.host, convey)
    context.host = host


def stream(mode: StreamMode) -> Seam:
    """The bug takes a chunk of that mode and the call's earlier ones, and gives what the caller gets."""

    def seam(bug: Callable[[Chunk, list[Chunk]], list[Chunk]], target: MutantTarget) -> MutantTarget:
        def intercept(context: Context) -> None:
            earlier: list[Chunk] = []

            def convey(chunk: Chunk) -> list[Chunk]:
                if chunk.mode != mode:
                    return [chunk]
                delivered = bug(chunk, earlier)
                earlier.append(chunk)
                return delivered

            relay(context, convey)

        return each_call(intercept, target)

    return seam


def front(bug: Callable[[Session, Scenario], Session], target: MutantTarget) -> MutantTarget:
    """The bug is a subclass of `Front`."""
    return evolve(target, fronts=(*target.fronts, bug))
