"""An adapter's process: lines in and out within limits, and nothing left behind."""

import os
import select
import shlex
import signal
import subprocess
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress

from ....spec.errors import BadInput, HarnessError

_MAX_LINE_BYTES = 32 << 20
_STDERR_TAIL_BYTES = 4_000
_CHUNK_BYTES = 1 << 16
# The guard leads the adapter's process group and waits on a pipe from us. However we end, even by
# SIGKILL, the pipe closes and the guard kills the group.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")

Child = subprocess.Popen[bytes]


class AdapterProcess:
    def __init__(self, command: Sequence[str], patience: float) -> None:
        self.command = command
        self.patience = patience
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        guard = subprocess.Popen(_GUARD, 0, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0)
        self.children = [guard]
        self.stop = weakref.finalize(self, _kill, self.children)
        try:
            child = subprocess.Popen(
                command, 0, stdin=pipe, stdout=pipe, stderr=pipe, process_group=guard.pid
            )
        except OSError as error:
            self.stop()
            raise BadInput(f"cannot run {command[0]}: {error.strerror}") from None
        assert child.stdin and child.stdout and child.stderr
        self.children.append(child)
        self.stdin, self.stdout, self.stderr = (
            each.fileno() for each in (child.stdin, child.stdout, child.stderr)
        )
        for descriptor in (self.stdin, self.stderr):
            os.set_blocking(descriptor, False)
        self.poll = select.poll()
        for descriptor in (self.stdout, self.stderr):
            self.poll.register(descriptor, select.POLLIN)
        self.complaints = b""
        _STARTED.add(self)

    @property
    def running(self) -> bool:
        return self.stop.alive

    def exchange(self, line: bytes) -> bytes:
        """Send a line, or nothing, and wait for exactly one line back."""
        deadline = time.monotonic() + self.patience
        unsent = self._write(memoryview(line))
        reply = bytearray()
        while (left := deadline - time.monotonic()) > 0:
            # A child of the adapter may hold its pipes open, so its death is looked for too.
            ready = dict(self.poll.poll(min(left, 0.25) * 1000))
            if self.stderr in ready and not self._read_stderr():
                self.poll.unregister(self.stderr)
            if self.stdin in ready:
                self.poll.unregister(self.stdin)
                unsent = self._write(unsent)
            if self.stdout in ready and self._read_stdout(reply):
                return bytes(reply)
            if not ready and self.children[1].poll() is not None:
                raise self.failure(self._how_it_ended())
        raise self.failure(f"sent no whole line within {self.patience:g} seconds")

    def failure(self, what: str) -> HarnessError:
        """Ends the process, since nothing more that it says can be trusted."""
        if self.running:
            self._read_stderr()
        self.stop()
        tail = self.complaints.decode(errors="replace").strip()
        stderr = f"Its stderr ends:\n{tail}" if tail else "Its stderr is empty."
        return HarnessError(f"the adapter `{shlex.join(self.command)}` {what}\n{stderr}")

    def _write(self, unsent: memoryview) -> memoryview:
        try:
            unsent = unsent[os.write(self.stdin, unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            raise self.failure(self._how_it_ended()) from None
        if unsent:
            self.poll.register(self.stdin, select.POLLOUT)
        return unsent

    def _read_stdout(self, reply: bytearray) -> bool:
        """Whether the line is whole."""
        chunk = os.read(self.stdout, _CHUNK_BYTES)
        if not chunk:
            raise self.failure(self._how_it_ended())
        reply += chunk
        if len(reply) > _MAX_LINE_BYTES:
            raise self.failure(f"sent a line of more than {_MAX_LINE_BYTES >> 20} MiB")
        _, newline, more = chunk.partition(b"\n")
        if more:
            raise self.failure(
                f"sent more than one line in its turn; logs belong on stderr: {excerpt(reply)}"
            )
        return bool(newline)

    def _read_stderr(self) -> bool:
        """False once it is closed."""
        try:
            chunk = os.read(self.stderr, _CHUNK_BYTES)
        except BlockingIOError:
            return True
        self.complaints = (self.complaints + chunk)[-_STDERR_TAIL_BYTES:]
        return bool(chunk)

    def _how_it_ended(self) -> str:
        try:
            status = self.children[1].wait(1)
        except subprocess.TimeoutExpired:
            return "closed its stdin or stdout"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def excerpt(line: bytes | bytearray) -> str:
    return repr(line[:200].decode(errors="replace").rstrip())


def _kill(children: list[Child]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(children[0].pid, signal.SIGKILL)
    for child in children:
        # It may have moved to a group of its own.
        child.kill()
        child.wait()
        _close_pipes(child)


def _close_pipes(child: Child) -> None:
    for pipe in (child.stdin, child.stdout, child.stderr):
        if pipe:
            pipe.close()


def _disown_all() -> None:
    """A forked worker starts adapters of its own, and must not keep its parent's guards waiting."""
    for process in _STARTED:
        if process.stop.detach():
            for child in process.children:
                child.returncode = 0
                _close_pipes(child)


_STARTED = weakref.WeakSet[AdapterProcess]()
os.register_at_fork(after_in_child=_disown_all)
