"""What a generated caller does to its thread."""

from ...spec.program import END, INPUT, LASTING_KINDS, ONE_WRITE_KINDS, Program, subgraph_of
from ...spec.scenario import Answer, Evict, Fork, Invoke, Op, ReadHistory, Resume, Update
from ..choices import Choices

OPTIONAL_OPS = ("new-input", "update-state", "time-travel", "history", "evict")


def generate_script(
    choices: Choices, on: frozenset[str], program: Program, *, pauses: bool
) -> tuple[Op, ...]:
    """`pauses` tells whether the program can stop to wait for its caller."""
    script: list[Op] = [_invoke(choices, program)]
    if {"seeded-thread", "update-state"} <= on and "no-saver" not in on and program.style == "graph":
        seed = _update(choices, on - {"within-subgraph", "time-travel", "close-step"}, program)
        if any(program.kinds()[key] in LASTING_KINDS for key in seed.keys):
            script = [seed]
    kinds = [kind for kind in OPTIONAL_OPS if kind in on]
    if "no-saver" in on:
        kinds = [kind for kind in kinds if kind == "new-input"]
    elif pauses or not on.isdisjoint(("no-recovery", "command-update", "command-goto")):
        kinds = [*kinds, *kinds, "answer", "answer", "answer", "resume"]
    if program.style != "graph":
        if program.style != "pregel" or "input-update" not in on:
            kinds = [kind for kind in kinds if kind != "update-state"]
        on -= {"command-update", "command-goto"}
    for _ in range(choices.pick((1, 1, 2, 2, 3, 3, 5)) if kinds else 0):
        match choices.pick(kinds):
            case "new-input":
                script.append(_invoke(choices, program))
            case "update-state":
                script.append(_update(choices, on, program))
            case "time-travel":
                within, _ = _level(choices, on, program)
                script.append(
                    Fork(choices.below(4), () if within else _command(choices, on, program)[0], within)
                )
            case "history":
                script.append(ReadHistory())
            case "evict":
                script.append(Evict())
            case "resume":
                script.append(Resume(*_command(choices, on, program)))
            case _:
                # A client tends to answer one question as it did the last.
                script += [_answer(choices, on, program)] * choices.pick((1, 1, 2, 3))
    return tuple(script)


def _invoke(choices: Choices, program: Program) -> Invoke:
    if program.style == "pregel":
        watched = [key for node in program.nodes for key in node.watches if program.kinds()[key] != "barrier"]
        return Invoke(tuple(watched[:1]) or _keys(choices, program, 1)[:1])
    return Invoke(_keys(choices, program, 0.5))


def _keys(choices: Choices, program: Program, probability: float) -> tuple[str, ...]:
    return choices.some([key.name for key in program.keys if key.kind != "barrier"], probability)


def _command(
    choices: Choices, on: frozenset[str], program: Program
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    update = goto = ()
    if "command-update" in on and choices.chance(0.75):
        chosen = [key for key in program.keys if choices.chance(0.3 if key.kind in ONE_WRITE_KINDS else 0.8)]
        update = tuple([key.name for key in chosen])
    if "command-goto" in on and choices.chance(0.4):
        goto = (choices.pick(program.nodes).name,)
    return update, goto


def _answer(choices: Choices, on: frozenset[str], program: Program) -> Answer:
    update, goto = _command(choices, on, program)
    return Answer(
        only=(choices.below(3),) if "partial-answer" in on and choices.chance(0.7) else (),
        bare="bare-answer" in on and choices.chance(0.6),
        repeat="repeated-answer" in on and choices.chance(0.3),
        form=choices.pick(("text", "false", "zero", "object")) if "falsy-answer" in on else "text",
        update=update,
        goto=goto,
        name_checkpoint="checkpoint-id" in on and choices.chance(0.6),
    )


def _update(choices: Choices, on: frozenset[str], program: Program) -> Update:
    within, program = _level(choices, on, program)
    back = choices.below(3) if "time-travel" in on else 0
    if program.style == "pregel" or ("input-update" in on and not within and choices.chance(0.6)):
        return Update(INPUT, _keys(choices, program, 0.6) or (program.keys[0].name,), back)
    if "close-step" in on and choices.chance(0.4):
        return Update(END, (), back, within)
    as_node = choices.pick(program.nodes).name if choices.chance(0.75) else None
    keys, others = _keys(choices, program, 0.6), [node.name for node in program.nodes if node.name != as_node]
    if "bulk-update" in on and as_node and others and choices.chance(0.7):
        merging = tuple([key for key in keys if program.kinds()[key] not in ONE_WRITE_KINDS])
        return Update(as_node, merging, back, within, choices.pick(others))
    return Update(as_node, keys, back, within)


def _level(choices: Choices, on: frozenset[str], program: Program) -> tuple[tuple[str, ...], Program]:
    """The graph that an update or a fork is made in, and the nodes down to it."""
    within: tuple[str, ...] = ()
    while "within-subgraph" in on and choices.chance(0.8):
        children = [(node.name, subgraph_of(node)) for node in program.nodes]
        stored = [(name, child.program) for name, child in children if child and child.memory != "none"]
        if not stored:
            break
        name, program = choices.pick(stored)
        within += (name,)
    return within, program
