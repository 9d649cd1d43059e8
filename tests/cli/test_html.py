import json
import shutil
from importlib.util import find_spec
from itertools import combinations

import pytest
from attrs import evolve

from pregelsim.cli.html import render_html
from pregelsim.cli.html.drawing import draw
from pregelsim.conformance import replay
from pregelsim.spec.program import Key, Node, Program

WRITES = [{"key": "log"}]
ASK = {"do": "ask"}


def paused(worker="work", key="log", lead_in=(), entry=None):
    """The worker finishes beside an interrupt, and the mutant runs it again."""
    nodes = [*lead_in, {"name": "approve", "does": [ASK]}, {"name": worker, "writes": [{"key": key}]}]
    program = {
        "keys": [{"name": key, "kind": "append"}],
        "nodes": nodes,
        "entry": entry or ["approve", worker],
    }
    return {"program": program, "recursion_limit": 5000}


@pytest.fixture(scope="module")
def browser(require):
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on PATH")
    require(find_spec("playwright"), "playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as launched:
        yield launched


@pytest.fixture
def finding(tmp_path):
    def run(scenario, engine="mutant:resume-reruns-the-step", schedule=()):
        path = tmp_path / "finding.json"
        header = {"format": 1, "engine": engine, "clause": "finished-not-rerun", "symptom": "ran again"}
        path.write_text(json.dumps(header | {"scenario": scenario, "schedule": schedule}))
        return replay(path)

    return run


@pytest.fixture
def show(browser, tmp_path):
    """Fails the test if the page logs an error, opens a dialog or asks for anything but itself."""
    page, path = browser.new_page(viewport={"width": 1400, "height": 900}), tmp_path / "page.html"
    trouble = []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))

    def load(result):
        path.write_text(render_html(result), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield load
    page.close()
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_finding_opens_at_its_violation_beside_the_good_run(show, finding):
    page = show(finding(paused()))
    assert texts(page, "h1") == ["work had finished in call 1, and ran again."]
    assert texts(page, "#expected") + texts(page, "#observed") == ["1 run", "2 runs"]
    assert texts(page, ".row.current.culprit > .label") == ["work"]
    assert texts(page, ".row.current > .absent") == ["does not happen"]
    assert texts(page, ".node.suspect.current > .name") == ["work"]
    for side, runs in (("bad", 3 + 1), ("good", 3)):
        assert texts(page, f".run.{side} .lane.task > b") == ["approve", "work"]
        assert page.locator(f".run.{side} .bar.task").count() == runs
        assert page.locator(f".run.{side} .mark.asked").count() == 1
        assert page.locator(f".run.{side} .mark.checkpoint").count() > 1


def test_state_changes_follow_clicks_and_keys(show, finding):
    first = {"name": "first", "writes": WRITES, "edges": ["approve", "work"]}
    page = show(finding(paused(lead_in=[first], entry=["first"])))

    def chosen():
        return texts(page, "#inspector h2")[0], texts(page, "#inspector .bad ins")

    page.locator(".run.bad .bar.task").first.click()
    title, (written,) = chosen()
    assert (title, written[:8]) == ("firstin step 1", "['first.")
    page.keyboard.press("ArrowRight")
    # This engine forgets the finished task's write, so only the good run's state shows it.
    assert chosen() == ("approvein step 2", [])
    assert texts(page, "#inspector .good ins")[0].startswith("+ ['work.")
    page.keyboard.press("ArrowDown")
    assert chosen()[0] == "workin step 2"
    page.keyboard.press("Home")
    page.keyboard.press("ArrowUp")
    assert chosen()[0] == "call 1"
    page.keyboard.press("d")
    assert page.locator(".row.current.parting.differs").count() == 1
    page.get_by_role("button", name="Violation").click()
    assert page.locator(".row.current.culprit").count() == 1
    page.locator("[data-node=first]").click()
    assert chosen()[0] == "firstin step 1"
    page.locator("#rows .row.call").nth(1).click()
    assert chosen()[0] == "call 2"


def test_faults_are_marked_where_they_strike(show, finding):
    page = show(finding(paused(), "reference", [{"action": "fail", "gate": [0, "work", "node", 0]}]))
    lane = page.locator(".lane", has=page.locator(".mark.fault"))
    assert texts(lane, "b") == ["work"]
    assert lane.locator(".bar.failed").count() == 1
    assert texts(page, ".badge") == ["PASS"]
    assert "no longer reproduces" in texts(page, ".notice")[0]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("</script><img src=x onerror=alert(1)>", None),
        ("\"'><!-- {{ 7*7 }} &amp; [b]", None),
        ("a\x00\x1b\n\u2028\u202e", r"a\x00\x1b\n\u2028\u202e"),
    ],
)
def test_names_and_values_stay_text(show, finding, name, shown):
    shown = shown or name
    page = show(finding(paused(name, key=f"k{name}")))
    assert texts(page, "h1")[0].startswith(f"{shown} had finished")
    assert shown in texts(page, ".lane > b")
    assert page.locator(".node.current").get_attribute("data-node") == shown
    assert f"k{shown}" in texts(page, "#inspector dt")
    assert repr(name)[1:-1] in texts(page, ".row.current > .bad")[0]
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_the_graph_shows_routers_sends_joins_loops_and_subgraphs(show, finding):
    child = {"keys": [{"name": "x"}], "nodes": [{"name": "inner"}], "entry": ["inner"]}
    loop = {"to": ["plan"], "while_key": "log", "below": 2}
    nodes = [
        {"name": "plan", "writes": WRITES, "router": {"routes": [loop, {"sends": ["a", "a"], "to": ["b"]}]}},
        {"name": "a"},
        {"name": "b", "does": [{"do": "subgraph", "program": child}]},
        {"name": "sum"},
    ]
    joins = [{"sources": ["a", "b"], "target": "sum"}]
    program = {"keys": [{"name": "log", "kind": "append"}], "nodes": nodes, "entry": ["plan"], "joins": joins}
    page = show(finding({"program": program}, "reference"))
    assert sorted(texts(page, "svg .caption")) == ["2 Sends", "while len(log) < 2"]
    assert page.locator("svg .router").count() == page.locator("svg .join").count() == 1
    assert texts(page, "[data-node=b] .node > .name") == ["inner"]
    assert texts(page, ".lane.task > b") == ["plan", "a:0", "a:1", "b", "b|inner", "sum"]


def test_it_follows_the_readers_colour_scheme(show, finding):
    page = show(finding(paused()))
    reds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        reds.append(page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"))
    assert reds[0] > 200 > 50 > reds[1]


def test_a_long_run_draws_only_what_is_in_view(show, finding):
    routes = [{"to": ["spin"], "while_key": "log", "below": 400}, {"to": ["approve", "work"]}]
    spin = {"name": "spin", "writes": WRITES, "router": {"routes": routes}}
    page = show(finding(paused(lead_in=[spin], entry=["spin"])))
    assert page.locator("#rows .row").count() > 800
    assert page.locator(".track > *").count() < 500
    assert page.locator(".track > .culprit").bounding_box()["x"] < 1400
    page.locator("#rows").scroll_into_view_if_needed()
    row, box = page.locator(".row.current").bounding_box(), page.locator("#rows").bounding_box()
    assert box["y"] <= row["y"] < box["y"] + box["height"]
    page.keyboard.press("Home")
    assert "step 1" in texts(page, ".bar.step")


def test_in_a_wide_run_the_task_at_fault_keeps_a_lane_of_its_own(show, finding):
    fan = [{"name": "fan", "goto": [{"sends": ["w"] * 100}]}, {"name": "w", "edges": ["approve", "work"]}]
    lanes = texts(show(finding(paused(lead_in=fan, entry=["fan"]))), ".run.bad .lane > b")
    assert {"work", "other tasks"} <= set(lanes)
    assert len(lanes) < 50


def test_an_engine_that_cannot_run_the_file_gets_a_page_that_says_so(finding):
    html = render_html(evolve(finding(paused()), verdict=None, unsupported=frozenset({"subgraph"})))
    assert "SKIPPED" in html
    assert "does not support" in html


def test_a_page_is_reproducible_and_names_no_directory(finding, tmp_path):
    html = render_html(finding(paused()))
    assert html == render_html(finding(paused()))
    assert str(tmp_path) not in html


def test_generated_graphs_are_drawn_whole_and_without_overlap():
    for seed in range(60):
        result = replay(seed)
        assert "No clause is violated" in render_html(result)
        program = result.case.scenario.program
        drawing = draw(program, "")
        assert sum(box.shape == "node" for box in drawing.boxes) + drawing.left_out == len(program.nodes)
        for a, b in combinations(drawing.boxes, 2):
            beside = a.x + a.width <= b.x or b.x + b.width <= a.x
            assert beside or a.y + a.height <= b.y or b.y + b.height <= a.y, seed


def test_a_huge_graph_is_drawn_around_the_node_at_fault():
    nodes = tuple(Node(f"n{i}", edges=(f"n{(i + 1) % 3000}",)) for i in range(3000))
    drawing = draw(Program((Key("x"),), nodes, ("n0",)), "n2000")
    assert "n2000" in [box.path for box in drawing.boxes]
    assert drawing.left_out > 2900
