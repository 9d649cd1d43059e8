"""The specification. `pregelsim spec` and docs/spec.md are printed from this table.

Ids never change meaning. Numbers follow the order here, and are only for reading.
"""

from collections.abc import Iterable
from typing import Literal

from attrs import frozen

from .errors import BadInput, did_you_mean

Level = Literal["MUST", "SHOULD"]


@frozen
class Clause:
    id: str
    level: Level
    rule: str
    reason: str
    # Breaking it misinforms the caller but leaves the run on course, so the rest can still be judged.
    reports_only: bool = False


SECTIONS: dict[str, tuple[Clause, ...]] = {
    "State": (
        Clause(
            "step-isolation",
            "MUST",
            "Every task of a step reads the state as the step began, however late it starts or restarts.",
            "A task that could see a sibling's write would give results that depend on timing.",
        ),
        Clause(
            "writes-visible-next-step",
            "MUST",
            "The writes of a step's finished tasks are in the state that the next step reads.",
            "A lost write is silent: the run goes on with less than its nodes returned.",
        ),
        Clause(
            "writes-apply-once",
            "MUST",
            "Each write is applied exactly once, however often its task was tried.",
            "Execution is at least once, so only this keeps a reducer from counting a task twice.",
        ),
        Clause(
            "merge-order",
            "MUST",
            "A step's writes merge in path order: edge-triggered tasks by the code points of their names, "
            "then Sends by index.",
            "Reducers need not commute, and finish order differs from run to run.",
        ),
        Clause(
            "conflict-rejected",
            "MUST",
            "Two writes in one step to a key that takes one, or two Overwrites of a reducer, fail the step.",
            "Keeping either would hide a race in the graph.",
        ),
        Clause(
            "ephemeral-lasts-one-step",
            "MUST",
            "An EphemeralValue, an AnyValue and a Topic that does not accumulate are empty after a step "
            "that did not write them.",
            "They carry messages between neighbouring steps, and a stale one would be read as new.",
        ),
        Clause(
            "untracked-never-saved",
            "MUST",
            "What a task writes to an UntrackedValue is not there in a later call.",
            "It is for values that must not or cannot be stored.",
        ),
        Clause(
            "router-sees-own-writes",
            "MUST",
            "A router reads the state as the step began plus its own task's writes, and no other task's.",
            "It has to route on what its node decided, and must not depend on which sibling finished first.",
        ),
        Clause(
            "router-sees-ephemeral",
            "SHOULD",
            "A router still sees the one-step values that its node read.",
            "The router runs within the node's step, so those values have not expired yet.",
        ),
        Clause(
            "call-gives-result",
            "MUST",
            "A call to a function gives what that function returned, in this attempt or an earlier one.",
            "The caller goes on with whatever it is given, and no error tells it otherwise.",
        ),
    ),
    "Planning": (
        Clause(
            "one-run-per-trigger",
            "MUST",
            "A node runs once in the step after one or more edges, routes or watched keys trigger it, "
            "and not otherwise.",
            "This is what an edge means.",
        ),
        Clause(
            "one-task-per-send",
            "MUST",
            "Each Send makes one task in the next step, whose input is the Send's argument.",
            "A fan-out that drops or merges items loses work without an error.",
        ),
        Clause(
            "join-fires-once",
            "MUST",
            "A join triggers its target once when all its sources have run, and then waits for all again.",
            "Early, the target reads partial results; never, the run ends with work undone.",
        ),
        Clause(
            "deferred-runs-last",
            "MUST",
            "A deferred node that was triggered runs once no other node is triggered, and not before.",
            "It is how branches of unequal length are gathered.",
        ),
        Clause(
            "deferred-waits-for-sends",
            "SHOULD",
            "A deferred node waits for pending Sends too.",
            "Otherwise it runs beside the fan-out that it was meant to gather.",
        ),
        Clause(
            "recursion-limit",
            "MUST",
            "A call makes at most its recursion limit of steps, plus two on a resume, and raises the "
            "recursion error only when it has used them.",
            "The limit is the only guard against an endless cycle.",
        ),
        Clause(
            "termination",
            "MUST",
            "A call ends once its tasks and its saves have been let through.",
            "A hang holds a worker for ever and reports nothing.",
        ),
    ),
    "Failures": (
        Clause(
            "failure-stops-step",
            "MUST",
            "An unhandled failure ends its step, and no later step runs. Running siblings are cancelled or "
            "awaited, as the engine's profile declares.",
            "Later steps would build on a result that does not exist.",
        ),
        Clause(
            "failure-surfaces",
            "MUST",
            "An unhandled failure, or a failed save, is raised to the caller. It outranks interrupts.",
            "A caller that hears of no error assumes that the work is done and stored.",
        ),
        Clause(
            "no-spurious-error",
            "MUST",
            "A call raises only for a cause: a task's unhandled failure, a failed save, a timeout, "
            "conflicting writes, the recursion limit or an ambiguous answer. A handler runs only for a "
            "failure of its node, and listing the history raises no error of the engine's own.",
            "Any other error is the engine's own.",
        ),
        Clause(
            "retry-attempts",
            "MUST",
            "A failed task is tried again as its first matching retry policy says, counting the first try.",
            "Too few tries give up early, and too many repeat side effects.",
        ),
        Clause(
            "handler-absorbs-error",
            "MUST",
            "When a node with an error handler fails for good, the handler runs in the same step and the "
            "error is not raised. A handler has no handler.",
            "The handler is the graph's stated answer to that error.",
        ),
        Clause(
            "stop-is-honoured",
            "MUST",
            "After a cancel or a drain, no step begins but one that was already planned.",
            "Both are how a process shuts down in bounded time.",
        ),
        Clause(
            "drain-loses-no-work",
            "SHOULD",
            "A drain lets a subgraph that saves nothing run to its end.",
            "Stopped between two steps, it would have to begin again, and repeat their side effects.",
        ),
        Clause(
            "cancel-reason-passed-on",
            "SHOULD",
            "A task that the caller's cancel stops is told the reason that the caller gave.",
            "A node may clean up one way when its user leaves, and another when its server shuts down.",
            reports_only=True,
        ),
    ),
    "Interrupts": (
        Clause(
            "interrupt-spares-siblings",
            "MUST",
            "An interrupt is not a failure: the other tasks of its step run to their end.",
            "Cancelling them would repeat their side effects on every resume.",
        ),
        Clause(
            "questions-reported",
            "MUST",
            "A call that stops at interrupts reports a question for every task that waits, and no other.",
            "A question that nobody sees is never answered.",
            reports_only=True,
        ),
        Clause(
            "answer-reaches-its-question",
            "MUST",
            "An answer is given to the question that it was sent for, and to no other.",
            "An approval that reaches another question approves what nobody saw.",
        ),
        Clause(
            "answer-kept",
            "MUST",
            "A question that has had its answer is not asked again, on a retry or on a later resume.",
            "The person has answered, and may be gone.",
        ),
        Clause(
            "stale-answer-ignored",
            "SHOULD",
            "An answer that is sent again by id, after it was used, answers nothing.",
            "Clients repeat requests, and the task may be at its next question by then.",
        ),
        Clause(
            "breakpoint-pauses-once",
            "MUST",
            "A run pauses once at each visit to a breakpoint: the resume passes it, and a loop that comes "
            "back pauses again. A drain does not use up the pause.",
            "Breakpoints guard actions that need review.",
        ),
        Clause(
            "breakpoint-survives-crash",
            "SHOULD",
            "If the process dies at a breakpoint before the caller hears of the pause, the restart pauses.",
            "Otherwise a restart runs the guarded node unreviewed.",
        ),
    ),
    "Resuming": (
        Clause(
            "finished-not-rerun",
            "MUST",
            "A task is finished when its body and router have returned and its writes are saved, even if "
            "there are none. It never runs again from that checkpoint. A call that ends with no crash and "
            "no failed save has saved every task that it reported.",
            "Tasks have side effects, and a resume must not repeat those that are known to be done.",
        ),
        Clause(
            "finished-handler-not-rerun",
            "SHOULD",
            "Nor does a finished error handler run again.",
            "Handlers compensate, and a refund should be made once.",
        ),
        Clause(
            "unfinished-reruns",
            "MUST",
            "A step closes only when each of its tasks has finished or been handled. One that failed or was "
            "stopped, in its router too, runs again on resume.",
            "Taking half a task for a whole one drops its route or its writes, with no error to show for it.",
        ),
        Clause(
            "caller-update-once",
            "MUST",
            "The update in a resuming Command is applied once, before the tasks read the state.",
            "It is a write like any other.",
        ),
        Clause(
            "recovery",
            "MUST",
            "Faults followed by recovery end in the state, and at the questions, of the run without faults.",
            "This is the promise of durable execution.",
        ),
        Clause(
            "retry-like-resume",
            "MUST",
            "A failure that a retry absorbs leaves no trace in the state.",
            "Retrying and resuming are two ways to do the same thing.",
        ),
    ),
    "Stored state": (
        Clause(
            "state-shows-waiting-tasks",
            "MUST",
            "After a call, the state can be read. Its `next` names the tasks that wait, and its interrupts "
            "are the questions that wait.",
            "Callers read the state to decide whether a thread is done and what to ask.",
            reports_only=True,
        ),
        Clause(
            "stored-matches-live",
            "MUST",
            "A stored checkpoint has the values that the run had there and, once its step has closed, names "
            "the tasks that ran from it. The latest state has the values that the call returned.",
            "A resume or a fork starts from what is stored.",
        ),
        Clause(
            "checkpoint-immutable",
            "MUST",
            "The values of a stored checkpoint change only by a Command that is sent while it is the latest.",
            "History is an audit trail.",
        ),
        Clause(
            "forks-isolated",
            "MUST",
            "A fork starts from the values of its checkpoint, and sees nothing that ran after it. One from a "
            "subgraph's checkpoint goes on from there inside the subgraph.",
            "Time travel is for trying another path from the same place.",
        ),
    ),
    "Streams": (
        Clause(
            "stream-values",
            "MUST",
            "The values stream shows each new state in order, and ends on the state that the call leaves.",
            "Clients draw the state from it.",
            reports_only=True,
        ),
        Clause(
            "stream-values-whole",
            "SHOULD",
            "Each chunk of a graph's values stream holds the state, even one that reports an interrupt.",
            "A client that draws the latest chunk would go blank just as its user is asked something.",
            reports_only=True,
        ),
        Clause(
            "stream-updates",
            "MUST",
            "The updates stream reports each task that finishes once, with its writes. It may leave "
            "functions out, and reports none but those that finished in this call.",
            "Clients rebuild the state from it.",
            reports_only=True,
        ),
        Clause(
            "stream-custom",
            "MUST",
            "Each custom chunk is delivered once, and a task's chunks in the order it wrote them.",
            "They are often pieces of one text.",
            reports_only=True,
        ),
        Clause(
            "stream-tasks",
            "MUST",
            "The tasks stream reports the start and the end of each task that runs.",
            "A start with no end shows as a task that runs for ever.",
            reports_only=True,
        ),
        Clause(
            "stream-checkpoints",
            "MUST",
            "The checkpoints stream reports each checkpoint that a call reaches, with its values.",
            "Clients take the ids to fork from out of it.",
            reports_only=True,
        ),
    ),
    "Equivalences": (
        Clause(
            "order-independence",
            "MUST",
            "Without faults, every order of tasks and saves ends in the same state and questions.",
            "This is the point of supersteps.",
        ),
        Clause(
            "same-on-threads",
            "MUST",
            "A program ends the same through an engine's sync and async interfaces.",
            "They are two implementations of one model.",
        ),
        Clause(
            "same-any-durability",
            "MUST",
            "Without faults, a program ends the same under each durability.",
            "Durability trades speed against what a crash loses, and nothing else.",
        ),
        Clause(
            "same-nested",
            "MUST",
            "A program ends the same at the top level and as a subgraph.",
            "Graphs are composed on that assumption.",
        ),
        Clause(
            "same-with-idle-sibling",
            "MUST",
            "A task ends the same alone and beside a task that does nothing.",
            "Engines take a fast path for a lone task, which has to mean the same.",
        ),
        Clause(
            "same-with-delta",
            "MUST",
            "A DeltaChannel holds what a plain reducer would.",
            "It is a way to store a reducer, not another meaning.",
        ),
        Clause(
            "same-streamed",
            "MUST",
            "A program ends the same whichever streams are read.",
            "Watching a run must not change it.",
        ),
        Clause(
            "deterministic-replay",
            "MUST",
            "The same scenario under the same schedule gives the same trace.",
            "No failure could be reproduced otherwise.",
        ),
        Clause(
            "agrees-with-reference",
            "MUST",
            "Where no other clause speaks, and the races were resolved alike, a call runs the tasks and "
            "leaves the state that the reference engine does under the same profile.",
            "The reference is the executable form of this specification.",
        ),
    ),
}

CLAUSES: dict[str, Clause] = {clause.id: clause for section in SECTIONS.values() for clause in section}
NUMBERS: dict[str, str] = {
    clause.id: f"{major}.{minor}"
    for major, section in enumerate(SECTIONS.values(), 1)
    for minor, clause in enumerate(section, 1)
}


def find_clause(name: str, others: Iterable[Clause] = ()) -> Clause:
    """By id or by number."""
    known = CLAUSES | {clause.id: clause for clause in others}
    for clause in known.values():
        if name in (clause.id, NUMBERS.get(clause.id)):
            return clause
    raise BadInput(
        f"there is no clause {name!r}{did_you_mean(name, known) or '; `pregelsim spec` lists them'}"
    )
