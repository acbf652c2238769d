"""What a budget affords."""

from bisect import bisect_right
from dataclasses import dataclass

from edgegg.model import Rule, model_nbytes

MAX_VERTICES = 8192
_MOST_DIMENSIONS = 96


@dataclass(frozen=True)
class Recipe:
    """All that validation chooses, but for the size."""

    rule: Rule = "nearest"
    projected_to: int | None = None
    shared_stage: bool = False
    noise_filter: bool = False
    jitter: float = 0.7  # the noise's size, against the gaps between neighbouring rows
    focus: int = 3  # rounds of turning down the features that don't help
    taught: bool = False  # learn from a teacher's answers, not from the labels


@dataclass(frozen=True)
class Costs:
    """The bytes of a recipe's models, for a table of this shape."""

    recipe: Recipe
    features: int
    classes: int

    def nbytes(self, vertices: int, edges: int, longest_edge: int | None = None) -> int:
        dimensions = self.recipe.projected_to or self.features
        return model_nbytes(
            self.recipe.rule,
            features=self.features,
            classes=self.classes,
            vertices=vertices,
            edges=edges,
            longest_edge=dimensions * 255**2 if longest_edge is None else longest_edge,
            projected_to=self.recipe.projected_to,
            shared_stage=self.recipe.shared_stage,
        )

    def edges(self, vertices: int) -> int:
        """The edges to plan for: enough to reach each class, and about one for each vertex."""
        if self.recipe.rule == "nearest":
            return 0
        return self.classes - 1 + (vertices - self.classes) * 6 // 5

    @property
    def least(self) -> int:
        """One vertex a class."""
        return self.nbytes(self.classes, self.edges(self.classes))

    def vertices(self, budget: int) -> int:
        """The most vertices that fit, with their edges, in a budget of `least` or more."""
        more = range(self.classes + 1, MAX_VERTICES + 1)
        return self.classes + bisect_right(
            more, budget, key=lambda count: self.nbytes(count, self.edges(count), 2**16 - 1)
        )


def projections(features: int) -> list[int]:
    """The dimensions worth trying, each about a third more than the last."""
    steps = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 22, 32, 48, 64, _MOST_DIMENSIONS]
    return [m for m in steps if m < features] + [features] * (1 < features <= _MOST_DIMENSIONS)
