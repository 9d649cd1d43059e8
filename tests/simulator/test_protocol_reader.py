"""Whatever an adapter sends, the run is judged or the adapter is blamed. Seeded, so a failure repeats."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from importlib.resources import files
from itertools import chain
from pathlib import Path

import jsonschema
import pytest

from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.simulator.targets.stdio import StdioTarget, link
from pregelsim.simulator.targets.stdio.process import AdapterProcess
from pregelsim.simulator.targets.stdio.schema import generate_schema
from pregelsim.spec.errors import HarnessError

SERVED = [sys.executable, "-m", "pregelsim.simulator.targets.served_reference"]
SEARCH = Search("recorded")
SEEDS = range(40)
TRIALS = 200
ODD_VALUES = (
    *(None, True, 0, -1, 7, 2**70, 1.5, "", "a", "a:x", "a:1:2", "a|", "|", "a:handler", "\x1b[2J"),
    *([], [[]], [None], ["a"], {}, {"log": 3}, {"fold": []}, {"fold": [{}, 1]}, {"overwrite": None}),
)


@pytest.fixture(scope="module")
def conversations():
    """For each seed, the greeting and then each pair of lines that the served reference exchanged."""
    lines = []

    class Recorded(AdapterProcess):
        def exchange(self, line):
            lines.append((line, super().exchange(line)))
            return lines[-1][1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link, "AdapterProcess", Recorded)
        target = StdioTarget(SERVED)
    found = {}
    for seed in SEEDS:
        del lines[1:]
        target.link.turn = 0
        assert not run_seed(target, SEARCH, seed).violations
        found[seed] = list(lines)
    target.link.process.stop()
    return found


@pytest.fixture
def outcome_of(monkeypatch):
    """Plays these replies back, whatever is asked."""

    def play(seed, replies):
        remaining = iter(replies)

        class Scripted:
            running = True

            def __init__(self, command, patience):
                pass

            def exchange(self, line):
                return next(remaining, b"")

            def failure(self, what):
                return HarnessError(f"the adapter {what}")

            def stop(self):
                pass

        monkeypatch.setattr(link, "AdapterProcess", Scripted)
        try:
            verdict = run_seed(StdioTarget(["scripted"]), SEARCH, seed)
        except HarnessError as error:
            assert str(error).startswith("the adapter ")
            return "adapter blamed"
        return "finding" if verdict.violations else "passed"

    return play


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def damage_bytes(line, others, rng):
    at = rng.randrange(len(line))
    return rng.choice(
        (line[:at], line[:at] + rng.randbytes(2) + line[at:], line[:at] + line[at + 1 :], b"[" * 100_000)
    )


def damage_a_field(line, others, rng):
    message = json.loads(line)
    holder, key = rng.choice(list(places_in(message)))
    if rng.random() < 0.15:
        del holder[key]
    else:
        # Most of the wrong type would only test the decoder.
        alike = [each for each in ODD_VALUES if type(each) is type(holder[key])]
        holder[key] = rng.choice(alike if rng.random() < 0.5 else ODD_VALUES)
    return json.dumps(message).encode()


def damage_the_events(line, others, rng):
    message = json.loads(line)
    events = message.setdefault("events", [])
    strays = [event for other in others[1:] for event in json.loads(other)["events"]]
    if events and rng.random() < 0.4:
        del events[rng.randrange(len(events))]
    elif rng.random() < 0.3:
        rng.shuffle(events)
    else:
        events.insert(rng.randint(0, len(events)), rng.choice(strays))
    return json.dumps(message).encode()


def test_an_undamaged_conversation_passes(conversations, outcome_of):
    for seed, lines in conversations.items():
        assert outcome_of(seed, [reply for _, reply in lines]) == "passed"


@pytest.mark.parametrize("damage", [damage_bytes, damage_a_field, damage_the_events])
def test_a_damaged_conversation_never_breaks_the_harness(conversations, outcome_of, damage):
    outcomes = Counter()
    for trial in range(TRIALS):
        rng = random.Random(trial)
        seed = rng.choice(SEEDS)
        replies = [reply for _, reply in conversations[seed]]
        at = rng.randrange(len(replies))
        replies[at] = damage(replies[at], replies, rng)
        try:
            outcomes[outcome_of(seed, replies)] += 1
        except Exception as error:
            error.add_note(f"trial {trial} sent {replies[at]!r:.2000}")
            raise
    assert outcomes["adapter blamed"] > TRIALS / 4
    assert outcomes["finding"] or damage is damage_bytes


def test_the_shipped_schema_is_the_generated_one():
    shipped = files("pregelsim.simulator.targets.stdio") / "templates" / "protocol.schema.json"
    assert json.loads(shipped.read_text()) == generate_schema(), (
        f"run: python -m pregelsim.simulator.targets.stdio.schema > {shipped}"
    )


def test_the_schema_accepts_real_lines_and_refuses_others(conversations):
    validator = jsonschema.Draft202012Validator(generate_schema())
    by_shape = {
        tuple(each["type"] for each in message.get("commands") or message.get("events", ())): message
        for lines in conversations.values()
        for pair in lines
        for message in map(json.loads, filter(None, pair))
        if len(message.get("commands") or message.get("events", ())) < 3
    }
    for message in by_shape.values():
        validator.validate(message)
    assert len(by_shape) > 20
    assert not validator.is_valid({"turn": 1, "events": [{"type": "done"}]})
    assert not validator.is_valid({"turn": 1, "events": [], "extra": 1})


def test_the_manual_shows_what_the_served_reference_says():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
    sent, received = (re.findall(f"^{arrow} (.*\n)", page, re.MULTILINE) for arrow in "><")
    served = subprocess.run(SERVED, input="".join(sent), capture_output=True, text=True, check=True)
    assert served.stdout.splitlines(keepends=True)[1:] == received != []
    schema = generate_schema()
    jsonschema.validate(json.loads(re.search("```json\n(.*)", page)[1]), schema)
    tags = [each["properties"].get("type", {}).get("enum", []) for each in schema["$defs"].values()]
    assert [tag for tag in chain(*tags) if f"`{tag}`" not in page] == []
