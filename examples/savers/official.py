"""LangGraph's own savers as targets: pregelsim certify langgraph --saver official.py:sqlite"""

import os
from contextlib import asynccontextmanager, contextmanager


def sqlite():
    from langgraph.checkpoint.sqlite import SqliteSaver

    return SqliteSaver.from_conn_string(":memory:")


def async_sqlite():
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    return AsyncSqliteSaver.from_conn_string(":memory:")


@contextmanager
def postgres():
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(os.environ["POSTGRES_URI"]) as saver:
        saver.setup()
        yield saver


@asynccontextmanager
async def async_postgres():
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

    async with AsyncPostgresSaver.from_conn_string(os.environ["POSTGRES_URI"]) as saver:
        await saver.setup()
        yield saver
