"""One run of one graph: load a checkpoint, take the input, and make steps until none is planned."""

from contextlib import suppress

from msgspec.structs import replace

from ..spec.effects import Cancelled, Failure, InvokeChild, Signal
from ..spec.paths import CALLER, task_path
from ..spec.program import subgraph_of
from ..spec.trace import OUT_OF_STEPS, Chunk
from ..spec.values import Values, visible
from .checkpoint import (
    COMMANDS,
    NO_WRITES,
    PAUSED,
    PULL,
    Checkpoint,
    PendingWrites,
    Source,
    Task,
    Writes,
    without_untracked,
)
from .commands import apply_commands, merge_commands
from .graph import Graph
from .host import Process, Stored
from .persistence import Persistence
from .phases import Context
from .records import GraphDrained, GraphInterrupt
from .runner import PregelRunner
from .writes import caller_task


class PregelLoop:
    """Call `load`, then one of `take_input`, `resume` and `fork`, then `run`."""

    def __init__(
        self, context: Context, graph: Graph, scope: str, namespace: str | None, lineage: str = ""
    ) -> None:
        self.context = context
        self.graph = graph
        self.scope = scope
        self.namespace = namespace
        # The namespace without its tasks' ids, which is that of a subgraph with its own thread.
        self.lineage = lineage
        self.persistence = Persistence(context, scope, namespace, graph.untracked)
        self.checkpoint = Checkpoint()
        self.pending: PendingWrites = {}
        self.tasks: list[Task] = []
        # The newest version at the last resume: see `should_interrupt`.
        self.seen_version = 0
        self.stop = 0

    def load(self, checkpoint: int | None = None) -> Process[None]:
        if self.namespace is not None:
            self.open((yield from self.context.saver.load(self.scope, self.namespace, checkpoint)))
        self.stop = self.context.phases.last_step(
            self.checkpoint.step + 1, self.context.scenario.recursion_limit
        )

    def open(self, stored: Stored | None) -> None:
        if stored:
            self.checkpoint, self.pending = stored.checkpoint, dict(stored.pending)

    def apply_commands(self) -> None:
        """Take in the Commands that the caller has sent while this step was open."""
        if COMMANDS in self.pending:
            self.checkpoint = apply_commands(
                self.graph, self.checkpoint, self.pending[COMMANDS], self.context
            )

    def take_input(self, values: Values, owner: str = "") -> None:
        """New input abandons an open step: its triggers are used up and its writes are dropped."""
        self.apply_commands()
        abandoned = self.context.phases.prepare_next_tasks(self.graph, self.checkpoint, self.scope)
        self.apply([*abandoned, caller_task(self.graph.input_writes(values))])
        self.checkpoint.owner = owner
        self.put_checkpoint("input", [])

    def resume(self, command: Writes) -> None:
        if command:
            self.pending[COMMANDS] = merge_commands(self.graph, self.pending.get(COMMANDS, []), command)
            self._record(COMMANDS)
        self.apply_commands()
        # A run that died between saving a checkpoint and pausing there still owes the caller its pause.
        owes_pause = not self.pending and self.checkpoint.source in ("input", "loop")
        # So does a subgraph that a retry comes back to, since a failure beside it hid the pause.
        owes_pause = owes_pause or self.checkpoint.id in self.context.paused_at
        if not owes_pause or self.context.profile.restart_passes_breakpoint:
            self.seen_version = self.checkpoint.version
        self._emit_values()

    def fork(self, command: Writes) -> None:
        """Tasks of a new checkpoint have new ids, so nothing that the old ones recorded is reused."""
        if command:
            self.pending[COMMANDS] = merge_commands(self.graph, self.pending.get(COMMANDS, []), command)
        self.apply_commands()
        self.checkpoint = replace(self.checkpoint)
        self.put_checkpoint("fork", [])
        self.resume([])

    def run(self) -> Process[Values]:
        try:
            while self.tick():
                yield from self._runner().tick(self.tasks)
                self.after_tick()
                if self.context.scenario.durability == "sync":
                    yield from self.persistence.flush()
        except GraphInterrupt:
            yield from self._pause()
            raise
        except (Failure, Cancelled):
            # A failed save must not hide what stopped the run.
            with suppress(Failure):
                yield from self.persistence.close()
            raise
        except Signal:
            yield from self.persistence.close()
            raise
        yield from self.persistence.close()
        return self.read()

    def tick(self) -> bool:
        """Plan the next step. False if there is none."""
        phases, program, checkpoint = self.context.phases, self.graph.program, self.checkpoint
        self.tasks = []
        if self.persistence.error:
            raise self.persistence.error
        if "checkpoints" in self.context.scenario.streams and self.namespace is not None:
            self.context.emit(self.scope, Chunk("checkpoints", self.read(), checkpoint.id))
        if program.interrupt_after and phases.should_interrupt(
            checkpoint, self.seen_version, program.interrupt_after, checkpoint.ran
        ):
            raise GraphInterrupt
        if checkpoint.step + 1 > self.stop:
            raise Failure(OUT_OF_STEPS)
        self.plan()
        if not self.tasks:
            return False
        if program.interrupt_before and phases.should_interrupt(
            checkpoint, self.seen_version, program.interrupt_before, [task.name for task in self.tasks]
        ):
            raise GraphInterrupt
        # A subgraph that saves nothing would lose its work by stopping.
        if self.context.draining and (self.namespace is not None or not self.scope):
            raise GraphDrained
        return True

    def after_tick(self) -> None:
        self.apply(self.tasks)
        self._emit_values()
        self.put_checkpoint("loop", self.tasks)

    def plan(self) -> None:
        self.tasks = self.context.phases.prepare_next_tasks(self.graph, self.checkpoint, self.scope)
        if self.pending:
            self.tasks = self.context.phases.restore(self.tasks, self.pending, self.context.profile)

    def apply(self, tasks: list[Task]) -> None:
        self.checkpoint = self.context.phases.apply_writes(
            self.graph, self.checkpoint, tasks, self.context.profile
        )

    def apply_finished(self) -> None:
        """Show what the open step has done so far. The result is for reading, never for saving."""
        if finished := [task for task in self.tasks if task.done]:
            self.apply(finished)

    def read(self) -> Values:
        return visible(self.graph.kinds, self.graph.read(self.checkpoint))

    def put_checkpoint(self, source: Source, tasks: list[Task]) -> None:
        """Close the step. The checkpoint is a fresh one that nothing else refers to yet."""
        checkpoint = self.checkpoint
        checkpoint.id = self.context.saver.new_id()
        checkpoint.step += 1
        checkpoint.source = source
        checkpoint.ran = tuple([task.name for task in tasks])
        checkpoint.last_pulled = (
            tuple([task.name for task in tasks if task.path == (PULL, task.name)]) or checkpoint.last_pulled
        )
        self.pending, self.tasks = {}, []
        self.persistence.put(checkpoint)

    def child_loop(self, name: str, path: str, owner: str, nth: int = 0) -> "PregelLoop":
        """For the subgraph of the node `name`, as the task `owner` runs it for the nth time."""
        node = self.graph.nodes[name]
        subgraph = node.spec and subgraph_of(node.spec)
        assert node.child and subgraph
        saved = self.namespace is not None and subgraph.memory != "none"
        again = f":{nth}" if nth else ""
        lineage = f"{self.lineage}|{name}{again}"
        namespace = lineage if subgraph.memory == "thread" else f"{self.namespace}|{owner}{again}"
        return PregelLoop(self.context, node.child, path, namespace if saved else None, lineage)

    def _runner(self) -> PregelRunner:
        return PregelRunner(
            self.context,
            self.graph,
            self.scope,
            self.checkpoint,
            self.pending,
            self.persistence,
            self._run_child,
        )

    def _run_child(self, task: Task, effect: InvokeChild, nth: int) -> Process[Values]:
        child = self.child_loop(task.name, task.who.task, task.id, nth)
        yield from child.load()
        if child.checkpoint.owner == task.id:
            child.resume([])
        else:
            child.take_input(effect.input, owner=task.id)
        return (yield from child.run())

    def _pause(self) -> Process[None]:
        yield from self.persistence.close()
        # Saved last, so that it is only ever stored for a pause that the caller is about to hear of.
        if not self.pending:
            self.context.paused_at.add(self.checkpoint.id)
            self.pending[PAUSED] = [(NO_WRITES, None)]
            self._record(PAUSED)
            yield from self.persistence.flush()
        if not self.scope:
            self.apply_finished()
            self._emit_values()

    def _record(self, task_id: str) -> None:
        tracked = without_untracked(self.pending[task_id], self.graph.untracked)
        self.persistence.put_writes(task_path(self.scope, CALLER), self.checkpoint.id, task_id, tracked)

    def _emit_values(self) -> None:
        if "values" in self.context.scenario.streams:
            self.context.emit(self.scope, Chunk("values", self.read()))
