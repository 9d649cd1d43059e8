"""A scenario: a program, what the caller does to one thread, and the faults that may strike."""

from typing import Literal

from attrs import evolve, frozen

from .program import Program


@frozen
class Invoke:
    """Send new input for these keys, whether or not the last run finished."""

    keys: tuple[str, ...] = ()


@frozen
class Resume:
    """Go on without answering. `update` and `goto` travel in a Command."""

    update: tuple[str, ...] = ()
    goto: tuple[str, ...] = ()


@frozen
class Answer:
    """Answer pending questions: all of them, or `only` those at these ranks, counted cyclically.

    With nothing pending it is a plain `Resume`.
    """

    only: tuple[int, ...] = ()
    # Without ids, which an engine has to refuse when several questions are pending.
    bare: bool = False
    # Send the previous answers once more, in place of new ones.
    repeat: bool = False
    form: Literal["text", "false", "zero", "object"] = "text"
    update: tuple[str, ...] = ()
    goto: tuple[str, ...] = ()
    name_checkpoint: bool = False


@frozen
class Update:
    """`update_state`, on the checkpoint `back` places before the latest.

    Without `as_node` the engine takes the node that ran last. END closes the open step, and INPUT
    stores input for the next call to run.
    """

    as_node: str | None = None
    keys: tuple[str, ...] = ()
    back: int = 0
    # The nodes down to a subgraph. The op is then in its names, and on the first run of its newest task.
    within: tuple[str, ...] = ()
    # A second node that writes the same, in the same step.
    beside: str | None = None


@frozen
class Fork:
    """Run again from the checkpoint `back` places before the latest, with a Command's `update` if any."""

    back: int = 0
    update: tuple[str, ...] = ()
    # As for `Update`. Each graph above forks too, from the checkpoint that the subgraph ran under.
    within: tuple[str, ...] = ()


@frozen
class ReadHistory:
    """List every checkpoint of the thread."""


@frozen
class Evict:
    """Empty the cache."""


Op = Invoke | Resume | Answer | Update | Fork | ReadHistory | Evict

Fault = Literal[
    "fail",  # a node, router, handler or function raises
    "abort",  # a node raises the cancellation error of its own accord
    "cancel",  # the caller cancels the call
    "drain",  # the caller asks the run to stop at the next step boundary
    "stall",  # nothing moves until a timeout fires
    "crash",  # the process dies, and only the store survives
    "reject",  # a saver call fails before taking effect
    "lose_ack",  # a saver call takes effect, then fails
]

Durability = Literal["sync", "async", "exit"]
StreamMode = Literal["values", "updates", "custom", "tasks", "checkpoints", "subgraphs"]
Twin = Literal["order", "durability", "threads", "nested", "sibling", "delta", "stream", "replay", "none"]
# Other ways to say the same thing to an engine. None of them may change the run.
Spelling = Literal[
    "null-checkpoint-id",  # a call that names no checkpoint has an id of None, instead of no id
    "partial-config",  # a node gives its subgraph settings of its own, and leaves the rest to be inherited
    "events",  # the streams are read out of the event stream, with its callbacks on
    "bare-mode",  # a lone stream mode is given as a string, and not in a list
    "mode-tuple",  # or in a tuple
    "bound-config",  # the thread and the limits are bound to the graph, over an earlier limit
    "not-required",  # the state's keys are annotated as ones that may be absent
    "json-overwrite",  # each Overwrite has been through JSON
    "keyword-arguments",  # functions take keywords, named like the options of the engine's own tasks
    "sourceless",  # a node has no source file, and the engine is not told of its subgraph
    "migration",  # after the first op, the top level's list reducers and DeltaChannels change places
    "cancel-reason",  # the caller says why it cancels
    "preemption",  # threads take turns inside the engine, and not only where they wait
]


@frozen
class FaultPlan:
    """A seeded scheduler injects up to `budget` faults of these kinds, at one move in `one_in`."""

    kinds: tuple[Fault, ...] = ()
    budget: int = 0
    one_in: int = 4


@frozen
class Scenario:
    program: Program
    script: tuple[Op, ...] = (Invoke(),)
    faults: FaultPlan = FaultPlan()
    # A slow saver parks each call at a gate; an instant one completes it on the spot.
    saver: Literal["instant", "slow", "none"] = "instant"
    durability: Durability = "async"
    # With no stream mode the caller uses `invoke`.
    streams: tuple[StreamMode, ...] = ()
    max_concurrency: int | None = None
    recursion_limit: int = 25
    # After a fault the caller resumes until the call is through, before its next op.
    recovers: bool = True
    # After its script the caller answers and resumes until the run is over.
    finishes: bool = True
    # What a run without faults is compared with. A run with faults has the recovery twin, or none.
    twin: Twin = "order"
    spellings: tuple[Spelling, ...] = ()

    @property
    def stream_mode(self) -> StreamMode | tuple[StreamMode] | list[StreamMode]:
        """As the caller spells it."""
        modes: list[StreamMode] = [mode for mode in self.streams if mode != "subgraphs"]
        if len(modes) == 1 and "bare-mode" in self.spellings:
            return modes[0]
        return (modes[0],) if len(modes) == 1 and "mode-tuple" in self.spellings else modes

    def cut_after(self, ops: int) -> "Scenario":
        """The caller makes this many ops, those that would finish the run included, and no more."""
        return evolve(self, script=(self.script + (Answer(),) * ops)[:ops], finishes=False)
