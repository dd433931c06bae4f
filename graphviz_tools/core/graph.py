"""A program as a networkx graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

import networkx as nx

from .types import Type, shape_text

if TYPE_CHECKING:
    from .program import Program


def build_graph(program: Program) -> nx.MultiDiGraph[str]:
    def attributes(op_type: str, type_: Type | None) -> dict[str, str]:
        if type_ is None:
            return {"op": op_type, "dtype": "", "shape": ""}
        return {"op": op_type, "dtype": type_.element, "shape": shape_text(type_.shape)}

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=program.name, dialect=program.dialect.name)
    for node in program.order:
        op = program.ops.get(node)
        graph.add_node(node, **attributes("input" if op is None else op.type, program.types.get(node)))
    for edge in program.edges:
        graph.add_edge(edge.source, edge.target, value=edge.value, arg=edge.arg)
    return graph
