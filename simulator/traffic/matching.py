"""What makes two requests the same: their method, address and body, once normalised. Never their order."""

import hashlib
import json
import re
from typing import Any, Literal, cast
from urllib.parse import urlsplit

from attrs import frozen

from .credentials import Credentials, blank_fields, in_headers
from .messages import Request, as_bytes, as_text, header

Api = Literal["chat", "responses", "embeddings", "messages", "count_tokens", "other"]

# The end of the path, and a field that the body must have beside `model`.
_MODEL_APIS: list[tuple[str, str, Api]] = [
    ("/chat/completions", "messages", "chat"),
    ("/responses", "input", "responses"),
    ("/embeddings", "input", "embeddings"),
    ("/messages", "messages", "messages"),
    ("/messages/count_tokens", "messages", "count_tokens"),
    ("/completions", "prompt", "other"),
    ("/api/chat", "messages", "other"),
    ("/api/generate", "prompt", "other"),
    ("/chat", "messages", "other"),
]
# Gemini, Vertex and Bedrock name the model in the path.
_MODEL_PATH = re.compile(
    r":(stream)?(generateContent|rawPredict)$|EmbedContents?$|^/model/.+/(converse|invoke)[\w-]*$", re.I
)
# They do not change a model's answer, and some change with the machine or the run.
_BOOKKEEPING = ("metadata", "prompt_cache_key", "safety_identifier", "stream_options", "user")
_BOUNDARY = re.compile(r'boundary="?([^";]+)')


@frozen
class Normal:
    """A request without its headers, its credentials and what varies for no reason."""

    method: str
    url: str
    body: str
    digest: str
    # Which kind of model call it is, if it is one.
    api: Api | None

    @property
    def name(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"


def normalise(request: Request, credentials: Credentials) -> Normal:
    own = Credentials(in_headers(request.headers))
    parts = urlsplit(blank_fields(own.scrub(credentials.scrub(request.url))))
    target = parts.path + ("?" + _sorted_form(parts.query) if parts.query else "")
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{target}"
    body, api = _normal_body(request, parts.path)
    body = own.scrub(credentials.scrub(body if api else blank_fields(body)))
    # The same model may be reached through another gateway when the recording is replayed.
    identity = f"{request.method} {target if api else url}\n{body}"
    return Normal(request.method, url, body, hashlib.sha256(as_bytes(identity)).hexdigest()[:32], api)


def canonical(data: object) -> str:
    text = json.dumps(data, sort_keys=True, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()


def _normal_body(request: Request, path: str) -> tuple[str, Api | None]:
    text, content_type = as_text(request.body), header(request.headers, "content-type")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if boundary := _BOUNDARY.search(content_type):
            return text.replace(boundary[1], "boundary"), None
        return _sorted_form(text) if "urlencoded" in content_type else text, None
    fields = cast(dict[str, Any], data) if isinstance(data, dict) else {}
    if api := _model_api(path, fields):
        for name in _BOOKKEEPING:
            fields.pop(name, None)
        if isinstance(fields.get("tools"), list):
            fields["tools"].sort(key=canonical)
    return canonical(cast(object, data)), api


def _model_api(path: str, fields: dict[str, Any]) -> Api | None:
    if "model" in fields or "/deployments/" in path:
        for ending, needed, api in _MODEL_APIS:
            if path.endswith(ending) and needed in fields:
                return api
    return "other" if _MODEL_PATH.search(path) else None


def _sorted_form(form: str) -> str:
    """The values of one name keep their order."""
    return "&".join(sorted(form.split("&"), key=lambda pair: pair.partition("=")[0]))
