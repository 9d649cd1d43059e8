"""Finds credentials, so that they can be kept out of every file and report.

A value is taken for a credential by where it stands (an environment variable, header, URL parameter or JSON
field with such a name) or by its shape. Once known, it is removed wherever else it turns up.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from .messages import Headers, Request

REDACTED = "REDACTED"

_VARIABLE = re.compile(r"(^|_)((API)?KEYS?|TOKEN|PASS(WORD|WD)?|CREDENTIALS?|PAT)(_?\d+)?$|SECRET", re.I)
_HEADER = re.compile(r"auth|cookie|key|token$|secret|passw|signature|credential")
_HARMLESS_HEADER = re.compile(r"idempotency|authenticate$|page|continuation")
_CERTAIN = (
    r"(?:[\w-]*[_-])?(?:(?:api|access|secret|private|subscription)[_-]?key|secret|password|passwd"
    r"|(?:access|refresh|id|auth|api|session|security|bearer)[_-]?token|authorization)"
)
# These also name harmless things, so the value must look the part.
_LIKELY = r"key|token|auth|jwt|appid|sig|[\w-]*signature"
_RANDOM = r"(?=[\w.~%+/=-]*\d)[\w.~%+/=-]{16,}"
_PLACES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf'("{_CERTAIN}"\s*:\s*")((?:[^"\\]|\\.)+)(?=")',
        rf'("(?:key|token|auth|jwt)"\s*:\s*")({_RANDOM})(?=")',
        rf"((?:^|[?&]){_CERTAIN}=)([^&\s\"'\\#]+)",
        rf"((?:^|[?&])(?:{_LIKELY})=)({_RANDOM})",
        rf'(name="{_CERTAIN}"\r\n\r\n)([^\r]+)',
        r"(://[^/\s:@\"]*:)([^/\s@\"]+)(?=@)",
    )
]
_SHAPE = re.compile(r"\b(?:sk-|tvly-|gsk_|ghp_|xox[bp]-|lsv2_|AIza)(?=[\w-]{0,64}\d)[\w-]{24,}")


def is_secret_variable(name: str) -> bool:
    return _VARIABLE.search(name) is not None


def is_secret_header(name: str) -> bool:
    return _HEADER.search(name) is not None and _HARMLESS_HEADER.search(name) is None


def in_environment(environment: Mapping[str, str]) -> Iterator[str]:
    for name, value in environment.items():
        if "://" in value:
            yield from in_fields(value)
            if "WEBHOOK" in name.upper():
                yield value.rstrip("/").rpartition("/")[2]
        elif is_secret_variable(name):
            yield value.strip()


def in_headers(headers: Headers) -> Iterator[str]:
    for name, value in headers:
        if name in ("cookie", "set-cookie"):
            yield from re.findall(rf"=({_RANDOM})", value)
        elif is_secret_header(name):
            scheme, _, token = value.strip().rpartition(" ")
            yield token
            if scheme.lower() == "basic":
                with suppress(ValueError):
                    user, _, password = base64.b64decode(token).decode().partition(":")
                    yield password or user


def in_fields(text: str) -> Iterator[str]:
    """In the URLs, forms and JSON fields of `text`."""
    for place in _PLACES:
        for _, value in place.findall(text):
            yield from (value, unquote(value))


def blank_fields(text: str) -> str:
    for place in _PLACES:
        text = place.sub(rf"\1{REDACTED}", text)
    return text


class Credentials:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        # Longest first, since one may hold another.
        self._spellings: list[str] = []
        self.learn(values)

    def learn(self, values: Iterable[str]) -> None:
        if new := {value for value in values if value not in self.values and _is_distinctive(value)}:
            self.values |= new
            spellings = {spelling for value in new for spelling in _spellings(value)}
            self._spellings = sorted(spellings.union(self._spellings), key=lambda each: (-len(each), each))

    def learn_from(self, request: Request) -> None:
        self.learn([*in_headers(request.headers), *in_fields(request.url)])

    def scrub(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        return _SHAPE.sub(REDACTED, text)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where `scrub` would strike."""
        known = [re.escape(spelling) for spelling in self._spellings if spelling in text]
        return [found.span() for found in re.finditer("|".join([*known, _SHAPE.pattern]), text)]


def _is_distinctive(value: str) -> bool:
    """Whether it can be replaced everywhere without striking ordinary words and numbers."""
    if value in REDACTED:
        return False
    if value.replace(".", "").isdigit():
        return len(value) >= 12
    return len(value) >= (8 if value.isalpha() else 6)


def _spellings(value: str) -> set[str]:
    raw = value.encode("utf-8", "replace")
    escaped = json.dumps(value)[1:-1]
    return {
        value,
        escaped,
        escaped.replace("/", r"\/"),
        json.dumps(value, ensure_ascii=False)[1:-1],
        json.dumps(escaped)[1:-1],
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        base64.b64encode(raw).decode().rstrip("="),
    }
