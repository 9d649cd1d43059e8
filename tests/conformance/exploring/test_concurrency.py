"""Threads, locks, queues and timers inside nodes."""

import asyncio
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import pytest

from pregelsim.conformance import HarnessError, explore

MADE_AT_IMPORT = threading.Lock()
SLOTS = asyncio.Semaphore(1)


def test_locks_and_sleeps_taken_before_the_exploration_are_simulated(steps):
    def hold(state):
        with MADE_AT_IMPORT:
            sleep(3_600)

    before = MADE_AT_IMPORT, sleep
    assert not explore(steps({"a": hold, "b": hold}), runs=30, patience=5).findings
    assert (MADE_AT_IMPORT, sleep) == before


def test_a_modules_asyncio_semaphore_serves_every_run(steps):
    async def hold(state):
        async with SLOTS:
            await asyncio.sleep(1)

    assert not explore(steps(dict.fromkeys("abc", hold)), runs=80).findings
    assert not SLOTS.locked()


@pytest.mark.parametrize("make", ["Lock", "RLock", "Condition", "Semaphore", None])
def test_each_kind_of_lock_excludes(steps, clauses, make):
    def factory():
        lock, inside = getattr(threading, make)() if make else threading.Semaphore(2), []

        def enter(state):
            with lock:
                inside.append(1)
                try:
                    time.sleep(1)
                    return {"log": [len(inside)]}
                finally:
                    inside.pop()

        return steps({"a": enter, "b": enter})

    assert clauses(explore(factory, runs=20, faults=False)) == ([] if make else ["graph-order"])


def test_thread_locals_and_identities_are_per_thread(steps):
    local = threading.local()

    def node(name):
        def run(state):
            local.name, me = name, threading.get_ident()
            time.sleep(1)
            return {"log": [local.name, me == threading.get_ident() == threading.current_thread().ident]}

        return run

    graph = steps({name: node(name) for name in "ab"})
    assert not explore(graph, runs=15, check=lambda run: run["log"] == ["a", True, "b", True]).findings


def by_threads(state):
    results = queue.SimpleQueue()
    threads = [threading.Thread(target=results.put, args=(number,)) for number in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return {"value": [results.get(), results.get()]}


def by_pool(state):
    results = []
    with ThreadPoolExecutor() as pool:
        list(pool.map(results.append, range(2)))
    return {"value": results}


async def by_to_thread(state):
    total = [0]

    async def add():
        total[0] = await asyncio.to_thread(total.__getitem__, 0) + 1

    await asyncio.gather(add(), add())
    return {"value": total}


async def by_task_group(state):
    results = asyncio.Queue()

    async def put(number):
        await asyncio.sleep(0)
        await results.put(number)

    async with asyncio.TaskGroup() as group:
        for number in range(2):
            group.create_task(put(number))
    return {"value": [await results.get(), await results.get()]}


def by_a_loop_of_its_own(state):
    return asyncio.run(by_task_group(state))


@pytest.mark.parametrize("node", [by_threads, by_pool, by_to_thread, by_task_group, by_a_loop_of_its_own])
def test_races_inside_one_node(steps, clauses, node):
    assert clauses(explore(steps(node), runs=15, faults=False, patience=5)) == ["graph-order"]


def test_a_race_through_the_store(steps, clauses):
    async def count(state, *, store):
        item = await store.aget(("n",), "n")
        await store.aput(("n",), "n", {"n": item.value["n"] + 1 if item else 1})

    def read(state, *, store):
        return {"value": store.get(("n",), "n").value}

    assert clauses(explore(steps({"a": count, "b": count}, read), runs=15, faults=False)) == ["graph-order"]


def test_timers_are_never_early_and_lateness_trips_no_timeout(steps):
    async def guarded(state):
        began = time.monotonic()
        async with asyncio.timeout(3):
            await asyncio.sleep(1)
            await asyncio.sleep(1)
        return {"log": [time.monotonic() - began >= 2]}

    async def slow(state):
        await asyncio.sleep(2.5)
        await asyncio.sleep(86_400)

    async def too_slow(state):
        try:
            await asyncio.wait_for(asyncio.sleep(10), 5)
        except TimeoutError:
            return {"value": "timed out"}

    def right(run):
        return run.state == {"log": [True], "value": "timed out"}

    assert not explore(steps([guarded, slow, too_slow]), runs=80, faults=False, check=right).findings


def test_a_node_that_polls_does_not_starve_the_one_it_waits_for(steps):
    def factory():
        ready = []

        async def poll(state):
            while not ready:
                await asyncio.sleep(0.1)

        return steps({"poll": poll, "set": lambda _: ready.append(1)})

    assert not explore(factory, runs=20, faults=False).findings


def test_a_worker_that_the_factory_starts_is_restarted_after_a_crash(steps):
    def factory():
        jobs = queue.Queue()

        def work():
            while True:
                jobs.get().set()

        def submit(state):
            jobs.put(done := threading.Event())
            done.wait()

        threading.Thread(target=work, daemon=True).start()
        return steps(submit)

    assert not explore(factory, runs=40).findings


def test_a_real_block_is_a_harness_error_with_its_stack(steps):
    def spin(state):
        while True:
            pass

    with pytest.raises(HarnessError, match="in spin"):
        explore(steps(spin), patience=0.2)
