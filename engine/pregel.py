"""What a caller can do to a thread: invoke it, read its state and history, and update it."""

from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from ..spec.behaviour import run_router
from ..spec.effects import Failure
from ..spec.paths import task_path
from ..spec.program import END, INPUT, START
from ..spec.trace import CONFLICT, REFUSED, Actor, Result
from ..spec.values import Values
from .checkpoint import COMMANDS, INTERRUPT, Checkpoint, Writes
from .graph import Graph
from .host import Process, Stored
from .loop import PregelLoop
from .nesting import below, find_run
from .phases import Context
from .records import GraphInterrupt, Pending
from .writes import caller_task


class Command(Struct):
    update: Values
    goto: tuple[str, ...]
    # Answers by interrupt id, or one answer for the one pending question.
    resume: dict[str, Any]
    bare_answer: Any = None


class Output(Struct, frozen=True):
    values: Values
    questions: tuple[Pending, ...]


class StateSnapshot(Struct, frozen=True):
    checkpoint: Checkpoint
    values: Values
    next: list[str]
    questions: list[Pending]


def invoke(context: Context, graph: Graph, given: Values | Command) -> Process[Output]:
    loop = _root_loop(context, graph)
    yield from loop.load()
    if isinstance(given, Command):
        context.answers = given.resume if given.bare_answer is None else _address(loop, given.bare_answer)
        loop.resume(graph.result_writes(Result(given.update, given.goto)))
    else:
        loop.take_input(given)
    return (yield from _run(loop))


def fork(
    context: Context, graph: Graph, checkpoint: int, update: Values, within: tuple[str, ...]
) -> Process[Output]:
    """From a checkpoint of the thread, or of the subgraph that the nodes `within` lead down to."""
    root = loop = _root_loop(context, graph)
    inner: list[Stored] = []
    if within:
        (top, *inner), _, history = find_run(root, within)
        inner += [each for each in history if each.checkpoint.id == checkpoint]
        checkpoint = top.checkpoint.id
    yield from root.load(checkpoint)
    root.fork(list(update.items()))
    # A fork's tasks are new, so each subgraph's checkpoint is copied to where its new task will look.
    for name, origin in zip(within, inner, strict=True):
        loop, owner = below(loop, name, loop.checkpoint.id)
        loop.checkpoint = replace(origin.checkpoint, owner=owner)
        loop.put_checkpoint("fork", [])
        yield from loop.persistence.close()
    return (yield from _run(root))


def get_state(context: Context, graph: Graph, stored: Stored) -> StateSnapshot:
    """The latest state counts in the tasks that have finished."""
    return _snapshot(_root_loop(context, graph), stored)


def get_history(context: Context, graph: Graph, within: tuple[str, ...]) -> list[StateSnapshot]:
    """Newest first, each step as it began."""
    _, loop, history = find_run(_root_loop(context, graph), within)
    return [_snapshot(loop, Stored(each.checkpoint, _commands_only(each))) for each in history]


def update_state(
    context: Context,
    graph: Graph,
    values: Values,
    as_nodes: tuple[str | None, ...],
    checkpoint: int | None,
    within: tuple[str, ...],
) -> Process[None]:
    """Save a checkpoint as if a step had run in which these nodes alone each returned `values`."""
    loop = _root_loop(context, graph)
    if within:
        _, loop, _ = find_run(loop, within)
    stored = yield from context.saver.load(loop.scope, loop.namespace or "", checkpoint)
    stored = stored or Stored(Checkpoint(), {})
    if as_nodes == (END,):
        _plan(loop, stored)
        loop.apply(loop.tasks)
    elif as_nodes == (INPUT,):
        # Unlike a call's input, it leaves the tasks of the open step to run, though from the top.
        loop.open(Stored(stored.checkpoint, {}))
        loop.apply([caller_task(loop.graph.input_writes(values))])
    else:
        # The open step is abandoned, and with it whatever was recorded in it.
        _plan(loop, Stored(stored.checkpoint, {}))
        writes: Writes = []
        for as_node in as_nodes:
            writes += yield from _writes_as(loop, values, as_node)
        loop.apply([caller_task(writes, triggers=(INTERRUPT,))])
    # Triggers that were not used up still count, though this update did not touch them.
    loop.checkpoint.updated_channels = None
    loop.put_checkpoint("input" if as_nodes == (INPUT,) else "update", [])
    yield from loop.persistence.close()


def _root_loop(context: Context, graph: Graph) -> PregelLoop:
    return PregelLoop(context, graph, "", None if context.scenario.saver == "none" else "")


def _plan(loop: PregelLoop, stored: Stored) -> None:
    loop.open(stored)
    loop.apply_commands()
    loop.plan()


def _snapshot(loop: PregelLoop, stored: Stored) -> StateSnapshot:
    _plan(loop, stored)
    questions = loop.context.phases.pending_questions(loop.tasks, loop.pending)
    waiting = [task.name for task in loop.tasks if not task.done]
    loop.apply_finished()
    return StateSnapshot(stored.checkpoint, loop.read(), waiting, questions)


def _run(loop: PregelLoop) -> Process[Output]:
    try:
        return Output((yield from loop.run()), ())
    except GraphInterrupt as interrupt:
        return Output(loop.read(), interrupt.caught().questions)


def _address(loop: PregelLoop, answer: Any) -> dict[str, Any]:
    view = _root_loop(loop.context, loop.graph)
    _plan(view, Stored(loop.checkpoint, loop.pending))
    questions = loop.context.phases.pending_questions(view.tasks, view.pending)
    if len(questions) > 1:
        raise Failure(REFUSED)
    return {question.id: answer for question in questions}


def _commands_only(stored: Stored) -> dict[str, Writes]:
    return {task: writes for task, writes in stored.pending.items() if task == COMMANDS}


def _writes_as(loop: PregelLoop, values: Values, as_node: str | None) -> Process[Writes]:
    context, graph, checkpoint = loop.context, loop.graph, loop.checkpoint
    if as_node is None:
        if len(checkpoint.last_pulled) > 1:
            raise Failure(CONFLICT)
        as_node = checkpoint.last_pulled[0] if checkpoint.last_pulled else START
    node = graph.nodes[as_node]
    writes = [*values.items(), *node.edges]
    if node.spec and node.spec.router:
        view = context.phases.local_read(graph, checkpoint, writes, context.profile)
        who = Actor(task_path(loop.scope, as_node), checkpoint.id, checkpoint.step + 1)
        routing = cast(
            Process[Result], run_router(node.spec.router, graph.kinds, who, view, context.host.log)
        )
        # A router's only effect is its gate, which the host takes as it is.
        writes += graph.result_writes((yield from routing))
    return writes
