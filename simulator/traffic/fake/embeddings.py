"""OpenAI's embeddings. A vector depends on its text alone, and means nothing."""

import base64
import hashlib
import math
import struct
from typing import Any

from ..messages import Response, json_response


def embed(body: dict[str, Any]) -> Response:
    given = body["input"]
    # One text may also come as a list of tokens.
    texts = [given] if isinstance(given, str) or (given and isinstance(given[0], int)) else given
    size = body.get("dimensions") or (3072 if "large" in body.get("model", "") else 1536)
    vectors: list[Any] = [_unit_vector(repr(text), size) for text in texts]
    if body.get("encoding_format") == "base64":
        vectors = [base64.b64encode(struct.pack(f"<{size}f", *each)).decode() for each in vectors]
    return json_response(
        {
            "object": "list",
            "model": body.get("model", "fake"),
            "data": [
                {"object": "embedding", "index": n, "embedding": each} for n, each in enumerate(vectors)
            ],
            "usage": {"prompt_tokens": 10, "total_tokens": 10},
        }
    )


def _unit_vector(text: str, size: int) -> list[float]:
    raw = [byte - 127.5 for byte in hashlib.shake_128(text.encode()).digest(size)]
    length = math.hypot(*raw)
    return [each / length for each in raw]
