"""`explore`."""

import functools
import os
import time
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from ...simulator.application.schedule import KINDS
from ...simulator.application.script import Answer
from ...spec.errors import BadInput
from ..files import FORMAT, prepare_folder
from ..loading import load_object
from .files import Kept, KeptMove, read_kept, write_kept
from .settings import Settings, completed_from, list_answers, to_script, written_down

if TYPE_CHECKING:
    from ..strategies import Schedule
    from .checks import Check
    from .report import Exploration

StrPath = str | os.PathLike[str]
_UNSET: Any = object()


def explore(
    target: Any,
    input: Any = _UNSET,
    *,
    turns: Sequence[Any] | None = None,
    answer: Any = _UNSET,
    answers: Mapping[str, Any] | Sequence[Answer] | None = None,
    config: dict[str, Any] | None = None,
    context: Any = None,
    check: "Check | str | Sequence[Check | str] | None" = None,
    check_step: "Check | str | Sequence[Check | str] | None" = None,
    ignore: str | Sequence[str] = (),
    seed: int | None = None,
    runs: int | None = None,
    first: bool = False,
    faults: bool | Collection[str] = True,
    sync: bool | None = None,
    durability: str | None = None,
    max_steps: int | None = None,
    max_interrupts: int | None = None,
    allow: str | Collection[str] = (),
    writable: StrPath | Sequence[StrPath] = (),
    record: bool = False,
    recording: StrPath | None = None,
    fake_models: bool = False,
    stubs: Mapping[str, Any] | None = None,
    idempotent: str | Sequence[str] = (),
    fail_on_engine: bool = False,
    patience: float = 30.0,
    out: StrPath | None = None,
    replay: StrPath | None = None,
    replay_settings: bool = True,
    schedule: "Schedule | None" = None,
    on_progress: "Callable[[Exploration], None]" = lambda _: None,
) -> "Exploration":
    """Run a LangGraph graph under many orders and faults, and report what goes wrong.

    `target` is a compiled graph, a builder, a factory for either, or the name of one as `file.py:name`.
    docs/exploring.md describes the rest. A failed plain run, or a refusal, raises `BadInput`.
    """
    versions = _versions()
    from ...simulator.application.guard import PERMISSIONS
    from ...simulator.application.harness import Conditions, Harness
    from ...simulator.application.operator import copied
    from ..project import find_project
    from .checks import as_checks, failed_checks
    from .effects import repeated_effects
    from .explorer import Explorer
    from .judge import Judge
    from .report import Exploration
    from .services import REAL_PATIENCE, Services, Setup, usual_recording

    if record and replay is not None:
        raise BadInput("a finding is replayed with the recording that it was found with; leave out --record")
    if input is not _UNSET and turns is not None:
        raise BadInput("give one input, or several as turns, and not both")
    given: Settings = {
        "turns": [input] if input is not _UNSET else list(turns) if isinstance(turns, tuple) else turns,
        "answers": list_answers(answers, *(() if answer is _UNSET else (answer,))) or None,
        "config": config,
        "context": context,
        "ignore": as_list(ignore) or None,
        "sync": sync,
        "durability": durability,
        "max_steps": max_steps,
        "max_interrupts": max_interrupts,
    }
    settings = {name: value for name, value in given.items() if value is not None}
    kept = None if replay is None else read_kept(Path(replay))
    if kept and replay:
        settings = completed_from(kept, settings, Path(replay)) if replay_settings else settings
        seed = kept.seed
        if kept.clause == "graph-check" and not (check or check_step):
            raise BadInput(
                f"{replay} is about a check, and a file names no code to run; give the check again"
            )
    seed = seed or 0
    _check_numbers(seed, runs, patience)
    script = to_script(settings, keeps_steps=bool(check_step))
    all_faults = tuple(dict.fromkeys(fault for kind in KINDS.values() for fault in kind.faults))
    struck = _among(all_faults if faults is True else faults or (), all_faults, "faults")
    folders = tuple(map(os.path.abspath, as_list(writable)))
    conditions = Conditions(
        seed, allowed=_among(allow, PERMISSIONS, "allow"), writable=folders, patience=patience
    )
    if out is not None:
        prepare_folder(Path(out))
    project = find_project(target) if isinstance(target, str) else None
    usual = usual_recording(target, project)
    services = Services(
        project=project,
        recording=None if recording is None else Path(recording),
        record=record,
        fake_models=fake_models,
        stubs={} if stubs is None else stubs,
        idempotent=tuple(as_list(idempotent)),
    )
    if kept and replay and replay_settings:
        services = services.completed_from(kept.services, Path(replay))
    elif recording is None and usual and (record or usual.exists()):
        services = evolve(services, recording=usual)
    services.validate()
    # Before any run, which could change them.
    pristine = {name: copied(value) for name, value in settings.items()}
    named = [[*map(anchored, as_list(each))] for each in (check, check_step)]

    report = Exploration("langgraph-sync" if script.sync else "langgraph", versions, seed, fail_on_engine)

    @contextmanager
    def prepared(setup: Setup, patience: float) -> Generator[tuple[Explorer, Judge]]:
        with Harness(evolve(conditions, epoch=setup.epoch, patience=patience), setup.calls_out) as harness:

            def loaded(each: Any) -> Any:
                return harness.load(each, load_object) if isinstance(each, str) else each

            graph = loaded(project.target if project else target)
            outcome_checks, step_checks = ([*map(loaded, each)] for each in named)
            on_outcome, on_step = as_checks(outcome_checks, "check"), as_checks(step_checks, "check_step")
            harness.take(graph, script.context, script.config, checks=outcome_checks)
            checker = functools.partial(failed_checks, on_outcome=on_outcome, on_step=on_step)
            judge = Judge(harness, script, settings.get("ignore", ()), [checker, repeated_effects])
            yield Explorer(judge, report, struck, on_progress), judge

    if record:
        with (
            services.recording_run() as setup,
            prepared(setup, max(patience, REAL_PATIENCE)) as (explorer, _),
        ):
            explorer.run_plainly()
    network = "network" in conditions.allowed
    with services.replaying(seed, network=network) as setup, prepared(setup, patience) as (explorer, judge):
        began = time.perf_counter()
        try:
            explorer.begin()
            if kept:
                explorer.replay(kept.case)
            elif schedule is not None:
                explorer.sample(schedule.choices())
            else:
                explorer.search(runs, first=first)
        except KeyboardInterrupt:
            report.interrupted = True
        explorer.conclude()
        report.engine = "langgraph-sync" if judge.script.sync else "langgraph"
        report.seconds = time.perf_counter() - began

    scrub = setup.calls_out.scrub
    written, withheld = written_down(pristine, scrub)
    report.withheld = tuple("input" if name == "turns" else name for name in withheld)
    report.notes += services.notes(setup.calls_out)
    report.scrub(scrub)
    for finding in report.findings:
        if replay is not None:
            finding.file = Path(replay)
        elif out is not None:
            content = Kept(
                format=FORMAT,
                explored=target
                if isinstance(target, str)
                else getattr(target, "__name__", type(target).__name__),
                clause=finding.clause,
                message=finding.message,
                versions=versions,
                seed=seed,
                settings=written,
                withheld=withheld,
                services=services.kept(Path(out), scrub),
                moves=tuple(KeptMove(move.action, *move.gate) for move in finding.case.moves),
                choices=dict(finding.case.choices),
            )
            finding.file = write_kept(Path(out), content)
    return report


def as_list(given: Any) -> list[Any]:
    many = isinstance(given, Collection) and not isinstance(given, str)
    return [] if given is None else list[Any](given) if many else [given]  # pyright: ignore[reportUnknownArgumentType]


def anchored(check: Any) -> Any:
    """A project is explored from its own folder, which the name of a check's file does not start from."""
    return os.path.abspath(check) if isinstance(check, str) and ".py:" in check else check


def _among(given: str | Collection[str], known: Sequence[str], option: str) -> frozenset[str]:
    for name in as_list(given):
        if name not in known:
            raise BadInput(f"{option} takes {', '.join(known)}, and not {name!r}")
    return frozenset(as_list(given))


def _check_numbers(seed: object, runs: object, patience: float) -> None:
    if type(seed) is not int or not 0 <= seed < 2**63:
        raise BadInput("the seed must be from 0 to 2**63 - 1")
    if runs is not None and (type(runs) is not int or runs < 1):
        raise BadInput("the number of runs must be at least 1")
    if not 0.1 <= patience <= 86_400:
        raise BadInput("the patience must be from 0.1 to 86,400 seconds")


@functools.cache
def _versions() -> dict[str, str]:
    try:
        found = {name: version(name) for name in ("pregelsim", "langgraph", "langgraph-checkpoint")}
    except PackageNotFoundError:
        raise BadInput("exploring needs LangGraph; run: pip install 'langgraph>=1.0'") from None
    if found["langgraph"].startswith("0."):
        raise BadInput(f"exploring needs LangGraph 1.0 or later, and {found['langgraph']} is installed")
    return found
