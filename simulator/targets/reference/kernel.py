"""Steps the reference engine's processes, and keeps their virtual clock."""

from collections import deque
from typing import Any

from ....engine.host import Crew, Process, WaitFor
from ....spec.effects import Cancelled, Gate, failure_for
from ....spec.program import Sleep
from ....spec.scenario import Fault
from ....spec.schedule import SAVER_GATES, Label
from ...stage import Stage


class _Job:
    __slots__ = ("cancelled", "crew", "gate", "kernel", "process", "waiting", "waiting_for")

    def __init__(self, kernel: "Kernel", crew: Crew, process: Process[None]) -> None:
        self.kernel = kernel
        self.crew = crew
        self.process = process
        self.cancelled: Cancelled | None = None
        self.waiting = False
        self.gate: Label | None = None
        self.waiting_for: Crew | None = None

    def release(self, fault: Fault | None) -> None:
        gate, self.gate = self.gate, None
        # A saver is told of its fault, since it may have to take effect first.
        if fault is None or (gate and gate.kind in SAVER_GATES):
            self.kernel.wake(self, fault, None)
        else:
            self.kernel.wake(self, None, failure_for(fault))


class Kernel:
    """The engine's `Host`."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.log = stage.log
        self.now = 0
        self.timers: dict[_Job, int] = {}
        self.ready: deque[tuple[_Job, Any, BaseException | None]] = deque()
        self.current: _Job | None = None

    def spawn(self, crew: Crew, process: Process[None]) -> None:
        if effect := next(process, None):
            job = _Job(self, crew, process)
            crew.running[job] = None
            self._hold(job, effect)

    def cancel(self, crew: Crew, *, told: bool = False) -> None:
        for job in crew.running:
            if job.waiting:
                self.wake(job, None, Cancelled(told=told))
            elif job is not self.current:
                job.cancelled = Cancelled(told=told)

    def wake(self, job: _Job, value: Any, error: BaseException | None) -> None:
        job.waiting = False
        if job.gate:
            self.stage.leave(job.gate)
            job.gate = None
        if job.waiting_for:
            job.waiting_for.waiter = job.waiting_for = None
        if self.timers:
            self.timers.pop(job, None)
        self.ready.append((job, value, error))

    def settle(self) -> None:
        ready = self.ready
        while ready:
            job, value, error = ready.popleft()
            self.current = job
            try:
                effect = job.process.throw(error) if error else job.process.send(value)
            except StopIteration:
                crew = job.crew
                del crew.running[job]
                if crew.waiter and not crew.running:
                    self.wake(crew.waiter, True, None)
                continue
            if job.cancelled:
                ready.append((job, None, job.cancelled))
                job.cancelled = None
            else:
                self._hold(job, effect)
        self.current = None

    def _hold(self, job: _Job, effect: Gate | Sleep | WaitFor) -> None:
        job.waiting = True
        if isinstance(effect, Gate):
            job.gate = self.stage.park(effect.task, effect.kind, job.release)
        elif isinstance(effect, WaitFor):
            effect.crew.waiter, job.waiting_for = job, effect.crew
            if effect.timeout is not None:
                self.timers[job] = self.now + effect.timeout
        else:
            self.timers[job] = self.now + effect.seconds

    def next_timer(self) -> float | None:
        return min(self.timers.values()) - self.now if self.timers else None

    def fire_timer(self) -> None:
        self.now = min(self.timers.values())
        for job in [job for job, deadline in self.timers.items() if deadline == self.now]:
            self.wake(job, False, None)
