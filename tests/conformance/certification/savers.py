"""Savers for the tests of certification."""

import asyncio
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver

shared = InMemorySaver()


class AsyncOnly(BaseCheckpointSaver):
    def __init__(self):
        super().__init__()
        memory = InMemorySaver()
        for name in ("aget_tuple", "alist", "aput", "aput_writes", "adelete_thread", "get_next_version"):
            setattr(self, name, getattr(memory, name))


class LosesUpdatesOnThreads(InMemorySaver):
    """Two calls that overlap both read before either writes."""

    def __init__(self):
        super().__init__()
        self.both_read = threading.Barrier(2)

    def put_writes(self, config, writes, task_id, task_path=""):
        settings = config["configurable"]
        key = settings["thread_id"], settings["checkpoint_ns"], settings["checkpoint_id"]
        document = dict(self.writes[key])
        with suppress(threading.BrokenBarrierError):
            self.both_read.wait(0.03)
        self.both_read.reset()
        self.writes[key] = document
        super().put_writes(config, writes, task_id, task_path)


class TakesNoTaskPath(InMemorySaver):
    def put_writes(self, config, writes, task_id):
        super().put_writes(config, writes, task_id)


class ListsOldestFirst(InMemorySaver):
    def list(self, config, **options):
        return reversed([*super().list(config, **options)])


class Raises(InMemorySaver):
    def put_writes(self, config, writes, task_id, task_path=""):
        raise OSError("the disk is full")


class Hangs(InMemorySaver):
    async def aput(self, *arguments):
        await asyncio.sleep(3600)


class CannotDelete(InMemorySaver):
    def delete_thread(self, thread_id):
        raise NotImplementedError


class DeletesNothing(InMemorySaver):
    def delete_thread(self, thread_id):
        pass


class NotSetUp(InMemorySaver):
    def get_tuple(self, config):
        raise RuntimeError("no such table")


class InterruptedInASave(InMemorySaver):
    landed = threading.Event()

    def put(self, *arguments):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)
        saved = super().put(*arguments)
        self.landed.set()
        return saved


interrupted = InterruptedInASave()


def exits():
    sys.exit("set DATABASE_URL")


@contextmanager
def fails_to_close():
    yield InMemorySaver()
    raise ConnectionError("reset")


def fails_to_open():
    raise ConnectionError("refused")


def no_saver():
    return 7
