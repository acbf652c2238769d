"""The exact Gabriel graph.

`points` finds the distinct rows; `tree` or `panels` (on `cpu` or `gpu`) joins them, leaving all
close calls to `predicate`; `rows` turns the resulting `adjacency` into edges or degrees.
"""

from edgegg.graph.build import Graph, class_degrees, gabriel_graph, support_edges
from edgegg.graph.rows import Degrees

__all__ = ["Degrees", "Graph", "class_degrees", "gabriel_graph", "support_edges"]
