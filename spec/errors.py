"""Whose fault it is. An engine's fault is never an exception: it is a finding."""


class BadInput(Exception):
    """The user gave us something we cannot run."""


class HarnessError(Exception):
    """pregelsim or an adapter failed, so the run says nothing about the engine."""
