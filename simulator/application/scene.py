"""Where the application and the scheduler meet: the gates, and the record of the run so far."""

import asyncio
import contextvars
import math
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from random import Random
from threading import Thread
from typing import Any, Protocol, TypeVar

from attrs import define
from greenlet import getcurrent

from ..virtual import Killed
from ..virtual.fibers import Fibers, Wakeup
from ..virtual.full_loop import FullLoop
from ..virtual.hooks import Hooks
from ..virtual.patches.registry import current_process
from ..virtual.process import Process
from . import frames
from .mutation import MutationWatch
from .run import Choice, Event, Run
from .schedule import FAIL, HOLD, KINDS, InjectedFailure, Label, Move
from .strands import CURRENT, Strand
from .timing import Due, LateClock

T = TypeVar("T")

_END_OF_SLEEP = vars(asyncio.futures)["_set_result_unless_cancelled"]


@define(eq=False)
class Gate:
    label: Label
    strand: Strand
    faults: tuple[str, ...]
    due: Due
    # Lets the strand go on, with the fault that strikes it.
    wake: Callable[[str | None], object]
    # True once nothing waits there, as after a cancellation.
    deserted: Callable[[], bool]


class Scheduler(Protocol):
    # The kinds of soft gate at which it may stop. The others are not even counted, unless the run is watched.
    soft_kinds: frozenset[str]
    # Whether the run will have no fault and no late save, so that only a call's last checkpoint is read.
    is_calm: bool

    def stops_at(self, label: Label, faults: tuple[str, ...]) -> bool:
        """Whether to close this soft gate."""
        ...

    def pick(self, gates: list[Gate]) -> tuple[Gate, str | None]:
        """The gate to open next, out of those given oldest first, and the fault to strike there."""
        ...


def current_scene() -> "Scene | None":
    process = current_process()
    return process.hooks if process is not None and type(process.hooks) is Scene else None


class _Loop(FullLoop):
    def call_at(  # pyright: ignore[reportIncompatibleMethodOverride]
        self,
        when: float,
        callback: Callable[..., object],
        *args: Any,
        context: contextvars.Context | None = None,
    ) -> asyncio.TimerHandle:
        scene = current_scene()
        if callback is not _END_OF_SLEEP or scene is None or self.is_closed() or when == math.inf:
            return super().call_at(when, callback, *args, context=context)
        scene.park_sleeper(*args, seconds=when - self.time())
        return super().call_at(math.inf, callback, *args, context=context)

    def create_task(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, coro: Coroutine[Any, Any, T], *, context: contextvars.Context | None = None, **options: Any
    ) -> asyncio.Task[T]:
        # Tasks that come with a context are libraries' way to call one coroutine, and run beside nothing.
        if (
            context is None
            and self._fibers.current
            and not frames.is_engines(frames.caller())
            and (scene := current_scene())
        ):
            context = contextvars.copy_context()
            context.run(CURRENT.set, scene.strand().spawn())
        return super().create_task(coro, context=context, **options)


class Scene(Hooks):
    loop_class = _Loop
    process: Process

    def __init__(
        self,
        run: Run,
        clock: LateClock,
        scheduler: Scheduler,
        choices: Mapping[str, int],
        seed: int,
        ids: int,
    ) -> None:
        self.run = run
        self.clock = clock
        self.scheduler = scheduler
        self.parked: list[Gate] = []
        self.root = Strand(None, "", "", "")
        self.mutations = MutationWatch(run)
        # Faults that cannot be carried out at present.
        self.barred: frozenset[str] = frozenset()
        self.visits = Counter[str]()
        self.task_paths: dict[str, str] = {}
        # The innermost task behind each interrupt, and the key of its answer.
        self.askers: dict[str, tuple[Any, str, str]] = {}
        self.threads: list[tuple[Thread, dict[str, Any]]] = []
        # What to put back when the process ends, by the `id` of the object.
        self.at_exit: dict[int, Callable[[], object]] = {}
        # What stands in for each of the application's savers, stores and caches, by the `id` of the original.
        self.stand_ins: dict[int, tuple[object, Any]] = {}
        # What each checkpoint's joins and Topics held when it was made, by its id.
        self.as_made: dict[str, dict[str, Any]] = {}
        # In a watched run, the future of each call of a @task, with the path of its caller.
        self.calls: list[tuple[str, Any]] = []
        self._choices = choices
        self._seed = seed
        self._ids = ids
        self._counts: dict[tuple[str, str], int] = {}
        self._thread_strands: dict[object, Strand] = {}

    def strand(self) -> Strand:
        inherited = CURRENT.get() or self.root
        # LangChain's executors put a job in its submitter's context, which hides the job's own strand.
        own = self._thread_strands.get(getcurrent()) if self._thread_strands else None
        return own if own is not None and own.serial > inherited.serial else inherited

    def log(self, event: Event) -> None:
        if not self.process.fibers.dying:
            self.run.events.append(event)

    def note_passing(self, label: Label) -> None:
        if self.run.watched:
            self.run.events.append(Event("gate", label.task, label))

    def choose(self, key: str, among: int) -> int:
        """A choice that the application's surroundings make. In one run, a key always gets one answer."""
        taken = self._choices.get(key, 0) % among
        if among > 1:
            self.run.choices[key] = Choice(taken, among)
        return taken

    async def wait(self, kind: str, task: str | None = None) -> str | None:
        """Pass a gate in a coroutine. Raises for `FAIL`, and returns any other fault."""
        arrival = self._arrive(kind, task)
        if arrival is None:
            return None
        opened: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.parked.append(Gate(*arrival, self.clock.after(0), opened.set_result, opened.done))
        return _raising(await opened)

    def block(self, kind: str, task: str | None = None, seconds: float = 0) -> str | None:
        """As `wait`, on a thread."""
        arrival = self._arrive(kind, task)
        if arrival is None:
            return None
        wakeup, struck = Wakeup(self.process.fibers), list[str | None]()

        def wake(fault: str | None) -> None:
            struck.append(fault)
            wakeup.release()

        self.parked.append(Gate(*arrival, self.clock.after(seconds), wake, wakeup.cancelled))
        wakeup.wait()
        return _raising(struck[0])

    def park_sleeper(self, sleeper: asyncio.Future[Any], result: object, *, seconds: float) -> None:
        def wake(fault: str | None) -> None:
            if fault:
                sleeper.set_exception(_injected())
            else:
                sleeper.set_result(result)

        if arrival := self._arrive("sleep", None):
            self.parked.append(Gate(*arrival, self.clock.after(seconds), wake, sleeper.done))

    def _heeds(self, kind: str) -> bool:
        """A dead process heeds every gate, since it must not get past one."""
        is_soft = KINDS[kind].soft and not self.run.watched
        return not is_soft or kind in self.scheduler.soft_kinds or self.process.fibers.dying

    def _arrive(self, kind: str, task: str | None) -> tuple[Label, Strand, tuple[str, ...]] | None:
        """None if the gate is open."""
        if self.process.fibers.dying:
            raise Killed
        if not self._heeds(kind):
            return None
        run, about = self.run, KINDS[kind]
        strand = self.strand()
        key = (strand.path if task is None else task, kind)
        nth = self._counts.get(key, 0)
        self._counts[key] = nth + 1
        label, faults = Label(*key, nth), about.faults
        if about.inner and (strand.attempt is None or strand.attempt.outcome != "running"):
            faults = tuple(fault for fault in faults if fault != FAIL)
        if self.barred:
            faults = tuple([fault for fault in faults if fault not in self.barred])
        if run.watched:
            run.gates[label] = faults
            run.places[label] = frames.current_place() if about.inner else ""
        if about.soft:
            if not self.scheduler.stops_at(label, faults):
                self.note_passing(label)
                return None
            run.moves.append(Move(HOLD, label))
        return label, strand, faults

    def random(self) -> Random | None:
        strand = self.strand()
        if strand is not self.root and strand.rng is None:
            strand.rng = Random(f"{self._seed} {strand.seed}")
        return strand.rng

    # What the World calls.

    def process_started(self, process: Any) -> None:
        self.process = process

    def new_clock(self) -> LateClock:
        return self.clock

    def sleep(self, fibers: Fibers, seconds: float) -> None:
        self.block("sleep", seconds=seconds)

    def contend(self, kind: str) -> None:
        # Stopping the event loop's own thread would stop every coroutine with it.
        if self._heeds(kind) and asyncio._get_running_loop() is None and frames.called_by_user():
            self.block(kind)

    def id_seed(self) -> bytes:
        strand = self.strand()
        strand.ids += 1
        return f"{self._seed} {self._ids} {strand.seed} {strand.ids}".encode(errors="replace")

    def thread_started(self, thread: Thread) -> None:
        self.threads.append((thread, dict(vars(thread))))

    def spawned(self, work: Callable[[], T]) -> Callable[[], T]:
        gated = not frames.is_engines(frames.caller())
        strand = self.strand().spawn() if gated else self.strand()

        def run() -> T:
            fiber = getcurrent()
            self._thread_strands[fiber] = strand
            try:
                if not gated:
                    return work()
                self.block("thread")
                result = work()
                self.block("return")
                return result
            finally:
                del self._thread_strands[fiber]

        return run


def _injected() -> InjectedFailure:
    return InjectedFailure("a failure that pregelsim injected")


def _raising(fault: str | None) -> str | None:
    if fault == FAIL:
        raise _injected()
    return fault
