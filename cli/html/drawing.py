"""A program as boxes and curves, with each subgraph inside its node."""

from itertools import pairwise
from typing import Literal

from attrs import Factory, define
from rich.cells import cell_len

from ...spec.paths import task_path
from ...spec.program import END, START, Node, Program, subgraph_of
from ..story.outline import Arrow, arrows_of, deeds_of, sends_text, traits_of
from ..story.wording import clipped, plain
from .layering import Link, Vertex, arrange

# Of one graph. A picture of more says nothing, and its waypoints grow with the square.
_MAX_NODES = 60
_MAX_NOTES = 4
# The widths of one character of the page's monospaced font, at the sizes in page.css.
_NAME_WIDTH, _NOTE_WIDTH = 7.9, 6.1
_NOTE_HEIGHT = 13
_PADDING = 12
_LOOP_WIDTH = 26
_HEAD = 6


@define(eq=False)
class Box:
    shape: Literal["node", "terminal", "router", "join"]
    name: str
    width: float
    height: float
    path: str = ""
    notes: list[str] = Factory(list[str])
    tip: str = ""
    inner: "Drawing | None" = None
    # The caption of its arrow to itself, if it has one.
    loop: str | None = None
    # Its top left corner.
    x: float = 0
    y: float = 0


@define
class Curve:
    style: str
    course: str
    caption: str
    # Where the caption goes.
    spot: Vertex


@define
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    curves: list[Curve]
    left_out: int


@define
class _Wire:
    source: Box
    target: Box
    style: str
    caption: str = ""


def draw(program: Program, suspect: str, scope: str = "") -> Drawing:
    """Of a large graph, the part around the node whose path is `suspect`."""
    places = (place for place, node in enumerate(program.nodes) if _holds(scope, node, suspect))
    first = max(0, min(next(places, 0) - _MAX_NODES // 2, len(program.nodes) - _MAX_NODES))
    nodes = program.nodes[first : first + _MAX_NODES]
    boxes = {START: Box("terminal", "START", 58, 22), END: Box("terminal", "END", 48, 22)}
    boxes |= {node.name: _node_box(node, program, suspect, scope) for node in nodes}
    wires = _wire(program, boxes)
    ends = [box for wire in wires for box in (wire.source, wire.target)]
    shown = dict.fromkeys([*ends[:1], *(boxes[node.name] for node in nodes), *ends])
    vertices = {box: Vertex(box.width + 2 * _loop_room(box), box.height) for box in shown}
    links = [
        Link(vertices[wire.source], vertices[wire.target], cell_len(wire.caption) * _NOTE_WIDTH)
        for wire in wires
    ]
    width, height = arrange(list(vertices.values()), links) if vertices else (0, 0)
    for box, vertex in vertices.items():
        box.x, box.y = vertex.x - box.width / 2, vertex.y - box.height / 2
    spans = {vertex: box.width * 0.6 if box.shape == "node" else 0 for box, vertex in vertices.items()}
    spans |= {vertex: box.width for box, vertex in vertices.items() if box.shape == "join"}
    curves = [
        Curve(wire.style, _course(link, spans), wire.caption, link.course[1])
        for wire, link in zip(wires, links, strict=True)
    ]
    return Drawing(width, height, list(shown), curves, len(program.nodes) - len(nodes))


def _holds(scope: str, node: Node, suspect: str) -> bool:
    return f"{suspect}|".startswith(f"{task_path(scope, node.name)}|")


def _node_box(node: Node, program: Program, suspect: str, scope: str) -> Box:
    path, name = task_path(scope, node.name), clipped(plain(node.name), 24)
    told = [*deeds_of(node), *traits_of(node, program)]
    notes = [clipped(each, 34) for each in told]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES - 1 :] = [f"… {len(notes) - _MAX_NOTES + 1} more"]
    width = max(32, cell_len(name) * _NAME_WIDTH, *(cell_len(note) * _NOTE_WIDTH for note in notes))
    height = 28 + len(notes) * _NOTE_HEIGHT
    inner = draw(child.program, suspect, path) if (child := subgraph_of(node)) else None
    if inner:
        width, height = max(width, inner.width), height + inner.height + _PADDING
    tip = "\n".join([plain(node.name), *told])
    return Box("node", name, width + 2 * _PADDING, height, path, notes, tip, inner)


def _wire(program: Program, boxes: dict[str, Box]) -> list[_Wire]:
    wires: list[_Wire] = []
    routers: dict[str, Box] = {}
    for arrow in arrows_of(program):
        if arrow.source not in boxes or arrow.target not in boxes:
            continue
        source, target = boxes[arrow.source], boxes[arrow.target]
        if arrow.by == "router":
            if arrow.source not in routers:
                routers[arrow.source] = Box("router", "router", 64, 28)
                wires.append(_Wire(source, routers[arrow.source], "edge"))
            source = routers[arrow.source]
        style = "send" if arrow.sends else "edge" if arrow.by in ("edge", "watch") else "choice"
        if source is target:
            source.loop = clipped(", ".join(filter(None, (source.loop, _caption(arrow)))), 30)
        else:
            wires.append(_Wire(source, target, style, _caption(arrow)))
    for join in program.joins:
        sources = [boxes[name] for name in join.sources if name in boxes]
        if sources and join.target in boxes:
            bar = Box("join", "join", 56, 16)
            wires += [_Wire(source, bar, "edge") for source in sources]
            wires.append(_Wire(bar, boxes[join.target], "edge"))
    return wires


def _caption(arrow: Arrow) -> str:
    by = {"goto": "goto", "handler": "on error", "child": "goto from inside"}.get(arrow.by, "")
    words = (by, sends_text(arrow.sends) if arrow.sends else "", arrow.note)
    return clipped(plain(" ".join(filter(None, words))), 36)


def _loop_room(box: Box) -> float:
    return 0 if box.loop is None else _LOOP_WIDTH + cell_len(box.loop) * _NOTE_WIDTH


def _course(link: Link, spans: dict[Vertex, float]) -> str:
    """An SVG path from the link's source. It leaves and meets boxes vertically."""
    upper, *waypoints, lower = link.course
    top = _port(upper, waypoints[0], upper.below, spans[upper])
    bottom = _port(lower, waypoints[-1], lower.above, spans[lower])
    # The arrowhead takes the last stretch.
    above, below = (_HEAD, 0) if link.source is lower else (0, _HEAD)
    points = [(top, upper.y + upper.height / 2 + above), (top, upper.y + upper.reach + above + 1)]
    for each in waypoints:
        points += [(each.x, each.y - each.reach), (each.x, each.y + each.reach)]
    points += [(bottom, lower.y - lower.reach - below - 1), (bottom, lower.y - lower.height / 2 - below)]
    if link.source is lower:
        points.reverse()
    bends = [
        f"C{x1:.1f} {(y1 + y2) / 2:.1f} {x2:.1f} {(y1 + y2) / 2:.1f} {x2:.1f} {y2:.1f}"
        for (x1, y1), (x2, y2) in pairwise(points)
    ]
    return f"M{points[0][0]:.1f} {points[0][1]:.1f}{''.join(bends)}"


def _port(vertex: Vertex, towards: Vertex, neighbours: list[Vertex], span: float) -> float:
    """Links share a box's side in the order that they arrive in, so that they do not cross there."""
    place = sorted(neighbours, key=lambda each: each.x).index(towards)
    return vertex.x + span * ((place + 0.5) / len(neighbours) - 0.5)
