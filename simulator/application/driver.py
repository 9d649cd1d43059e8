"""Takes one call to its end, one gate at a time."""

import asyncio
import concurrent.futures
from collections import Counter
from typing import Any, cast

from ...spec.paths import scope_of
from ..virtual import Livelock, World
from ..virtual.full_loop import FullLoop
from ..virtual.patches.threads import launch
from . import frames
from .guard import Guard
from .run import Event
from .scene import Gate, Scene
from .schedule import CRASH, FROM_OUTSIDE, RELEASE, Move

Call = asyncio.Task[Any] | concurrent.futures.Future[Any]

MAX_MOVES = 20_000
"""Gates and timeouts in one call, beyond those that start tasks."""

_FAIR_SHARE = 20
"""After this many sleeps a strand lets the longest overdue go, or one that polls would starve the rest."""

_MAX_LEFTOVER_MOVES = 200
_IO_SECONDS = 0.05


class Stuck(Exception):
    """The call cannot end."""


class WasRefused(Exception):
    """The guard has refused something, so nothing more may run."""


class Driver:
    def __init__(self, world: World, scene: Scene, guard: Guard, patience: float) -> None:
        self._world = world
        self._scene = scene
        self._guard = guard
        self._patience = patience
        self._be_fair = False

    def finish(self, call: Call) -> str | None:
        """Returns the fault that ended the call from outside, if one did."""
        struck, moves, attempts = None, 0, self._scene.run.attempts
        self._settle()
        while not call.done():
            moves += 1
            if moves > MAX_MOVES + 10 * len(attempts):
                raise self._stuck(f"it is still going after {MAX_MOVES:,} sleeps and timeouts")
            fault = self._move(call)
            if fault == CRASH:
                return fault
            struck = struck or fault
        return struck

    def finish_leftovers(self) -> None:
        """Threads, and the rest of a `gather`, outlive a call that stops. They end before anyone resumes."""
        for _ in range(_MAX_LEFTOVER_MOVES):
            if not (gates := [gate for gate in self._open_to_choice() if gate.strand.attempt]):
                break
            self._open(min(gates, key=lambda gate: gate.due), None)

    def restart(self, threads: list[tuple[Any, dict[str, Any]]]) -> None:
        """Kill the process, and start again the threads that the application starts with."""
        self._world.kill()
        self.tidy()
        self.start_threads(threads)

    def start_threads(self, threads: list[tuple[Any, dict[str, Any]]]) -> None:
        for thread, fields in threads:
            thread.__dict__.update(fields)
            launch(self._world.process, thread)

    def tidy(self) -> None:
        scene = self._scene
        scene.parked.clear()
        while scene.at_exit:
            scene.at_exit.popitem()[1]()

    def _move(self, call: Call) -> str | None:
        scene, run = self._scene, self._scene.run
        gates = self._open_to_choice()
        if self._hears_from_outside(busy=bool(gates)):
            self._settle()
            return None
        if not gates:
            self._time_out()
            return None
        if self._be_fair:
            gates = [min(gates, key=lambda gate: gate.due)]
        gate, fault = scene.scheduler.pick(gates)
        if len(gates) > 1:
            run.moves.append(Move(RELEASE, gate.label))
        self._be_fair = gate.label.kind == "sleep" and gate.label.nth % _FAIR_SHARE == _FAIR_SHARE - 1
        if fault is None or fault not in gate.faults or fault in scene.barred:
            self._open(gate, None)
            return None
        run.moves.append(Move(fault, gate.label))
        run.events.append(Event("fault", gate.label.task, (run.moves[-1], gate.strand.attempt)))
        if fault not in FROM_OUTSIDE:
            self._open(gate, fault)
            return None
        if fault != CRASH:
            # A thread stays at its gate through a cancellation.
            gate.faults = ()
            call.cancel()
            self._settle()
        return fault

    def _open_to_choice(self) -> list[Gate]:
        scene = self._scene
        gates = scene.parked = [gate for gate in scene.parked if not gate.deserted()]
        if scene.clock.next_timeout() is None:
            return gates
        return [gate for gate in gates if not scene.clock.comes_after_a_timeout(gate.due)]

    def _open(self, gate: Gate, fault: str | None) -> None:
        scene = self._scene
        scene.parked.remove(gate)
        scene.clock.reach(gate.due)
        if fault is None:
            scene.note_passing(gate.label)
        gate.wake(fault)
        self._settle()
        if scene.run.watched:
            scene.mutations.look(gate.strand.attempt)

    def _time_out(self) -> None:
        timeout = self._scene.clock.next_timeout()
        if timeout is None:
            raise self._stuck("every task is waiting, and nothing is left that could wake one")
        self._scene.run.events.append(Event("timeout", ""))
        self._scene.clock.fire(timeout)
        self._settle()

    def _hears_from_outside(self, *, busy: bool) -> bool:
        """Real sockets and processes, where they are allowed, get real time before any timeout fires."""
        loops = [loop for loop in cast(list[FullLoop], self._world.process.loops) if loop.has_io()]
        if not loops:
            return False
        timeout = self._scene.clock.next_timeout()
        seconds = min(
            self._patience / 2, timeout[0].actual - self._scene.clock.now if timeout else self._patience
        )
        for _ in range(1 if busy else 1 + max(0, int(seconds / _IO_SECONDS))):
            if any(loop.poll(0 if busy else _IO_SECONDS / len(loops)) for loop in loops):
                return True
        return False

    def _settle(self) -> None:
        try:
            self._world.settle()
        except Livelock as error:
            raise self._stuck(f"it spins: {error}") from None
        if self._guard.refusals:
            raise WasRefused
        if (run := self._scene.run).unrecorded:
            raise Stuck(f"{run.not_covered}: {run.unrecorded}")

    def _stuck(self, reason: str) -> Stuck:
        places = {frames.place_in(reversed(stack)) for stack in self._world.process.stacks()}
        run = self._scene.run
        run.stuck_at = sorted(places - {""})
        callers = [caller for caller, future in self._scene.calls if not future.done()]
        running = [each for each in run.attempts if each.is_call and each.outcome == "running"]
        begun = Counter(scope_of(each.path) for each in running)
        run.starved = sorted(Counter(callers) - begun)
        return Stuck(reason)
