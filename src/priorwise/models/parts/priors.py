"""The priors of a Trial or a TimeCourse."""

from dataclasses import asdict, dataclass, replace

from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction, positive


@dataclass(frozen=True, kw_only=True, repr=False)
class Priors:
    """Set any of these and pass it as `prior=`. A model's `.prior` shows all that it uses.

    `germination`: the median of every treatment's germination (a TimeCourse's maximum).
        Where there is a floor or a ceiling, it is the share of the way between them.
    `germination_sd`: the SD around it, on the link's scale.
    `dish_sd`: the half-normal scale of the SD between dishes, as a proportion at 50% germination.
    `group_sd`: the half-normal scale of the SD between groups, on the link's scale.
    `effect_sd`: the same for the SD of the groups' own effects and slopes.
    `ceiling`, `ceiling_sd`: the median of a curve's estimated ceiling, and its SD in logits.
    `floor`, `floor_sd`: the same for an estimated floor, as a share of the ceiling.
    `t50`, `t50_sd`: the median of every treatment's t50, and the SD of its log.
    `slope`, `slope_sd`: the median of every treatment's slope, and the SD of its log.
    `dish_t50_sd`: the half-normal scale of the SD of log t50 between dishes.
    `group_t50_sd`: the same between groups, for log t50 and for log slope.

    >>> Priors(germination=0.9, germination_sd=1)
    Priors(germination=0.9, germination_sd=1)
    """

    germination: float | None = None
    germination_sd: float | None = None
    dish_sd: float | None = None
    group_sd: float | None = None
    effect_sd: float | None = None
    ceiling: float | None = None
    ceiling_sd: float | None = None
    floor: float | None = None
    floor_sd: float | None = None
    t50: float | None = None
    t50_sd: float | None = None
    slope: float | None = None
    slope_sd: float | None = None
    dish_t50_sd: float | None = None
    group_t50_sd: float | None = None

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            check = fraction if name in ("germination", "dish_sd", "ceiling", "floor") else positive
            object.__setattr__(self, name, check(value, f"the prior's {name}"))

    def given(self) -> dict[str, float]:
        """The priors that are set."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __repr__(self) -> str:
        return f"Priors({', '.join(f'{name}={x:.4g}' for name, x in self.given().items())})"


def with_defaults(prior: Priors | None, **defaults: float) -> Priors:
    """The user's priors, completed. One that the model has no use for is an error."""
    if prior is None:
        return Priors(**defaults)
    if not isinstance(prior, Priors):
        raise InputError(f"prior is {prior!r}. Give pw.Priors(...), which sets {listed(defaults)}.")
    if unused := [name for name in prior.given() if name not in defaults]:
        raise InputError(f"This model has no {listed(unused)}. Its priors are {listed(defaults)}.")
    return replace(Priors(**defaults), **prior.given())
