"""Places the vertices of a directed graph in layers, top down.

This is Sugiyama's method (Sugiyama, Tagawa and Toda, 1981): turn the links that close a cycle, rank
by longest path, give each link a waypoint in every layer it crosses, then order and place each layer
by the mean position of its neighbours. Vertices take the even layers, which leaves the odd ones
for the links' captions.
"""

from itertools import pairwise
from statistics import fmean

from attrs import Factory, define

_SIDE_GAP = 18
_LAYER_GAP = 14
_SWEEPS = 4


@define(eq=False)
class Vertex:
    width: float
    height: float
    # Its centre.
    x: float = 0
    y: float = 0
    layer: int = 0
    # Half the height of its layer. Links run straight over this, to pass by any taller neighbour.
    reach: float = 0
    above: list["Vertex"] = Factory(lambda: list[Vertex]())
    below: list["Vertex"] = Factory(lambda: list[Vertex]())


@define(eq=False)
class Link:
    source: Vertex
    target: Vertex
    caption_width: float = 0
    # From its upper end to its lower one, both included. The second vertex holds the caption.
    course: list[Vertex] = Factory(list[Vertex])


def arrange(vertices: list[Vertex], links: list[Link]) -> tuple[float, float]:
    """Fills in positions and courses, and returns the size. No link may join a vertex to itself."""
    order = {vertex: place for place, vertex in enumerate(_flow_order(vertices, links))}
    for link in links:
        link.course = sorted((link.source, link.target), key=order.__getitem__)
    for link in sorted(links, key=lambda link: order[link.course[0]]):
        upper, lower = link.course
        lower.layer = max(lower.layer, upper.layer + 2)
    layers: list[list[Vertex]] = [[] for _ in range(max(vertex.layer for vertex in vertices) + 1)]
    for vertex in vertices:
        layers[vertex.layer].append(vertex)
    for link in links:
        _add_waypoints(link, layers)
    return _place_across(layers), _place_down(layers)


def _flow_order(vertices: list[Vertex], links: list[Link]) -> list[Vertex]:
    """Reverse postorder, in which only the links that close a cycle point backwards."""
    targets: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in vertices}
    for link in links:
        targets[link.source].append(link.target)
    finished: list[Vertex] = []

    def visit(vertex: Vertex) -> None:
        if vertex in targets:
            for target in targets.pop(vertex):
                visit(target)
            finished.append(vertex)

    for vertex in vertices:
        visit(vertex)
    return finished[::-1]


def _add_waypoints(link: Link, layers: list[list[Vertex]]) -> None:
    upper, lower = link.course
    waypoints = [Vertex(0, 0, layer=layer) for layer in range(upper.layer + 1, lower.layer)]
    if link.caption_width:
        waypoints[0].width, waypoints[0].height = link.caption_width, 16
    for waypoint in waypoints:
        layers[waypoint.layer].append(waypoint)
    link.course = [upper, *waypoints, lower]
    for first, second in pairwise(link.course):
        first.below.append(second)
        second.above.append(first)


def _place_across(layers: list[list[Vertex]]) -> float:
    for layer in layers:
        _pack(layer, [0.0] * len(layer))
    for sweep in range(2 * _SWEEPS + 1):
        downwards = sweep % 2 == 0
        for layer in layers if downwards else layers[::-1]:
            wanted = {
                vertex: fmean(each.x for each in (vertex.above if downwards else vertex.below) or [vertex])
                for vertex in layer
            }
            layer.sort(key=wanted.__getitem__)
            _pack(layer, [wanted[vertex] for vertex in layer])
    everything = [vertex for layer in layers for vertex in layer]
    left = min(vertex.x - vertex.width / 2 for vertex in everything)
    for vertex in everything:
        vertex.x -= left
    return max(vertex.x + vertex.width / 2 for vertex in everything)


def _pack(layer: list[Vertex], wanted: list[float]) -> None:
    """Halfway between pushing overlaps to the right and pushing them to the left."""
    gaps = [(first.width + second.width) / 2 + _SIDE_GAP for first, second in pairwise(layer)]
    rightwards, leftwards = wanted.copy(), wanted.copy()
    for place, gap in enumerate(gaps):
        rightwards[place + 1] = max(rightwards[place + 1], rightwards[place] + gap)
    for place, gap in reversed(list(enumerate(gaps))):
        leftwards[place] = min(leftwards[place], leftwards[place + 1] - gap)
    for vertex, right, left in zip(layer, rightwards, leftwards, strict=True):
        vertex.x = (right + left) / 2


def _place_down(layers: list[list[Vertex]]) -> float:
    top = 0.0
    for layer in layers:
        height = max(vertex.height for vertex in layer)
        for vertex in layer:
            vertex.y, vertex.reach = top + height / 2, height / 2
        top += height + _LAYER_GAP + min(len(layer), 12)
    return max(vertex.y + vertex.height / 2 for vertex in layers[-1])
