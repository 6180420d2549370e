"""`sample`: from a model to a checked Fit."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from priorwise.chains import nuts
from priorwise.chains.nuts import Trace
from priorwise.core import interrupts
from priorwise.core import progress as display
from priorwise.core.errors import InputError, warn
from priorwise.core.options import flag, fraction, whole
from priorwise.mcmc.advice import HIGHEST_TARGET, TUNE
from priorwise.mcmc.diagnose import MAX_AT_DEPTH, needs_only_more_draws
from priorwise.mcmc.fit import Fit
from priorwise.mcmc.routes import Route, route_of
from priorwise.mcmc.stated import as_model, as_stated
from priorwise.models.protocol import Model, Replicates
from priorwise.results.verbs import diagnose, ppc

# A run that fails is repeated with the next of these, as a user would be advised to do.
TARGETS = (0.8, 0.95, HIGHEST_TARGET)
DRAWS = (1000, 2000, 4000)
MAX_VALUES = 250_000_000
MAX_CHAINS = 64


def sample(
    model: Any,
    *,
    draws: int | None = None,
    tune: int = TUNE,
    chains: int = 4,
    seed: int | None = None,
    target_accept: float | None = None,
    progress: bool = True,
) -> Fit:
    """Draw by NUTS from our models or any PyMC model, and warn if `diagnose` or `ppc` fails.

    The same `seed` gives the same draws. Without one, `fit.settings` has the seed that was used.
    Unless you set them, `target_accept` rises from 0.8 to 0.99 while there are divergences, and
    `draws` per chain from 1,000 to 4,000 while the chains have not mixed. Each of the `chains`
    first takes `tune` steps to settle, which are not kept. A long run shows its `progress`.

    >>> import priorwise as pw
    >>> fit = pw.sample(pw.Proportion(7, 10, prior=pw.Beta(2, 2)), seed=1)
    >>> pw.cross_check(fit).passed
    True
    """
    model = as_model(model)
    if not isinstance(model, Model):
        raise InputError(
            f"sample takes a Proportion, Trial, TimeCourse, Threshold or PyMC model, and was "
            f"given a {type(model).__name__}. A learnt Network has estimate() and to_pymc()."
        )
    targets = TARGETS if target_accept is None else (fraction(target_accept, "target_accept"),)
    lengths = DRAWS if draws is None else (whole(draws, "draws", least=4),)
    settings = nuts.Settings(
        draws=lengths[0],
        tune=whole(tune, "tune", least=10),
        chains=whole(chains, "chains", least=1),
        seed=secrets.randbits(32) if seed is None else whole(seed, "seed"),
        target_accept=targets[0],
    )
    if settings.seed >= 2**63 or settings.chains > MAX_CHAINS:
        raise InputError(f"seed must be below 2**63, and chains at most {MAX_CHAINS}.")
    with display.compiling(flag(progress, "progress")), interrupts.deferred():
        route = route_of(model)
        size = len(route.start(0))
        if size * settings.total > MAX_VALUES:
            raise InputError(
                f"{settings.total:,} draws of {size:,} parameters is above the limit of "
                f"{MAX_VALUES:,} values. Ask for fewer draws, or for separate lots use pw.exact."
            )
        route.compile()
        _load_the_rest()

    label = "Sampling"
    while True:
        with display.sampling(settings.total, label, progress) as report:
            variables, statistics = route.draw(settings, report)
        # If trees already reach the greatest depth, smaller steps or more draws will not help.
        can_improve = statistics["reached_max_treedepth"].mean() <= MAX_AT_DEPTH
        higher = [target for target in targets if target > settings.target_accept]
        if can_improve and higher and statistics["diverging"].any():
            settings, label = replace(settings, target_accept=higher[0]), "Again, in smaller steps"
            continue
        tree = _tree(model, route, variables, statistics)
        fit = Fit(model, tree, asdict(settings), dict(_versions()))
        # Both checks spend most of their time in NumPy, so they gain from a core each.
        with ThreadPoolExecutor(1) as pool:
            diagnosis = pool.submit(diagnose, fit)
            predictive, check = ppc(fit), diagnosis.result()
        longer = [length for length in lengths if length > settings.draws]
        has_room = 2 * size * settings.total <= MAX_VALUES
        if not (can_improve and longer and has_room and needs_only_more_draws(check.table)):
            break
        settings, label = replace(settings, draws=longer[0]), "Again, with more draws"
    if not check.passed:
        warn(" ".join(["The sampler did not work, so do not trust this fit.", *check.messages]))
    if predictive.outcome == "failed":
        warn(" ".join(["The predictive check failed.", *predictive.messages]))
    return fit


def _tree(model: Model, route: Route, variables: Trace, statistics: Trace) -> xr.DataTree:
    axes = ["chain", "draw"]
    sizes = statistics["energy"].shape
    counters = {axis: np.arange(size) for axis, size in zip(axes, sizes, strict=True)}
    used = {dim for dims in route.dims.values() for dim in dims}
    coords = {dim: labels for dim, labels in route.coords.items() if dim in used}
    posterior = {name: (axes + route.dims[name], values) for name, values in variables.items()}
    recorded = {name: (axes, values) for name, values in statistics.items()}
    groups = {
        "posterior": xr.Dataset(posterior, counters | coords),
        "sample_stats": xr.Dataset(recorded, counters),
    }
    stated = as_stated(model)
    if isinstance(stated, Replicates):
        columns = stated.observations().items()
        groups["observed_data"] = xr.Dataset(
            {n: ("observation", of.to_numpy()) for n, of in columns}
        )
    return xr.DataTree.from_dict(groups)


@cache
def _versions() -> dict[str, str]:
    packages = ("priorwise", "pymc", "pytensor", "nutpie", "arviz-stats", "numpy", "scipy")
    return {package: version(package) for package in packages}


@cache
def _load_the_rest() -> None:
    """Load what a fit needs after its draws, while Ctrl-C cannot leave a library half loaded."""
    xr.DataTree.from_dict({"group": xr.Dataset({"values": ("axis", [0.0])}, {"axis": [0]})})
    import arviz_stats.base  # noqa: F401
