"""The guard, and what an exploration leaves as it was. Every server and file here is the test's own."""

import asyncio
import contextlib
import dataclasses
import datetime
import os
import random
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore
from langsmith.utils import tracing_is_enabled

from pregelsim.conformance import BadInput, explore


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def swallowing(action):
    def careless(state):
        with contextlib.suppress(BaseException):
            action()

    return careless


def test_a_connection_is_refused_even_if_the_node_swallows_the_error(steps, server):
    graph = steps(swallowing(lambda: socket.create_connection(server.getsockname()).close()))
    with pytest.raises(BadInput, match=r"node careless tried to connect to 127.0.0.1:\d+.*--allow network"):
        explore(graph)
    with pytest.raises(BlockingIOError):
        server.accept()
    explore(graph, allow="network", runs=1)
    server.accept()[0].close()


def test_async_connections_and_processes_are_refused_and_work_when_allowed(steps, server):
    async def connect(state):
        _, writer = await asyncio.open_connection(*server.getsockname())
        writer.close()

    async def spawn(state):
        child = await asyncio.create_subprocess_exec("echo", "hi", stdout=subprocess.PIPE)
        return {"value": (await child.communicate())[0]}

    with pytest.raises(BadInput, match="node connect tried to connect"):
        explore(steps(connect), allow="subprocess")
    with pytest.raises(BadInput, match="node spawn tried to run echo hi"):
        explore(steps(spawn), allow="network")
    report = explore(
        steps(connect, spawn),
        allow=["network", "subprocess"],
        runs=1,
        check=lambda run: run["value"] == b"hi\n",
    )
    assert not report.findings
    server.accept()[0].close()


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.write_text("new"),
        lambda file: os.close(os.open(file, os.O_WRONLY | os.O_TRUNC)),
        lambda file: file.unlink(),
        lambda file: file.rename(file.with_name("moved")),
        lambda file: file.with_name("folder").mkdir(),
        lambda file: sqlite3.connect(file.with_name("data.db")).close(),
    ],
)
def test_files_are_left_alone_unless_their_folder_is_writable(steps, tmp_path, change):
    file = tmp_path / "kept"
    file.write_text("old")
    graph = steps(swallowing(lambda: change(file)))
    with pytest.raises(BadInput, match="--writable"):
        explore(graph)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "old")]
    assert not explore(graph, writable=tmp_path, runs=1).findings


def test_temporary_files_are_allowed_but_a_link_out_of_them_is_not_followed(steps, tmp_path):
    def scratch(state):
        with tempfile.TemporaryDirectory() as folder, open(os.path.join(folder, "file"), "w") as file:
            file.write("text")

    def linked():
        os.symlink(tmp_path / "outside", link := os.path.join(tempfile.mkdtemp(), "link"))
        open(link, "w").close()

    assert not explore(steps(scratch), runs=2).findings
    with pytest.raises(BadInput, match="outside"):
        explore(steps(swallowing(linked)))


def test_the_guard_is_up_at_import(tmp_path):
    app = tmp_path / "eager_app.py"
    app.write_text("import os\ntry: os.system('true')\nexcept OSError: pass\ngraph = None\n")
    with pytest.raises(BadInput, match=r"outside any node, tried to run true \(.*eager_app.py:2"):
        explore(f"{app}:graph")


def test_the_users_saver_and_store_are_read_at_most(steps):
    saver, inner_saver, store = InMemorySaver(), InMemorySaver(), InMemoryStore()
    store.put(("seeded",), "key", {"n": 1})
    inner = steps({"inner": lambda _: {"other": 1}}).compile(inner_saver)

    def node(state):
        store.put(("direct",), "key", {})
        inner.invoke({}, {"configurable": {"thread_id": "its own"}})
        return {"value": store.get(("seeded",), "key").value}

    graph = steps(node).compile(saver, store=store)
    assert not explore(graph, runs=10, check=lambda run: run["value"] == {"n": 1}).findings
    assert not saver.storage and not inner_saver.storage
    assert store.list_namespaces() == [("seeded",)]
    assert graph.checkpointer is saver and graph.store is store


def test_each_run_has_its_own_thread_and_the_default_context(steps):
    @dataclasses.dataclass
    class Context:
        model: str = "default"

    threads = []

    def node(state, config, runtime):
        threads.append(config["configurable"]["thread_id"])
        return {"value": [runtime.context.model, config["configurable"].get("user")], "other": threads[-1]}

    def ends_with(*value):
        return {"runs": 3, "faults": False, "check": lambda run: run["value"] == list(value)}

    assert not explore(steps(node, context=Context), **ends_with("default", None)).findings
    given = {"context": {"model": "other"}, "config": {"configurable": {"user": "ann"}}}
    assert not explore(steps(node, context=Context), **given, **ends_with("other", "ann")).findings
    assert len(set(threads)) == len(threads)


def test_factories_may_be_async_take_a_config_or_be_context_managers(steps):
    graph, events = steps({"a": lambda _: None}), []

    async def awaited(config):
        events.append(sorted(config["configurable"]))
        await asyncio.sleep(5)
        return graph

    @contextlib.asynccontextmanager
    async def managed():
        yield graph.compile()
        events.append("closed")

    for factory in (awaited, managed):
        assert not explore(factory, runs=1).findings
    assert events == [["thread_id"]] * 2 + ["closed"] * 2
    with pytest.raises(BadInput, match="returned a value of type int"):
        explore(lambda: 3)


def test_tracing_is_off_whatever_the_environment_says(steps, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    graph = steps({"a": lambda _: {"value": tracing_is_enabled()}})
    assert not explore(graph, runs=1, check=lambda run: run["value"] is False).findings
    assert os.environ["LANGSMITH_TRACING"] == "true"


def surroundings():
    modules = (threading, time, random, asyncio, sys, tempfile, threading.Thread, InMemoryStore, Pregel)
    members = [{name: value for name, value in vars(each).items() if callable(value)} for each in modules]
    return members, sys.stdout, tempfile.gettempdir(), signal.getsignal(signal.SIGINT), random.getstate()


@pytest.mark.parametrize("ending", ["returns", "raises", "ctrl-c"])
def test_every_patch_is_undone(steps, ending, tmp_path):
    def node(state):
        if ending == "raises":
            raise ValueError
        if ending == "ctrl-c":
            signal.raise_signal(signal.SIGINT)

    graph = steps(node).compile(store=InMemoryStore())
    before = surroundings()
    with pytest.raises(BadInput) if ending == "raises" else contextlib.nullcontext():
        assert explore(graph, runs=2).interrupted == (ending == "ctrl-c")
    assert surroundings() == before
    assert datetime.datetime.now().year > 2024
    (tmp_path / "allowed again").touch()
