"""The SD between dishes: what all treatments share, and what each adds to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats, distinct_rows
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.design.treatments import Treatments, positions_in
from priorwise.models.parts.final_counts import Spread, even_in_correlation, even_in_logits
from priorwise.models.parts.transforms import ReflectedRoot, standard_deviation
from priorwise.models.protocol import Posterior

# The default half-normal scale of the shared SD, which is one logit. With less, four dishes that
# vary much get too narrow an interval. With more, four empty dishes no longer bound a lot.
DISH_SCALE = 0.25
# What a treatment adds is half-t, so that most add little and a patchy one can add much. Its scale
# is this share of the shared SD's.
_EXTRA = 0.2
_DEGREES = 4
# Fewer dishes than this say next to nothing of a treatment's own spread.
_MIN_DISHES = 3
_DIM = "replicated_treatment"


class DishVariation:
    """`frame` has the formula's columns, and `discrete` names those that are not continuous.

    Each treatment adds a variance of its own if most are replicated. Failing that, each combination
    of the discrete columns does. `scale` is that of the half-normal prior on the shared SD.
    """

    def __init__(
        self, frame: pd.DataFrame, discrete: list[Any], trials: Counts, scale: float, version: int
    ) -> None:
        self.scale, self.treatments = scale, None
        self.shapes = even_in_correlation if version == 1 else even_in_logits
        self._frame = frame[[]]
        # Single seeds show no spread at all.
        candidates = [] if version == 1 or trials.max() == 1 else [frame, frame[discrete]]
        for columns in candidates:
            sizes = np.bincount(distinct_rows(columns)[1])
            if len(sizes) > 1 and np.median(sizes) >= _MIN_DISHES:
                self._frame, self.treatments = columns, Treatments.of(columns)
                break

    @property
    def reported(self) -> list[str]:
        return ["dish_sd", "extra_dish_sd"] if self.treatments else ["dish_sd"]

    @property
    def structure(self) -> tuple[str, bool]:
        return self.shapes.__name__, bool(self.treatments)

    def coords(self) -> dict[str, list[str]]:
        return {_DIM: self.treatments.labels} if self.treatments else {}

    def describe(self, replicates: str = "dishes") -> list[str]:
        if not self.treatments:
            return []
        return [
            f"Each of {len(self.treatments.labels)} treatments adds an SD of its own between "
            f"{replicates}. Its prior is half-t, with {_DEGREES} degrees of freedom and the "
            f"scale {_EXTRA * self.scale:.3g}."
        ]

    def declare(self) -> Spread:
        """Add the priors to the model in context."""
        sd = pm.HalfNormal("dish_sd", self.scale)
        if self.treatments:
            extra = pm.HalfStudentT("extra_dish_sd", _DEGREES, _EXTRA * self.scale, dims=_DIM)
            sd = pt.sqrt(sd**2 + extra**2)[self.treatments.of_row]
        return Spread(sd, self.shapes)

    def declare_for_sampler(self, data: Mapping[str, Tensor]) -> tuple[Tensor, Spread]:
        """As `declare`, on the containers of `inputs`. It also returns the average variance."""
        sd = standard_deviation("dish_sd", data["dish_scale"])
        if not self.treatments:
            return sd**2, Spread(sd, self.shapes)
        scale = _EXTRA * data["dish_scale"]
        extra = pm.HalfStudentT(
            "extra_dish_sd", _DEGREES, scale, dims=_DIM, default_transform=ReflectedRoot()
        )
        variance = sd**2 + extra**2
        return variance.mean(), Spread(pt.sqrt(variance)[data["dish_sd_of"]], self.shapes)

    def inputs(self, rows: Any = slice(None)) -> dict[str, NDArray[Any]]:
        own = {"dish_sd_of": self.treatments.of_row[rows]} if self.treatments else {}
        return {"dish_scale": np.array(self.scale), **own}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        # From an SD near zero, warm-up in a large trial spends minutes climbing away.
        start = {"dish_sd": rng.uniform(0.1, 0.4, 1)}
        if self.treatments:
            start["extra_dish_sd"] = rng.uniform(0.4, 2.0, len(self.treatments.labels))
        return start

    def fitted(self, draws: Posterior) -> Spread:
        """The spread of dishes like each one in the data."""
        sd = draws["dish_sd"][..., None]
        if self.treatments:
            sd = np.hypot(sd, draws["extra_dish_sd"])[..., self.treatments.of_row]
        return Spread(sd, self.shapes)

    def typical(self, draws: Posterior) -> Floats:
        """The root mean square of the treatments' SDs."""
        if not self.treatments:
            return draws["dish_sd"]
        return np.sqrt(draws["dish_sd"] ** 2 + (draws["extra_dish_sd"] ** 2).mean(axis=-1))

    def at(self, draws: Posterior, rows: pd.DataFrame, rng: np.random.Generator) -> Spread:
        """The spread for these rows. A treatment that is not in the data has its SD drawn."""
        sd = draws["dish_sd"][..., None]
        if not self.treatments:
            return Spread(sd, self.shapes)
        own = positions_in(self._frame.iloc[self.treatments.first_row], rows)
        extra = draws["extra_dish_sd"][..., own]
        new = _EXTRA * self.scale * rng.standard_t(_DEGREES, extra.shape)
        return Spread(np.hypot(sd, np.where(own < 0, new, extra)), self.shapes)
