"""A World with the standard library alone."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import gc
import logging
import os
import queue
import random
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from pregelsim.simulator.virtual import Blocked, Killed, Livelock, World, fibers

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def world():
    with World() as entered:
        yield entered


def finish(world, future):
    world.settle()
    while (deadline := world.next_timer()) is not None:
        world.advance(deadline)
        world.settle()
    assert future.done()
    return future.result()


def global_state():
    return (
        (time.monotonic, time.time, time.sleep, threading.Condition.wait, ThreadPoolExecutor.submit),
        (asyncio.Future, asyncio.wait_for, sys.unraisablehook, sys.get_asyncgen_hooks(), random.getstate()),
        (gc.isenabled(), list(gc.callbacks), signal.getsignal(signal.SIGALRM)),
        (signal.getsignal(signal.SIGINT), signal.getitimer(signal.ITIMER_REAL)[1]),
    )


def test_timers_of_tasks_and_threads_share_one_clock(world):
    woken = []

    async def in_task():
        await asyncio.sleep(20)
        woken.append(("task", time.monotonic()))

    def in_thread():
        time.sleep(10)
        woken.append(("thread", time.monotonic()))

    started = time.time()
    task = world.start_task(in_task())
    world.start_thread(in_thread)
    assert world.next_timer() is None
    world.settle()
    assert (world.now, world.next_timer(), woken) == (0, 10, [])
    finish(world, task)
    assert woken == [("thread", 10), ("task", 20)]
    assert time.time() - started == 20


def test_the_clock_never_goes_back(world):
    world.advance(5)
    with pytest.raises(ValueError, match="cannot move"):
        world.advance(4)


def test_a_wait_that_ends_early_leaves_no_timer(world):
    event, future = threading.Event(), world.future()
    thread = world.start_thread(lambda: event.wait(10))
    task = world.start_task(asyncio.wait_for(future, 10))
    world.settle()
    event.set()
    future.set_result("opened")
    world.settle()
    assert (thread.result(0), task.result(), world.next_timer()) == (True, "opened", None)


@pytest.mark.parametrize(
    "wait",
    [
        lambda: threading.Event().wait(7),
        lambda: threading.Semaphore(0).acquire(timeout=7),
        lambda: queue.Queue().get(timeout=7),
        lambda: concurrent.futures.Future().result(7),
        lambda: concurrent.futures.wait([concurrent.futures.Future()], 7).done,
    ],
)
def test_timed_waits_expire_in_virtual_time(world, wait):
    with contextlib.suppress(queue.Empty, TimeoutError):
        assert not finish(world, world.start_thread(wait))
    assert world.now == 7


def test_pools_respect_their_limit_and_cancel_queued_jobs(world):
    def use_pool():
        with ThreadPoolExecutor(2) as pool:
            jobs = [pool.submit(time.sleep, 10) for _ in range(5)]
            time.sleep(1)
            cancelled = [jobs[0].cancel(), jobs[4].cancel()]
        return cancelled, time.monotonic()

    assert finish(world, world.start_thread(use_pool)) == ([False, True], 20)


def test_the_default_pool_is_the_same_on_every_machine(world):
    async def sleep_in_threads(count):
        await asyncio.gather(*(asyncio.to_thread(time.sleep, 1) for _ in range(count)))
        return time.monotonic()

    assert finish(world, world.start_task(sleep_in_threads(32))) == 1
    assert finish(world, world.start_task(sleep_in_threads(33))) == 3


def test_a_blocking_call_stalls_the_loop_but_not_threads(world):
    seen = []

    async def blocker():
        task = asyncio.current_task()
        time.sleep(5)
        assert asyncio.current_task() is task

    async def bystander():
        seen.append(("task", time.monotonic()))

    task = world.start_task(blocker())
    world.start_task(bystander())
    world.start_thread(lambda: seen.append((asyncio._get_running_loop(), time.monotonic())))
    finish(world, task)
    assert seen == [(None, 0), ("task", 5)]


def test_threads_start_with_a_copy_of_the_context(world):
    variable = contextvars.ContextVar("variable")
    variable.set("driver")
    assert finish(world, world.start_thread(lambda: variable.set("thread").old_value)) == "driver"
    assert variable.get() == "driver"


def test_the_seed_decides_set_order_randomness_and_ids():
    async def observe():
        futures = [asyncio.Future() for _ in range(4)]
        futures += [concurrent.futures.Future() for _ in range(4)]
        futures += [asyncio.create_task(asyncio.sleep(0)), asyncio.gather(asyncio.sleep(0))]
        assert isinstance(futures[-2], asyncio.Future)
        return [futures.index(each) for each in set(futures)], random.random(), uuid.uuid4()

    def run(seed):
        with World(seed) as world:
            return finish(world, world.start_task(observe()))

    assert run(1) == run(1)
    assert all(one != other for one, other in zip(run(1), run(2), strict=True))


def test_asyncio_orders_events_the_same_on_every_python(world):
    events = []

    async def note(event):
        events.append(event)

    async def main():
        loop = asyncio.get_running_loop()
        loop.call_soon(events.append, "callback")
        await asyncio.wait_for(note("inline"), 1)
        start = getattr(asyncio, "eager_task_factory", lambda loop, coro: loop.create_task(coro))
        task = start(loop, note("task"))
        events.append("not eager")
        await task
        gathered = asyncio.gather(task, task)
        assert not gathered.done()
        return await gathered

    assert finish(world, world.start_task(main())) == [None, None]
    assert events == ["inline", "not eager", "callback", "task"]


def test_errors_in_callbacks_are_kept(world):
    world.future().get_loop().call_soon(int, "not a number")
    world.settle()
    assert [type(error) for error in world.callback_errors] == [ValueError]


async def noting_generator(events, name):
    try:
        yield
    finally:
        events.append(name)
        await asyncio.sleep(1)


def test_abandoned_generators_close_regardless_of_the_collector(world):
    closed = []

    async def abandon():
        await anext(noting_generator(closed, "dropped"))
        cycle = [noting_generator(closed, "in a cycle")]
        cycle.append(cycle)
        await anext(cycle[0])

    task = world.start_task(abandon())
    world.settle()
    gc.collect(0)
    finish(world, task)
    assert closed == ["dropped"]
    world.kill()
    assert closed == ["dropped", "in a cycle"]


def test_kill_unwinds_oldest_first_whatever_the_clean_up_does(world, caplog):
    unwound = []

    async def never():
        unwound.append("new work ran")

    async def in_task(name, unstarted):
        try:
            await world.future()
        finally:
            unwound.append(name)
            logging.getLogger("app").error("noise")
            await asyncio.create_task(never())

    def in_thread(name):
        try:
            time.sleep(100)
        finally:
            unwound.append(name)
            with ThreadPoolExecutor() as pool:
                pool.submit(unwound.append, "new work ran").result()

    first = world.start_task(in_task("first", never()))
    second = world.start_thread(lambda: in_thread("second"))
    generator = noting_generator(unwound, "third")
    world.start_task(asyncio.wait_for(anext(generator), None))
    world.start_task(in_task("fourth", never()))
    world.settle()
    unstarted = [world.start_task(never()), world.start_thread(lambda: unwound.append("new work ran"))]
    world.advance(3)
    world.kill()

    assert unwound == ["first", "second", "third", "fourth"]
    assert all(each.cancelled() for each in [first, *unstarted])
    assert isinstance(second.exception(0), Killed)
    assert not caplog.records
    assert finish(world, world.start_task(asyncio.sleep(1, "restarted"))) == "restarted"
    assert world.now == 4


def test_gates_opened_after_a_kill_wake_nothing(world):
    gates = [world.future(), concurrent.futures.Future()]
    world.start_task(asyncio.wait_for(gates[0], None))
    world.start_thread(gates[1].result)
    world.settle()
    world.kill()
    for gate in gates:
        gate.set_result(None)
    world.settle()
    assert world.callback_errors == []


def test_kill_gives_up_on_code_that_ignores_it(world):
    async def stubborn_task():
        while True:
            with contextlib.suppress(BaseException):
                await asyncio.sleep(1)

    def stubborn_thread():
        while True:
            with contextlib.suppress(BaseException):
                time.sleep(1)

    world.start_task(stubborn_task())
    thread = world.start_thread(stubborn_thread)
    world.settle()
    world.kill()
    assert (world.next_timer(), thread.done()) == (None, False)


@pytest.mark.parametrize("kind", ["task", "thread"])
def test_endless_activity_is_a_livelock(world, monkeypatch, kind):
    monkeypatch.setattr(fibers, "MAX_STEPS", 1000)

    async def spin_in_task():
        while True:
            await asyncio.sleep(0)

    def spin_in_thread():
        while True:
            time.sleep(0)

    world.start_task(spin_in_task()) if kind == "task" else world.start_thread(spin_in_thread)
    with pytest.raises(Livelock):
        world.settle()


def test_a_real_block_is_reported_to_the_driver_with_its_stack():
    def take_lock_twice():
        lock = threading.Lock()
        with contextlib.suppress(BaseException), lock:
            lock.acquire()

    with pytest.raises(Blocked, match="take_lock_twice"), World(patience=0.1) as world:
        world.start_thread(take_lock_twice)
        world.settle()


def test_an_alarm_set_earlier_still_goes_off():
    def ring(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, ring)
    try:
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            with World(patience=3):
                threading.Event().wait()
        assert signal.getsignal(signal.SIGALRM) is ring
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_ctrl_c_reaches_the_driver_and_undoes_everything():
    def swallow_ctrl_c():
        with contextlib.suppress(KeyboardInterrupt):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(1)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        before = global_state()
        with pytest.raises(KeyboardInterrupt), World() as world:
            world.start_thread(swallow_ctrl_c)
            world.settle()
        assert global_state() == before
    finally:
        signal.signal(signal.SIGINT, previous)


def test_real_threads_stay_real(world):
    seen = []

    def use_everything():
        with ThreadPoolExecutor() as pool:
            seen.append(pool.submit(threading.get_ident).result() != threading.get_ident())
        seen.append(asyncio.run(asyncio.wait_for(asyncio.sleep(0.001, True), 60)))
        seen.append(time.monotonic() > 0)

    thread = threading.Thread(target=use_everything)
    thread.start()
    thread.join()
    assert (seen, world.now) == ([True] * 3, 0)


def sleep_in_a_world():
    with World() as world:
        return finish(world, world.start_task(asyncio.sleep(1000, "slept")))


def test_a_world_works_inside_a_running_loop():
    async def caller():
        task = asyncio.current_task()
        slept = sleep_in_a_world()
        await asyncio.sleep(0)
        assert asyncio.current_task() is task
        return slept

    assert asyncio.run(caller()) == "slept"


def test_a_world_works_off_the_main_thread():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(sleep_in_a_world).result() == "slept"


def test_misuse_is_refused(world):
    with pytest.raises(RuntimeError, match="another World"):
        World().__enter__()
    with pytest.raises(RuntimeError, match="not entered"):
        World().settle()
    with pytest.raises(RuntimeError, match="cannot drive"):
        finish(world, world.start_thread(world.settle))


def test_code_that_ignores_a_kill_does_not_run_again_as_python_exits():
    program = """
import asyncio, os, sys
from pregelsim.simulator.virtual import World

async def stubborn(exiting=sys.is_finalizing, leave=os._exit):
    while True:
        try:
            await asyncio.sleep(1)
        except:
            if exiting():
                leave(7)

with World() as world:
    world.start_task(stubborn())
    world.settle()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
