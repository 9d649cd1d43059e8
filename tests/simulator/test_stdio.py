"""Adapters in other processes: the served reference, and ones that go wrong in every way."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pregelsim.conformance import BadInput, HarnessError, fuzz

SERVED = "exec:" + shlex.join([sys.executable, "-m", "pregelsim.simulator.targets.served_reference"])
# It has a child of its own, which holds its pipes open. Both hold the FIFO `alive` until they end.
PROLOGUE = """
exec 9> alive
sleep 300 &
echo 'the last words' >&2
hello() { echo '{"protocol": 1, "name": "faulty", "features": []}'; read -r orders; }
report() { echo '{"turn": 1, "events": ['"$1"']}'; read -r orders; }
"""
STARTED = '{"type": "started", "handle": 1, "part": "node", "task": "%s", "input": {}, "step": 1}'
FINISHED = '{"type": "finished", "outcome": "returned"}'

FAULTS = {
    "exits at once": ("exit 7", "exited with status 7"),
    "exits in a turn": ("hello; exit 0", "exited with status 0"),
    "is killed": ("hello; kill -KILL $$", "was killed by signal 9"),
    "never greets": ("wait", "sent no whole line within"),
    "hangs in a turn": ("hello; trap '' TERM INT; wait", "sent no whole line within"),
    "ends no line": ("hello; printf '{'; wait", "sent no whole line within"),
    "floods stderr": ("hello; yes 'the last words' >&2", "sent no whole line within"),
    "floods one line": ("hello; cat /dev/zero", "more than 32 MiB"),
    "floods lines": ("hello; yes '{}'", "more than one line"),
    "prints a banner": ("echo 'Debugger attached.'; wait", "Debugger attached."),
    "prints bytes": (r"hello; printf '\377\376\n'; wait", "broke the protocol"),
    "speaks another version": ("""echo '{"protocol": 2}'; wait""", "speaks protocol 2, and we speak 1"),
    "invents a feature": ("""echo '{"protocol": 1, "name": "x", "features": ["warp"]}'; wait""", "'warp'"),
    "invents a variant": (
        """echo '{"protocol": 1, "name": "x", "features": [], "profile": {"warp": true}}'; wait""",
        "'warp'",
    ),
    "answers another turn": ("""hello; echo '{"turn": 5, "events": []}'; wait""", "a report for turn 5"),
    "invents an event": ("""hello; report '{"type": "warp"}'""", "$.events[0].type"),
    "invents a node": (f"hello; report '{STARTED % 'warp'}'", "no node at the path 'warp'"),
    "garbles a path": (f"hello; report '{STARTED % 'a:x'}'", "'a:x' is not the path of a node"),
    "invents a handle": ("""hello; report '{"type": "done", "handle": 9}'""", "under handle 9"),
    "finishes twice": (f"hello; report '{FINISHED}, {FINISHED}'", "no call was running"),
}


@pytest.fixture
def adapter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(script):
        Path("adapter.sh").write_text(PROLOGUE + script)
        return "exec:sh adapter.sh"

    return write


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture
def nothing_is_left(tmp_path):
    os.mkfifo(tmp_path / "alive")
    with open(os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as alive:
        yield lambda: alive.read(1) == b""


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_adapter_is_blamed_and_ended(fault, adapter, nothing_is_left, monkeypatch):
    script, message = FAULTS[fault]
    if "within" in message:
        monkeypatch.setenv("PREGELSIM_ADAPTER_TIMEOUT", "0.7")
    with pytest.raises(HarnessError) as raised:
        fuzz(adapter(script), seed=0, runs=1, jobs=1)
    assert message in str(raised.value)
    assert "the last words" in str(raised.value)
    assert len(str(raised.value)) < 5_000
    assert eventually(nothing_is_left)


def test_the_command_exits_with_3_and_shows_stderr_as_text(adapter, nothing_is_left, pregelsim):
    done = pregelsim("fuzz", "--engine", adapter(r"hello; printf '\033[2J' >&2; exit 1"), "--json")
    assert (done.returncode, done.stdout) == (3, "")
    assert "the last words\n\\x1b[2J" in done.stderr
    assert "Traceback" not in done.stderr
    assert eventually(nothing_is_left)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_adapter_ends_with_us(adapter, nothing_is_left, number):
    command = [sys.executable, "-m", "pregelsim.cli", "fuzz", "--engine", adapter("hello; touch asked; wait")]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as ours:
        assert eventually(Path("asked").exists)
        assert not nothing_is_left()
        os.kill(ours.pid, number)
    assert eventually(nothing_is_left)


@pytest.mark.parametrize(
    ("engine", "message"),
    [("exec:", "needs a command"), ("exec:'open", "cannot read"), ("exec:./absent", "cannot run ./absent")],
)
def test_a_command_that_cannot_run_is_bad_input(engine, message):
    with pytest.raises(BadInput, match=message):
        fuzz(engine, runs=1)


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_a_senseless_timeout_is_bad_input(monkeypatch, seconds):
    monkeypatch.setenv("PREGELSIM_ADAPTER_TIMEOUT", seconds)
    with pytest.raises(BadInput, match="PREGELSIM_ADAPTER_TIMEOUT"):
        fuzz(SERVED, runs=1)


def test_the_served_reference_passes_alike_on_any_number_of_jobs(pregelsim):
    reports = [
        json.loads(
            pregelsim("fuzz", "--engine", SERVED, "--seed", 0, "--runs", 60, "--jobs", jobs, "--json").stdout
        )
        for jobs in (1, 2)
    ]
    assert [report["findings"] for report in reports] == [[], []]
    assert reports[0]["digest"] == reports[1]["digest"]
    assert reports[0]["tasks"] > 500
