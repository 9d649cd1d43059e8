"""Parks coroutines and simulated threads on the stage."""

import concurrent.futures

from ....spec.scenario import Fault
from ....spec.schedule import GateKind
from ...stage import Numbering, Stage
from ...virtual import World

# Our entries in a run's config. The leading underscores keep them out of checkpoint metadata.
GATES = "__pregelsim_gates"
SCOPE = "__pregelsim_scope"


class Gates:
    """All that a node or a saver needs of the run that it is in."""

    def __init__(self, world: World, stage: Stage, *, partial_config: bool = False) -> None:
        self.partial_config = partial_config
        self.world = world
        self.stage = stage
        self.checkpoints = Numbering()
        # Task paths by LangGraph's task id, so that a save can be told whose it is.
        self.tasks: dict[str, str] = {}
        # Whether a node has raised the cancellation error of its own accord, in this call.
        self.aborted = False

    async def wait(self, task: str, kind: GateKind) -> Fault | None:
        gate = self.world.future()
        label = self.stage.park(task, kind, lambda fault: None if gate.done() else gate.set_result(fault))
        try:
            return await gate
        finally:
            self.stage.leave(label)

    def block(self, task: str, kind: GateKind) -> Fault | None:
        gate = concurrent.futures.Future[Fault | None]()
        self.stage.park(task, kind, gate.set_result)
        return gate.result()
