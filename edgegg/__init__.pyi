from .graph import Graph, class_degrees, gabriel_graph, support_edges
from .graph.bootstrap import bootstrap_graph
from .model import Model, load
from .plotting import plot
from .published.chipclass import ChipClassifier
from .published.editing import GabrielEditor, gabriel_edit
from .published.margin import max_margin_plane
from .train.classifier import GabrielClassifier

__all__ = [
    "ChipClassifier",
    "GabrielClassifier",
    "GabrielEditor",
    "Graph",
    "Model",
    "bootstrap_graph",
    "class_degrees",
    "gabriel_edit",
    "gabriel_graph",
    "load",
    "max_margin_plane",
    "plot",
    "support_edges",
]
__version__: str
