"""How the nodes of a generated state graph lead to one another."""

from attrs import define, field

from ...spec.program import Join, Route
from ..choices import Choices

# Sends multiply along a path; past this many tasks of one node, a plain route is used instead.
_MAX_COPIES = 12


@define
class Exits:
    edges: list[str] = field(factory=list[str])
    router: list[Route] = field(factory=list[Route])
    goto: list[Route] = field(factory=list[Route])
    # Roughly how many tasks of the node a step can have, and whether any comes from a Send.
    copies: int = 1
    sent_to: bool = False
    loops: bool = False


@define
class Wiring:
    exits: dict[str, Exits]
    entry: list[str] = field(factory=list[str])
    joins: list[Join] = field(factory=list[Join])


def generate_wiring(choices: Choices, on: frozenset[str], names: list[str], shape: str, log: str) -> Wiring:
    """Every node is led to from earlier ones; only loops lead back."""
    wiring = Wiring({name: Exits() for name in names}, [names[0]])
    ways = ["edge", *(way for way in ("router", "goto", "join") if way in on)]
    # A feature that is on and left unused would be a wasted seed.
    owed: dict[int, str] = {len(names) - 1: "join"} if "join" in on and len(names) > 2 else {}
    routing = [way for way in ("router", "goto") if way in on]
    if "send" in on and routing and len(names) > 1:
        owed[choices.between(1, len(names) - 1 - len(owed))] = choices.pick(routing)
    for place in range(1, len(names)):
        name = names[place]
        if place in owed:
            _lead_to(choices, on, wiring, name, names[:place], owed[place])
        elif shape != "long" and choices.chance(0.7 if shape == "wide" or "conflicts" in on else 0.4):
            wiring.entry.append(name)
        else:
            earlier = names[max(0, place - 2) : place] if shape == "long" else names[:place]
            _lead_to(choices, on, wiring, name, earlier, choices.pick(ways))
        if choices.chance(0.2):
            _lead_to(choices, on, wiring, name, names[:place], choices.pick(ways))
    if "router" in on and not any(exits.router for exits in wiring.exits.values()):
        wiring.exits[choices.pick(names)].router.append(Route())
    for exits in wiring.exits.values() if "router" in on else ():
        # A way to END: beside a router's other routes, or as a router of its own.
        if choices.chance(0.2):
            exits.router.append(Route())
    _add_cycles(choices, on, wiring, names, log)
    return wiring


def _lead_to(
    choices: Choices, on: frozenset[str], wiring: Wiring, name: str, earlier: list[str], way: str
) -> None:
    source, target = wiring.exits[choices.pick(earlier)], wiring.exits[name]
    if way == "join" and len(earlier) > 1:
        join = Join(tuple(sorted(choices.sample(earlier, choices.pick((2, 2, 3))))), name)
        if join not in wiring.joins:
            wiring.joins.append(join)
    elif way in ("router", "goto"):
        routes = source.router if way == "router" else source.goto
        route = Route(to=(name,))
        if "send" in on and choices.chance(0.75):
            fan_out = choices.pick((1, 2, 2, 3, 3, 11))
            if source.copies * fan_out <= _MAX_COPIES:
                route = Route(sends=(name,) * fan_out, sends_state="send-state" in on)
                target.copies += source.copies * fan_out - 1
                target.sent_to = True
        if routes and choices.chance(0.6):
            first = routes[0]
            routes[0] = Route(
                first.to + route.to,
                first.sends + route.sends,
                sends_state=first.sends_state or route.sends_state,
            )
        else:
            routes.append(route)
    elif name not in source.edges:
        source.edges.append(name)


def _add_cycles(choices: Choices, on: frozenset[str], wiring: Wiring, names: list[str], log: str) -> None:
    place = choices.below(len(names))
    exits, back = wiring.exits[names[place]], choices.pick(names[: place + 1])
    if "loop" in on and ("router" in on or "goto" in on):
        # A Send task's own input lacks the log, so only its router can count.
        by_router = "router" in on and (exits.sent_to or "goto" not in on or choices.chance(0.5))
        if by_router or not exits.sent_to:
            route = Route(to=(back,), while_key=log, below=choices.between(2, 5))
            (exits.router if by_router else exits.goto).append(route)
            exits.loops = True
    elif "tight-limit" in on and choices.chance(0.5) and back not in exits.edges:
        exits.edges.append(back)
