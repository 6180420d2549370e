"""A model with its draws."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError, warn
from priorwise.core.options import check_options, whole
from priorwise.mcmc import storage
from priorwise.models.protocol import Model, Posterior, Replicates, Saved
from priorwise.results.draws import Draws
from priorwise.results.verbs import diagnose

if TYPE_CHECKING:
    import xarray as xr

T = TypeVar("T")

# The most values, draws times observations, that are worked on at once.
_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """What `sample` returns. `idata` is an xarray DataTree that ArviZ accepts as it is."""

    model: Model
    idata: "xr.DataTree"
    settings: Mapping[str, Any]
    versions: Mapping[str, str]

    def estimate(self, quantity: str | None = None, **options: Any) -> Draws:
        """A quantity of the model, for each level of `by=` and each value in `at=`.

        Trial: "germination" (the default), "crossing" with `share=`, `of=` and `direction=`,
        "new_group", "coefficients" or "variation".

        TimeCourse: "maximum" (the default), "t50" or any other percentile, "uniformity", "slope",
        "germination" with `time=`, or "time_to" with `share=`.
        """
        named: dict[str, Any] = {} if quantity is None else {"quantity": quantity}
        return self._answer(self.model.estimate, "estimate", **named, **options)

    def predict(self, **options: Any) -> Draws:
        """How many of `trials=` seeds will germinate in a new dish. It takes `by=` and `at=`."""
        model = able_to(self, Replicates, "predict")
        return self._answer(model.predict, "predict", **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the data, model, draws and package versions to one netCDF file, for `load_fit`."""
        attributes = {
            "model": json.dumps(able_to(self, Saved, "save").record()),
            "description": " ".join(self.model.describe()),
            "settings": json.dumps(dict(self.settings)),
            "versions": json.dumps(dict(self.versions)),
        }
        storage.write(self.idata, attributes, path)

    def _answer(
        self, method: Callable[..., Draws], verb: str, seed: int | None = None, **options: Any
    ) -> Draws:
        check_options(options, method, verb, own=["seed"])
        answer = method(posterior(self), randomness(self, seed), **options)
        if notes := answer.labelled_notes():
            lines = [f"{answer.name}:", *notes[:4]]
            if len(notes) > 4:
                lines.append(f"See .notes for {len(notes) - 4:,} more.")
            warn("\n".join(lines))
        return answer

    def view(self) -> View:
        title, table, notes = self.model.answers(posterior(self), randomness(self))[0].view()
        check = diagnose(self)
        verdict = ["The sampler's checks passed."] if check.passed else ["DO NOT TRUST THIS FIT."]
        run = "{chains} chains of {draws:,} draws, seed {seed}".format(**self.settings)
        title = f"{type(self.model).__name__} fitted by NUTS ({run}): {title}"
        return View(title, table, [*notes, *verdict, *check.messages])


def posterior(fit: Fit) -> Posterior:
    """The draws that answers are made from, as arrays."""
    variables = fit.idata["posterior"].variables
    return {name: variables[name].values for name in fit.model.reported}


def randomness(fit: Fit, seed: int | None = None) -> np.random.Generator:
    """A generator that depends on the fit's own seed unless given another, so answers repeat."""
    return np.random.default_rng([1, fit.settings["seed"] if seed is None else whole(seed, "seed")])


def in_batches(draws: Posterior, width: int) -> Iterator[Posterior]:
    """Runs of draws from all chains, short enough to hold `width` values for each."""
    chains, length = next(iter(draws.values())).shape[:2]
    step = max(1, _AT_ONCE // (chains * width))
    for start in range(0, length, step):
        yield {name: values[:, start : start + step] for name, values in draws.items()}


def require_fit(value: object, verb: str) -> None:
    if not isinstance(value, Fit):
        raise InputError(
            f"{verb} takes a Fit, which pw.sample(model) returns. "
            f"It was given a {type(value).__name__}."
        )


def able_to(fit: Fit, protocol: Callable[..., T], verb: str) -> T:
    """The fit's model, if it has the optional part of the protocol that `verb` needs."""
    if not isinstance(fit.model, protocol):  # type: ignore[arg-type]
        raise InputError(f"{verb} is not possible for a fit of a {type(fit.model).__name__}.")
    return fit.model  # type: ignore[return-value]
