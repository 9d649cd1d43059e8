"""`pregelsim explore`."""

import json as json_text
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from ...conformance import Answer, BadInput, explore
from ...conformance.exploring.files import read_kept
from ...conformance.files.storage import read_json
from ..exploration import exploration_json, print_exploration, replayed_json, show_runs
from ..terminal import INTERRUPTED, VIOLATED, complain, print_json, stdout_withheld
from .options import DEFAULT_OUT, Json, Out


def _repeatable(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, description=f"{text} May be repeated.")


Check = Annotated[
    list[str] | None, _repeatable("--check", "TARGET", "A function that checks how each run ends.")
]
CheckStep = Annotated[
    list[str] | None,
    _repeatable("--check-step", "TARGET", "A function that checks the state after each step."),
]
Allow = Annotated[
    list[str] | None, _repeatable("--allow", "WHAT", "Let the graph use the network, a subprocess or files.")
]
Writable = Annotated[list[Path] | None, _repeatable("--writable", "FOLDER", "Let the graph write there.")]
Recording = Annotated[
    Path | None,
    typer.Option(metavar="FILE", description="Replay this.  [default: the one in pregelsim-recordings/]"),
]
Target = Annotated[
    str | None,
    typer.Option("--target", metavar="TARGET", description="The graph, for a finding of `explore`."),
]


def command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", description="A name from langgraph.json, file.py:name or module:name."
        ),
    ],
    input: Annotated[
        list[str] | None, _repeatable("--input", "JSON|@FILE", "The input of one turn; {} if none is given.")
    ] = None,
    answer: Annotated[
        list[str] | None,
        _repeatable("--answer", "JSON", "The reply to any interrupt. Several are alternatives."),
    ] = None,
    answer_at: Annotated[
        list[str] | None, _repeatable("--answer-at", "NODE=JSON", "The reply to that node's interrupts.")
    ] = None,
    answer_when: Annotated[
        list[str] | None,
        _repeatable("--answer-when", "TEXT=JSON", "The reply to questions that hold that text."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="JSON|@FILE", description="The config of each call.")
    ] = None,
    context: Annotated[
        str | None, typer.Option(metavar="JSON|@FILE", description="The runtime context.")
    ] = None,
    check: Check = None,
    check_step: CheckStep = None,
    ignore: Annotated[
        list[str] | None, _repeatable("--ignore", "KEY", "Do not compare this state key.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", description="Of the search, and of ids and random numbers.")
    ] = 0,
    runs: Annotated[
        int | None, typer.Option(metavar="N", description="Make this many runs.  [default: up to 600]")
    ] = None,
    first: Annotated[bool, typer.Option("--first", description="Stop at the first failure.")] = False,
    faults: Annotated[
        str,
        typer.Option(
            metavar="LIST", description="all, none, or some of fail,cancel,abandon,crash,429,500,cut."
        ),
    ] = "all",
    sync: Annotated[bool, typer.Option("--sync", description="Call invoke, not ainvoke.")] = False,
    durability: Annotated[
        str | None, typer.Option(metavar="MODE", description="sync, async or exit.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(metavar="N", description="In one call.  [default: 100]")
    ] = None,
    max_interrupts: Annotated[
        int | None, typer.Option(metavar="N", description="In one run.  [default: 25]")
    ] = None,
    allow: Allow = None,
    writable: Writable = None,
    record: Annotated[
        bool, typer.Option("--record", description="First make one run with real HTTP calls, and keep them.")
    ] = False,
    recording: Recording = None,
    fake_models: Annotated[
        bool, typer.Option("--fake-models", description="Answer model calls from their own schemas.")
    ] = False,
    stub: Annotated[
        list[str] | None, _repeatable("--stub", "TOOL=JSON", "Return this, and do not run the tool.")
    ] = None,
    idempotent: Annotated[
        list[str] | None, _repeatable("--idempotent", "NAME", "A tool or URL that is safe to call twice.")
    ] = None,
    fail_on_engine: Annotated[
        bool, typer.Option("--fail-on-engine", description="Exit 1 for LangGraph's own faults too.")
    ] = False,
    patience: Annotated[
        float, typer.Option(metavar="SECONDS", description="Real time without progress before giving up.")
    ] = 30.0,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Make only this finding's run.")
    ] = None,
    out: Out = DEFAULT_OUT,
    json: Json = False,
) -> None:
    answers = [
        *(Answer(*replies, payload=text) for text, replies in _by_name(answer_when, "--answer-when").items()),
        *(Answer(*replies, node=node) for node, replies in _by_name(answer_at, "--answer-at").items()),
        *([Answer(*(_parse(each, "--answer") for each in answer))] if answer else []),
    ]
    with stdout_withheld(), show_runs() as on_progress:
        report = explore(
            target,
            turns=[_parse(each, "--input") for each in input] if input else None,
            answers=answers,
            config=None if config is None else _parse(config, "--config"),
            context=None if context is None else _parse(context, "--context"),
            check=check,
            check_step=check_step,
            ignore=ignore or (),
            seed=seed,
            runs=runs,
            first=first,
            faults={"all": True, "none": False}.get(faults, faults.split(",")),
            sync=sync or None,
            durability=durability,
            max_steps=max_steps,
            max_interrupts=max_interrupts,
            allow=allow or (),
            writable=writable or (),
            record=record,
            recording=recording,
            fake_models=fake_models,
            stubs={tool: values[-1] for tool, values in _by_name(stub, "--stub").items()},
            idempotent=idempotent or (),
            fail_on_engine=fail_on_engine,
            patience=patience,
            out=out,
            replay=replay,
            on_progress=on_progress,
        )
    if json:
        print_json(exploration_json(report))
    else:
        trusted = {"--check": check, "--check-step": check_step, "--allow": allow, "--writable": writable}
        words = [
            word for option, values in trusted.items() for value in values or () for word in (option, value)
        ]
        print_exploration(report, target, words, report.withheld)
    raise typer.Exit(_status([report]))


def replay_explored(
    files: list[str], target: str | None, options: dict[str, Any], *, json: bool, test: Path | None
) -> NoReturn:
    """`pregelsim replay` for this command's findings."""
    if target is None:
        explored = read_kept(Path(files[0])).explored
        raise BadInput(
            f"{files[0]} was found in {explored!r}, and a file may not choose code to run; "
            "if you trust that, give it again with --target"
        )
    with stdout_withheld():
        reports = [explore(target, replay=file, **options) for file in files]
    if test:
        from ...conformance import export_test

        written = export_test(files[0], target, test, **options)
        complain(f"wrote {', '.join(map(str, written))}")
    if json:
        print_json({"results": [replayed_json(*pair) for pair in zip(files, reports, strict=True)]})
    else:
        for report in reports:
            print_exploration(report)
    raise typer.Exit(_status(reports))


def _status(reports: list[Any]) -> int:
    interrupted = any(report.interrupted for report in reports)
    return VIOLATED if any(report.failed for report in reports) else INTERRUPTED if interrupted else 0


def _parse(text: str, option: str) -> Any:
    if text.startswith("@"):
        return read_json(Path(text[1:]))
    try:
        return json_text.loads(text)
    except json_text.JSONDecodeError as error:
        hint = f"; text needs quotes, as in '\"{text}\"'" if text.isalpha() and len(text) < 40 else ""
        raise BadInput(f"{option}, column {error.colno}: not valid JSON ({error.msg}){hint}") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{option}: it is nested too deeply, or holds a number that is too long") from None


def _by_name(pairs: list[str] | None, option: str) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    for pair in pairs or ():
        name, _, text = pair.partition("=")
        if not name or not text:
            raise BadInput(
                f"{option} takes a name, an equals sign and JSON, as in approve=true, not {pair!r}"
            )
        grouped.setdefault(name, []).append(_parse(text, f"{option} {name}"))
    return grouped
