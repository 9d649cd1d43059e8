"""The arguments of `explore` that say who answers an application's requests, and what that takes."""

import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from attrs import Factory, evolve, frozen

from ...simulator.application.calls_out import CallsOut
from ...simulator.traffic.credentials import Credentials, in_environment, is_secret_variable
from ...simulator.traffic.ledger import is_marked
from ...simulator.traffic.recording import Player, Recorder, Recording
from ...simulator.virtual.clock import EPOCH
from ...spec.errors import BadInput, HarnessError, did_you_mean
from ..files import FORMAT, prepare_folder
from ..files.recordings import read_recording, write_recording
from ..project import USUAL_KEYS, Project, dummy_keys, entered, environment
from .files import KeptServices, as_setting
from .imports import importing_for

REAL_PATIENCE = 1800.0
"""Seconds. A real call may take minutes, and the client has a timeout of its own."""

# Ends the name of a tool that the application builds only in the course of a run.
_LATE = "?"

RECORDINGS = "pregelsim-recordings"
PRIVACY = "Recordings, findings and reports hold prompts, replies and state. Credentials are left out."


@frozen
class Setup:
    calls_out: CallsOut
    epoch: int


@frozen(kw_only=True)
class Services:
    project: Project | None
    # The file to replay or, with `record`, to write.
    recording: Path | None
    record: bool = False
    fake_models: bool = False
    stubs: Mapping[str, Any] = Factory(dict[str, Any])
    idempotent: tuple[str, ...] = ()

    def validate(self) -> None:
        if self.record and self.fake_models:
            raise BadInput("--record makes real model calls, so it cannot be given with --fake-models")
        if self.record and self.recording is None:
            raise BadInput("say where to record with recording=FILE, or give the target by its name")
        if not isinstance(cast(object, self.stubs), Mapping):
            raise BadInput("stubs takes a dict from the names of tools to what they return")
        if not all(isinstance(each, str) for each in cast(list[object], [*self.stubs, *self.idempotent])):
            raise BadInput("stubs and idempotent take tools by their names")
        if self.record and self.recording is not None:
            prepare_folder(self.recording.parent)
            if self.recording.exists():
                # Or a slip of the hand would overwrite something else.
                read_recording(self.recording)

    def kept(self, folder: Path, scrub: Callable[[str], str]) -> KeptServices:
        """For a file in `folder`. A stub that cannot be kept is named, and must be given again."""
        return KeptServices(
            recording=Path(os.path.relpath(self.recording, folder)).as_posix() if self.recording else "",
            digest=_digest(self.recording) if self.recording else "",
            fake_models=self.fake_models,
            stubs={name: as_setting("stubs", value, scrub) or "" for name, value in self.stubs.items()},
            idempotent=self.idempotent,
        )

    def completed_from(self, kept: KeptServices, path: Path) -> "Services":
        recording = self.recording or (path.parent / kept.recording if kept.recording else None)
        if self.recording is None and recording is not None and _digest(recording) != kept.digest:
            raise BadInput(
                f"{recording} has changed since {path} was found; to replay with it anyway, give --recording"
            )
        stubs = dict(self.stubs)
        for name, text in kept.stubs.items():
            try:
                stubs[name] = stubs[name] if name in stubs else json.loads(text)
            except (ValueError, RecursionError):
                raise BadInput(f"{path} does not hold the stub for {name}; give that again") from None
        return evolve(
            self,
            recording=recording,
            fake_models=self.fake_models or kept.fake_models,
            stubs=stubs,
            idempotent=(*kept.idempotent, *self.idempotent),
        )

    @contextmanager
    def recording_run(self) -> Generator[Setup]:
        """The file is written only if all goes well, so an earlier recording is never lost to a failure."""
        assert self.recording is not None
        path, known = self.recording.absolute(), Credentials()
        recorder = Recorder(known)
        # From the start of a minute, so that the seconds which retries take seldom change a prompt.
        setup = Setup(self._calls_out(recorder=recorder, known=known), int(time.time()) // 60 * 60)
        print(
            f"pregelsim: recording one plain run to {self.recording}. Its model calls and other HTTP "
            f"requests are real: they are billed, and tools that are not stubbed take effect. {PRIVACY}",
            file=sys.stderr,
            flush=True,
        )
        with self._surroundings(setup, afresh=True):
            yield setup
            declared = self.project.environment if self.project else ()
            keys = [
                name
                for name, value in sorted(os.environ.items())
                if value and name.isidentifier() and is_secret_variable(name)
                if name in USUAL_KEYS or name in declared or recorder.has_sent(value)
            ]
            write_recording(
                path,
                Recording(format=FORMAT, epoch=setup.epoch, keys=tuple(keys), exchanges=recorder.exchanges()),
            )

    @contextmanager
    def replaying(self, seed: int, *, network: bool) -> Generator[Setup]:
        tape = read_recording(self.recording) if self.recording else None
        calls_out = self._calls_out(
            player=tape and Player(tape.exchanges), fake_seed=seed if self.fake_models else None
        )
        setup = Setup(calls_out, tape.epoch if tape else EPOCH)
        with self._surroundings(setup, afresh=False), ExitStack() as undo:
            if tape or self.fake_models or not network:
                undo.enter_context(environment(dummy_keys(tape and tape.keys, replace=not network)))
            yield setup

    def _calls_out(self, **sources: Any) -> CallsOut:
        return CallsOut(
            stubs={name.removesuffix(_LATE): value for name, value in self.stubs.items()},
            idempotent=tuple(name.removesuffix(_LATE) for name in self.idempotent),
            late_names=frozenset(
                name[:-1] for name in (*self.stubs, *self.idempotent) if name.endswith(_LATE)
            ),
            **sources,
        )

    @contextmanager
    def _surroundings(self, setup: Setup, *, afresh: bool) -> Generator[None]:
        project, calls_out = self.project, setup.calls_out
        circumstances = setup.epoch, project and (project.folder, project.environment)
        # The date in a prompt must not depend on where the machine stands.
        zone = {"TZ": "UTC"} if self.recording or self.fake_models else {}
        with entered(project), environment(zone), importing_for(circumstances, afresh=afresh):
            calls_out.known.learn(in_environment(os.environ))
            try:
                yield
            except (BadInput, HarnessError) as error:
                raise type(error)(calls_out.scrub(str(error))) from None

    def notes(self, calls_out: CallsOut) -> list[str]:
        told = ["Model calls were answered by fake models."] if self.fake_models else []
        if self.recording:
            told += [
                f"{'Other requests' if told else 'Requests'} were answered from {self.recording}.",
                PRIVACY,
            ]
        called = sorted(calls_out.names)
        for option, names in (("--stub", calls_out.stubs), ("--idempotent", calls_out.idempotent)):
            told += [
                f"{option} {name} matched nothing that was called{did_you_mean(name, called)}"
                for name in names
                if not any(is_marked(each, name) for each in called)
            ]
        return told


def usual_recording(target: object, project: Project | None) -> Path | None:
    """Beside langgraph.json or the target's file, and otherwise under the working folder."""
    if not isinstance(target, str):
        return None
    source, _, name = target.rpartition(":")
    if project is not None:
        folder, name = project.folder, project.name
    elif source.endswith(".py"):
        folder, name = Path(source).parent, f"{Path(source).stem}.{name}"
    else:
        folder, name = Path(), f"{source}.{name}"
    return Path(os.path.relpath(folder / RECORDINGS / (re.sub(r"[^\w.-]", "_", name) + ".json")))


def _digest(recording: Path) -> str:
    """Of its content, which a checkout with other line endings leaves as it is."""
    return hashlib.sha256(ascii(read_recording(recording)).encode()).hexdigest()[:16]
