"""Values whose wires would bury the picture. Each is named beside its users instead."""

from itertools import accumulate

from ...analysis.grouping import Outline

_MANY_PLACES = 5
_NEAR = 48
_MOST_LONG_WIRES = 12


def stubbed_edges(outline: Outline) -> set[tuple[str, str]]:
    """The (source, target) of edges that get no wire."""
    if outline.is_flat:
        return set()
    depth: dict[str, int] = {}
    users: dict[str, list[str]] = {}
    for node, sources in outline.sources.items():
        depth[node] = 1 + max((depth[source] for source in sources), default=0)
        for source in sources:
            users.setdefault(source, []).append(node)

    def whereabouts(node: str) -> object:
        return next((group for group in outline.parents[node] if group.kind == "layer"), depth[node])

    # A mask that feeds every layer has users all the way down. Only the first keeps its wire.
    crowds = {node: each for node, each in users.items() if len(each) >= _MANY_PLACES}
    hubs = {node for node, each in crowds.items() if len(set(map(whereabouts, each))) >= _MANY_PLACES}
    stubbed = {(hub, user) for hub in hubs for user in users[hub] if user != users[hub][0]}
    place = {node: index for index, node in enumerate(outline.nodes)}

    def is_long(node: str, each: list[str]) -> bool:
        # The layout moves a box down to its only user, unless a group lies between them.
        can_move = len(each) == 1 and outline.parents[node] == outline.parents[each[0]]
        return node not in hubs and not can_move and place[each[-1]] - place[node] > _NEAR

    long = {node: each for node, each in users.items() if is_long(node, each)}
    change = [0] * (len(place) + 1)
    for node, each in long.items():
        change[place[node]] += 1
        change[place[each[-1]]] -= 1
    crowded_before = [0, *accumulate(count > _MOST_LONG_WIRES for count in accumulate(change))]
    return stubbed | {
        (node, user)
        for node, each in long.items()
        for user in each
        if place[user] - place[node] > _NEAR and crowded_before[place[user]] > crowded_before[place[node]]
    }
