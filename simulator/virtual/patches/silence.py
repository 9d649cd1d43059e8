"""A crashed process says nothing: what its clean-up code would log or warn of is dropped."""

import logging
import sys
import warnings

from ..process import Process
from .registry import simulates


def _crashed(process: Process) -> bool:
    return process.fibers.dying


@simulates(logging.Logger, "handle", when=_crashed)
@simulates(sys, "unraisablehook", when=_crashed)
@simulates(warnings, "_warn_unawaited_coroutine", when=_crashed)
def drop(_process: Process, *_: object) -> None:
    pass
