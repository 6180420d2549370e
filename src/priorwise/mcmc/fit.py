"""A model with its draws."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import check_options, whole
from priorwise.mcmc import storage
from priorwise.mcmc.stated import as_stated
from priorwise.models.custom.variables import NO_MODEL, Variables
from priorwise.models.protocol import Model, Posterior, Replicates, Saved, is_reusable
from priorwise.results.draws import Draws
from priorwise.results.verbs import diagnose, ppc

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """What `sample` returns. `idata` holds the draws, as an xarray DataTree."""

    model: Model
    idata: "xr.DataTree"
    settings: Mapping[str, Any]
    versions: Mapping[str, str]

    def estimate(self, quantity: str | None = None, **options: Any) -> Draws:
        """A `quantity` of the model, for each level of `by=` and each value in `at=`.

        By default `by=` is every factor, and covariates are at their mean. An answer that is
        simulated repeats, unless given another `seed=`.

        Trial: "germination" (the default), "crossing" with `share=`, `of=` and `direction=`,
        "optimum", "Ki", "sigma", "ceiling", "floor", "new_group", "coefficients" or "variation".
        After a cut test, also "viability", "germination_of_viable" and "dormancy".

        TimeCourse: "maximum" (the default), "t50" or any other percentile, "rate", "uniformity",
        "slope", "germination" with `time=`, "time_to" with `share=`, "new_group" with `of=`,
        "coefficients" or "variation".

        Threshold: its constants, such as "base_water_potential" and "base_temperature", and a
        TimeCourse's times and germination under the conditions in `at=`.

        Your own PyMC model: the name of any of its variables. By default, all of them.
        """
        named: dict[str, Any] = {} if quantity is None else {"quantity": quantity}
        answer = self._answer(self.model.estimate, "estimate", **named, **options)
        return replace(answer, interval_kind="prediction") if quantity == "new_group" else answer

    def predict(self, **options: Any) -> Draws:
        """How many of `trials=` seeds will germinate in a new dish, with a prediction interval.

        It takes `by=`, `at=` and `seed=` as `estimate` does, and for counts over time, `time=`.
        For your own PyMC model it takes no options, and predicts the observed variables.
        """
        model = able_to(self.model, Replicates, "predict")
        answer = self._answer(model.predict, "predict", **options)
        return replace(answer, interval_kind="prediction")

    def to_arviz(self, *, seed: int | None = None) -> "xr.DataTree":
        """The fit as a DataTree for ArviZ, named as in `model.to_pymc()`.

        It has the posterior and the prior, the predictions of each, the log-likelihood, the
        sampler's statistics and the data. ArviZ's and PyMC's functions take it as it is.
        Its simulations repeat, unless given another `seed`.
        """
        from priorwise.mcmc.to_arviz import to_arviz

        return to_arviz(as_stated(self.model), self.idata, randomness(self, seed))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the data, model, draws and package versions to one netCDF file, for `load_fit`.

        A PyMC model of your own is code, so its file has the draws and the model's printed form.
        """
        model = as_stated(self.model)
        if isinstance(model, Saved):
            record = model.record()
        else:
            free = model.free if isinstance(model, Variables) else model.reported
            record = {"model": None, "free": free, "description": model.describe()}
        attributes = {
            "model": json.dumps(record),
            "description": " ".join(model.describe()),
            "settings": json.dumps(dict(self.settings)),
            "versions": json.dumps(dict(self.versions)),
        }
        storage.write(self.idata, attributes, path)

    def _answer(
        self, method: Callable[..., Draws], verb: str, seed: int | None = None, **options: Any
    ) -> Draws:
        check_options(options, method, verb, own=["seed"])
        answer = method(posterior(self), randomness(self, seed), **options)
        answer.warn_of_notes()
        return answer

    def view(self) -> View:
        draws, rng = posterior(self), randomness(self)
        if isinstance(self.model, Variables):
            kind, shown = "PyMC model", self.model.estimate(draws, rng)
        else:
            kind, shown = type(self.model).__name__, self.model.answers(draws, rng)[0]
        title, table, notes = shown.view()
        check = diagnose(self)
        verdict = ["The sampler's checks passed."] if check.passed else ["DO NOT TRUST THIS FIT."]
        verdict += check.messages
        if (predictive := ppc(self)).outcome == "failed":
            verdict += ["The predictive check FAILED.", *predictive.messages]
        run = "{chains} chains of {draws:,} draws, seed {seed}".format(**self.settings)
        title = f"{kind} fitted by NUTS ({run}): {title}"
        return View(title, table, [*notes, *verdict])


def posterior(fit: Fit) -> Posterior:
    """The draws as arrays, without the variables that only help the sampler."""
    group, names = fit.idata["posterior"], fit.model.reported
    if not is_reusable(fit.model):
        names = list(map(str, group.data_vars))
    return {name: group.variables[name].values for name in names}


def fingerprint(fit: Fit) -> bytes:
    """A hash of the draws, which shows whether a check that was kept still holds."""
    digest = hashlib.sha1(usedforsecurity=False)
    for values in posterior(fit).values():
        digest.update(np.ascontiguousarray(values).data)
    return digest.digest()


def randomness(fit: Fit, seed: int | None = None) -> np.random.Generator:
    """A generator that depends on the fit's own seed unless given another, so answers repeat."""
    return np.random.default_rng([1, fit.settings["seed"] if seed is None else whole(seed, "seed")])


def require_fit(value: object, verb: str) -> None:
    if not isinstance(value, Fit):
        raise InputError(
            f"{verb} takes a Fit, which pw.sample(model) returns. "
            f"It was given a {type(value).__name__}."
        )


def able_to[T](model: Model, protocol: Callable[..., T], verb: str) -> T:
    """`model`, if it has the optional part of the protocol that `verb` needs."""
    if isinstance(model, protocol):  # type: ignore[arg-type]
        return model  # type: ignore[return-value]
    if type(model) is Variables:
        raise InputError(f"{verb} needs the model. {NO_MODEL}")
    raise InputError(f"{verb} is not possible for this kind of model.")
