"""The mode of a threshold model's posterior and its curvature there, with dishes all alike."""

import numpy as np
from scipy import optimize, sparse, special

from priorwise.core.arrays import Floats
from priorwise.models.parts import intervals
from priorwise.models.threshold.setup import Setup

_STEP = 1e-5


class RoughFit:
    """A position has each predictor's place on its prior's axes, end to end.

    At the `mode`, `values` has each dish's parameters, and `cost` is minus the log posterior.
    `information` is Fisher's, with the prior's. A dish's `score` and `own_information` are for its
    log time, and `shared` ties that to a position.
    """

    def __init__(self, model: Setup) -> None:
        self._model, data = model, model.intervals
        self._conditions = model.conditions.values(model.frame)
        self._basis = model.predictors["maximum"].plain_axes.basis[model.design.cell]
        self.centre = np.concatenate([p.plain_axes.centre for p in model.predictors.values()])
        self.spread = np.repeat([p.spread for p in model.predictors.values()], self._basis.shape[1])
        # A seed's fates are each interval, and then not being seen to germinate in each dish.
        self._dish = np.append(data.dish, np.arange(len(data.sown)))
        self._counts = np.append(data.count, data.sown - data.germinated)

        fits = [
            optimize.least_squares(
                self._residuals, start, self._jacobian, x_scale="jac", ftol=1e-5, max_nfev=50
            )
            for start in self._starts()
        ]
        best = min(fits, key=lambda fit: fit.cost)
        self.mode, self.cost = best.x, best.cost
        self.values = model.values(self._linear(self.mode))

        expected, slopes = self._expected_and_slopes(self.mode)
        weighted = self._by_position(slopes / np.sqrt(expected))
        self.information = weighted.T @ weighted + np.diag(self.spread**-2)
        by_dish = sparse.csr_array((slopes[1] / expected, (self._dish, np.arange(len(expected)))))
        self.score, self.own_information = by_dish @ (self._counts - expected), by_dish @ slopes[1]
        self.shared = by_dish @ self._by_position(slopes)

    def _starts(self) -> list[Floats]:
        """Shallow curves, with any corner at each of a few temperatures."""
        model, temperature = self._model, self._conditions[1]
        given = {name: predictor.centre for name, predictor in model.predictors.items()}
        given |= {name: given[name] + 1 for name in given if name.endswith("_sd")}
        if "base_temperature" in given:
            given["base_temperature"] = temperature.min() - 5
        corners: list[dict[str, float]] = [{}]
        if "optimum_temperature" in given:
            corners = [{"optimum_temperature": at} for at in np.quantile(temperature, [0.2, 0.7])]
        if "ceiling_temperature" in given:
            corners = [{"ceiling_temperature": temperature.max() + at} for at in (-3, 5)]
        level = np.linalg.lstsq(self._basis, np.ones(len(self._basis)), rcond=None)[0]
        return [np.outer(list((given | each).values()), level).ravel() for each in corners]

    def _expected(self, linear: Floats) -> Floats:
        model, data = self._model, self._model.intervals
        maximum, parameters = model.under(self._conditions, linear)
        before, after = intervals.progress(data, model.curve, [*parameters, model.time_of_strays])
        counts = (data.sown * maximum)[..., data.dish] * data.exposure * (after - before)
        rest = data.sown - np.add.reduceat(counts, data.first_interval, axis=-1)
        return np.maximum(np.concatenate([counts, rest], axis=-1), 1e-9)

    def _linear(self, position: Floats) -> Floats:
        return position.reshape(len(self._model.predictors), -1) @ self._basis.T

    def _expected_and_slopes(self, position: Floats) -> tuple[Floats, Floats]:
        """Each fate's expected count, and its derivative by each predictor."""
        linear = self._linear(position)
        steps = _STEP * np.eye(len(linear), len(linear) + 1, 1)
        expected = self._expected(linear[:, None] + steps[..., None])
        return expected[0], (expected[1:] - expected[0]) / _STEP

    def _by_position(self, slopes: Floats) -> Floats:
        return np.hstack([each[:, None] * self._basis[self._dish] for each in slopes])

    def _deviance_residuals(self, expected: Floats) -> Floats:
        deviance = 2 * np.maximum(special.kl_div(self._counts, expected), 0)
        return np.sign(expected - self._counts) * np.sqrt(deviance)

    def _residuals(self, position: Floats) -> Floats:
        of_counts = self._deviance_residuals(self._expected(self._linear(position)))
        return np.append(of_counts, (position - self.centre) / self.spread)

    def _jacobian(self, position: Floats) -> Floats:
        expected, slopes = self._expected_and_slopes(position)
        residuals, rates = self._deviance_residuals(expected), 1 / np.sqrt(expected)
        np.divide(1 - self._counts / expected, residuals, out=rates, where=np.abs(residuals) > 1e-4)
        return np.vstack([self._by_position(slopes * rates), np.diag(1 / self.spread)])
