"""What each body decided in the runs at hand, as expressions over what it read and was told.

Real bodies decide by a hash. Each recorded attempt is played through its behaviour once more, to
see its effects; a decision that came out the same every time is then printed as a constant.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from attrs import Factory, define

from ...spec.behaviour import SEND_KEYS, Work, run_router, run_work
from ...spec.effects import Behaviour, CallAll, Failure, Gate, Interrupt, InvokeChild
from ...spec.paths import scope_of
from ...spec.program import Fail, Router
from ...spec.trace import Answered, ChildReturned, Ended, Started, Trace
from ...spec.values import Kinds, Values, lasting
from .naming import Naming, point_of
from .refusal import TooPlain
from .source import Code, call, literal

_MAX_FACTS_COMBINED = 2


@define
class Attempt:
    started: Started
    answers: list[Any] = Factory(list[Any])
    outputs: list[Values] = Factory(list[Values])
    # What the functions that it called returned, by path.
    tokens: dict[str, str] = Factory(dict[str, str])


@define
class Sample:
    """One decision, with the script's expressions for all that was known by then."""

    facts: Values
    value: Any


def attempts_by_point(traces: Iterable[Trace]) -> dict[str, list[Attempt]]:
    found: dict[str, list[Attempt]] = {}
    for trace in traces:
        latest: dict[str, Attempt] = {}
        for event in trace.events:
            if isinstance(event, Started):
                attempt, task = Attempt(event), event.who.task
                found.setdefault(point_of(task, event.part), []).append(attempt)
                if event.part != "router":
                    # A function that finished in an earlier attempt does not run again.
                    attempt.tokens = dict(latest[task].tokens) if task in latest else {}
                    latest[task] = attempt
            elif isinstance(event, Answered):
                latest[event.who.task].answers.append(event.answer)
            elif isinstance(event, ChildReturned):
                latest[event.who.task].outputs.append(event.output)
            elif isinstance(event, Ended) and event.part == "function" and event.result:
                latest[scope_of(event.who.task)].tokens[event.who.task] = event.result.token
    return found


class Decisions:
    """Those of one body. Each has a slot: the place of its action, or "token", "route" or "sender"."""

    def __init__(self, work: Work | Router, kinds: Kinds, attempts: list[Attempt], naming: Naming) -> None:
        self.work = work
        self.naming = naming
        self.samples: dict[int | str, list[Sample]] = {}
        for attempt in attempts:
            who, read = attempt.started.who, attempt.started.read
            behaviour = (
                run_router(work, kinds, who, read, _ignore)
                if isinstance(work, Router)
                else run_work(work, kinds, who, read, _ignore)
            )
            # Under plain naming a function is called with no argument.
            hidden = attempt.started.part == "function" and not naming.numbered
            facts = {} if hidden else {call("state.get", key): self._fact(key, read[key]) for key in read}
            self._play(behaviour, attempt, dict(facts.items()))

    def choose(self, slot: int | str, default: Any) -> Code:
        return choose(self.samples.get(slot, []), default)

    def _fact(self, key: str, value: Any) -> Any:
        # A function's argument is a bare digest.
        return self.naming.rename(f"arg.{value}" if key == "sent_by" and "." not in value else value)

    def _note(self, slot: int | str, facts: Values, value: Any) -> None:
        self.samples.setdefault(slot, []).append(Sample(dict(facts), value))

    def _play(self, behaviour: Behaviour, attempt: Attempt, facts: Values) -> None:
        """Goes as far as the trace tells what the attempt was told."""
        work = self.work
        actions = list(enumerate([Fail()] if isinstance(work, Router) else work.does))
        answers, outputs = iter(attempt.answers), iter(attempt.outputs)
        reply: Any = None
        while True:
            try:
                effect = behaviour.send(reply)
            except Failure:
                self._note(actions[0][0], facts, True)
                return
            except StopIteration as stop:
                self._pass_failures(actions, facts)
                result = stop.value
                self._note("token", facts, self.naming.rename(result.token))
                with_state = any(len(send.arg) > len(SEND_KEYS) for send in result.sends)
                self._note("route", facts, (result.to, tuple(send.node for send in result.sends), with_state))
                for send in result.sends[:1]:
                    self._note("sender", facts, self.naming.rename(send.arg["sent_by"]))
                return
            reply = None
            if isinstance(effect, Gate):
                continue
            self._pass_failures(actions, facts)
            place, _ = actions.pop(0)
            if isinstance(effect, Interrupt | InvokeChild | CallAll):
                reply = self._reply(effect, place, facts, attempt, answers, outputs)
                if reply is None:
                    return

    def _pass_failures(self, actions: list[tuple[int, Any]], facts: Values) -> None:
        while actions and isinstance(actions[0][1], Fail):
            self._note(actions.pop(0)[0], facts, False)

    def _reply(
        self,
        effect: Interrupt | InvokeChild | CallAll,
        place: int,
        facts: Values,
        attempt: Attempt,
        answers: Iterator[Any],
        outputs: Iterator[Values],
    ) -> Any:
        rename = self.naming.rename
        if isinstance(effect, Interrupt):
            facts[f"answer{place}"] = answer = next(answers, None)
            return answer
        if isinstance(effect, InvokeChild):
            self._note(place, facts, rename(effect.input))
            output = next(outputs, None)
            for key, value in lasting(effect.subgraph.program.kinds(), output or {}).items():
                facts[call("value", Code(f"output{place}"), key)] = rename(value)
            return output
        for each in effect.calls[:1]:
            self._note(place, facts, self._fact("sent_by", each.arg["sent_by"]))
        tokens = [attempt.tokens.get(each.task) for each in effect.calls]
        if self.naming.numbered:
            facts[f"results{place}"] = rename(tokens[0] if len(tokens) == 1 else tokens)
        return None if None in tokens else tokens


def choose(samples: list[Sample], default: Any) -> Code:
    """The shortest conditional that gives each sample's value."""
    values = list(dict.fromkeys(literal(sample.value) for sample in samples)) or [literal(default)]
    if len(values) == 1:
        return Code(values[0])
    telling = _telling_facts(samples)
    conditions = {
        value: " or ".join(
            dict.fromkeys(
                " and ".join(_test(fact, sample.facts.get(fact)) for fact in telling)
                for sample in samples
                if literal(sample.value) == value
            )
        )
        for value in values
    }
    if set(values) == {"True", "False"}:
        return Code(conditions["True"])
    *tested, otherwise = sorted(values, key=lambda value: len(conditions[value]))
    return Code("(" + "".join(f"{value} if {conditions[value]} else " for value in tested) + otherwise + ")")


def _telling_facts(samples: list[Sample]) -> tuple[str, ...]:
    facts = tuple(dict.fromkeys(fact for sample in samples for fact in sample.facts))
    few = [some for size in range(1, _MAX_FACTS_COMBINED + 1) for some in combinations(facts, size)]
    for some in (*few, facts):
        outcomes: dict[str, str] = {}
        if all(
            outcomes.setdefault(literal([sample.facts.get(fact) for fact in some]), literal(sample.value))
            == literal(sample.value)
            for sample in samples
        ):
            return some
    raise TooPlain("a task decides by something that its code in a script could not see")


def _test(fact: str, value: Any) -> str:
    return f"{fact} in (None, [])" if value is None else f"{fact} == {literal(value)}"


def _ignore(event: object) -> None:
    pass
