"""The share of seeds that germinates: a link of the predictor, between a floor and a ceiling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from priorwise.core.arrays import Floats, Positions
from priorwise.models.backend import Tensor, evaluate, pm
from priorwise.models.design.matrix import Design
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.links import LINKS, Link
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Posterior

# The half-normal scale of the SD between groups' ceilings, or floors, in logits.
_GROUP_SCALE = 1.0


@dataclass(frozen=True, eq=False)
class Share:
    """floor + (ceiling - floor) * link⁻¹(predictor).

    An estimated limit has a predictor of its own, in logits, on the factors and groups that it
    varies with. The floor's gives it as a share of the ceiling, so that the two cannot cross.
    """

    predictor: Predictor
    link: Link
    limits: Limits
    of_limits: dict[str, Predictor]

    @classmethod
    def of(cls, predictor: Predictor, link: Link, limits: Limits, prior: Priors) -> Share:
        given, own = prior.given(), limits.limits_vary_with
        of_limits = {
            name: Predictor(
                name,
                predictor.design.restricted_to(own),
                centre=float(special.logit(given[name])),
                spread=given[f"{name}_sd"],
                groups={each: of for each, of in predictor.groups.items() if each in own},
                group_scale=_GROUP_SCALE,
            )
            for name in limits.estimated
        }
        return cls(predictor, link, limits, of_limits)

    @property
    def predictors(self) -> list[Predictor]:
        """The curve's predictor, and then those of the limits that are estimated."""
        return [self.predictor, *self.of_limits.values()]

    @property
    def links(self) -> list[Link]:
        return [self.link, *(LINKS["logit"] for _ in self.of_limits)]

    @property
    def is_limited(self) -> bool:
        return any(self.limits.by_name.values())

    @property
    def reported(self) -> list[str]:
        return [name for predictor in self.predictors for name in predictor.reported]

    def coords(self) -> dict[str, list[str]]:
        return {name: of for each in self.predictors for name, of in each.coords().items()}

    def ends(self, parts: list[Any], fixed: Any = None) -> tuple[Any, Any]:
        """The floor and the ceiling. `parts` has the inverse link of each of the `predictors`."""
        lowest, highest = (self.limits.lowest, self.limits.highest) if fixed is None else fixed
        estimated = dict(zip(self.of_limits, parts[1:], strict=True))
        ceiling = lowest + (highest - lowest) * estimated.get("ceiling", 1)
        return lowest + (ceiling - lowest) * estimated.get("floor", 0), ceiling

    def combine(self, parts: list[Any], fixed: Any = None) -> Any:
        """The share, for arrays or tensors. `fixed` stands in for the lowest and highest value."""
        if not self.is_limited:
            return parts[0]
        floor, ceiling = self.ends(parts, fixed)
        return floor + (ceiling - floor) * parts[0]

    def declare(self, rows: Positions) -> Tensor:
        """Add the priors to the model in context, and return the share for these rows of data."""
        pairs = zip(self.predictors, self.links, strict=True)
        parts = [link.inverse(predictor.declare(rows)[0]) for predictor, link in pairs]
        fixed = np.array([self.limits.lowest, self.limits.highest])
        for name, end in zip(("floor", "ceiling"), self.ends(parts, fixed), strict=True):
            if name in self.of_limits:
                pm.Deterministic(name, end, dims="treatment")
        return self.combine(parts, fixed)

    def fitted(self, draws: Posterior) -> Floats:
        """The share for the rows of the data."""
        return self.combine(self.parts(lambda predictor: predictor.fitted(draws)))

    def parts(self, linear: Callable[[Predictor], Floats]) -> list[Floats]:
        pairs = zip(self.predictors, self.links, strict=True)
        return [evaluate(link.inverse, linear(predictor)) for predictor, link in pairs]

    def describe(self, prior: Priors) -> list[str]:
        lines, given = [], prior.given()
        for name, limit in self.limits.by_name.items():
            if limit is True:
                own = self.limits.limits_vary_with
                each = f" for each {' and '.join(map(str, own))}" if own else ""
                lines.append(
                    f"The curve has an estimated {name}{each}. Its prior is normal on the logit "
                    f"scale, centred on {100 * given[name]:g}% with an SD of "
                    f"{given[f'{name}_sd']:.3g}."
                )
            elif limit:
                lines.append(f"The {name} is fixed at {100 * limit:g}%.")
        return lines


def room_for_curves(logits: float, design: Design) -> float:
    """The default SD of the prior on a Share's predictor, given the one for factors alone.

    A curve gets twice that, since it runs far beyond where counts level off. A slope against a log
    has no units, and is often 2 or 3 logits, so a series over many decades gets more again.
    """
    return max(2 * logits, 4 * design.spread_of_logs()) if design.continuous else logits
