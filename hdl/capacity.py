"""The sizes and bounds that a core is built for."""

from dataclasses import dataclass, replace

from edgegg.errors import InputError
from edgegg.limits import MAX_CLASSES, MAX_FEATURES, MAX_MODEL_BYTES, check_limit
from edgegg.model import Model, Rule

SIZES = ("features", "dimensions", "vertices", "edges", "classes")
# Training may project or not. For this many features, room for both costs little.
_FEW_FEATURES = 32


def _power_of_two(count: int) -> int:
    return count and 1 << (count - 1).bit_length()


@dataclass(frozen=True, kw_only=True)
class Capacity:
    """The largest model that a core can hold. Every width and depth follows from it."""

    rule: Rule
    features: int
    dimensions: int
    vertices: int
    edges: int
    classes: int
    max_distance: int
    max_length: int
    max_sum: int  # of the projection; 0 in a core that has none

    @classmethod
    def of(cls, model: Model) -> Capacity:
        """Room for this model and no more."""
        return cls(
            rule=model.rule,
            features=model.features,
            dimensions=model.dimensions,
            vertices=len(model.vertices),
            edges=len(model.edges),
            classes=len(model.classes),
            max_distance=model.max_distance,
            max_length=int(model.edge_lengths.max(initial=0)),
            max_sum=max(1, model.projection.bound) if model.projection else 0,
        )

    @classmethod
    def around(cls, model: Model, **sizes: int) -> Capacity:
        """Room for any values in `sizes`. Counts left out are the model's, to a power of two."""
        if unknown := sizes.keys() - set(SIZES):
            raise InputError(f"a capacity names {', '.join(SIZES)}, not {min(unknown)!r}")
        tight = cls.of(model)
        features = sizes.get("features", tight.features)
        projects = bool(tight.max_sum) or "dimensions" in sizes or features <= _FEW_FEATURES
        dimensions = tight.dimensions if tight.max_sum else features
        if features <= _FEW_FEATURES:
            dimensions = max(dimensions, features)
        counts = {name: _power_of_two(getattr(tight, name)) for name in SIZES[2:]}
        sizes = {"features": features, "dimensions": dimensions} | counts | sizes
        check_limit(max(sizes["features"], sizes["dimensions"]), MAX_FEATURES, "features")
        check_limit(sizes["classes"], MAX_CLASSES, "classes")
        nbytes = sizes["vertices"] * sizes["dimensions"] + sizes["edges"]
        check_limit(nbytes, 2 * MAX_MODEL_BYTES, "bytes of capacity")
        farthest = 255**2 * sizes["dimensions"]
        bounds = {"max_distance": farthest, "max_length": farthest}
        bounds["max_sum"] = projects * (2**30 - 1)
        return replace(tight, rule=tight.rule, **sizes, **bounds)

    def check(self, model: Model) -> None:
        """Refuse a model that does not fit."""
        needed = Capacity.of(model)
        if needed.rule != self.rule:
            raise InputError(
                f"the core runs the rule {self.rule}, not {needed.rule}: "
                f"train with --rule {self.rule}"
            )
        if needed.max_sum and not self.max_sum:
            raise InputError(
                "the model has a projection, and the core has none: "
                "a core gets one when its --capacity names the dimensions"
            )
        for name in (*SIZES, "max_distance", "max_length", "max_sum"):
            if getattr(needed, name) > getattr(self, name):
                raise InputError(
                    f"the model needs {name} = {getattr(needed, name):,}, "
                    f"but the core's capacity is {getattr(self, name):,}"
                )
