"""The conversation with one adapter process: typed messages, in turns."""

import math
import os
from collections.abc import Sequence
from typing import Any, TypeVar

from attrs import fields_dict
from msgspec import DecodeError
from msgspec.json import Decoder, encode

from ....spec.errors import BadInput
from ....spec.features import FEATURES
from ....spec.profile import Profile
from .messages import VERSION, Command, Hello, Orders, Report
from .process import AdapterProcess, excerpt

T = TypeVar("T")

_PATIENCE_VARIABLE = "PREGELSIM_ADAPTER_TIMEOUT"
_ANYTHING, _HELLO, _REPORT = Decoder(dict[str, Any]), Decoder(Hello), Decoder(Report)


class Link:
    def __init__(self, command: Sequence[str]) -> None:
        self.process = AdapterProcess(command, _patience())
        self.turn = 0
        try:
            self.hello = self._greet()
        except BaseException:
            self.process.stop()
            raise

    def exchange(self, commands: list[Command]) -> Report:
        self.turn += 1
        report = self._decode(_REPORT, self.process.exchange(encode(Orders(self.turn, commands)) + b"\n"))
        if report.turn != self.turn:
            raise self.process.failure(f"answered turn {self.turn} with a report for turn {report.turn}")
        return report

    def _greet(self) -> Hello:
        line = self.process.exchange(b"")
        # Another version's greeting may have any shape, so its number is looked at first.
        greeting = self._decode(_ANYTHING, line)
        if greeting.get("protocol", VERSION) != VERSION:
            raise self.process.failure(f"speaks protocol {greeting['protocol']!r}, and we speak {VERSION}")
        hello = self._decode(_HELLO, line)
        if unknown := _unknown_names(greeting) | _unknown_names(greeting.get("counterpart") or {}):
            raise self.process.failure(f"declares features or variants that do not exist: {sorted(unknown)}")
        return hello

    def _decode(self, decoder: Decoder[T], line: bytes) -> T:
        try:
            return decoder.decode(line)
        except (DecodeError, UnicodeError, RecursionError) as error:
            hint = "" if line.lstrip().startswith(b"{") else "; logs belong on stderr"
            raise self.process.failure(
                f"broke the protocol ({error}) with the line {excerpt(line)}{hint}"
            ) from None


def _unknown_names(interface: dict[str, Any]) -> set[str]:
    features, variants = set[str](interface.get("features", ())), set[str](interface.get("profile", ()))
    return features.difference(FEATURES) | variants.difference(fields_dict(Profile))


def _patience() -> float:
    text = os.environ.get(_PATIENCE_VARIABLE, "30")
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise BadInput(f"{_PATIENCE_VARIABLE} must be a positive number of seconds, not {text!r}")
    return seconds
