"""What routers read: the step's state and their own task's writes."""

from collections.abc import Iterator

from ...spec.program import ONE_STEP_KINDS
from ..merging import States, merge, modelled
from ..record import Record
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    for task in record.tasks:
        if not task.node.router:
            continue
        kinds = task.step.level.kinds
        for attempt in task.attempts:
            if attempt.router_read is None or not attempt.body or not attempt.body.result:
                continue
            before = modelled(kinds, attempt.read) if task.is_pulled else states.at(task.step, attempt.at)
            if before is None:
                continue
            own = attempt.body.result.writes
            expected, read = merge(kinds, before, [own], is_step=False), modelled(kinds, attempt.router_read)
            if read == expected:
                continue
            evidence = expected, read, task.path
            if read == {
                key: value
                for key, value in expected.items()
                if key in own or kinds[key] not in ONE_STEP_KINDS
            }:
                message = f"The router of {task.path} no longer saw a one-step value of its own step."
                yield Violation("router-sees-ephemeral", "vanished", attempt.router_at, message, *evidence)
            else:
                message = (
                    f"The router of {task.path} did not read the step's state plus its own task's writes."
                )
                yield Violation("router-sees-own-writes", "wrong read", attempt.router_at, message, *evidence)
