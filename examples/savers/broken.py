"""Savers that are right one call at a time: pregelsim certify langgraph --saver broken.py:LosesUpdates"""

import asyncio

from langgraph.checkpoint.memory import InMemorySaver


class LosesUpdates(InMemorySaver):
    """Keeps a checkpoint's writes as one document, which it reads, changes and writes back."""

    async def aput_writes(self, config, writes, task_id, task_path=""):
        settings = config["configurable"]
        key = settings["thread_id"], settings.get("checkpoint_ns", ""), settings["checkpoint_id"]
        document = dict(self.writes[key])
        await asyncio.sleep(0)
        self.writes[key] = document
        self.put_writes(config, writes, task_id, task_path)


class DropsResumes(InMemorySaver):
    """Takes the answers to interrupts for something that need not be stored."""

    def put_writes(self, config, writes, task_id, task_path=""):
        kept = [(channel, value) for channel, value in writes if channel != "__resume__"]
        super().put_writes(config, kept, task_id, task_path)
