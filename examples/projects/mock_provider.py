"""A model provider, search API and mail service on loopback, to try `--record` without an account.

    python mock_provider.py

Like the real ones, it wants a key, compresses its answers and never words one the same way twice.
"""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pregelsim.simulator.traffic.fake import anthropic_messages, openai_chat, openai_responses
from pregelsim.simulator.traffic.fake.replies import Reply, ToolCall
from pregelsim.simulator.traffic.messages import json_response

DIALECTS = {
    "/v1/chat/completions": openai_chat,
    "/v1/responses": openai_responses,
    "/v1/messages": anthropic_messages,
}


class MockProvider(ThreadingHTTPServer):
    def __init__(self, port=0, key="mock-key-1234"):
        super().__init__(("127.0.0.1", port), Handler)
        self.key = key
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The path and body of every request so far.
        self.requests = []
        self.environment = {
            "OPENAI_API_KEY": key,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_API_KEY": key,
            "ANTHROPIC_BASE_URL": self.url,
            "SERVICES_API_KEY": key,
            "SERVICES_URL": self.url,
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        serial = str(len(self.requests))
        if dialect := DIALECTS.get(path):
            return dialect.respond(body, self.reply(dialect.read_prompt(body), serial))
        if path == "/search":
            return json_response({"results": [f"Result {serial} on {body['query']}."]})
        return json_response({"status": "sent"})

    def reply(self, prompt, serial):
        if prompt.output:
            return Reply(serial, json.dumps({"tone": "friendly", "topics": ["sodium cells", "recycling"]}))
        if "send_email" in prompt.tools:
            emails = [{"to": f"{name}@example.com", "body": f"News {serial}."} for name in ("ann", "bob")]
            calls = [ToolCall(f"{serial}x{n}", "send_email", email) for n, email in enumerate(emails)]
            return Reply(serial, calls=tuple(calls))
        return Reply(serial, f"Summary {serial}: prices keep falling.")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server, path = self.server, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        server.requests.append((path, body))
        key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        if key == server.key:
            response = server.answer(path, body)
        else:
            response = json_response({"error": {"message": f"{key} is not a valid key"}}, 401)
        data, headers = response.body, [*response.headers, ("x-billed-to", key)]
        if "gzip" in self.headers.get("accept-encoding", ""):
            data = gzip.compress(data)
            headers.append(("content-encoding", "gzip"))
        self.send_response(response.status)
        for name, value in [*headers, ("content-length", len(data))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with MockProvider(8765) as provider, suppress(KeyboardInterrupt):
        print(f"Listening on {provider.url}")
        threading.Event().wait()
