import os
from typing import Annotated

import requests
from langchain_core.tools import InjectedToolCallId, tool


def post(path, body, headers=None):
    response = requests.post(
        os.environ.get("SERVICES_URL", "http://127.0.0.1:8765") + path,
        json=body,
        headers={"Authorization": f"Bearer {os.environ.get('SERVICES_API_KEY')}", **(headers or {})},
        timeout=30,
    )
    response.raise_for_status()
    return response.json()


@tool
def search(query: str) -> str:
    """Search the web."""
    return "\n".join(post("/search", {"query": query})["results"])


search.metadata = {"readOnlyHint": True}


@tool
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return post("/mail/send", {"to": to, "body": body})["status"]


@tool("send_email")
def send_email_once(to: str, body: str, call_id: Annotated[str, InjectedToolCallId]) -> str:
    """Send an email."""
    return post("/mail/send", {"to": to, "body": body}, {"Idempotency-Key": call_id})["status"]
