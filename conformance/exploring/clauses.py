"""What is asked of a graph. The clauses in `spec` are what is asked of an engine."""

from ...spec.clauses import CLAUSES, Clause

_ASKED_OF_GRAPHS = (
    Clause(
        "graph-order",
        "MUST",
        "A graph ends the same, and raises nothing, in whatever order its tasks run.",
        "In production the order is up to the network.",
    ),
    Clause(
        "graph-recovery",
        "MUST",
        "A run that is resumed after a failure, a cancellation or a crash ends as an unbroken one does.",
        "Any task that has not been saved runs again.",
    ),
    Clause(
        "graph-rerun",
        "SHOULD",
        "A task that is run again on the same input returns the same.",
        "A model may rightly answer otherwise, but a counter or a ledger shows a repeated side effect.",
    ),
    Clause(
        "graph-deadlock",
        "MUST",
        "Every call ends.",
        "A hang holds a worker for ever and reports nothing.",
    ),
    Clause(
        "graph-wedged",
        "MUST",
        "A thread takes new input after a call on it was cancelled.",
        "People press stop and type something else.",
    ),
    Clause(
        "graph-answers",
        "MUST",
        "A graph raises nothing on any of the answers that it may be given.",
        "The unusual answer is the one that nobody tried.",
    ),
    Clause(
        "graph-checkpoint",
        "MUST",
        "A value comes back from its checkpoint as it went in.",
        "Otherwise the code after a resume gets something that it never sees in a plain run.",
    ),
    Clause(
        "graph-mutation",
        "SHOULD",
        "A task leaves the state that it was given as it is, and returns its changes.",
        "A change in place is seen by siblings, is repeated by a retry, and may never be saved.",
    ),
    Clause(
        "graph-repeatable",
        "SHOULD",
        "Two runs under one schedule end the same.",
        "What differs anyway cannot be compared between schedules.",
    ),
    Clause(
        "graph-effect",
        "MUST",
        "With no fault, no tool call, HTTP write or store put is carried out twice.",
        "The state looks right afterwards, and the mail has gone out twice.",
    ),
    Clause(
        "graph-effect-recovery",
        "SHOULD",
        "After a fault, no tool call, HTTP write or store put is carried out twice.",
        "Only its receiver can prevent that, by an idempotency key.",
    ),
    Clause(
        "graph-replies",
        "SHOULD",
        "A graph raises nothing on any model reply that fits the schemas in its request.",
        "A real model may say the same, though fake ones say much that no real one would.",
    ),
    Clause("graph-check", "MUST", "The user's own checks hold.", "They say what the graph is for."),
)

GRAPH_CLAUSES = {clause.id: clause for clause in _ASKED_OF_GRAPHS}


def clause_named(name: str) -> Clause:
    return GRAPH_CLAUSES.get(name) or CLAUSES[name]
