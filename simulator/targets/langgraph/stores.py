"""Where saver calls end up: in the memory saver, or in a user's checkpointer outside the simulation.

A checkpointer does real I/O, which would look like a deadlock to a virtual loop. So it lives on a real
event loop in a thread of its own, and the simulation stands still while it works.
"""

import asyncio
import contextvars
import inspect
import secrets
import threading
from collections.abc import Callable, Coroutine, Generator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, suppress
from importlib.metadata import distributions
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver

from ....spec.errors import BadInput, HarnessError

# Real seconds that a call may take. The simulation's own watchdog waits a little longer.
PATIENCE = 20.0
THREAD_PREFIX = "pregelsim-"


class Operation(NamedTuple):
    """A call of a saver, by the name of its sync method."""

    method: str
    args: tuple[Any, ...] = ()
    options: dict[str, Any] | None = None


# What a call returned, or the exception that it raised.
Outcome = tuple[Any, BaseException | None]


class Store(Protocol):
    def versions(self) -> dict[str, str]: ...

    def next_version(self, current: Any, channel: Any) -> Any: ...

    def thread(self, *, threads: bool) -> AbstractContextManager[str]:
        """The id of an empty thread, which is removed afterwards."""
        ...

    def perform(self, operations: Sequence[Operation], *, threads: bool) -> list[Outcome]:
        """All at the same time, through the sync interface or the async one."""
        ...


class MemoryStore:
    def __init__(self) -> None:
        self._saver = InMemorySaver()
        # Set when the engine changes a value and not its version. Savers may then rightly keep either.
        self.was_misled = False

    def versions(self) -> dict[str, str]:
        return {}

    def next_version(self, current: Any, channel: Any) -> Any:
        return self._saver.get_next_version(current, channel)

    @contextmanager
    def thread(self, *, threads: bool) -> Generator[str]:
        self._saver = InMemorySaver()
        yield "thread"

    def perform(self, operations: Sequence[Operation], *, threads: bool) -> list[Outcome]:
        outcomes = [_call(self._saver, operation) for operation in operations]
        for operation, (config, error) in zip(operations, outcomes, strict=True):
            if operation.method == "put" and not error:
                self.was_misled |= not self._gives_back(config, operation.args[1]["channel_values"])
        return outcomes

    def _gives_back(self, config: Any, values: object) -> bool:
        serde, stored = self._saver.serde, self._saver.get_tuple(config)
        whole = serde.loads_typed(serde.dumps_typed(values))
        return stored is not None and stored.checkpoint["channel_values"] == whole


class UsersStore:
    def __init__(self, name: str, saver: Any, outside: "_Outside") -> None:
        self.errors: list[BaseException] = []
        self._name = name
        self._saver = saver
        self._outside = outside

    def versions(self) -> dict[str, str]:
        """Of the package that the saver's module is named after, if there is one."""
        parts = type(self._saver).__module__.split(".")
        names = ("-".join(parts[:length]) for length in range(len(parts), 0, -1))
        found = next((each for name in names for each in distributions(name=name)), None)
        return {found.name: found.version} if found else {}

    def next_version(self, current: Any, channel: Any) -> Any:
        return self._saver.get_next_version(current, channel)

    def has_interface(self, threads: bool) -> bool:
        """Also makes sure, before anything is stored, that the saver works and can clean up."""
        thread_id = _new_thread_id()
        for operation in (_latest(thread_id), Operation("delete_thread", (thread_id,))):
            [(found, error)] = self.perform([operation], threads=threads)
            method = operation.method if threads else f"a{operation.method}"
            if isinstance(error, NotImplementedError) and operation.method == "get_tuple":
                return False
            if isinstance(error, NotImplementedError):
                raise BadInput(f"{self._name} has no {method}, so the threads of a run could not be removed")
            if error:
                raise BadInput(
                    f"{method} of {self._name} raised {error!r:.500}; is the saver open and set up?"
                )
            if found is not None and operation.method == "get_tuple":
                raise BadInput(f"{method} of {self._name} found a checkpoint in a thread that was never used")
        return True

    @contextmanager
    def thread(self, *, threads: bool) -> Generator[str]:
        thread_id = _new_thread_id()
        try:
            yield thread_id
        except BaseException as failure:
            if problem := self._remove(thread_id, threads):
                raise HarnessError(f"{failure}\n{problem}".lstrip()) from None
            raise
        if problem := self._remove(thread_id, threads):
            raise HarnessError(problem)

    def perform(self, operations: Sequence[Operation], *, threads: bool) -> list[Outcome]:
        async def together() -> list[Outcome]:
            call = _call_in_thread if threads else _acall
            return await asyncio.gather(*(call(self._saver, operation) for operation in operations))

        methods = ", ".join(sorted({each.method if threads else f"a{each.method}" for each in operations}))
        outcomes: list[Outcome] = self._outside.run(together(), f"{methods} of {self._name}")
        self.errors += [error for _, error in outcomes if error]
        return outcomes

    def _remove(self, thread_id: str, threads: bool) -> str | None:
        """What went wrong, if anything."""
        try:
            [(_, error)] = self.perform([Operation("delete_thread", (thread_id,))], threads=threads)
            [(left, _)] = self.perform([_latest(thread_id)], threads=threads)
        except HarnessError as hang:
            error, left = hang, None
        if error or left is not None:
            cause = f"{error!r:.500}" if error else "it is still there after being deleted"
            return f"{self._name} could not remove the thread {thread_id}: {cause}"
        return None


@contextmanager
def open_store(name: str, source: object) -> Generator[UsersStore]:
    """`source` is a saver, or gives one by being called, awaited or entered."""
    outside, stack = _Outside(), AsyncExitStack()
    try:
        yield UsersStore(name, outside.run(_open(name, source, stack), f"opening {name}"), outside)
    finally:
        try:
            outside.run(_close(name, stack), f"closing {name}")
        finally:
            outside.close()


async def _open(name: str, found: Any, stack: AsyncExitStack) -> Any:
    try:
        # A context manager that was made from a generator is callable too, as a decorator.
        is_manager = not inspect.isclass(found) and (
            hasattr(found, "__enter__") or hasattr(found, "__aenter__")
        )
        if callable(found) and not is_manager:
            found = found()
        if inspect.isawaitable(found):
            found = await found
        if not _is_saver(found):
            found = await _enter(found, stack)
    except (Exception, SystemExit) as error:
        raise BadInput(f"opening {name} raised {type(error).__name__}: {error}") from error
    if not _is_saver(found):
        raise BadInput(f"{name} is no BaseCheckpointSaver, nor a factory or a context manager for one")
    return found


async def _close(name: str, stack: AsyncExitStack) -> None:
    try:
        await stack.aclose()
    except Exception as error:
        raise HarnessError(f"closing {name} raised {type(error).__name__}: {error}") from error


def _is_saver(found: object) -> bool:
    return isinstance(found, BaseCheckpointSaver)


async def _enter(manager: Any, stack: AsyncExitStack) -> Any:
    if hasattr(manager, "__aenter__"):
        return await stack.enter_async_context(manager)
    return stack.enter_context(manager) if hasattr(manager, "__enter__") else manager


class _Outside:
    """A real event loop. Its threads are daemons, so a hung saver cannot keep us."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="pregelsim-saver", daemon=True)
        self._thread.start()
        self._tasks: set[asyncio.Task[Any]] = set()

    def run(self, work: Coroutine[Any, Any, Any], what: str) -> Any:
        # The simulation stands in for futures and conditions on this thread, but not for this queue.
        done = SimpleQueue[asyncio.Task[Any]]()
        self._loop.call_soon_threadsafe(self._start, work, done.put, context=contextvars.Context())
        try:
            return done.get(timeout=PATIENCE).result()
        except Empty:
            raise HarnessError(f"{what} did not return within {PATIENCE:g} seconds") from None
        except KeyboardInterrupt:
            # A save that landed after its thread was removed would bring the thread back.
            with suppress(Empty):
                done.get(timeout=PATIENCE)
            raise

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stop)
        self._thread.join(1)
        if not self._thread.is_alive():
            self._loop.close()

    def _stop(self) -> None:
        for task in (left := asyncio.all_tasks(self._loop)):
            task.cancel()
        ending = self._loop.create_task(asyncio.wait(left) if left else asyncio.sleep(0))
        ending.add_done_callback(lambda _: self._loop.stop())

    def _start(self, work: Coroutine[Any, Any, Any], on_done: Callable[[asyncio.Task[Any]], None]) -> None:
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(on_done)


def _new_thread_id() -> str:
    return THREAD_PREFIX + secrets.token_hex(12)


def _latest(thread_id: str) -> Operation:
    return Operation("get_tuple", ({"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}},))


def _invoke(method: Callable[..., Any], operation: Operation) -> Any:
    # LangGraph still serves savers that were written before `put_writes` had a task path.
    is_old = operation.method == "put_writes" and "task_path" not in inspect.signature(method).parameters
    return method(*operation.args[: 3 if is_old else None], **operation.options or {})


def _call(saver: Any, operation: Operation) -> Outcome:
    try:
        result = _invoke(getattr(saver, operation.method), operation)
        return list(result) if operation.method == "list" else result, None
    except Exception as error:
        return None, error


async def _acall(saver: Any, operation: Operation) -> Outcome:
    try:
        result = _invoke(getattr(saver, f"a{operation.method}"), operation)
        return [each async for each in result] if operation.method == "list" else await result, None
    except Exception as error:
        return None, error


async def _call_in_thread(saver: Any, operation: Operation) -> Outcome:
    loop = asyncio.get_running_loop()
    done: asyncio.Future[Outcome] = loop.create_future()

    def work() -> None:
        loop.call_soon_threadsafe(done.set_result, _call(saver, operation))

    threading.Thread(target=work, daemon=True).start()
    return await done
