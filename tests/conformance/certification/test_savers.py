"""Most of these run a part of the directed cases. benchmarks/certify_savers.py runs them all, with seeds."""

import signal
from pathlib import Path

import psycopg
import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver

from pregelsim.conformance import BadInput, HarnessError, certify, replay
from pregelsim.conformance.cases import cases_for
from pregelsim.conformance.cases.notation import graph, node, route, thread
from pregelsim.conformance.certification import certifying, replay_over_saver
from pregelsim.conformance.certification.savers import open_saver_subjects
from pregelsim.conformance.loading import load_object
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.langgraph import stores
from pregelsim.spec.program import Ask, Route
from pregelsim.spec.scenario import Invoke, Resume

EXAMPLES = Path(__file__).parents[3] / "examples" / "savers"
OURS = Path(__file__).with_name("savers.py")
STORAGE = ("finished-not-rerun", "answer-kept", "recovery", "checkpoint-immutable", "same-with-delta")


@pytest.fixture
def certify_saver(monkeypatch, tmp_path):
    def run(saver, *clauses, engine="langgraph", runs=0, **options):
        def chosen(target):
            return [directed for directed in cases_for(target) if directed.clause in clauses]

        monkeypatch.setattr(certifying, "cases_for", chosen)
        return certify(engine, saver=saver, runs=runs, out=tmp_path, **options)

    return run


@pytest.fixture
def postgres(require, monkeypatch):
    require(load_object(f"{EXAMPLES}/local_postgres.py:find_programs")(), "PostgreSQL")
    with load_object(f"{EXAMPLES}/local_postgres.py:local_postgres")() as uri:
        monkeypatch.setenv("POSTGRES_URI", uri)
        yield uri


def assert_passes(certificate, *interfaces):
    assert (certificate.findings, certificate.interfaces) == ([], interfaces)
    assert {certificate.clauses[clause] for clause in STORAGE} == {"pass"}


def test_sqlite_passes_through_the_interfaces_that_it_has(certify_saver):
    assert_passes(certify_saver(f"{EXAMPLES}/official.py:sqlite", *STORAGE, runs=4), "langgraph-sync")
    both = certify_saver(f"{EXAMPLES}/official.py:async_sqlite", *STORAGE, runs=4)
    assert_passes(both, "langgraph", "langgraph-sync")
    assert "langgraph-checkpoint-sqlite" in both.versions


def test_a_saver_is_not_blamed_for_a_value_that_the_engine_changed_under_an_old_version():
    # With fewer parts, the run over the memory saver goes wrong first, and that alone excuses the rest.
    sender = node("d", writes="", goto=(Route(to=("e",)),), router=route(sends="a"))
    idle = node("b", writes=""), node("c", writes="", defer=True)
    asks = node("e", Ask(), writes="", defer=True)
    program = graph("c d", node("a"), *idle, sender, asks, join="c d b", log="accumulate")
    case = thread(program, Invoke(), Resume(), given="log", durability="exit", twin="none")
    with open_saver_subjects("langgraph-sync", f"{EXAMPLES}/official.py:sqlite") as [subject]:
        assert not subject.rule(case.scenario, ReplayScheduler()).verdict.violations
        assert subject.memory.was_misled
        subject.rule(thread(graph("a", node("a"))).scenario, ReplayScheduler())
        assert not subject.memory.was_misled


def test_postgres_passes_and_is_left_as_it_was(certify_saver, postgres):
    def contents():
        with psycopg.connect(postgres) as connection:
            tables = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
            return [connection.execute(f"select * from {table}").fetchall() for table in tables]

    with load_object(f"{EXAMPLES}/official.py:postgres")() as saver:
        theirs = {"configurable": {"thread_id": "thread", "checkpoint_ns": ""}}
        saver.put_writes(saver.put(theirs, empty_checkpoint(), {}, {}), [("key", "value")], "task")
    before = contents()
    assert_passes(certify_saver(f"{EXAMPLES}/official.py:postgres", *STORAGE, runs=4), "langgraph-sync")
    both = certify_saver(f"{EXAMPLES}/official.py:async_postgres", *STORAGE, runs=4)
    assert_passes(both, "langgraph", "langgraph-sync")
    assert contents() == before != [[], [], []]


@pytest.mark.parametrize(
    ("name", "clause"), [("LosesUpdates", "finished-not-rerun"), ("DropsResumes", "answer-kept")]
)
def test_a_saver_that_is_right_one_call_at_a_time_fails(certify_saver, name, clause):
    saver = f"{EXAMPLES}/broken.py:{name}"
    certificate = certify_saver(saver, clause)
    finding = certificate.results[clause].findings[0]
    assert (certificate.failed, finding.blame) == (True, "saver")
    assert finding.nodes <= 3
    assert [each.clause for each in replay_over_saver(finding.file, saver=saver).violations] == [clause]
    assert not replay_over_saver(finding.file, saver=f"{OURS}:shared").violations
    with pytest.raises(BadInput, match="may not choose code to run"):
        replay(finding.file)


def test_sync_calls_overlap_too(certify_saver, monkeypatch):
    monkeypatch.setattr("pregelsim.conformance.reduction.shrink", lambda case, *_, **__: case)
    saver = f"{OURS}:LosesUpdatesOnThreads"
    assert certify_saver(saver, "finished-not-rerun", engine="langgraph-sync").failed


def test_the_engines_own_faults_are_not_the_savers(certify_saver):
    certificate = certify_saver(f"{OURS}:shared", "unfinished-reruns", "answer-reaches-its-question", runs=10)
    assert (certificate.findings, certificate.failed) == ([], False)
    assert certificate.engine_faults > 0
    saver = load_object(f"{OURS}:shared")
    assert [*saver.list(None)] == []


def test_ctrl_c_during_a_save_leaves_only_the_threads_that_were_there(certify_saver):
    saver = load_object(f"{OURS}:interrupted")
    theirs = {"configurable": {"thread_id": "theirs", "checkpoint_ns": ""}}
    InMemorySaver.put(saver, theirs, empty_checkpoint(), {}, {})
    before = [*saver.list(None)]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            certify_saver(f"{OURS}:interrupted", "recovery", engine="langgraph-sync")
    finally:
        signal.signal(signal.SIGINT, handler)
    assert saver.landed.wait(5)
    assert [*saver.list(None)] == before


def test_an_async_saver_is_never_called_another_way(certify_saver):
    certificate = certify_saver(f"{OURS}:AsyncOnly", "recovery", "same-with-delta", runs=5)
    assert (certificate.findings, certificate.interfaces) == ([], ("langgraph",))
    with pytest.raises(BadInput, match="does not implement get_tuple"):
        certify_saver(f"{OURS}:AsyncOnly", engine="langgraph-sync")


def test_a_saver_from_before_task_paths_is_served(certify_saver):
    certificate = certify_saver(f"{OURS}:TakesNoTaskPath", "answer-kept", engine="langgraph-sync")
    assert (certificate.findings, certificate.clauses["answer-kept"]) == ([], "pass")


def test_a_clause_that_the_engine_always_breaks_says_nothing_of_the_saver(certify_saver):
    certificate = certify_saver(f"{OURS}:shared", "router-sees-ephemeral", engine="langgraph-sync")
    assert certificate.clauses["router-sees-ephemeral"] == "unexercised"


def test_a_history_in_the_wrong_order_fails(certify_saver):
    certificate = certify_saver(f"{OURS}:ListsOldestFirst", "stored-matches-live", engine="langgraph-sync")
    assert [each.cause.symptom for each in certificate.findings] == ["other history"]


def test_a_savers_error_is_quoted(certify_saver):
    [finding] = certify_saver(f"{OURS}:Raises", "no-spurious-error", engine="langgraph-sync").findings
    assert "the disk is full" in finding.reproduction.message


def test_a_baseline_keeps_savers_and_engines_apart(certify_saver, tmp_path):
    options = {"baseline": tmp_path / "known.json", "engine": "langgraph-sync"}
    certify_saver(f"{OURS}:Raises", "no-spurious-error", accept=True, **options)
    assert certify_saver(f"{OURS}:shared", accept=True, **options).fixed == []
    assert not certify_saver(f"{OURS}:Raises", "no-spurious-error", **options).failed


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("no_saver", BadInput, "is no BaseCheckpointSaver"),
        ("fails_to_open", BadInput, "ConnectionError: refused"),
        ("exits", BadInput, "set DATABASE_URL"),
        ("fails_to_close", HarnessError, "closing .* ConnectionError: reset"),
        ("NotSetUp", BadInput, "no such table"),
        ("CannotDelete", BadInput, "has no adelete_thread"),
        ("DeletesNothing", HarnessError, "could not remove the thread pregelsim-"),
        ("Hangs", HarnessError, "aput.* did not return"),
    ],
)
def test_a_saver_that_cannot_be_used_is_no_finding(certify_saver, monkeypatch, name, error, message):
    if name == "Hangs":
        monkeypatch.setattr(stores, "PATIENCE", 2.0)
    with pytest.raises(error, match=message):
        certify_saver(f"{OURS}:{name}", "no-spurious-error")
