"""What the user asked for, and the recipes that this leaves open."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from edgegg.errors import InputError
from edgegg.model import Rule
from edgegg.train.sizes import Costs, Recipe, projections

# Lines of recipes, each further from a given one.
Changes = Callable[[Recipe], Iterable[Iterable[Recipe]]]

_JITTERS = ((1.1, 1.7, 2.5), (0.4, 0.2))
_FOCUS = (8, 0)
_TAUGHT_JITTER = 0.2  # a teacher's rows have had their noise


@dataclass(frozen=True)
class Options:
    """The checked settings of one `fit`, with the facts about its table that costs depend on."""

    budget: int | None
    rules: tuple[Rule, ...]  # the first is the one to beat
    noise_filters: tuple[bool, ...]
    refine: bool
    device: str
    seed: int
    features: int
    classes: int
    ranges_alike: bool
    teachable: bool

    def costs(self, recipe: Recipe) -> Costs:
        return Costs(recipe, self.features, self.classes)

    def most_vertices(self, recipe: Recipe) -> int:
        return 0 if self.budget is None else self.costs(recipe).vertices(self.budget)

    def _fits(self, recipe: Recipe) -> bool:
        return self.budget is None or self.costs(recipe).least <= self.budget

    def first_recipe(self) -> Recipe:
        """A good guess that fits the budget, or an error that states the least budget."""
        plain = Recipe(self.rules[0], noise_filter=self.noise_filters[0])
        if self.budget is None:
            return plain
        shapes = product((False, True), (None, *projections(self.features)))
        recipes = [replace(plain, shared_stage=shared, projected_to=m) for shared, m in shapes]
        fitting = [recipe for recipe in recipes if self._fits(recipe)]
        if not fitting:
            raise InputError(
                f"a budget of {self.budget:,} bytes is too small for {self.classes} classes and "
                f"{self.features} features: the least that works is "
                f"{min(self.costs(recipe).least for recipe in recipes)} bytes"
            )
        shared = self.ranges_alike and 6 * self.features > self.budget / 8
        fitting = [recipe for recipe in fitting if recipe.shared_stage == shared] or fitting
        roomy = [r for r in fitting if self.most_vertices(r) >= 4 * self.classes] or fitting
        if roomy[0].projected_to is None and self.features <= 64:
            return roomy[0]
        return min(roomy, key=lambda recipe: abs((recipe.projected_to or self.features) - 16))

    def changes(self) -> Iterator[Changes]:
        """What to vary, in turn."""
        if self.budget is not None and self.refine:
            yield self._teacher
            yield self._focus
            yield self._jitter
        if self.budget is not None:
            yield self._projection
            yield self._stage
        yield lambda recipe: [[replace(recipe, noise_filter=f)] for f in self.noise_filters[1:]]
        yield lambda recipe: [self._fitting([replace(recipe, rule=r)]) for r in self.rules[1:]]

    def _fitting(self, recipes: Iterable[Recipe]) -> list[Recipe]:
        return [recipe for recipe in recipes if self._fits(recipe)]

    def _teacher(self, recipe: Recipe) -> list[list[Recipe]]:
        taught = replace(recipe, taught=True, focus=0, jitter=_TAUGHT_JITTER)
        return [[taught]] if self.teachable else []

    def _focus(self, recipe: Recipe) -> list[list[Recipe]]:
        return [] if recipe.shared_stage else [[replace(recipe, focus=focus)] for focus in _FOCUS]

    def _jitter(self, recipe: Recipe) -> list[list[Recipe]]:
        lines = () if recipe.taught else _JITTERS
        return [[replace(recipe, jitter=jitter) for jitter in line] for line in lines]

    def _projection(self, recipe: Recipe) -> list[list[Recipe]]:
        """Fewer dimensions and more, from the present ones or from a guess."""
        steps = projections(self.features)
        middle = recipe.projected_to or min(self.features, 4 + self.classes // 3, 16)
        fewer = [m for m in steps[::-1] if m < middle or m == middle != recipe.projected_to]
        lines: list[list[int | None]] = [[*fewer], [m for m in steps if m > middle]]
        if recipe.projected_to:
            lines.append([None])
        return [self._fitting(replace(recipe, projected_to=m) for m in line) for line in lines]

    def _stage(self, recipe: Recipe) -> list[list[Recipe]]:
        if not (self.ranges_alike or recipe.shared_stage):
            return []
        return [self._fitting([replace(recipe, shared_stage=not recipe.shared_stage)])]
